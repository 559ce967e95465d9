"""A function with everything that it captures, frozen for compiling.

Numba builds captured values into the code. So they are all part of the key under which a
compiled function is remembered, and a changed one can never be stale.
"""

import dis
import enum
import functools
import inspect
import sys
import types
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from graphcore.errors import ProgramError
from graphcore.store.archive import checksum

_LIBRARIES = {"numpy", "numba", "scipy", *sys.stdlib_module_names} - {"__main__", "test"}
_SIMPLE = (bool, int, float, complex, str, bytes, type(None), np.generic, enum.Enum)
_MAX_DEPTH = 16


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes(constant)


@functools.lru_cache(1024)
def _names_in(code: types.CodeType) -> tuple[tuple[str, ...], frozenset[str]]:
    """Give the globals that some code loads, and every name and text in it."""
    loads = (
        i.argval
        for own in _codes(code)
        for i in dis.get_instructions(own)
        if i.opname == "LOAD_GLOBAL"
    )
    texts = (
        c for own in _codes(code) for c in (*own.co_names, *own.co_consts) if isinstance(c, str)
    )
    return tuple(dict.fromkeys(loads)), frozenset(texts)


def _is_library(value: Any) -> bool:
    module = (
        value.__name__
        if isinstance(value, types.ModuleType)
        else getattr(value, "__module__", None)
    )
    return str(module).partition(".")[0] in _LIBRARIES


def _own_function(value: Any) -> types.FunctionType | None:
    """Give the Python function behind a value, if it is the user's. Numba's are compiled afresh."""
    value = getattr(value, "py_func", value)
    return value if isinstance(value, types.FunctionType) and not _is_library(value) else None


class Captured:
    """A frozen value: a `key` of its content, and a way to `build` what Numba should see.

    `names` has every attribute and text that its functions mention, and so every column that
    they could read.
    """

    def __init__(self, value: Any) -> None:
        self.names: set[str] = set()
        self._functions: dict[types.FunctionType, int] = {}
        self._built: dict[int, Any] = {}
        self.key, self._build = self._freeze(value, frozenset(), 0)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Captured) and self.key == other.key

    def build(self, compile: Callable[[types.FunctionType], Any]) -> Any:
        """Give the value, with each of the user's functions passed through `compile`."""
        self._built, self._compile = {}, compile
        return self._build()

    def _freeze(
        self, value: Any, names: frozenset[str], depth: int
    ) -> tuple[Hashable, Callable[[], Any]]:
        if isinstance(value, _SIMPLE):
            self.names |= {value} if isinstance(value, str) else set()
            return (type(value).__name__, repr(value)), lambda: value
        if function := _own_function(value):
            return self._freeze_function(function)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
            copy = np.array(value)
            return (copy.dtype.str, copy.shape, checksum(copy)), lambda: copy
        if isinstance(value, tuple | list | set | frozenset) and depth < _MAX_DEPTH:
            return self._freeze_items(value, names, depth)
        is_holder = (
            hasattr(value, "__dict__") and not callable(value) and not isinstance(value, dict)
        )
        foreign = isinstance(value, types.ModuleType | np.random.Generator) and _is_library(value)
        if not is_holder or foreign or depth >= _MAX_DEPTH:
            return _Same(value), lambda: value
        # Of a settings object or the user's own module, only the attributes that are named count.
        found = {name: getattr(value, name) for name in sorted(names) if name in dir(value)}
        frozen = {name: self._freeze(own, names, depth + 4) for name, own in found.items()}

        def build() -> types.ModuleType:
            holder = types.ModuleType(type(value).__name__)
            vars(holder).update({name: make() for name, (_, make) in frozen.items()})
            return holder

        return tuple((name, key) for name, (key, _) in frozen.items()), build

    def _freeze_items(
        self, value: Any, names: frozenset[str], depth: int
    ) -> tuple[Hashable, Callable[[], Any]]:
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        if (
            not isinstance(value, tuple)
            and items
            and all(isinstance(i, int | float | np.number) for i in items)
        ):
            return self._freeze(np.array(items), names, depth)
        frozen = [self._freeze(item, names, depth + 1) for item in items]
        fields = getattr(value, "_fields", None)
        make: Any = type(value)._make if fields else tuple
        return (fields, *(key for key, _ in frozen)), lambda: make(build() for _, build in frozen)

    def _freeze_function(self, function: types.FunctionType) -> tuple[Hashable, Callable[[], Any]]:
        if function in self._functions:
            earlier = self._functions[function]
            return ("again", earlier), lambda: self._built[earlier]
        number = self._functions[function] = len(self._functions)
        code, (loads, names) = function.__code__, _names_in(function.__code__)
        self.names |= names
        try:
            cells = [
                self._freeze(cell.cell_contents, names, 0) for cell in function.__closure__ or ()
            ]
        except ValueError:
            raise ProgramError(f"{code.co_name} uses a variable that has no value yet") from None
        defaults = [self._freeze(value, names, 0) for value in function.__defaults__ or ()]
        scope = {
            n: self._freeze(function.__globals__[n], names, 0)
            for n in loads
            if n in function.__globals__
        }

        def build() -> Any:
            # The copy exists before what it captures, so that it can call itself.
            own_scope: dict[str, Any] = {"__name__": function.__module__ or "program"}
            own_cells = tuple(types.CellType() for _ in cells)
            copy = types.FunctionType(code, own_scope, code.co_name, None, own_cells)
            copy.__defaults__ = tuple(make() for _, make in defaults) or None
            self._built[number] = self._compile(copy)
            own_scope.update({name: make() for name, (_, make) in scope.items()})
            for cell, (_, make) in zip(own_cells, cells, strict=True):
                cell.cell_contents = make()
            return self._built[number]

        keys = tuple(key for key, _ in (*cells, *defaults, *scope.values()))
        return (code, code.co_filename, keys), build


class _Same:
    """Stands in a key for a value that counts by identity, and keeps it alive."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value


def as_function(function: Any, count: int, what: str) -> Callable[..., Any]:
    """Give a plain function of exactly `count` arguments that calls whatever was passed."""
    if isinstance(function, functools.partial) and (own := _own_function(function.func)):
        signature = inspect.signature(own)
        if not function.args:
            rest = list(signature.parameters.values())[count:]
            defaults = tuple(function.keywords.get(p.name, p.default) for p in rest)
            function = types.FunctionType(
                own.__code__, own.__globals__, own.__name__, defaults, own.__closure__
            )
    if _own_function(function) is None:
        is_known = _is_library(function) or isinstance(function, np.ufunc)
        if not is_known or isinstance(function, functools.partial):
            raise ProgramError(f"{what} must be a plain function or a lambda, not {function!r:.60}")
        library = function
        return {1: lambda a: library(a), 2: lambda a, b: library(a, b)}[count]  # type: ignore[return-value]
    try:
        inspect.signature(getattr(function, "py_func", function)).bind(*range(count))
    except TypeError as error:
        raise ProgramError(f"{what} is called with {count} arguments, but: {error}") from None
    checked: Callable[..., Any] = function
    return checked


def lasting_identity(program: Any, master: Any) -> Any:
    """Describe a program so that another process can tell whether it has the same one.

    Only the master's code counts, since what it captures, such as a log, may change as it runs.
    """

    def lasting(key: Any) -> Any:
        if isinstance(key, types.CodeType):
            return key.co_code, key.co_names, lasting(key.co_consts)
        if isinstance(key, _Same):
            return getattr(key.value, "__name__", type(key.value).__name__)
        if isinstance(key, frozenset):
            return sorted(map(repr, key))
        if isinstance(key, tuple):
            # A function's key has its file's name second, and a program may be moved.
            has_code = len(key) == 3 and isinstance(key[0], types.CodeType)
            items = (key[0], key[2]) if has_code and key[1] == key[0].co_filename else key
            return [lasting(item) for item in items]
        return key

    return lasting((Captured(program).key, getattr(master, "__code__", None)))
