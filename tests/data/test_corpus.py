import pytest
from toy_language import make_pairs

from reordernat import InputError
from reordernat.data.config import DataConfig
from reordernat.data.corpus import ParallelFiles, get_split_files, split_corpus

PAIRS = [(f"source {index}", f"target {index}") for index in range(100)]


def write_pairs(directory, name, pairs):
    files = ParallelFiles(directory / f"{name}.en", directory / f"{name}.de")
    with files.open_writer() as write_pair:
        for pair in pairs:
            write_pair(*pair)
    return files


def read_split(directory, split):
    return list(get_split_files(directory, split).read_pairs())


def test_split_corpus_drops_and_counts_empty_duplicate_and_validation_pairs(tmp_path):
    pairs = [("", "x"), ("x", " "), *PAIRS, ("source  5 ", "target 5"), ("source 7", "another")]
    valid_files = write_pairs(tmp_path, "dev", [("source\u00a07", "y"), ("", "")])
    metrics = split_corpus(DataConfig(*write_pairs(tmp_path, "corpus", pairs), *valid_files), 10, tmp_path)
    assert metrics.to_json() == {"train": 99, "valid": 1, "empty": 2, "duplicate": 1, "in_validation": 2, "mono": 0}
    assert read_split(tmp_path, "train") == [*PAIRS[:7], *PAIRS[8:]]


def test_split_corpus_holds_out_by_source_sentence(tmp_path):
    pairs = [(source, f"{target} {variant}") for variant in "ab" for source, target in PAIRS]
    split_corpus(DataConfig(*write_pairs(tmp_path, "corpus", pairs)), 1000, tmp_path)
    train, valid = read_split(tmp_path, "train"), read_split(tmp_path, "valid")
    assert (len(train), len(valid)) == (190, 5)
    assert not dict(train).keys() & dict(valid).keys()


def test_split_corpus_separates_monolingual_text_from_pairs_and_validation(tmp_path):
    (mono := tmp_path / "mono").write_text("\n".join([*(source for source, _ in PAIRS), "new", "", "new"]))
    metrics = split_corpus(DataConfig(*write_pairs(tmp_path, "corpus", PAIRS), mono=mono), 1000, tmp_path)
    assert (metrics.train_count, metrics.valid_count, read_split(tmp_path, "mono")) == (95, 5, [("new", "")])
    metrics = split_corpus(DataConfig(mono, allows_monolingual_source=True), 1000, tmp_path)
    assert (metrics.train_count, metrics.valid_count, metrics.mono_count) == (0, 5, 96)
    assert not set(read_split(tmp_path, "mono")) & set(read_split(tmp_path, "valid"))


def test_split_corpus_warns_with_position_of_lost_line(tmp_path):
    sources, _, targets = zip(*make_pairs(3000, seed=2), strict=True)
    aligned = write_pairs(tmp_path, "a", zip(sources, targets, strict=True))
    assert split_corpus(DataConfig(*aligned), 9, tmp_path).warning is None
    shifted = write_pairs(tmp_path, "b", zip(sources, (*targets[:1500], *targets[1501:], "x"), strict=True))
    assert "about pair 1,501" in split_corpus(DataConfig(*shifted), 9, tmp_path).warning


def test_split_corpus_rejects_too_few_pairs(tmp_path):
    with pytest.raises(InputError, match="at least 20"):
        split_corpus(DataConfig(*write_pairs(tmp_path, "corpus", PAIRS[:1] * 50)), 1000, tmp_path)
