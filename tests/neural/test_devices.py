from unittest.mock import Mock

import pytest
import torch

from scigraft.neural import hardware
from scigraft.neural.loop import Schedule, Trainer, to_device


@pytest.mark.parametrize(("device", "waits"), [("cuda", False), ("mps", True)])
def test_only_copies_to_cuda_are_not_waited_for(device, waits):
    tensor = Mock()
    to_device({"words": tensor}, torch.device(device))
    tensor.to.assert_called_once_with(torch.device(device), non_blocking=not waits)


@pytest.mark.parametrize(("visible", "expected"), [(4, 3), (1, 0)])
def test_a_process_takes_a_gpu_that_it_can_see(visible, expected, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "3")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: visible)
    assert hardware.device() == torch.device("cuda", expected)


def test_one_of_several_processes_on_a_cpu_can_resume(tmp_path):
    first, second = (Trainer(torch.nn.Linear(2, 1), Schedule(2, 0.1), 0) for _ in range(2))
    list(first.run([{"x": torch.ones(2)}], lambda network, batch: {"y": network(batch["x"]).sum()}))
    first.save(tmp_path / "state")
    # Accelerate numbers the CPU when there are several processes, and safetensors refuses that.
    second.accelerator = Mock(device=torch.device("cpu", 0))
    second.restore(tmp_path / "state")
    assert second.step == 1
    torch.testing.assert_close(second.weights(), first.weights())
