import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgekit_codegen import Struct, Variants, render_constant
from edgekit_codegen.values import c_string


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_is_a_plain_literal_of_the_same_bytes(text):
    body = c_string(text)[1:-1]
    assert body.isascii() and body.isprintable() and not set(body) & set('"?')
    assert body.encode().decode("unicode_escape").encode("latin-1") == text.encode()


@pytest.mark.parametrize(("flags", "total"), [(["-DFAST"], 3), ([], -(2**31) + 7)])
def test_only_the_chosen_variant_is_compiled(tool, tmp_path, flags, total):
    table = Variants({"defined(FAST)": np.array([1, 2], np.int32), "": np.array([-(2**31), 7], np.int32)})
    (tmp_path / "t.h").write_text(
        "typedef struct { const int32_t *x; } inner; typedef struct { const inner *i; } t;"
    )
    source = render_constant("c", Struct("t", {"i": [Struct("inner", {"x": table})]}), "t.h")
    (tmp_path / "t.c").write_text(source + f"int main(void) {{ return c.i->x[0] + c.i->x[1] != {total}; }}\n")
    subprocess.run(
        [tool("gcc"), "-std=c99", "-Wall", "-Wpedantic", "-Werror", *flags, "t.c"], cwd=tmp_path, check=True
    )
    assert subprocess.run([tmp_path / "a.out"]).returncode == 0


def test_floats_are_not_emitted():
    with pytest.raises(TypeError, match="c_x is not integer data"):
        render_constant("c", Struct("t", {"x": np.ones(2)}))


def test_the_generator_imports_nothing_of_edgekit():
    code = "import sys, edgekit_codegen; sys.exit('edgekit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
