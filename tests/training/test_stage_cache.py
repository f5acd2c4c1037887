from dataclasses import replace

import pytest

from reordernat import RunError
from reordernat.config import AlignmentConfig
from reordernat.records import ExportMetrics
from reordernat.training.stage_cache import Stage, StageCache

STAGE = Stage("example", ExportMetrics, version=1)


class ExtendedAlignmentConfig(AlignmentConfig):
    iterations: int = 5


class ChangedAlignmentConfig(AlignmentConfig):
    share: float = 0.5


@pytest.fixture
def get_build_index(tmp_path):
    """A function that looks a stage up, and returns the number of builds that came before the one that it found."""
    builds = []

    def build(context):
        builds.append(context)
        return ExportMetrics(size_in_bytes=len(builds) - 1)

    return lambda config, stage=STAGE: (
        StageCache(tmp_path).get_or_build(stage, {"config": config}, build).metrics.size_in_bytes
    )


def test_cache_rebuilds_only_for_other_inputs_or_version(get_build_index):
    configs = AlignmentConfig(), AlignmentConfig(share=0.5), AlignmentConfig()
    assert [*map(get_build_index, configs)] == [0, 1, 0]
    assert get_build_index(AlignmentConfig(), replace(STAGE, version=2)) == 2


def test_cache_finds_stage_that_lacks_new_setting_only_at_its_default(get_build_index):
    configs = AlignmentConfig(), ExtendedAlignmentConfig(), ExtendedAlignmentConfig(iterations=6)
    assert [*map(get_build_index, configs)] == [0, 0, 1]


def test_cache_rebuilds_after_default_changes(get_build_index):
    assert [*map(get_build_index, (AlignmentConfig(), ChangedAlignmentConfig()))] == [0, 1]


def test_interrupted_stage_resumes_after_setting_is_added(tmp_path):
    def build_and_fail(context):
        (context.directory / "resume-work").write_text("saved")
        raise KeyboardInterrupt

    def resume_build(context):
        return ExportMetrics(size_in_bytes=len((context.directory / "resume-work").read_text()))

    cache = StageCache(tmp_path)
    assert not cache.has_progress(STAGE)
    with pytest.raises(KeyboardInterrupt):
        cache.get_or_build(STAGE, {"config": AlignmentConfig()}, build_and_fail)
    assert cache.has_progress(STAGE)
    result = cache.get_or_build(STAGE, {"config": ExtendedAlignmentConfig()}, resume_build)
    assert result.metrics.size_in_bytes == 5
    assert [path.name for path in result.directory.iterdir()] == ["stage.json"]


@pytest.mark.parametrize("content", ["{", "[]", "{}", '{"format": 2}', None])
def test_cache_names_directory_with_corrupt_record(get_build_index, tmp_path, content):
    get_build_index(AlignmentConfig())
    (path,) = tmp_path.glob("example-*/stage.json")
    path.unlink() if content is None else path.write_text(content)
    with pytest.raises(RunError, match=f"is corrupt.*remove {path.parent}"):
        get_build_index(AlignmentConfig())
