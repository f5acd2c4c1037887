import pytest
import torch

from reordernat import RunError
from reordernat.config import TrainerConfig
from reordernat.training.checkpoint import Checkpointer
from reordernat.training.optimizers import create_optimizers


def corrupt_file(path):
    path.write_bytes(path.read_bytes()[:-9] + b"corrupted")


@pytest.fixture
def model():
    return torch.nn.Linear(50, 50)


@pytest.fixture
def corrupt_path(model, tmp_path):
    """A checkpoint of step 2 that is corrupt, whose backup of step 1 is intact."""
    checkpointer = Checkpointer(path := tmp_path / "last.safetensors", model)
    for step in (1, 2):
        model.bias.data.fill_(step)
        checkpointer.save({"step": step})
    corrupt_file(path)
    return path


def test_restore_falls_back_to_backup_and_logs_warning(model, corrupt_path, caplog):
    assert Checkpointer(corrupt_path, model).restore() == {"step": 1}
    assert model.bias[0] == 1 and caplog.messages == [f"{corrupt_path} is corrupt"]


def test_save_after_fallback_keeps_intact_backup(model, corrupt_path):
    checkpointer = Checkpointer(corrupt_path, model)
    checkpointer.restore()
    checkpointer.save({"step": 3})
    assert Checkpointer(corrupt_path, model).read_state() == {"step": 3}
    corrupt_file(corrupt_path)
    assert Checkpointer(corrupt_path, model).read_state() == {"step": 1}


def test_restore_fails_if_no_checkpoint_is_intact(model, corrupt_path):
    corrupt_path.with_stem("last-earlier").write_bytes(b"")
    with pytest.raises(RunError, match="no checkpoint"):
        Checkpointer(corrupt_path, model).restore()


def test_optimizer_state_follows_parameter_name_when_order_changes(tmp_path):
    def create_checkpointer(names):
        model = torch.nn.ModuleDict({name: torch.nn.Linear(4, 4) for name in names})
        optimizers = create_optimizers(model, TrainerConfig(), torch.float32)
        return model, optimizers, Checkpointer(tmp_path / "last.safetensors", model, optimizers)

    def get_state(model, optimizers):
        states = {parameter: state for optimizer in optimizers for parameter, state in optimizer.state.items()}
        return {name: states[parameter] for name, parameter in model.named_parameters()}

    model, optimizers, checkpointer = create_checkpointer("abc")
    for parameter in model.parameters():
        parameter.grad = torch.randn_like(parameter)
    for optimizer in optimizers:
        optimizer.step()
    checkpointer.save({})
    reordered, reordered_optimizers, checkpointer = create_checkpointer("cab")
    checkpointer.restore()
    torch.testing.assert_close(get_state(reordered, reordered_optimizers), get_state(model, optimizers), rtol=0, atol=0)
