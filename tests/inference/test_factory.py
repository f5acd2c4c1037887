import pytest
from toy_models import FORMAT_1_DIRECTORY

from reordernat import SettingsError
from reordernat.inference.factory import create_runtime
from reordernat.storage.model_directory import ModelDirectory


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("reordernat", {"beam": 4}, "beam=4 requires an autoregressive model"),
        ("reordernat", {"lpd": 7}, "lpd=7 requires .* has reorderer='gru'"),
        ("autoregressive", {"lpd": 7}, "lpd=7 requires .* has decoder='transformer'"),
        ("autoregressive", {"beam": 0}, "beam=0 must be from 1 to 32"),
        ("nat", {"lpd": 33}, "lpd=33 must be from 1 to 32"),
        ("nat", {"device": "tpu"}, "device='tpu' must be"),
    ],
)
def test_create_runtime_names_invalid_parameter_and_value(name, options, message):
    with pytest.raises(SettingsError, match=message) as error:
        create_runtime(ModelDirectory.open(FORMAT_1_DIRECTORY / name), **options)
    assert error.value.parameter in options
