"""TOML files into dataclasses, with a message that names any key or value that is wrong."""

import dataclasses
import difflib
import math
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from edgekit.errors import InputError

T = TypeVar("T")

_PLAIN = {int: "a whole number", float: "a number", str: "text", bool: "true or false", dict: "a table"}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it with that encoding") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def build(kind: type[T], table: Mapping[str, Any], prefix: str = "") -> T:
    """A dataclass from a TOML table, refusing unknown keys and values of the wrong type."""
    hints = get_type_hints(kind)
    for key in table.keys() - hints.keys():
        inner = [
            f"{name}.{sub}"
            for name, hint in hints.items()
            if dataclasses.is_dataclass(hint)
            for sub in get_type_hints(hint)
        ]
        known = [prefix + name for name in [*hints, *inner]]
        raise InputError(f"unknown key {prefix}{key}{suggestion(prefix + key, known)}")
    values = {key: _convert(value, hints[key], prefix + key) for key, value in table.items()}
    try:
        return kind(**values)
    except TypeError as error:  # names the keys that have no default
        raise InputError(str(error).partition("() ")[2].replace("positional argument", "key")) from error


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a misspelt `word`."""
    choices = list(choices)
    close = difflib.get_close_matches(word.lower(), choices, n=1) or [
        c for c in choices if c.endswith(f".{word}")
    ]
    return f"; did you mean {close[0]}?" if close else f"; choose from {', '.join(choices)}"


def _convert(value: Any, hint: Any, key: str) -> Any:
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    for option in options:
        origin = get_origin(option) or option
        if isinstance(origin, type) and dataclasses.is_dataclass(origin) and isinstance(value, dict):
            return build(origin, value, f"{key}.")
        if origin is Literal and value in get_args(option):
            return value
        if origin in (list, tuple) and isinstance(value, list | tuple):
            return origin(_convert(item, get_args(option)[0], key) for item in value)
        if origin is dict and isinstance(value, dict) and get_args(option)[1] is not Any:
            return {
                name: _convert(item, get_args(option)[1], f"{key}.{name}") for name, item in value.items()
            }
        if origin is float and type(value) in (int, float):
            if math.isfinite(value):
                return value
        elif type(value) is origin:
            return value
    wanted = " or ".join(_describe(option) for option in options if option is not type(None))
    raise InputError(f"{key} must be {wanted}, not {value!r}")


def _describe(hint: Any) -> str:
    if get_origin(hint) is Literal:
        return " or ".join(f'"{choice}"' for choice in get_args(hint))
    return _PLAIN.get(get_origin(hint) or hint, "a table" if dataclasses.is_dataclass(hint) else "a list")


def merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, table by table."""
    both = [
        key for key, value in changes.items() if isinstance(value, dict) and isinstance(base.get(key), dict)
    ]
    return base | changes | {key: merge(base[key], changes[key]) for key in both}
