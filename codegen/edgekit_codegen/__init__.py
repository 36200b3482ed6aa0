"""The generator: named integer tables in, C source out. It emits data only; logic lives in `firmware/`."""

from edgekit_codegen.render import c_identifier, render, render_constant
from edgekit_codegen.values import Struct, Symbol, Value, Variants

__all__ = ["Struct", "Symbol", "Value", "Variants", "c_identifier", "render", "render_constant"]
