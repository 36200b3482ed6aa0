"""What a model costs on a board, by stage."""

from dataclasses import dataclass
from os import PathLike

import numpy as np

from edgekit.device.connect import connect
from edgekit.device.enrolment import labels_on_board
from edgekit.emulation.start import ticks_per_instruction
from edgekit.errors import InputError
from edgekit.image.boards import Board
from edgekit.image.toolchain import Compiler
from edgekit.model import Model
from edgekit.wire.session import Ability, Mode, Trace


@dataclass(frozen=True)
class Profile:
    """Costs in `unit`: instructions in an emulator, cycles on a real board."""

    unit: str
    per_frame: dict[str, int]  # of speech: front_end, scoring (with the decision) and total
    worst_frame: int
    quiet_frame: int | None  # one that the gate stopped
    decision: int
    speech_frames: int
    clock_hz: int
    load: float  # the share of the core that unbroken speech needs, at one unit a cycle
    stack_bytes: int


def profile(
    model: Model,
    file: str | PathLike[str],
    board: str | PathLike[str] | Board | None = None,
    *,
    port: str | None = None,
    emulator: str | None = None,
    compiler: Compiler = "clang",
    listening: bool = False,
) -> Profile:
    """Time one recording through `ek_push` and `ek_decide` or, with `listening`, through `ek_listen`."""
    if port and "://" in port:
        raise InputError(
            "cycles are counted only on a serial device; to profile an emulator, give --board alone"
        )
    samples = model.recording(file).samples()
    if not model.analyse(samples).passed.any():
        raise InputError(f"{file} holds no speech to time")
    with connect(model, board, port=port, emulator=emulator, compiler=compiler, counting=True) as session:
        greeting = session.greeting
        if not greeting.abilities & Ability.TIME or not greeting.tick_hz:
            raise InputError(
                "the firmware has no clock to time with; give its ek_port `ticks` and their rates"
            )
        labels = tuple(labels_on_board(session))

        def run() -> tuple[Trace, int]:
            trace = session.start(Mode.LISTENING if listening else Mode.UTTERANCE)
            session.send([samples], trace, timed=True)
            return trace, 0 if listening else session.decide(labels, timed=True)[1]

        trace, decision_ticks = session.whole(run)
        stack_bytes = session.greet().stack_used
    if port or board is None:
        unit, scale = "cycles", greeting.clock_hz / greeting.tick_hz
    else:
        unit, scale = "instructions", 1 / ticks_per_instruction(Board.load(board), emulator)
    costs, speech = np.array(trace.ticks) * scale, np.array(trace.passed)
    decision, count = decision_ticks * scale, int(speech.sum())
    # A listener scores its window on whichever frame ends a block, so all frames' scoring counts.
    front_end, scoring = round(costs[speech, 0].mean()), round((costs[:, 1].sum() + decision) / count)
    return Profile(
        unit=unit,
        per_frame={"front_end": front_end, "scoring": scoring, "total": front_end + scoring},
        worst_frame=round(costs.sum(axis=1).max()),
        quiet_frame=None if speech.all() else round(costs[~speech].sum(axis=1).mean()),
        decision=round(decision),
        speech_frames=count,
        clock_hz=greeting.clock_hz,
        load=(front_end + scoring) * model.frames_per_second / max(greeting.clock_hz, 1),
        stack_bytes=stack_bytes,
    )
