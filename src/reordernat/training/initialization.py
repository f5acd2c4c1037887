"""The initial state of a model: its weights, suppressed tokens, lexicon and shortlist."""

from collections.abc import Iterator
from itertools import islice

import torch

from reordernat.data.dataset import TokenizedCorpus
from reordernat.data.particles import find_particles
from reordernat.data.sampler import TokenBatchSampler
from reordernat.data.vocabulary import find_continuation_tokens
from reordernat.models.base import Batch
from reordernat.models.factory import Network, build_model
from reordernat.models.reordernat import ReorderNAT
from reordernat.models.speller import Speller
from reordernat.storage.model_directory import ModelDirectory
from reordernat.storage.weights import load_network
from reordernat.training.artifacts import ModelTrainingSpec, TokenizedText

_COUNTING_BATCH_TOKENS = 300_000
_MAX_COUNTING_BATCHES = 100


def _sample_batches(spec: ModelTrainingSpec) -> Iterator[Batch]:
    """Yield enough of the training pairs to count alignments in."""
    sampler = TokenBatchSampler(spec.dataset.corpus, _COUNTING_BATCH_TOKENS, spec.trainer.seed)
    return islice(sampler.iter_epoch(), _MAX_COUNTING_BATCHES)


def _initialize_speller(speller: Speller, spec: ModelTrainingSpec, text: TokenizedText) -> None:
    tokenizer, targets = text.tokenizer, text.dataset.corpus.target
    if not spec.is_fine_tuning:
        particle_ids = []
        if spec.dataset.corpus.alignment:
            frequencies = torch.from_numpy(targets.count_tokens(len(tokenizer)))
            particle_ids = find_particles(_sample_batches(spec), frequencies, tokenizer.tokens)
        continuation_ids = [*find_continuation_tokens(tokenizer, targets), *particle_ids]
        speller.set_continuation_tokens(continuation_ids, use_lexicon=not particle_ids)
    sampler = TokenBatchSampler(TokenizedCorpus(targets, targets), _COUNTING_BATCH_TOKENS, seed=0)
    speller.extend_lexicon(batch.target for batch in sampler.iter_epoch())


def initialize_model(spec: ModelTrainingSpec, text: TokenizedText) -> Network:
    """Return the model of `spec` before its first step. The result depends only on the arguments."""
    torch.manual_seed(spec.trainer.seed)
    model = build_model(spec.model)
    if spec.initial_model:
        weights = load_network(ModelDirectory.open(spec.initial_model.path)).state_dict()
        prefixes = "" if spec.is_fine_tuning else ("embedding.", "encoder.")
        model.load_state_dict(
            {name: value for name, value in weights.items() if name.startswith(prefixes)}, strict=False
        )
    model.suppress_tokens(text.tokenizer.get_unprintable_token_ids())
    if isinstance(model, ReorderNAT) and model.speller:
        _initialize_speller(model.speller, spec, text)
    if isinstance(model, ReorderNAT) and model.shortlist:
        batches = map(model.select_first_tokens, _sample_batches(spec))
        model.shortlist.fit(batches, model.embedding.output_bias == 0, keep_existing=spec.is_fine_tuning)
    return model
