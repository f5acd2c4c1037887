import pytest

from reordernat import RunError
from reordernat.distillation.generation import get_distilled_files, translate_shards, write_distilled_text

PAIRS = [(f"source {index}", f"reference {index}" if index % 2 else "") for index in range(100)]


class UppercaseTeacher:
    """Returns no translation for a source that ends in one of `failing_digits`."""

    shard_size = 10

    def __init__(self, failing_digits="01"):
        self.sources, self._failing_digits = [], failing_digits

    def translate(self, sentences):
        self.sources += sentences
        return ["" if sentence[-1] in self._failing_digits else sentence.upper() for sentence in sentences]


def distill_pairs(teacher, pairs, directory, *, has_time=True):
    translate_shards(teacher, pairs, directory, lambda: has_time, lambda pair_count: None)
    metrics = write_distilled_text(pairs, teacher.shard_size, directory)
    return metrics, dict(get_distilled_files(directory).read_pairs())


def test_distillation_resumes_and_falls_back_to_references(tmp_path):
    teacher = UppercaseTeacher()
    metrics, targets = distill_pairs(teacher, PAIRS, tmp_path, has_time=False)
    assert (metrics.distilled_count, metrics.not_reached_count) == (8, 90)
    assert targets["source 99"] == "reference 99" and "source 98" not in targets

    metrics, targets = distill_pairs(teacher, PAIRS, tmp_path)
    assert (metrics.distilled_count, metrics.empty_count, metrics.pair_count, len(teacher.sources)) == (80, 20, 90, 100)
    assert (targets["source 11"], targets["source 12"]) == ("reference 11", "SOURCE 12") and "source 10" not in targets


def test_distillation_translates_corrupt_shard_again(tmp_path):
    _, expected = distill_pairs(UppercaseTeacher(), PAIRS, tmp_path)
    (tmp_path / "resume-20-10.json").write_text('["SOURCE')
    assert distill_pairs(teacher := UppercaseTeacher(), PAIRS, tmp_path)[1] == expected
    assert teacher.sources == [source for source, _ in PAIRS[20:30]]


def test_distillation_keeps_good_outputs_of_mostly_empty_shards(tmp_path):
    pairs = [(f"a source sentence that is well over twenty bytes long, {index}", "") for index in range(100)]
    metrics, _ = distill_pairs(UppercaseTeacher("0123456"), pairs, tmp_path)
    assert (metrics.distilled_count, metrics.empty_count, metrics.abnormal_length_count) == (30, 70, 0)


def test_distillation_rejects_too_few_usable_translations(tmp_path):
    with pytest.raises(RunError, match=r"only 0 usable.*50 empty"):
        distill_pairs(UppercaseTeacher("02468"), PAIRS[::2], tmp_path)
