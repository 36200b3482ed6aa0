"""The package as users get it: away from the checkout, with only what the wheel holds."""

import os
import shutil
import subprocess
import sys

from conftest import ROOT

PARTS = ["host", "codegen", "firmware", "boards"]


def test_the_wheel_holds_every_file_and_runs_the_demo(tmp_path):
    clutter = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for part in PARTS:
        shutil.copytree(ROOT / part, tmp_path / "source" / part, ignore=clutter)
    for name in ("pyproject.toml", "README.md", "LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, tmp_path / "source")
    expected = sum(path.is_file() for part in PARTS for path in (tmp_path / "source" / part).rglob("*"))
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--no-compile",
        "--target",
        "site",
    ]
    subprocess.run([sys.executable, "-m", "pip", *install, "./source"], cwd=tmp_path, check=True)
    shutil.rmtree(tmp_path / "source")
    packages = [folder for folder in (tmp_path / "site").glob("edgekit*") if folder.suffix != ".dist-info"]
    assert sum(path.is_file() for folder in packages for path in folder.rglob("*")) == expected

    code = (
        "import edgekit_firmware, edgekit.cli; print(edgekit_firmware.__file__); edgekit.cli.main(['demo'])"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert shown.startswith(str(tmp_path / "site")) and "0 mismatches" in shown
