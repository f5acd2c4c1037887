"""Finding a language's grammatical particles, which follow a word and translate nothing in the source.

An aligner aligns them at random, so a pointer cannot learn to give each a position. The speller generates them instead,
as a suffix of the preceding word.
"""

from collections.abc import Iterable, Sequence

import regex
import torch
from torch.nn import functional as F

from reordernat.constants import NULL
from reordernat.models.base import Batch
from reordernat.text.tokenizer import RESERVED_TOKEN_COUNT

_CANDIDATE_COUNT = 150
_MIN_TRANSLATION_RATIO = 0.6
"""A token has a translation if its three most frequent source words make up this fraction of its alignments."""
_MAX_SENTENCE_INITIAL_RATIO = 0.02
_MIN_PARTICLE_RATIO = 0.25
"""Unless particles are this fraction of the text, they keep their own positions and alignments."""
_PARTICLE_FORM = regex.compile(r"▁?[\p{L}\p{M}--\p{Han}]+", regex.V1)


def find_particles(batches: Iterable[Batch], frequencies: torch.Tensor, vocabulary: Sequence[str]) -> list[int]:
    """Return the frequent tokens that have no translation and start no sentence. `frequencies` are the target's."""
    candidate_ids = frequencies.topk(_CANDIDATE_COUNT).indices
    # Each candidate has a row of counts, and all other tokens share the last row.
    rows = torch.full((len(vocabulary),), _CANDIDATE_COUNT).index_put((candidate_ids,), torch.arange(_CANDIDATE_COUNT))
    alignment_counts = torch.zeros(_CANDIDATE_COUNT + 1, len(vocabulary))
    initial_counts = torch.zeros(_CANDIDATE_COUNT + 1)
    for source, target, alignment in batches:
        assert alignment is not None
        source_ids = F.pad(source, (1, 0), value=NULL).gather(1, alignment)
        alignment_counts.index_put_((rows[target], source_ids), torch.ones(()), accumulate=True)
        initial_counts += rows[target[:, 0]].bincount(minlength=_CANDIDATE_COUNT + 1)
    totals = alignment_counts.sum(1)
    non_word_ids = [
        token_id
        for token_id, token in enumerate(vocabulary)
        if token_id < RESERVED_TOKEN_COUNT or not any(map(str.isalpha, token))
    ]
    alignment_counts[:, non_word_ids] = 0
    has_no_translation = alignment_counts.topk(3).values.sum(1) < _MIN_TRANSLATION_RATIO * totals
    is_particle = has_no_translation & (initial_counts < _MAX_SENTENCE_INITIAL_RATIO * totals)
    particle_ids = [
        token_id
        for token_id in candidate_ids[is_particle[:-1]].tolist()
        if token_id >= RESERVED_TOKEN_COUNT and _PARTICLE_FORM.fullmatch(vocabulary[token_id])
    ]
    word_initial_ids = [token_id for token_id in particle_ids if vocabulary[token_id].startswith("▁")]
    return particle_ids if frequencies[word_initial_ids].sum() >= _MIN_PARTICLE_RATIO * frequencies.sum() else []
