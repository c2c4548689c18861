"""The device that fits run on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.utils import deterministic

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
    """Make the device's draws and sums depend on the seed alone. A cluster's worker learns here that it has no GPU."""
    if not device.startswith("cuda"):
        yield
        return
    with (
        torch.cuda.device(checked_device(device)),
        torch.random.fork_rng([torch.cuda.current_device()], device_type="cuda"),
        _ordered_sums(),
    ):
        torch.cuda.manual_seed(seed)
        yield


@contextmanager
def _ordered_sums() -> Iterator[None]:
    """Ask for torch's deterministic algorithms. An operation that has none still runs, and torch warns of it."""
    mode, fills = torch.get_deterministic_debug_mode(), deterministic.fill_uninitialized_memory  # type: ignore[attr-defined]
    torch.set_deterministic_debug_mode("warn")  # `use_deterministic_algorithms` would also import the compiler.
    deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        deterministic.fill_uninitialized_memory = fills  # type: ignore[attr-defined]
