"""One planned row, and the specs and keys of its fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from smoothbench.data import Dataset, Split
from smoothbench.digest import digest
from smoothbench.experiment.protocols import Protocol
from smoothbench.experiment.search import Search
from smoothbench.model import Component, Probe
from smoothbench.model.method import Method, Params
from smoothbench.training import NUMERICS_VERSION, FitSpec
from smoothbench.training.spec import Bars

TRIAL_SEED = -1
"""Final fits count their seeds from 0, so none has the seed that its parameters were chosen under."""
CORE = "the core"


def code_name(component: type[Component]) -> str:
    """Its key among a row's `code`. A probe may share its name with a method."""
    return f"probe {component.name}" if issubclass(component, Probe) else component.name


@dataclass(frozen=True, eq=False)
class RowPlan:
    """A row that has passed every check.

    Attributes:
        code: The fingerprint of each part of the method.
        params: Every resolved value. A study starts from these.
        fixed: The values that the request set, where that makes a difference.
        probes: Each probe, with its fingerprint.
        search: None without tuning.
        trials: The budget of each study.
        plain: The method and settings of the row that this one is compared with.
        command: The command that gives this row; None if it takes Python objects.
    """

    dataset: Dataset
    protocol: Protocol
    label: str
    method: Method
    code: Sequence[str]
    depth: int
    params: Params
    fixed: Params
    seeds: int
    probes: dict[type[Probe], str]
    device: str
    search: Search | None = None
    trials: int = 0
    plain: dict[str, Any] | None = None
    command: str | None = None

    @property
    def splits(self) -> Sequence[Split]:
        return self.protocol.splits

    @property
    def settings(self) -> Params:
        return {**self.fixed, **(self.search.settings if self.search else {})}

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "dataset": self.dataset.name,
            "protocol": self.protocol.name,
            "method": self.label,
            "depth": self.depth,
            "settings": self.settings,
            "trials": self.trials,
        }

    @property
    def device_type(self) -> str:
        return self.device.partition(":")[0]

    @property
    def batching(self) -> str:
        return "whole graphs" if self.params.get("parts", 1) == 1 else "random partitions"

    @property
    def notes(self) -> list[str]:
        """What was done to the data, and what the method makes of it."""
        notes = list(self.dataset.notes)
        if not self.method.backbone.reads_weights and self.dataset.graph.weighted:
            notes.append(f"{self.method.backbone.name} reads which edges there are, but not their weights.")
        if self.batching != "whole graphs":
            notes.append(f"It trains on {self.params['parts']} random parts, and is evaluated whole, layer by layer.")
        return notes

    @property
    def num_fits(self) -> int:
        return len(self.splits) * (self.seeds + self.trials)

    @property
    def cost(self) -> float:
        """The rough work of one fit, to start long ones first and to estimate the time left."""
        size = self.dataset.graph.num_nodes * int(self.params["hidden"] or 0)
        return float(self.params["epochs"] or 0) * (self.depth + 1) * size

    @cached_property
    def family(self) -> str:
        """A digest of the data, the protocol and all the code that a result depends on."""
        code = [(part.name, version) for part, version in zip(self.method.parts, self.code, strict=True)]
        return digest(NUMERICS_VERSION, self.dataset.digest, self.protocol.name, self.device_type, self.batching, code)

    @cached_property
    def search_digest(self) -> str:
        """A digest of all that decides a study's trials, except for its splits."""
        return digest(self.family, self.depth, self.params, self.search.terms if self.search else {})

    @property
    def version(self) -> str:
        """Rows of one identity and version hold the same fits, as far as their seeds go."""
        return digest(self.search_digest, [split.digest for split in self.splits])

    @property
    def conditions(self) -> str:
        """A digest of all that the row depends on but code: data, splits, protocol, parameters and search."""
        splits, search = [split.digest for split in self.splits], self.search.terms if self.search else {}
        return digest(self.dataset.digest, splits, self.protocol.name, self.depth, self.params, search)

    @property
    def code_versions(self) -> dict[str, str]:
        """Of the core, of each part, and of each probe."""
        versions = [*zip(self.method.parts, self.code, strict=True), *self.probes.items()]
        return {CORE: str(NUMERICS_VERSION)} | {code_name(component): version for component, version in versions}

    def final_specs(self, split: int, point: Params) -> list[FitSpec]:
        trial = self.trial_spec(split, point)
        return [replace(trial, seed=seed, probes=self.probes, test=True) for seed in range(self.seeds)]

    def trial_spec(self, split: int, point: Params, bars: Bars = ()) -> FitSpec:
        params = {**self.params, **point}
        return FitSpec(self.method, self.depth, params, self.splits[split], TRIAL_SEED, {}, False, bars, self.device)

    def key(self, spec: FitSpec) -> str:
        return digest(self.family, spec.depth, spec.params, spec.split.digest, spec.seed, spec.test, *spec.bars)
