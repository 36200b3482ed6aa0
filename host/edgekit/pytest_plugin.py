"""The `hil` fixture, for users' own test suites. pytest loads this wherever edgekit is installed."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("edgekit")
    group.addoption(
        "--edgekit-board", default="virtual-m4", help="the board to emulate (default: %(default)s)"
    )
    group.addoption(
        "--edgekit-port", help="the serial port of an attached board, to use in place of an emulator"
    )


@pytest.fixture(scope="session")
def hil(request: pytest.FixtureRequest) -> Iterator[Callable[..., Any]]:
    """`hil(model, *recordings)` fails the test unless the board equals the reference, and returns the report.

    `model` is a Model or its path; recordings are files or folders. The board stays connected between calls.
    """
    import edgekit
    from edgekit import dataset

    board, port = request.config.getoption("edgekit_board"), request.config.getoption("edgekit_port")
    sessions: dict[int, Any] = {}

    def check(model: Any, *recordings: Any, check: Any = "identify") -> Any:
        __tracebackhide__ = True
        model = model if isinstance(model, edgekit.Model) else edgekit.Model.load(model)
        if model.hash not in sessions:
            stack.close()
            sessions.clear()
            sessions[model.hash] = stack.enter_context(edgekit.connect(model, board, port=port))
        report = edgekit.verify(sessions[model.hash], model, dataset.recordings(recordings), check)
        if report.mismatches or not report.cases:
            pytest.fail("\n".join(map(str, report.mismatches)) or "no recordings were given")
        return report

    with ExitStack() as stack:
        yield check
