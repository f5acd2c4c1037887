from itertools import pairwise

from reordernat.data.recombination import recombine_sentences


def test_recombined_sentences_are_new_have_seen_bigrams_and_avoid_excluded_ones(tokenized_corpus, tokenizer):
    source = tokenized_corpus.source
    excluded = set(recombine_sentences(source, tokenizer, 100, 12, ()))
    assert excluded & set(recombine_sentences(source, tokenizer, 6000, 12, ()))
    sentences = list(recombine_sentences(source, tokenizer, 6000, 12, excluded))
    assert len(set(sentences) - set(map(tokenizer.decode, source)) - excluded) == len(sentences) > len(source)
    bigrams = {bigram for token_ids in source for bigram in pairwise(token_ids)}
    assert all(len(ids) <= 12 and bigrams.issuperset(pairwise(ids)) for ids in map(tokenizer.encode, sentences))
