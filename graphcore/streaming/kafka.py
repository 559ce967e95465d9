"""Talking to Kafka through ``confluent-kafka``, and sending batches to it."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from graphcore.errors import InputError, ServiceError
from graphcore.extras import library
from graphcore.graph.tables import require_column
from graphcore.streaming.pipelines.outputs import Output, is_empty, with_bounds
from graphcore.streaming.pipelines.steps import Batch, Progress

TIMEOUT_SECONDS = 10


def client_library() -> Any:
    """Import the client."""
    return library("confluent_kafka", "kafka")


class Client:
    """A consumer or a producer, with errors that name the servers and the last cause."""

    def __init__(self, kind: str, servers: str, settings: Mapping[str, Any]) -> None:
        self.kafka, self._servers, self._last = client_library(), servers, ""
        self._refusal: Any = None
        own = {"bootstrap.servers": servers, "error_cb": self._note, "log_level": 2}
        try:
            self.handle = getattr(self.kafka, kind)(own | dict(settings))
        except (self.kafka.KafkaException, TypeError, ValueError) as error:
            raise InputError(f"Kafka does not take these settings: {error}") from error

    def _note(self, error: Any) -> None:
        codes = self.kafka.KafkaError
        if error.code() != codes._ALL_BROKERS_DOWN:
            self._last = error.str()
        if error.fatal() or error.code() == codes._AUTHENTICATION:
            self._refusal = error

    def failure(self, error: Any) -> ServiceError:
        """Make the error for one that the client gave."""
        cause = f" ({self._last})" if self._last and self._last != error.str() else ""
        return ServiceError(f"Kafka at {self._servers}: {error.str()}{cause}")

    def check(self) -> None:
        """Raise for an error that trying again cannot mend."""
        if self._refusal is not None:
            raise self.failure(self._refusal)

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call a method that waits for the servers."""
        try:
            return getattr(self.handle, method)(*arguments, timeout=TIMEOUT_SECONDS)
        except self.kafka.KafkaException as error:
            self.handle.poll(0)
            raise self.failure(error.args[0]) from error


class KafkaOutput(Output):
    """A batch counts as delivered only once the servers have acknowledged all its rows."""

    def __init__(
        self,
        progress: Progress,
        servers: str,
        topic: str,
        format: str,
        key: str | None,
        config: Any,
    ) -> None:
        super().__init__(progress, self._send)
        self._topic, self._format, self._key = topic, format, key
        self._failures: list[Any] = []
        settings = {"enable.idempotence": True, "delivery.report.only.error": True}
        self._settings = servers, settings | dict(config) | {"on_delivery": self._delivered}

    def _delivered(self, error: Any, _message: Any) -> None:
        self._failures += [error] if error else []

    def open(self) -> None:
        """Connect."""
        self._client = Client("Producer", *self._settings)
        self._client.ask("list_topics", self._topic)

    def _values(self, rows: pl.DataFrame) -> list[str]:
        if self._format == "json":
            return rows.write_ndjson().split("\n")[:-1]
        values = rows.write_csv(include_header=False, line_terminator="\0").split("\0")[:-1]
        if len(values) != rows.height:
            raise InputError("text with a NUL character cannot be sent as CSV; use format='json'")
        return values

    def _send(self, batch: Batch) -> None:
        if is_empty(batch):
            return
        rows, client, number = with_bounds(batch), self._client, str(batch.id)
        keys: Any = [None] * rows.height
        if self._key is not None:
            keys = rows[require_column(rows.columns, self._key, "the stream")].cast(pl.String)
        for row, (value, key) in enumerate(zip(self._values(rows), keys, strict=True)):
            while True:
                try:
                    client.handle.produce(
                        self._topic, value, key, headers=[("batch", number), ("row", str(row))]
                    )
                    break
                except BufferError:
                    client.handle.poll(0.01)
                except client.kafka.KafkaException as error:
                    raise client.failure(error.args[0]) from error
        while client.handle.flush(1):
            client.check()
        if self._failures:
            raise client.failure(self._failures[0])
