"""From a folder of recordings to verified speaker-recognition firmware for Cortex-M.

These names load on first use, so that `edgekit --help` need not wait for numpy. docs/python.md describes them.
"""

import importlib
from typing import Any

_HOMES = {
    "Model": "model",
    "Recipe": "recipe",
    "Outcome": "reference.recognizer",
    "Progress": "progress",
    "EdgekitError": "errors",
    "train": "training.api",
    "enroll": "training.api",
    "forget": "training.api",
    "evaluate": "evaluation.trials",
    "write_report": "evaluation.report",
    "listen": "live.conversation",
    "Conversation": "live.conversation",
    "Board": "image.boards",
    "build": "image.build",
    "flash": "device.flash",
    "export": "image.export",
    "connect": "device.connect",
    "verify": "device.hil",
    "profile": "device.profile",
    "enroll_on_board": "device.enrolment",
    "forget_on_board": "device.enrolment",
    "with_enrolments": "device.connect",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'edgekit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"edgekit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
