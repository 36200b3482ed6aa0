"""Recipes: small TOML files of settings. A user's own starts from a bundled one and overrides any part."""

import dataclasses
import difflib
import math
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from edgekit.dsp.frontend import Settings
from edgekit.errors import InputError
from edgekit.reference.gate import GateSettings

T = TypeVar("T")

_BUNDLED = files("edgekit") / "recipes"
_PLAIN = {int: "a whole number", float: "a number", str: "text", bool: "true or false", dict: "a table"}


@dataclass(frozen=True)
class ProjectionSettings:
    """A recipe's `[projection]` table: the matrix from log mel power to features."""

    method: Literal["dct", "pca"] = "dct"
    dims: int = 0  # 0 keeps as many as there are cepstra


@dataclass(frozen=True)
class Recipe:
    """Settings for training. `method` names the module of `edgekit.training` that reads `scorer`."""

    name: str
    method: Literal["voice", "vq", "gmm", "sound", "phrase"]
    false_accept: float = 0.02
    min_seconds: float = 2.0  # of speech per label
    front_end: Settings = dataclasses.field(default_factory=Settings)
    gate: GateSettings = dataclasses.field(default_factory=GateSettings)
    projection: ProjectionSettings = dataclasses.field(default_factory=ProjectionSettings)
    scorer: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < self.false_accept < 1:
            raise InputError(f"the false-accept rate is a fraction between 0 and 1, not {self.false_accept}")

    @property
    def hears_speech(self) -> bool:
        return self.method != "sound"

    @classmethod
    def load(cls, source: str | PathLike[str], *, narrowband: bool = False) -> "Recipe":
        """A bundled recipe by name, or a TOML file whose `base` (by default `voice`) names the one it changes.

        `narrowband` gives the bundled recipe the telephone front end; a file's own settings still win.
        """
        if source in names():
            return cls.from_table(_bundled(str(source), narrowband))
        path = Path(source)
        if not path.is_file():
            raise InputError(f"{path} is neither a file nor a recipe{suggestion(str(source), names())}")
        table = read_toml(path)
        try:
            base = table.pop("base", table["method"] if table.get("method") in names() else "voice")
            if base not in names():
                raise InputError(f"base = {base!r} is not a recipe{suggestion(str(base), names())}")
            return cls.from_table(_merge(_bundled(base, narrowband) | {"name": path.stem}, table))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Recipe":
        return build(cls, table)

    def options(self, kind: type[T]) -> T:
        """The `[scorer]` table as a training method's own dataclass of options."""
        return build(kind, self.scorer, "scorer.")


def names() -> list[str]:
    """The bundled recipes."""
    return sorted(entry.name.removesuffix(".toml") for entry in _BUNDLED.iterdir())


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
    if isinstance(hint, type) and dataclasses.is_dataclass(hint) and isinstance(value, dict):
        return build(hint, value, f"{key}.")
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    for option in options:
        origin = get_origin(option) or option
        if origin is Literal and value in get_args(option):
            return value
        if origin in (list, tuple) and isinstance(value, list | tuple):
            return origin(_convert(item, get_args(option)[0], key) for item in value)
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


def _bundled(name: str, narrowband: bool = False) -> dict[str, Any]:
    """A bundled recipe's `[narrowband.*]` tables, if it has any, adjust it to the telephone front end."""
    if narrowband and name == "voice":
        name = "telephone"
    table = {"name": name} | tomllib.loads((_BUNDLED / f"{name}.toml").read_text(encoding="utf-8"))
    adjustments = table.pop("narrowband", {})
    if narrowband:
        return _merge(table | {"front_end": _bundled("telephone")["front_end"]}, adjustments)
    return table


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    both = [
        key for key, value in changes.items() if isinstance(value, dict) and isinstance(base.get(key), dict)
    ]
    return base | changes | {key: _merge(base[key], changes[key]) for key in both}
