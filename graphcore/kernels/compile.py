"""How kernels are compiled. Every rule of compilation lives here.

- Kernels compile at their first call, release the GIL and are cached on disk.
- They cannot allocate: Python makes the arrays and kernels fill them. That removes all
  reference counting from the loops, and large arrays get NumPy's huge pages.
- They index arrays as unsigned, so ``a[i]`` costs no wrap-around test and a variable index
  must not be negative.
- A generic kernel is specialised by passing it a `functor`, a named tuple with compiled
  methods. The class is part of the signature, so the disk cache tells the forms apart.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import types
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonRewrites
from numba.extending import overload, overload_method

from graphcore.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.Integer) and not isinstance(index, types.Literal):
        return types.uintp
    if isinstance(index, types.BaseTuple) and all(isinstance(i, types.Integer) for i in index):
        return types.UniTuple(types.uintp, len(index))
    return index


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndexing(FunctionPass):
    """Retypes every integer index into an array as unsigned."""

    _name = "graphcore_unsigned_indexing"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            indexing = type(node).__name__ == "SetItem" or getattr(node, "op", "") == "getitem"
            if indexing and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                del state.calltypes[node]
                state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True


class _Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndexing, NopythonRewrites)
        passes.finalize()
        return [passes]


_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": _Pipeline,
}
_INLINE_OPTIONS = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
_method_names: set[str] = set()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast("Function", dispatcher)


def in_memory(function: Any) -> Callable[..., Any]:
    """Give a form of a `kernel` that never reaches the disk, for one set of argument types.

    After the first call it skips dispatch, which is slow for types that are made at run time.
    """
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function.py_func)
    entry_points: list[Any] = []

    def call(*args: Any) -> Any:
        if not entry_points:
            entry_points.append(dispatcher.compile(tuple(map(numba.typeof, args))))
        return entry_points[0](*args)

    return call


def inline(function: Function) -> Function:
    """Let kernels call a function at no cost. In Python it stays an ordinary function."""
    overload(function, jit_options=_INLINE_OPTIONS, strict=False)(
        _like(function, lambda _: function)
    )
    return function


def functor(cls: Class) -> Class:
    """Let kernels call the methods of a `NamedTuple` class at no cost.

    Numba tells named tuples apart by class name and fields, so each needs a name of its own.
    Methods of one name take the same arguments in every class, and no field has that name.
    """
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_") and name not in _method_names:
            _method_names.add(name)
            choose = _like(method, lambda self, name=name: getattr(self.instance_class, name, None))
            compile_method = overload_method(
                types.BaseNamedTuple, name, jit_options=_INLINE_OPTIONS, strict=False
            )
            compile_method(choose)
    return cls


def _like(function: Callable[..., Any], choose: Callable[..., Any]) -> Callable[..., Any]:
    """Let `choose` pick an implementation by the first argument's type, as Numba will ask."""

    def chooser(first: Any, *_: Any) -> Any:
        return choose(first)

    chooser.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return chooser
