from dataclasses import replace

from reordernat.constants import PLACEHOLDERS
from reordernat.data.augmentation import write_augmented_corpus
from reordernat.data.dataset import IndexedDataset, TokenizedCorpus


def test_augmented_placeholders_are_aligned_and_excluded_sources_are_not_added(tokenized_corpus, tokenizer, tmp_path):
    source = tokenized_corpus.source
    identity = IndexedDataset.from_sequences(range(1, length + 1) for length in source.lengths)
    excluded = {tokenizer.decode(token_ids[:-1]) for token_ids in source}
    metrics = write_augmented_corpus(
        replace(tokenized_corpus, target=source, alignment=identity), tokenizer, 0.2, 200, excluded, tmp_path
    )
    augmented = TokenizedCorpus.open(tmp_path).with_alignment(tmp_path)
    assert len(augmented) - len(source) == metrics.added_count == round(0.2 * len(source))
    assert not excluded & set(map(tokenizer.decode, augmented.source))
    aligned_placeholders = [
        (token_id, source_ids[position - 1])
        for source_ids, *target in zip(augmented.source, augmented.target, augmented.alignment, strict=True)
        for token_id, position in zip(*target, strict=True)
        if token_id in PLACEHOLDERS
    ]
    assert len(aligned_placeholders) > 50 and all(left == right for left, right in aligned_placeholders)
