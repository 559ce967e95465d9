"""A socket and standard input: lines that cannot be asked for again, so a thread receives them."""

import logging
import os
import select
import socket
import threading
from collections.abc import Callable
from typing import Any

import polars as pl

from graphcore.arguments import whole_number
from graphcore.errors import InputError
from graphcore.streaming.sources.base import TextSource, refuse_long_line
from graphcore.streaming.sources.tables import stream_of
from graphcore.streaming.stream import Stream
from graphcore.streaming.times import seconds

_CHUNK_BYTES, _POLL_SECONDS, _CONNECT_SECONDS = 1 << 20, 0.05, 3
# After a stop, this much more is taken if it has already arrived.
_DRAIN_BYTES = 1 << 24
# Among the chunks, this marks where a header may come.
_NEW_CONNECTION = b""
_log = logging.getLogger("graphcore.streaming")


class _Receiver(TextSource):
    """Holds at most about `max_bytes`. Beyond that it does not read, which slows the sender."""

    def open(self, position: Any) -> None:
        super().open(position)
        self._chunks: list[bytes] = []
        self._cut_off: list[bytes] = []
        self._error: Exception | None = None
        self._size, self._room, self.stopping = 0, threading.Condition(), threading.Event()
        self._thread = threading.Thread(target=self._work, name=self.name, daemon=True)
        self._thread.start()

    def receive(self) -> None:
        raise NotImplementedError

    def _work(self) -> None:
        try:
            self.receive()
        except (InputError, OSError) as error:
            self._error = error

    def pump(self, readable: Any, take: Callable[[int], bytes]) -> None:
        """Hand over whole lines until the end of the input, or a stop."""
        tail, drain, is_new = bytearray(), _DRAIN_BYTES, True
        while drain > 0:
            stopping = self.stopping.is_set()
            if not select.select([readable], [], [], 0 if stopping else _POLL_SECONDS)[0]:
                if stopping:
                    break
                continue
            try:
                data = take(min(_CHUNK_BYTES, self.max_bytes))
            except OSError:
                self._cut_off += [bytes(tail)] if tail else []
                raise
            if not data:
                if tail:
                    self._hand_over(bytes(tail) + b"\n")
                return
            if stopping:
                drain -= len(data)
            if is_new and self.parser.format in ("csv", "edges"):
                self._hand_over(_NEW_CONNECTION)
            is_new = False
            if end := data.rfind(b"\n") + 1:
                self._hand_over(bytes(tail) + data[:end])
                tail.clear()
            tail += data[end:]
            refuse_long_line(len(tail), self.name)
        if tail:
            _log.warning("%s: stopped in the middle of a line, which is left out", self.name)

    def _hand_over(self, lines: bytes) -> None:
        with self._room:
            self._room.wait_for(lambda: self._size < self.max_bytes or self.stopping.is_set())
            self._chunks.append(lines)
            self._size += len(lines)

    def read(self) -> pl.DataFrame | None:
        has_ended = not self._thread.is_alive()
        with self._room:
            if self._chunks[:1] == [_NEW_CONNECTION]:
                self.parser.allow_header()
            # A batch has one connection's lines, since the next may order its columns otherwise.
            end = [*self._chunks, _NEW_CONNECTION].index(_NEW_CONNECTION, bool(self._chunks))
            data, self._chunks = b"".join(self._chunks[:end]), self._chunks[end:]
            self._size, has_ended = self._size - len(data), has_ended and not self._chunks
            self._room.notify()
        while self._cut_off:
            record = self._cut_off.pop(0).decode(errors="replace")
            self.reject(self.name, record, "the connection broke in the middle of a line")
        if has_ended and not data and self._error:
            raise self._error
        self.finished = has_ended and not self._error
        return self.parse(data, self.name) if data else None

    def stop(self) -> None:
        with self._room:
            self.stopping.set()
            self._room.notify()
        self._thread.join()

    def close(self) -> None:
        if hasattr(self, "_thread"):
            self.stop()


class _Socket(_Receiver):
    def __init__(self, host: str, port: int, retry: Any, format: str, options: Any) -> None:
        super().__init__(format, options)
        self._address = (host, whole_number("port", port, 1, 65535))
        self._retry = seconds(retry, "retry")
        if not isinstance(host, str) or not host:
            raise InputError(f"host must be a name or an address, not {host!r}")

    @property
    def name(self) -> str:
        return "{}:{}".format(*self._address)

    def receive(self) -> None:
        has_warned = False
        while True:
            try:
                with socket.create_connection(self._address, _CONNECT_SECONDS) as connection:
                    # With nobody listening on a local port, TCP can connect a socket to itself.
                    if connection.getsockname() != connection.getpeername():
                        has_warned = False
                        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                        self.pump(connection, connection.recv)
            except (OSError, UnicodeError) as error:
                if not has_warned:
                    _log.warning("%s: %s; trying again every %g s", self.name, error, self._retry)
                has_warned = True
            if self.stopping.wait(self._retry):
                return


class _StandardInput(_Receiver):
    name = "standard input"

    def receive(self) -> None:
        self.pump(0, lambda size: os.read(0, size))


def from_socket(
    host: str, port: int, format: str = "lines", *, retry: Any = "2s", **options: Any
) -> Stream:
    """Make a stream of the lines that a TCP server sends. It reconnects, and never ends by itself.

    Parameters
    ----------
    host : str
    port : int
    format, **options
        As in `from_file`.
    retry : duration
        The pause before connecting again.

    Examples
    --------
    >>> import socket, threading
    >>> server = socket.create_server(("127.0.0.1", 0))
    >>> def greet():
    ...     with server, server.accept()[0] as client:
    ...         client.sendall(b"hello")
    >>> threading.Thread(target=greet).start()
    >>> next(iter(gx.streaming.from_socket(*server.getsockname())))["line"].to_list()
    ['hello']
    """
    return stream_of("from_socket", lambda: _Socket(host, port, retry, format, options))


def from_stdin(format: str = "lines", **options: Any) -> Stream:
    """Make a stream of standard input, which ends with it. The arguments are as in `from_file`.

    Examples
    --------
    >>> gx.streaming.from_stdin("edges").count()
    <Stream: from_stdin, count>
    """
    return stream_of("from_stdin", lambda: _StandardInput(format, options))
