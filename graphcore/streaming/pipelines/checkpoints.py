"""A stream's checkpoint: a snapshot of every step now and then, and a log of the batches since.

A batch is logged before any step sees it, so whatever an output was given comes out the same
again. The last two snapshots are kept, with the log since the older.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graphcore.errors import DamagedFileError, InputError
from graphcore.store.archive import OtherVersionError
from graphcore.store.trees import load_tree, save_tree
from graphcore.streaming.pipelines.identity import Identity, difference

_SNAPSHOT, _BATCH, _DELIVERED = "snapshot", "batch", "delivered"
# A snapshot is due once the log since the last is as large, which keeps its cost in proportion.
# A batch counts as at least so many bytes, and a snapshot too, so that a restart repeats few.
_MIN_BATCH_BYTES, _MIN_SNAPSHOT_BYTES = 1 << 16, 1 << 20


class Checkpoints:
    """The files of one pipeline, in a folder that the caller owns.

    Attributes
    ----------
    damage : DamagedFileError or None
        What ended the log early.
    changed : bool
        Whether they were made by a pipeline that differs in ways that the user accepts.
    """

    def __init__(self, folder: Path, identity: Identity, *, accept_changes: bool) -> None:
        self._folder, self._identity, self._accept_changes = folder, identity, accept_changes
        self._base, self._room, self.changed = 0, _MIN_SNAPSHOT_BYTES, False
        self.damage: DamagedFileError | None = None
        # Whether an output has another folder, whose parts no logged batch can have written.
        self._moved = False

    @property
    def is_revised(self) -> bool:
        """Whether the logged batches may now give other parts, in the same folders."""
        return self.changed and not self._moved

    def _path(self, kind: str, number: int) -> Path:
        return self._folder / f"{number:012}.{kind}"

    def _numbers(self, kind: str) -> list[int]:
        return sorted(int(path.stem) for path in self._folder.glob(f"{'[0-9]' * 12}.{kind}"))

    def _save(self, kind: str, number: int, content: dict[str, Any]) -> int:
        path = self._path(kind, number)
        save_tree(path, f"stream {kind}", content | {"number": number, "pipeline": self._identity})
        return path.stat().st_size

    def _load(self, kind: str, number: int) -> dict[str, Any]:
        path = self._path(kind, number)
        content: dict[str, Any] = load_tree(path, f"stream {kind}")
        if content["number"] != number:
            raise DamagedFileError(f"cannot use {path}: it has been renamed")
        firm = difference(content["pipeline"], self._identity, only_firm=True)
        soft = difference(content["pipeline"], self._identity, only_firm=False)
        if firm or (soft and not self._accept_changes):
            remedy = "" if firm else "pass accept_changes=True to go on all the same, or "
            raise InputError(
                f"{self._folder} is from another pipeline: {firm or soft}; {remedy}choose another "
                "checkpoint folder to start afresh"
            )
        self.changed |= soft is not None
        steps = zip(content["pipeline"], self._identity, strict=True)
        self._moved |= any(
            old["soft"].get("folder") != new["soft"].get("folder") for old, new in steps
        )
        return content

    def latest_snapshot(self) -> dict[str, Any] | None:
        """Give the newest that is whole, or None if the log reaches back to the start."""
        damage = None
        for number in reversed(self._numbers(_SNAPSHOT)):
            try:
                snapshot = self._load(_SNAPSHOT, number)
            except OtherVersionError:
                raise
            except DamagedFileError as error:
                damage = damage or error
            else:
                size = self._path(_SNAPSHOT, number).stat().st_size
                self._base, self._room = number, max(size, _MIN_SNAPSHOT_BYTES)
                return snapshot
        logged = self._numbers(_BATCH)
        if (damage or logged) and logged[:1] != [0]:
            raise damage or DamagedFileError(
                f"cannot use {self._folder}: its snapshots are missing"
            )
        return None

    def logged_batches(self) -> Iterator[tuple[dict[str, Any], bool]]:
        """Give each since that snapshot, and whether the outputs surely had it."""
        logged = self._numbers(_BATCH)
        end = max([self._base, *self._numbers(_SNAPSHOT), *self._numbers(_DELIVERED)])
        for number in range(self._base, max(end, logged[-1] + 1 if logged else 0)):
            try:
                if number not in logged:
                    raise DamagedFileError(
                        f"cannot use {self._path(_BATCH, number)}: it is missing"
                    )
                batch = self._load(_BATCH, number)
            except OtherVersionError:
                raise
            except DamagedFileError as error:
                self.damage = error
                return
            self._room -= max(self._path(_BATCH, number).stat().st_size, _MIN_BATCH_BYTES)
            yield batch, number < max(end, logged[-1])

    def discard_from(self, number: int) -> None:
        """Forget that any batch from `number` was ever taken in."""
        for kind, first in ((_DELIVERED, number + 1), (_SNAPSHOT, number + 1), (_BATCH, number)):
            self._remove(kind, range(first, 1 << 62))

    def _remove(self, kind: str, numbers: range) -> None:
        for number in reversed(self._numbers(kind)):
            if number in numbers:
                self._path(kind, number).unlink()

    def log(self, number: int, batch: dict[str, Any]) -> None:
        """Make a batch durable."""
        self._room -= max(self._save(_BATCH, number, batch), _MIN_BATCH_BYTES)

    @property
    def wants_snapshot(self) -> bool:
        """Whether the log has grown enough."""
        return self._room <= 0

    def snapshot(self, number: int, state: dict[str, Any]) -> None:
        """Save the state before batch `number`."""
        self._room = max(self._save(_SNAPSHOT, number, state), _MIN_SNAPSHOT_BYTES)
        for kind in (_SNAPSHOT, _BATCH, _DELIVERED):
            self._remove(kind, range(self._base))
        self._base = number

    def mark_delivered(self, number: int) -> None:
        """Note that the outputs have had every batch before `number`. Without it one repeats."""
        with contextlib.suppress(OSError):
            self._path(_DELIVERED, number).touch()
            self._remove(_DELIVERED, range(number))
