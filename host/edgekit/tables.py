"""The base of every set of integer tables: what the model file stores and the generator emits."""

from typing import ClassVar

from edgekit_codegen import Struct


class Tables:
    """A frozen dataclass whose fields are integers, integer arrays, other Tables, tuples of those, or None.

    The model file stores the class's name and its fields, so both are part of the file format.
    `__post_init__` refuses values that the firmware could not compute with.
    """

    kinds: ClassVar[dict[str, type["Tables"]]] = {}

    def __init_subclass__(cls) -> None:
        Tables.kinds[cls.__name__] = cls

    def struct(self) -> Struct:
        """The initialiser of the C struct that holds these tables."""
        raise NotImplementedError
