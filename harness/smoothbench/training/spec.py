"""What a fit is given, and what it returns."""

import os
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import torch

from smoothbench.data import Split
from smoothbench.model import Probe
from smoothbench.model.method import Method, Params

NUMERICS_VERSION = 2
"""Part of every fit's key. Raise it with any change to the core that moves a score; a golden test notices."""

Bars = tuple[tuple[int, float], ...]

_FRAMEWORK = (f"{Path(__file__).parents[1]}{os.sep}", f"{Path(torch.__file__).parent}{os.sep}")


@dataclass(frozen=True)
class FitSpec:
    """With its dataset, all that a fit's result depends on.

    Attributes:
        probes: Each with its fingerprint, which a worker could not take for a class that came by value.
        test: Off for a tuning trial.
        bars: For pruning: epochs, each with the validation score that must have been reached by then.
    """

    method: Method
    depth: int
    params: Params
    split: Split
    seed: int
    probes: Mapping[type[Probe], str] = field(default_factory=dict)
    test: bool = True
    bars: Bars = ()
    device: str = "cpu"


@dataclass(frozen=True)
class Failure:
    """Divergence would only repeat itself, so it is final. Any other failure is tried again next time."""

    kind: Literal["diverged", "raised", "crashed", "timed out"]
    message: str
    traceback: str = ""
    place: str = ""

    @classmethod
    def raised(cls, error: BaseException) -> Failure:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not frame.filename.startswith(_FRAMEWORK)] or frames
        place = f"({own[-1].filename}, line {own[-1].lineno})"
        return cls("raised", f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)), place)

    @property
    def final(self) -> bool:
        return self.kind == "diverged"


@dataclass
class FitResult:
    """Scores are fractions, and epochs count from 1.

    Attributes:
        curves: Training loss, validation loss and validation score, per epoch.
        probes: One value per state, the input first; None where a value is not finite.
        untrained_probes: The same, of the network before training.
        probe_versions: The fingerprint of each probe that gave values.
        probe_errors: Why a probe gave none. The scores stand all the same.
        reports: What the components gave to `ctx.report`.
        exhibits: What they gave to `ctx.show`.
        predictions: For each test item, in rising order, its class or, under a ranking metric, a score per label.
        resampled: The test score on each bootstrap resample of the test items.
        pruned: Whether it was stopped for missing one of its bars.
    """

    val: float | None = None
    val_loss: float | None = None
    test: float | None = None
    best_epoch: int | None = None
    epochs: int = 0
    num_parameters: int = 0
    seconds: float = 0.0
    curves: dict[str, list[float | None]] = field(default_factory=dict)
    probes: dict[str, list[float | None]] = field(default_factory=dict)
    untrained_probes: dict[str, list[float | None]] = field(default_factory=dict)
    probe_versions: dict[str, str] = field(default_factory=dict)
    probe_errors: dict[str, str] = field(default_factory=dict)
    reports: dict[str, list[float | None]] = field(default_factory=dict)
    exhibits: list[dict[str, Any]] = field(default_factory=list)
    predictions: list[Any] = field(default_factory=list)
    resampled: list[float | None] = field(default_factory=list)
    pruned: bool = False
    failure: Failure | None = None

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"failure": self.failure and vars(self.failure)}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> FitResult:
        return replace(cls(**record), failure=record["failure"] and Failure(**record["failure"]))

    @property
    def problem(self) -> str | None:
        """What went wrong, in a line."""
        if self.failure:
            return self.failure.message
        return "; ".join(f"probe {name}: {cause}" for name, cause in self.probe_errors.items()) or None
