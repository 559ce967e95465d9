"""What tells a stream the time."""

import threading
import time


class Clock:
    """The real time. Subclass it to give a `Context` another.

    Examples
    --------
    >>> gx.streaming.Clock().now() > 0
    True
    """

    def __init__(self) -> None:
        # Setting the computer's clock neither stalls a stream nor floods it.
        self._offset = time.time() - time.monotonic()

    def now(self) -> float:
        """Give the seconds since 1970."""
        return self._offset + time.monotonic()

    def wait_until(self, moment: float, stop: threading.Event) -> None:
        """Return at a moment, or as soon as `stop` is set."""
        stop.wait(moment - self.now())


class SimulatedClock(Clock):
    """A clock that jumps to whatever moment is waited for, for tests and replays.

    Examples
    --------
    >>> context = gx.streaming.Context("1h", clock=gx.streaming.SimulatedClock())
    >>> context.for_each_batch(gx.streaming.from_batches([{"n": [1]}]), lambda b: print(b.time))
    >>> context.run()
    1970-01-01 01:00:00+00:00
    """

    def __init__(self, start: float = 0.0) -> None:
        self._now = start

    def now(self) -> float:
        """Give the seconds since 1970."""
        return self._now

    def wait_until(self, moment: float, stop: threading.Event) -> None:
        """Jump to a moment."""
        self._now = max(self._now, moment)
