"""What a user asks for, as it was given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Tuning:
    """The terms of the studies.

    Attributes:
        trials: The budget per study; None for the default.
        space: Search ranges by key, in place of the components' own or besides them.
    """

    trials: Any = None
    sampler: str = "tpe"
    prune: bool = False
    space: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    """Every method, at every depth, on every dataset. None stands for the default.

    Attributes:
        splits: A file of splits, in place of the protocol's.
        added: Methods added to a suite. Each runs on the datasets whose task it serves.
        overrides: Values set on a suite. They beat `params`, and each need apply only somewhere in the suite.
        origin: The place in a suite that it comes from, for error messages.
    """

    datasets: Sequence[Any]
    methods: Sequence[Any]
    depths: Sequence[Any] | None = None
    seeds: Any = None
    tuning: Tuning | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    protocol: str = "standard"
    splits: str | Path | None = None
    probes: Sequence[Any] | None = None
    added: Sequence[Any] = ()
    overrides: Mapping[str, Any] = field(default_factory=dict)
    origin: str = ""
