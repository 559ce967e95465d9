"""Files that appear whole or not at all, and folders that one process owns."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from graphcore.errors import FileError

_DRAFT_SUFFIX = ".partial"


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[IO[bytes]]:
    """Write a draft and rename it into place. Devices and pipes are written directly.

    A `durable` file also survives a loss of power once this returns.
    """
    direct = path.exists() and not path.is_file()
    target = path if direct else path.resolve()
    draft = target if direct else target.with_name(f".{secrets.token_hex(8)}{_DRAFT_SUFFIX}")
    try:
        with draft.open("wb") as file:
            if not direct and target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            if durable and not direct:
                file.flush()
                os.fsync(file.fileno())
        if not direct:
            draft.replace(target)
        if durable and os.name == "posix":
            _sync_folder(target.parent)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if not direct and draft.exists():
            draft.unlink()


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove_drafts(folder: Path) -> None:
    """Remove what a killed writer left. No other writer may be at work in the folder."""
    for draft in folder.glob(f".{'?' * 16}{_DRAFT_SUFFIX}"):
        draft.unlink()


@contextmanager
def owning(folder: Path) -> Iterator[None]:
    """Make a folder if need be, and keep every other process and thread out of it."""
    import filelock

    lock = filelock.FileLock(folder / ".lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise FileError(f"{folder} is in use by another run; give each its own folder") from None
    except OSError as error:
        raise FileError(f"cannot use the folder {folder}: {error.strerror or error}") from error
    try:
        remove_drafts(folder)
        yield
    finally:
        lock.release()
