"""Hypothesis, configured so that a test is deterministic and has no time limit."""

from hypothesis import HealthCheck, given, settings, strategies


def for_all(*arguments, max_examples=300):
    """Decorate a test whose last parameters are drawn from the strategies in `arguments`."""
    configure = settings(
        max_examples=max_examples, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
    )
    return lambda test: configure(given(*arguments)(test))


def concatenate_samples(parts, max_size=14):
    """Return a strategy for strings that consist of `parts`."""
    return strategies.lists(strategies.sampled_from(parts), max_size=max_size).map("".join)
