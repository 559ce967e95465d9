"""Changes to a user's function before it is typed, where Numba's meaning is not Python's."""

import operator
import random
import types as python_types
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import ir, types
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import TypingError
from numba.extending import overload

from graphcore.programs.native.text import as_constants
from graphcore.programs.native.views import LIVE_STATE, assign

_RANDOM_SOURCES = (random, np.random)


def _is_random(value: Any) -> bool:
    owner = getattr(value, "__self__", value)
    generators = (random.Random, np.random.Generator, np.random.RandomState)
    return isinstance(owner, generators) or any(value is source for source in _RANDOM_SOURCES)


def _variables_in(statements: list[Any], test: Callable[[Any], bool]) -> set[str]:
    chosen = (
        s for s in statements if isinstance(s, ir.Print | ir.DynamicRaise | ir.Assign) and test(s)
    )
    return {variable.name for statement in chosen for variable in statement.list_vars()}


def _builds_tuple(statement: Any) -> bool:
    return isinstance(statement, ir.Assign) and getattr(statement.value, "op", "") == "build_tuple"


def _needs_unicode(statement: Any) -> bool:
    """Tell a statement that prints a text or joins it into a message."""
    if not isinstance(statement, ir.Assign):
        return True
    return getattr(statement.value, "op", "") == "binop" and statement.value.fn is operator.add


@register_pass(mutates_CFG=False, analysis_only=False)
class PrepareConstants(FunctionPass):
    """Makes texts comparable with columns, and refuses random numbers that would not repeat."""

    _name = "graphcore_prepare_constants"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        """Replace the constants."""
        statements = [
            statement for block in state.func_ir.blocks.values() for statement in block.body
        ]
        kept = _variables_in(statements, _needs_unicode)
        in_tuples = _variables_in(statements, _builds_tuple)
        modules: dict[str, Any] = {}
        for statement in (s for s in statements if isinstance(s, ir.Assign)):
            source, name = statement.value, statement.target.name
            if isinstance(source, ir.Const | ir.Global | ir.FreeVar):
                value = source.value
            elif getattr(source, "op", "") == "getattr" and source.value.name in modules:
                value = getattr(modules[source.value.name], source.attr, None)
            else:
                continue
            if _is_random(value):
                raise TypingError(
                    "for random numbers that repeat, read v.random, t.random or e.random",
                    statement.loc,
                )
            if isinstance(value, python_types.ModuleType):
                modules[name] = value
            elif name not in kept:
                replaced = as_constants(value, known=name not in in_tuples)
                if replaced is not value:
                    statement.value = ir.Global("constant", replaced, statement.loc)
        return True


def _power(base: Any, exponent: Any) -> Any:
    """Stand for ``base ** exponent``, since Numba gives 0 for an integer to a negative power."""


@overload(_power, strict=False)
def _compile_power(base: Any, exponent: Any) -> Any:
    def checked(base: Any, exponent: Any) -> Any:
        if exponent < 0:
            raise ValueError("an integer to a negative power needs a float, as in 2.0 ** -n")
        return base**exponent

    plain = [kind.type if isinstance(kind, types.Optional) else kind for kind in (base, exponent)]
    if not all(isinstance(kind, types.Integer) for kind in plain):
        return lambda base, exponent: base**exponent
    return checked


@register_pass(mutates_CFG=False, analysis_only=False)
class RewriteStatements(FunctionPass):
    """Turns assignments to attributes, and powers, into calls whose typing is ours.

    Reading ``v.state`` gives a copy, so that ``old = v.state`` outlasts a change. Only where the
    same statement goes on to change it, as in ``v.state.x = 1`` or ``v.state[0] += 1``, does it
    reach the stored state.
    """

    _name = "graphcore_rewrite_statements"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        """Rewrite every block."""
        blocks = state.func_ir.blocks.values()
        assignments = [s for block in blocks for s in block.body if isinstance(s, ir.Assign)]
        _float_negative_exponents(assignments)
        reads = {
            s.target.name: s.value
            for s in assignments
            if s.target.is_temp and getattr(s.value, "op", "") == "getattr"
        }
        for block in blocks:
            block.body = [new for old in block.body for new in _rewritten(block.scope, old, reads)]
        return True


def _is_power(source: Any) -> bool:
    is_binary = getattr(source, "op", "") in ("binop", "inplace_binop")
    return is_binary and source.fn in (operator.pow, operator.ipow)


def _float_negative_exponents(assignments: list[Any]) -> None:
    """Make ``x ** -1`` a float, as it is in Python."""
    exponents = {
        s.value.rhs.name for s in assignments if _is_power(s.value) and s.value.rhs.is_temp
    }
    for statement in assignments:
        constant = statement.value.value if isinstance(statement.value, ir.Const) else None
        if statement.target.name in exponents and isinstance(constant, int) and constant < 0:
            statement.value = ir.Const(float(constant), statement.loc)


def _rewritten(scope: Any, statement: Any, reads: dict[str, Any]) -> list[Any]:
    place = statement.loc
    source: Any = getattr(statement, "value", None)

    def call(function: Any, arguments: list[Any], result: Any) -> list[Any]:
        name = scope.make_temp(place)
        made = ir.Expr.call(name, arguments, (), place)
        return [
            ir.Assign(ir.Global(function.__name__, function, place), name, place),
            ir.Assign(made, result, place),
        ]

    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        read = reads.get(statement.target.name)
        while read is not None and read.attr not in ("state", LIVE_STATE):
            read = reads.get(read.value.name)
        if read is not None:
            read.attr = LIVE_STATE
    elif isinstance(statement, ir.SetAttr):
        target, path, name = statement.target, statement.attr, scope.make_temp(place)
        if (read := reads.get(target.name)) is not None and read.attr == "state":
            target, path = read.value, f"state.{path}"
        return [
            ir.Assign(ir.Const(path, place), name, place),
            *call(assign, [target, name, source], scope.make_temp(place)),
        ]
    elif _is_power(source):
        return call(_power, [source.lhs, source.rhs], statement.target)
    elif getattr(source, "op", "") == "inplace_binop" and source.lhs.name in reads:
        # The result is assigned back, so a new array does as well as changing a read-only one.
        statement.value = ir.Expr.binop(source.immutable_fn, source.lhs, source.rhs, place)
    return [statement]
