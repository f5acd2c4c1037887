import torch
from toy_models import FORMAT_1_DIRECTORY, compute_match_ratio

from reordernat.device import DeviceConfig
from reordernat.distillation.teacher import CTranslate2Teacher, TorchTeacher
from reordernat.storage.model_directory import ModelDirectory


def test_ctranslate2_teacher_matches_torch_teacher(test_set):
    directory, thread_count = ModelDirectory.open(FORMAT_1_DIRECTORY / "autoregressive"), torch.get_num_threads()
    sources = [*test_set.sources, "cat " * 300]
    actual = CTranslate2Teacher(directory, 4, thread_count + 1).translate(sources)
    expected = TorchTeacher(directory, 4, DeviceConfig(torch.device("cpu"), torch.float32)).translate(sources)
    assert compute_match_ratio(actual, expected) > 0.98
    assert compute_match_ratio(actual[:-1], test_set.references) > 0.95 and actual[-1] == expected[-1] == ""
    assert torch.get_num_threads() == thread_count
