"""The device that fits run on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from smoothbench.errors import RequestError


def checked_device(given: object, must_be_here: bool = True) -> str:
    if not (match := re.fullmatch(r"cpu|cuda(?::(\d+))?", name := str(given).lower())):
        raise RequestError(f"Unknown device {name!r}. Choose from: cpu, cuda, cuda:N.")
    if name != "cpu" and must_be_here and int(match[1] or 0) >= (count := torch.cuda.device_count()):
        found = f"torch finds {count or 'no'} GPU{'s' * (count > 1)}"
        reason = found if torch.version.cuda else "this build of torch has no CUDA"
        raise RequestError(f"The device {name} is not available: {reason}.")
    return name


@contextmanager
def seeded_gpu(seed: int, device: str) -> Iterator[None]:
    """Seed the device's generator, and restore it afterwards. A cluster's worker learns here that it has no GPU."""
    if not device.startswith("cuda"):
        yield
        return
    with (
        torch.cuda.device(checked_device(device)),
        torch.random.fork_rng([torch.cuda.current_device()], device_type="cuda"),
    ):
        torch.cuda.manual_seed(seed)
        yield
