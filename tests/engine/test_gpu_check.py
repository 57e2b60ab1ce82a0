import pytest
import torch

from mocara.engine import gpu_check
from mocara.runtime.doctor import run_doctor
from mocara.runtime.host import Host
from tests.devices import needs_gpu


@needs_gpu
def test_doctor_runs_a_kernel_on_the_real_gpu(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (gpu,) = (check for check in run_doctor(Host()) if check.name == "GPU")
    print(gpu)
    assert gpu.status == "OK" and torch.cuda.get_device_name() in gpu.detail


@pytest.mark.parametrize(
    ("message", "no_kernels"),
    [("CUDA error: no kernel image is available for execution on the device", True), ("CUDA out of memory", False)],
)
def test_a_kernel_that_fails_is_reported_by_its_first_line(monkeypatch, message, no_kernels):
    def fail(values):
        raise RuntimeError(f"{message}\nAdvice on debugging")

    monkeypatch.setattr(gpu_check, "_compute", fail)
    seen = gpu_check.check_device()
    assert (seen["failure"], seen["no_kernels"]) == (message, no_kernels)
