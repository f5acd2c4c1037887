import math

import pytest

from reordernat.training.budget import TimeBudget


@pytest.mark.parametrize(
    ("minutes", "spent_seconds", "expected"), [(None, 500, math.inf), (10, 125, 200), (1, 0, 18), (1, 90, 1)]
)
def test_allocate_seconds_takes_ratio_of_remainder_after_reserve(minutes, spent_seconds, expected):
    assert TimeBudget(minutes, spent_seconds).allocate_seconds(0.5) == expected
