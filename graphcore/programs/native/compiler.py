"""Compiling one user's function, and errors that point at its lines.

Users' code gets bounds checks and Python's arithmetic errors. It is compiled in memory only.
"""

import contextlib
import functools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import ir, types
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import NumbaError
from numba.core.lowering import Lower
from numba.core.runtime.context import NRTContext
from numba.core.typed_passes import NativeLowering, NopythonTypeInference
from numba.core.untyped_passes import LiteralPropagationSubPipelinePass
from numba.extending import NativeValue, models, register_model, unbox

import graphcore
from graphcore.errors import GraphError, ProgramError
from graphcore.kernels.compile import in_memory
from graphcore.programs.call_sites import error_at, site_number
from graphcore.programs.native.capture import Captured
from graphcore.programs.native.packing import FAULT, SITE, at_address, note_fault, word
from graphcore.programs.native.rewrites import PrepareConstants, RewriteStatements
from graphcore.programs.native.text import WORD, as_constants
from graphcore.programs.native.views import Scope, TooNarrowError

REMEMBERED = 128
_NUMBA_NOISE = re.compile(r"Failed in \w+ mode pipeline.*|\x1b\[[\d;]*m|@\d+")
_PLAIN_WORDS = {
    "yield in a closure": "write a list comprehension in place of the generator expression",
    "DictType[undefined": "give the dict its first items, as in {m: 0 for m in messages}",
    "'NoneType' object has no attribute 'args'": "a vector that is only for reading is changed",
    "setitem(readonly": "this vector is only for reading; change a copy, or write v.state[i] = x",
}
_LIBRARY_FOLDERS = tuple(f"{package.__path__[0]}{os.sep}" for package in (graphcore, numba, np))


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
        passes.add_pass_after(RewriteStatements, LiteralPropagationSubPipelinePass)
        passes.add_pass_after(PrepareConstants, RewriteStatements)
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
        except (GraphError, TooNarrowError):
            raise
        except Exception as error:  # noqa: BLE001 - Numba fails in many ways on what it lacks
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
    finding = next((words for sign, words in _PLAIN_WORDS.items() if sign in report), finding)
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
            "; a column has a null, or the function returned nothing"
            if "got None" in str(error)
            else ""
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
        # Numba takes the type of an argument from `_numba_type_`.
        self.step = self._numba_type_ = step
        self._addresses, self.address = addresses, addresses.ctypes.data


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
