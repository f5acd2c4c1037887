"""Dividing a run's time limit among the stages that can be shortened."""

import math
from dataclasses import dataclass

TEACHER_RATIO = 0.36
DISTILLATION_RATIO = 0.25
PRETRAINED_DISTILLATION_RATIO = 0.4
"""Each ratio is a fraction of the time that remains when its stage starts. The student gets all that then remains."""

_MAX_RESERVED_SECONDS = 75
_MAX_RESERVED_RATIO = 0.4


@dataclass
class TimeBudget:
    minutes: float | None
    """None for no limit."""
    spent_seconds: float = 0.0
    """The total duration of the finished stages, including those that an earlier process built."""

    @property
    def remaining_seconds(self) -> float | None:
        return self.minutes * 60 - self.spent_seconds if self.minutes else None

    def allocate_seconds(self, ratio: float) -> float:
        """Return the time limit of the next stage: `ratio` of the remainder, less a reserve for export and report."""
        if not self.minutes:
            return math.inf
        reserved_seconds = min(_MAX_RESERVED_SECONDS, _MAX_RESERVED_RATIO * self.minutes * 60)
        return max((self.minutes * 60 - self.spent_seconds - reserved_seconds) * ratio, 1.0)
