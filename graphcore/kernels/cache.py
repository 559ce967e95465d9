"""The disk cache of compiled kernels and parsers.

Numba's own cache goes stale when a callee in another file changes, and two processes that
fill it at once can mix up its entries. Here each compiled signature is one file, written
atomically, in a folder named after the sources of all kernels.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import shutil
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import config, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

_PACKAGE = Path(__file__).parent.parent
_KEEP_OTHER_VERSIONS_SECONDS = 30 * 24 * 3600
_CHECKSUM_BYTES = 4


def recall(name: str, key: object, rebuild: Callable[[bytes], Any]) -> Any:
    """Rebuild what `keep` stored. Any failure is just a miss, which gives None."""
    try:
        stored = _path(name, key).read_bytes()
        data = stored[_CHECKSUM_BYTES:]
        # Machine code with one wrong bit would still load, and could give wrong answers.
        return rebuild(data) if stored.startswith(_checksum(data)) else None
    except Exception:  # noqa: BLE001 - another version's pickle can raise anything
        return None


def keep(name: str, key: object, data: bytes) -> None:
    """Store something that is slow to compile, if the folder can be written."""
    with contextlib.suppress(OSError, RuntimeError):
        path = _path(name, key)
        if not path.parent.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _remove_old_versions(path.parent.parent)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(_checksum(data) + data)
        Path(file.name).replace(path)


class KernelCache(NullCache):
    """Stores and loads the compiled forms of one function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load the form for these argument types, or give None.

        Kernels need no Numba runtime, so this skips the slow loading of its registries.
        """
        payload = recall(self._name, _key(sig, target_context.codegen()), pickle.loads)
        return payload and CompileResult._rebuild(target_context, *payload)

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Store a freshly compiled form, unless it holds addresses of this process."""
        if not cres.library.has_dynamic_globals:
            keep(self._name, _key(sig, cres.codegen), serialize.dumps(cres._reduce()))


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)


def _key(sig: Any, codegen: Any) -> object:
    return sig, codegen.magic_tuple(), config.BOUNDSCHECK


def _path(name: str, key: object) -> Path:
    return _folder() / f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}"


@functools.cache
def _folder() -> Path:
    digest = hashlib.sha256(f"{sys.version} {numba.__version__} {np.__version__}".encode())
    for path in sorted(_PACKAGE.rglob("*.py")):
        source = path.read_bytes()
        # Compiled code, and every constant that it reads, lives in a file that matches.
        if path.parent.name == "kernels" or b"graphcore.kernels.compile" in source:
            digest.update(source)
    root = os.environ.get("GRAPHCORE_CACHE_DIR") or platformdirs.user_cache_dir("graphcore")
    return Path(root) / f"graphcore-kernels-{digest.hexdigest()[:16]}"


def _remove_old_versions(root: Path) -> None:
    for folder in root.glob("graphcore-kernels-*"):
        if folder.stat().st_mtime < time.time() - _KEEP_OTHER_VERSIONS_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
