"""A Kafka topic. Its offsets are kept in the checkpoint, and never committed to the servers."""

import contextlib
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from graphcore.arguments import flag, one_of
from graphcore.errors import InputError, ServiceError
from graphcore.streaming.kafka import Client, client_library
from graphcore.streaming.sources.base import TextSource
from graphcore.streaming.sources.tables import stream_of
from graphcore.streaming.stream import Stream

_MAX_MESSAGES, _MESSAGES_A_CALL, _LOOK_SECONDS = 1_000_000, 10_000, 30
_SETTINGS = {
    "group.id": "graphcore",
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    # The default pause of a second after a full queue starves a quick reader.
    "fetch.queue.backoff.ms": 10,
}
# Without these, messages that expired unread would be skipped, and no end would be seen.
_NEEDED = {"auto.offset.reset": "error", "enable.partition.eof": True}


class _Topic(TextSource):
    """``place["offsets"]`` has the next offset of each partition."""

    replayable = True

    def __init__(
        self,
        servers: str,
        topic: str,
        start: str,
        follow: bool,
        config: Any,
        format: str,
        options: Any,
    ) -> None:
        # Partitions have no first line, so only known names can mark a header.
        is_named = format == "csv" and options.keys() & {"schema", "columns"}
        plain: dict[str, Any] = {"comments": ""} | ({} if is_named else {"header": False})
        super().__init__(format, plain | options)
        self._servers, self._topic, self._config = servers, topic, dict(config or {})
        self._start = one_of("start", start, ("earliest", "latest"))
        self._follow = flag("follow", follow)
        self._client: Client | None = None
        client_library()

    @property
    def name(self) -> str:
        return f"the topic {self._topic}"

    def open(self, position: Any) -> None:
        super().open(position)
        if self.place.setdefault("topic", self._topic) != self._topic:
            raise InputError(
                f"the checkpoint has offsets in the topic {self.place['topic']}, which mean "
                f"nothing in {self._topic}; choose another checkpoint folder"
            )
        self._client = client = Client(
            "Consumer", self._servers, _SETTINGS | self._config | _NEEDED
        )
        self._assigned: set[int] = set()
        self._unfinished: set[int] = set()
        self._assign(client, from_end=position is None and self._start == "latest")

    def _assign(self, client: Client, *, from_end: bool = False) -> None:
        """Read the partitions that are new, too."""
        self._looked, offsets = time.monotonic(), self.place.setdefault("offsets", {})
        found = client.ask("list_topics", self._topic).topics[self._topic]
        if found.error is not None:
            raise client.failure(found.error)
        new = [
            client.kafka.TopicPartition(self._topic, n)
            for n in found.partitions
            if n not in self._assigned
        ]
        for part in new:
            if part.partition not in offsets:
                first, end = client.ask("get_watermark_offsets", part)
                offsets[part.partition] = end if from_end else first
            part.offset = offsets[part.partition]
            self._assigned.add(part.partition)
            self._unfinished.add(part.partition)
        if new:
            client.handle.incremental_assign(new)

    def _messages(self, client: Client) -> tuple[list[Any], list[bytes]]:
        messages: list[Any] = []
        values: list[bytes] = []
        size, message_type = 0, client.kafka.Message
        while size < self.max_bytes and len(messages) < _MAX_MESSAGES:
            if not (taken := client.handle.consume(_MESSAGES_A_CALL, 0)):
                break
            if any(map(message_type.error, taken)):
                taken = [message for message in taken if self._is_record(client, message)]
            messages += taken
            values += (new := [value or b"" for value in map(message_type.value, taken)])
            size += sum(map(len, new))
        client.check()
        return messages, values

    def _is_record(self, client: Client, message: Any) -> bool:
        if (error := message.error()) is None:
            return True
        if error.code() == client.kafka.KafkaError._PARTITION_EOF:
            self._unfinished.discard(message.partition())
        elif not error.retriable():
            raise client.failure(error)
        return False

    def read(self) -> pl.DataFrame | None:
        client = self._client
        assert client is not None
        if time.monotonic() - self._looked > _LOOK_SECONDS:
            with contextlib.suppress(ServiceError):
                self._assign(client)
        messages, values = self._messages(client)
        self.finished = not (self._follow or self._unfinished)
        if not messages:
            return None
        kind = client.kafka.Message
        last = dict(zip(map(kind.partition, messages), messages, strict=True))
        self.place["offsets"] |= {number: message.offset() + 1 for number, message in last.items()}
        data = b"\n".join([*values, b""])
        if self.parser.format == "json" and data.count(b"\n") > len(values):
            data = b"\n".join([*(values := [v.replace(b"\n", b" ") for v in values]), b""])

        def locate(lines: pl.Series) -> pl.Series:
            ends = np.cumsum([self.parser.unified(value + b"\n").count(b"\n") for value in values])
            own = (messages[i] for i in ends.searchsorted(lines.to_numpy(), "right"))
            return pl.Series(
                [f"{self._topic}, partition {m.partition()}, offset {m.offset()}" for m in own]
            )

        return self.parse(data, self.name, locate)

    def close(self) -> None:
        if self._client is not None:
            self._client.handle.close()


def from_kafka(
    servers: str,
    topic: str,
    format: str = "json",
    *,
    start: str = "earliest",
    follow: bool = True,
    config: Mapping[str, Any] | None = None,
    **options: Any,
) -> Stream:
    """Make a stream of the values in all partitions of a Kafka topic.

    Parameters
    ----------
    servers : str
        Such as ``"localhost:9092"``, or several with commas.
    topic : str
    format, **options
        As in `from_file`. For CSV, name the columns with ``schema`` or ``columns``.
    start : {"earliest", "latest"}
        Where to begin, unless a checkpoint says.
    follow : bool
        False ends the stream once it has caught up.
    config : dict, optional
        Settings for librdkafka, such as those for security. No checkpoint holds them.

    Examples
    --------
    >>> gx.streaming.from_kafka("localhost:9092", "paid", "csv", schema={"src": int, "dst": int})
    <Stream: from_kafka>
    """
    return stream_of(
        "from_kafka", lambda: _Topic(servers, topic, start, follow, config, format, options)
    )
