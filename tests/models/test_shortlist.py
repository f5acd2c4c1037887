import torch

from reordernat.constants import EOS, NULL, PAD
from reordernat.models.base import Batch
from reordernat.models.shortlist import LexicalShortlist


def test_fit_lists_source_token_then_translations_then_frequent_tokens():
    shortlist, output_mask = LexicalShortlist(30, 4), torch.arange(30) >= NULL
    output_mask[25] = False
    source = torch.tensor([[10, 11, EOS]] * 3 + [[12, EOS, PAD]])
    target = torch.tensor([[20, 21, EOS], [20, 21, EOS], [22, 21, EOS], [25, EOS, PAD]])
    shortlist.fit([Batch(source, target, torch.tensor([[1, 2, 0]] * 3 + [[1, 0, 0]]))], output_mask)
    expected = [[NULL, 10, 20, 22], [NULL, 12, 21, 20], [NULL, 21, 20, 22]]
    assert shortlist(torch.tensor([10, 12, 25])).tolist() == expected
