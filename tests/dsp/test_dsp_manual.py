import re
import subprocess
from pathlib import Path

import numpy as np

from edgekit import audio
from edgekit.image import toolchain

MAIN = """
#include <stdio.h>
void on_word(uint32_t index) { printf("%u\\n", (unsigned)index); }
int main(void)
{
    int16_t block[100];
    start();
    for (size_t count; (count = fread(block, 2, 100, stdin));) on_audio(block, count);
    return 0;
}
"""


def test_the_example_of_the_front_end_alone(tool, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "arithmetic.md").read_text(encoding="utf-8")
    python, c = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    samples = np.random.default_rng(0).normal(0, 3000, 32000).astype(np.int16)
    monkeypatch.chdir(tmp_path)
    Path("speech.wav").write_bytes(audio.wav_bytes(samples, 16000))
    exec(python, {})
    Path("mfcc/main.c").write_text(c + MAIN)
    toolchain.run(
        [tool("gcc"), *toolchain.WARNINGS, "-Werror", *Path("mfcc").glob("*.c"), "-o", "alone"], tmp_path
    )
    done = subprocess.run(["./alone"], input=samples.tobytes(), capture_output=True, check=True)
    assert done.stdout == Path("expected.txt").read_bytes()
    assert len(set(done.stdout.split())) > 8
