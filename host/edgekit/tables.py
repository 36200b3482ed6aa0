"""The base of every set of integer tables: what the model file stores and the generator emits."""

import dataclasses
import zlib
from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, ClassVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from edgekit_codegen import Struct


class Tables:
    """A frozen dataclass whose fields are integers, integer arrays, other Tables, tuples of those, or None.

    The model file stores the class's name and its fields, so both are part of the file format.
    `__post_init__` refuses values that the firmware could not compute with.
    """

    kinds: ClassVar[dict[str, type["Tables"]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        Tables.kinds[cls.__name__] = cls

    def struct(self) -> Struct:
        """The initialiser of the C struct that holds these tables."""
        raise NotImplementedError

    def check_types(self) -> None:
        """Raise TypeError unless each field is what its annotation says, as one read from a file may not be."""
        for name, hint in _hints(type(self)).items():
            if get_origin(hint) is not ClassVar and not _conforms(getattr(self, name), hint):
                raise TypeError(f"{type(self).__name__}.{name} has the wrong type")


def fingerprint(value: object, crc: int = 0) -> int:
    """A CRC-32 of the numbers and text in tables. Enrolments in flash record one, so it must never change."""
    if dataclasses.is_dataclass(value):
        value = tuple(getattr(value, field.name) for field in dataclasses.fields(value))
    if isinstance(value, tuple):
        for item in value:
            crc = fingerprint(item, crc)
        return crc
    if isinstance(value, str):
        return zlib.crc32(value.encode() + b"\0", crc)
    return crc if value is None else zlib.crc32(np.asarray(value).astype("<i8").tobytes(), crc)


_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def _conforms(value: Any, hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_conforms(value, option) for option in arguments)
    if origin is tuple:
        return isinstance(value, tuple) and all(_conforms(item, arguments[0]) for item in value)
    if origin is np.ndarray:
        (scalar,) = get_args(arguments[1])
        return isinstance(value, np.ndarray) and (
            scalar is Any or np.issubdtype(value.dtype, get_origin(scalar) or scalar)
        )
    if hint is int:
        return isinstance(value, int) and -(2**31) <= value < 2**32
    return isinstance(value, origin or hint)
