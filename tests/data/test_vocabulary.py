from reordernat.data.corpus import ParallelFiles
from reordernat.data.dataset import TokenizedCorpus
from reordernat.data.vocabulary import tokenize_text


def test_tokenize_text_is_lossless_and_drops_overlong_pairs(tokenizer, tmp_path):
    pairs = [(f"the cat {index}", f"miro {index} é") for index in range(30)]
    files = ParallelFiles(tmp_path / "a.en", tmp_path / "a.art")
    with files.open_writer() as write_pair:
        for pair in [*pairs[:5], ("cat " * 300, "miro"), *pairs[5:]]:
            write_pair(*pair)
    metrics = tokenize_text(files, tokenizer, 200, tmp_path)
    assert (metrics.pair_count, metrics.overlong_count) == (30, 1)
    corpus = TokenizedCorpus.open(tmp_path)
    assert [*zip(map(tokenizer.decode, corpus.source), map(tokenizer.decode, corpus.target), strict=True)] == pairs
