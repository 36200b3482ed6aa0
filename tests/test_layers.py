import re

from conftest import ROOT

# Each may import only those before it.
LAYERS = [
    "errors",
    "files",
    "tables",
    "settings",
    "progress",
    "containers",
    "audio",
    "channels",
    "dsp",
    "learn",
    "reference",
]
LAYERS += ["archive", "recipe", "model", "dataset", "extraction", "training", "evaluation"]
LAYERS += ["image", "wire", "emulation", "device", "live", "cli"]


def test_imports_run_one_way():
    package, upward = ROOT / "host/edgekit", set()
    for path in package.rglob("*.py"):
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        for dotted, listed in re.findall(r"from edgekit(?:\.(\w+)\S*)? import (.+)", path.read_text()):
            for imported in [dotted] if dotted else listed.split(", "):
                if layer in LAYERS and LAYERS.index(imported) > LAYERS.index(layer):
                    upward.add((path.name, imported))
    assert upward == set()
