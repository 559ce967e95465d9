"""Compiling one user's function, and errors that point at its lines.

Users' code gets bounds checks and Python's arithmetic errors. It is compiled in memory only.
"""

import contextlib
import functools
import operator
import os
import random
import re
import types as python_types
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import ir, types
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import NumbaError, TypingError, UnsupportedBytecodeError
from numba.core.lowering import Lower
from numba.core.runtime.context import NRTContext
from numba.core.typed_passes import NativeLowering, NopythonTypeInference
from numba.core.untyped_passes import LiteralPropagationSubPipelinePass
from numba.extending import NativeValue, models, register_model, unbox

import graphcore
from graphcore.errors import GraphError, ProgramError
from graphcore.kernels.compile import in_memory
from graphcore.programs.native.capture import Captured
from graphcore.programs.native.packing import FAULT, SITE, at_address, note_fault, word
from graphcore.programs.native.text import WORD, as_constants
from graphcore.programs.native.views import Scope, assign
from graphcore.programs.sites import error_at, site_number

REMEMBERED = 128
_NUMBA_NOISE = re.compile(r"Failed in \w+ mode pipeline.*|\x1b\[[\d;]*m|@\d+")
_LIBRARY_FOLDERS = tuple(f"{package.__path__[0]}{os.sep}" for package in (graphcore, numba, np))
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
class _PrepareConstants(FunctionPass):
    """Makes texts comparable with columns, and refuses random numbers that would not repeat."""

    _name = "graphcore_prepare_constants"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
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


@register_pass(mutates_CFG=False, analysis_only=False)
class _RewriteAssignments(FunctionPass):
    """Turns ``x.name = value`` into a call, whose typing can see the type of the value."""

    _name = "graphcore_rewrite_assignments"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            block.body = [new for old in block.body for new in self._rewritten(block.scope, old)]
        return True

    @staticmethod
    def _rewritten(scope: Any, statement: Any) -> list[Any]:
        if not isinstance(statement, ir.SetAttr):
            return [statement]
        place = statement.loc
        function, name, result = (scope.make_temp(place) for _ in range(3))
        call = ir.Expr.call(function, [statement.target, name, statement.value], (), place)
        sources = (ir.Global("assign", assign, place), ir.Const(statement.attr, place), call)
        return [
            ir.Assign(*pair, place) for pair in zip(sources, (function, name, result), strict=True)
        ]


@register_pass(mutates_CFG=False, analysis_only=True)
class _CheckScopes(FunctionPass):
    """Stops before any code is generated for shapes that have proved too narrow."""

    _name = "graphcore_check_scopes"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        for argument in state.args:
            if hasattr(argument, "scope"):
                argument.scope.check()
        return False


class _LowerWithSites(Lower):
    """Makes each way out by an error leave its line behind. Other paths pay nothing."""

    # The line that is being generated, which Numba's compiler lock keeps to one at a time.
    site = 0

    def lower_inst(self, inst: Any) -> None:
        site = _LowerWithSites.site = site_number(inst.loc.filename, inst.loc.line)
        first, count = self.builder.block, len(self.function.blocks)
        super().lower_inst(inst)
        call: Any = getattr(inst, "value", None)
        callee = self.typeof(call.func.name) if getattr(call, "op", "") == "call" else None
        # A helper of the user's has already left its own line.
        if isinstance(inst, ir.Return) or isinstance(callee, types.Dispatcher):
            return
        _mark_errors(self.builder, [first, *self.function.blocks[count:]], site)


def current_site() -> int:
    """Give the line for which code is being generated."""
    return _LowerWithSites.site


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "graphcore_lowering"
    lowering_class = _LowerWithSites


class _Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_RewriteAssignments, LiteralPropagationSubPipelinePass)
        passes.add_pass_after(_PrepareConstants, _RewriteAssignments)
        passes.add_pass_after(_CheckScopes, NopythonTypeInference)
        passes.passes = [
            (_Lowering if own is NativeLowering else own, text) for own, text in passes.passes
        ]
        passes.finalize()
        return [passes]


_jit: Any = numba.njit(
    boundscheck=True,
    error_model="python",
    forceinline=True,
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
    pipeline_class=_Pipeline,
)


class Compiled:
    """A function compiled for some argument types, which generated code can `call`."""

    def __init__(
        self, function: Captured, kinds: Sequence[Any], scope: Scope | None = None
    ) -> None:
        dispatcher = function.build(_jit)
        code, defaults = dispatcher.py_func.__code__, dispatcher.py_func.__defaults__ or ()
        self.site = site_number(code.co_filename, code.co_firstlineno)
        self._constants = [
            as_constants(v) for v in defaults[len(defaults) - code.co_argcount + len(kinds) :]
        ]
        try:
            arguments = (*kinds, *map(numba.typeof, self._constants))
            dispatcher.compile(arguments)
        except GraphError:
            raise
        except (NumbaError, UnsupportedBytecodeError, ValueError, NotImplementedError) as error:
            raise _explained(error, self.site, scope) from None
        self._result = dispatcher.overloads[arguments]
        self.scope: Any = scope
        self.returns = self._result.signature.return_type

    @contextlib.contextmanager
    def call(self, context: Any, builder: Any, values: list[Any]) -> Iterator[Any]:
        """Generate a call, give its result, and then release whatever that holds."""
        found = self._result.signature
        constants = zip(found.args[len(values) :], self._constants, strict=True)
        values = [*values, *(context.get_constant_generic(builder, *each) for each in constants)]
        context.add_linking_libs([self._result.library])
        result = context.call_internal(builder, self._result.fndesc, found, values)
        count = len(builder.function.blocks)
        yield result
        _mark_errors(builder, builder.function.blocks[count:], self.site)
        NRTContext(context, enabled=True).decref(builder, self.returns, result)


def _mark_errors(builder: Any, blocks: list[Any], site: int) -> None:
    """Make those of some blocks that return, which is with an error, leave a line behind."""
    for block in blocks:
        if block.is_terminated and block.terminator.opname == "ret":
            with builder.goto_block(block):
                note_fault(builder, SITE, WORD(site))


def _explained(error: Exception, site: int, scope: Scope | None) -> ProgramError:
    """Cut Numba's report down to its first finding and the innermost line of the user's."""
    report = _NUMBA_NOISE.sub("", str(error))
    places = re.findall(r'File "([^"]+)", line (\d+)|at (\S+) \((\d+)\)', report)
    # Numba gives some files by relative paths.
    found = [(a or c, int(b or d)) for a, b, c, d in places]
    found = [
        (str(Path(file).resolve()) if Path(file).exists() else file, line) for file, line in found
    ]
    own = [(file, line) for file, line in found if line and not file.startswith(_LIBRARY_FOLDERS)]
    lines = [line.strip() for line in report.splitlines() if line.strip()]
    finding = lines[0] if lines else type(error).__name__
    if call := re.search(r"No implementation of function.*?>>> (.*?)\n", report, re.S):
        finding = f"{call[1].strip()} is not possible in compiled code"
    if scope is not None and scope.complaint and scope.complaint in report:
        finding = scope.complaint
    else:
        finding = f"cannot compile: {finding[:200]} (compile=False runs any Python)"
    return error_at(site_number(*own[0]) if own else site, finding)


@contextlib.contextmanager
def explaining_failures() -> Iterator[None]:
    """Turn an exception from a running function into an error that shows its line."""
    try:
        yield
    except (GraphError, NumbaError):
        raise
    except Exception as error:
        hint = (
            "; a column has a null, so test it with 'is None'" if "got None" in str(error) else ""
        )
        raise error_at(int(FAULT[SITE]), f"{type(error).__name__}: {error}{hint}") from error


class Step(types.Type):
    """The type of something that kernels can do with users' functions. Its value is addresses."""

    def __init__(self, address_count: int, **parts: Any) -> None:
        self.address_count = max(1, address_count)
        for name, part in parts.items():
            setattr(self, name, part)
        identities = (
            id(part) if hasattr(part, "__dict__") and not hasattr(part, "words") else part
            for part in parts.values()
        )
        super().__init__(f"{type(self).__name__}{(address_count, *identities)}")

    def at(self, addresses: Any) -> "Bound":
        """Pair this type with the addresses of one run."""
        return Bound(self, np.append(addresses, 0))


class Bound:
    """A `Step` with its addresses, as Python passes it to a kernel."""

    def __init__(self, step: Step, addresses: Any) -> None:
        self._numba_type_, self._addresses, self.address = step, addresses, addresses.ctypes.data


def register_step(cls: type[Step]) -> type[Step]:
    """Let kernels take a kind of step."""

    class Model(models.UniTupleModel):
        def __init__(self, manager: Any, step: Step) -> None:
            super().__init__(manager, types.UniTuple(types.int64, step.address_count))
            self._fe_type = step

    def load(step: Step, bound: Any, c: Any) -> Any:
        number = c.pyapi.object_getattr_string(bound, "address")
        pointer = at_address(c.builder, c.pyapi.long_as_longlong(number))
        c.pyapi.decref(number)
        words = [c.builder.load(word(c.builder, pointer, i)) for i in range(step.address_count)]
        return NativeValue(numba.core.cgutils.pack_array(c.builder, words))

    register_model(cls)(Model)
    unbox(cls)(load)
    return cls


@functools.lru_cache(REMEMBERED)
def specialised(function: Any, step: Step) -> Callable[..., Any]:
    """Give a kernel's form for one step. It must always get arguments of the same types."""
    return in_memory(function)
