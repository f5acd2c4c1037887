from reordernat.constants import PAD
from reordernat.data.sampler import TokenBatchSampler


def test_sampler_covers_each_epoch_once_and_depends_only_on_seed_and_step(tokenized_corpus):
    sampler, same_seed, other_seed = (TokenBatchSampler(tokenized_corpus, 500, seed) for seed in (1, 1, 2))
    batches = [sampler.get_indices(step).tolist() for step in range(2 * len(sampler))]
    for epoch in (batches[: len(sampler)], batches[len(sampler) :]):
        assert sorted(index for batch in epoch for index in batch) == list(range(len(tokenized_corpus)))
    assert same_seed.get_indices(len(sampler) + 3).tolist() == batches[len(sampler) + 3] != batches[3]
    assert other_seed.get_indices(3).tolist() != batches[3]
    assert all(450 < sampler.count_target_tokens(batch) < 550 for batch in batches)


def test_microbatches_have_all_tokens_of_batch(tokenized_corpus):
    sampler = TokenBatchSampler(tokenized_corpus, 500, seed=1)
    indices = sampler.get_indices(0)
    microbatches = [*map(tokenized_corpus.get_batch, sampler.split_microbatches(indices, 200))]
    assert len(microbatches) > 2
    assert sum(int((batch.target != PAD).sum()) for batch in microbatches) == sampler.count_target_tokens(indices)
