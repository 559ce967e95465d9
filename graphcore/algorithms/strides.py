"""How far each PageRank iteration goes, so that fewer reach the same error bound.

An iteration moves the ranks by a multiple of the power method's step. A stride of
``1 / (1 - q)`` removes the part of the error that each step multiplies by `q`, and slow
convergence is mostly due to one or two such parts. Their size `q` is the ratio of two changes,
but that hides its sign, and on a directed graph it may be complex. So the short stride for ``-q``
goes first, which is always safe, and the long one follows only if that slowed the change as it
would for a positive `q`.

The choice rests on the total change alone, so every partition of a graph makes the same one.
"""

from typing import NamedTuple

# A faster rate than this is left alone.
_SLOW_RATE = 0.55
# The share of the expected slowing that a probe must show.
_EVIDENCE = 0.8
# The change may be so many times what plain steps guarantee, before strides stop.
SLACK = 2
# A change is that of the ranks before the step, so the effect of a stride shows one step late.
_SETTLING, _NOTING, _MEASURING, _PROBING, _JUDGING, _LEAPING = range(6)


class Stride(NamedTuple):
    """The `length` of the next step, and what is remembered of those before it."""

    length: float = 1.0
    phase: int = _SETTLING
    rate: float = 0.0
    change: float = 0.0
    ceiling: float = 0.0

    def after(self, change: float, damping: float) -> "Stride":
        """Give the next stride, once this one has found the power method's L1 `change`."""
        length, phase, rate = 1.0, self.phase + 1, self.rate
        ratio = change / self.change if self.change else 0.0
        ceiling = damping * self.ceiling if self.change else SLACK * change
        if self.phase == _MEASURING:
            if ratio > _SLOW_RATE and change <= ceiling:
                rate = min(ratio, damping)
                length = 1 / (1 + rate)
            else:
                phase = _MEASURING
        elif self.phase == _JUDGING:
            if ratio > rate * (1 + _EVIDENCE * (1 - rate) / (1 + rate)):
                length = 1 / (1 - rate)
            else:
                phase = _MEASURING
        elif self.phase == _LEAPING:
            phase = _NOTING
        return Stride(length, phase, rate, change, ceiling)
