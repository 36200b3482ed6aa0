"""What users stored with a release must open, and mean the same, in every later one.

Each folder of `fixtures` holds a model file per recipe, a board's store with ada and ben enrolled under
`empty.ekm`, a recording, and the scores that each gave it when it was written. All voices are synthetic.
"""

import json

import pytest

import edgekit
from conftest import ROOT
from edgekit import archive
from edgekit.emulation.start import emulate
from edgekit.wire.session import Session
from host_build import verify_on_host

FIXTURES = ROOT / "tests/fixtures"


def check(model, folder, name):
    result = model.identify_file(folder / "speech.wav")
    assert [result.scores, result.threshold] == json.loads((folder / "scores.json").read_text())[name]


def test_the_current_format_has_fixtures():
    assert (FIXTURES / f"format-{archive.VERSION}").is_dir()


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("*/*.ekm")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_stored_model_gives_the_scores_that_it_gave(path):
    model = edgekit.Model.load(path)
    check(model, path.parent, path.stem)
    verify_on_host(model, [path.parent / "speech.wav"])


@pytest.mark.parametrize("folder", sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)
def test_a_stored_household_opens_on_a_board(folder):
    empty = edgekit.Model.load(folder / "empty.ekm")
    with emulate(edgekit.build(empty, "virtual-m4")) as chip:
        chip.core.machine.mem_write(chip.board.store.address, (folder / "store.bin").read_bytes())
        chip.power_cycle()
        check(edgekit.with_enrolments(Session(chip), empty), folder, "store")
