from reordernat.training import stages
from reordernat.training.report import StageReports
from reordernat.training.stage_cache import Stage


def test_stage_reports_has_field_for_each_stage():
    assert {stage.name for stage in vars(stages).values() if isinstance(stage, Stage)} == set(StageReports.model_fields)
