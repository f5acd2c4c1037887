import torch
from torch.nn import functional as F

from reordernat.models.insertion_noise import sample_insertion_noise
from reordernat.models.reorderers import ReordererOutput


def test_insertion_noise_inserts_only_wrong_revisits_and_null():
    gold, predicted = torch.tensor([[1, 2, 3, 4, 5, 5]]), torch.tensor([[0, 1, 4, 0, 4, 4]])
    noise = sample_insertion_noise(ReordererOutput(gold, gold < 5, 100.0 * F.one_hot(predicted, 6)), 1.0)
    assert noise.insert(gold, noise.indices).tolist() == [[1, 1, 2, 3, 0, 4, 4, 5, 5]]
