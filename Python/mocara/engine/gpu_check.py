"""Whether PyTorch can really compute on the chosen device. Doctor runs this module and reads its one line of JSON."""

import json

import torch

from mocara.engine.device import chosen_device
from mocara.runtime.errors import InputError


def check_device() -> dict[str, object]:
    """`torch.cuda.is_available()` is true also for a card that the build has no kernels for, so run some."""
    device = chosen_device()
    seen: dict[str, object] = {"torch": torch.__version__, "device": device.type, "failure": "", "no_kernels": False}
    try:
        if device.type == "cuda":
            architecture = "sm_{}{}".format(*torch.cuda.get_device_capability())
            name, built_for = torch.cuda.get_device_name(), torch.cuda.get_arch_list()
            seen |= {"device": name, "architecture": architecture, "built_for": built_for}
        values = torch.linspace(-1, 1, 64 * 64).reshape(1, 1, 64, 64)
        if not torch.allclose(_compute(values.to(device)).cpu(), _compute(values), atol=1e-2):
            seen["failure"] = "its result differs from the CPU's"
        if device.type == "cuda":
            seen["free_bytes"], seen["total_bytes"] = torch.cuda.mem_get_info()
    except RuntimeError as error:
        seen["failure"] = str(error).strip().partition("\n")[0] or type(error).__name__
        seen["no_kernels"] = "no kernel image" in str(error)
    return seen


def _compute(values: torch.Tensor) -> torch.Tensor:
    """PyTorch's own kernel first, whose failure names the cause; then cuBLAS and attention, as the models use."""
    waves = values.sin()
    return torch.nn.functional.scaled_dot_product_attention(waves, waves @ waves / 64, waves)


if __name__ == "__main__":
    try:
        print(json.dumps(check_device()))
    except InputError as error:
        print(json.dumps({"error": str(error), "bad_input": True}))
