import pytest
import torch

from reordernat.data.particles import find_particles
from reordernat.models.base import Batch

PARTICLE_ID = 330


@pytest.mark.parametrize(("interval", "expected"), [(1, [PARTICLE_ID]), (4, [])])
def test_find_particles_requires_frequent_tokens_without_translation(interval, expected):
    """Each source word has one translation, and one in every `interval` is followed by a particle."""
    source = torch.randint(340, 400, (2000, 4), generator=torch.Generator().manual_seed(0))
    columns, positions = [], []
    for position, token_ids in enumerate(source.T):
        columns += [token_ids + 100, *[torch.full_like(token_ids, PARTICLE_ID)] * (position % interval == 0)]
        positions += [position + 1] * (len(columns) - len(positions))
    batch = Batch(source, torch.stack(columns, 1), torch.tensor(positions).expand(2000, -1))
    assert find_particles([batch], batch.target.flatten().bincount(minlength=500), ["▁a"] * 500) == expected
