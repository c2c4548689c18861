"""A backbone with its mitigations: its parameters, their defaults, and the network that they give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, cast

import torch

from smoothbench.data import Dataset
from smoothbench.errors import RequestError, unknown
from smoothbench.graph.randomness import seeded
from smoothbench.model.backbone import Backbone, LayeredBackbone
from smoothbench.model.combination import check_combination, needs_of
from smoothbench.model.component import Part
from smoothbench.model.layout import Layout, Stem
from smoothbench.model.mitigation import Mitigation
from smoothbench.model.network import Network
from smoothbench.model.parameters import Parameter, parameters_of
from smoothbench.model.settings import TASK_DEFAULTS, TASK_SETTINGS, Settings
from smoothbench.model.values import Range, Value

Params = Mapping[str, Value]
"""Settings under their own names, and each part's parameters as PART.NAME."""

SETTINGS = tuple(field.name for field in fields(Settings))


@dataclass(frozen=True)
class Method:
    backbone: type[Backbone]
    mitigations: tuple[type[Mitigation], ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return Method, (self.backbone, self.mitigations)  # Without the validators, which workers do not need.

    @property
    def parts(self) -> tuple[type[Part], ...]:
        return (self.backbone, *self.mitigations)

    @property
    def stems(self) -> tuple[Stem, ...]:
        return tuple(self.backbone.stems) if issubclass(self.backbone, LayeredBackbone) else ()

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        known = parameters_of(Settings)
        if self.stems:
            known["stem"] = Parameter(Stem, self.stems[0])
        for part in self.parts:
            known |= {f"{part.name}.{name}": parameter for name, parameter in parameters_of(part).items()}
        return known

    def key(self, part: type[Part], name: str) -> str:
        """The full key for a name in one part's brackets, presets or space. Only a backbone owns settings."""
        keys = {key.partition(".")[2]: key for key in self.parameters if key.startswith(f"{part.name}.")}
        if part is self.backbone:
            keys = {key: key for key in self.parameters if "." not in key} | keys
        if name not in keys:
            raise unknown(f"parameter of {part.name}:", name, keys)
        return keys[name]

    @cached_property
    def space(self) -> dict[str, Range]:
        spaces = [(self.backbone, self.backbone.training_space), *((part, part.space) for part in self.parts)]
        found = {self.key(part, name): where for part, space in spaces for name, where in space.items()}
        for key, where in found.items():
            if not isinstance(where, Range):
                raise RequestError(f"The search range of {key} must be an sb.Float, sb.Int or sb.Choice.")
        return found

    def defaults(self, tags: Sequence[str]) -> tuple[int, dict[str, Any]]:
        """The depth and the parameters that apply when a request sets none, given a dataset's tags."""
        task = tags[0]
        params: dict[str, Any] = {key: parameter.default for key, parameter in self.parameters.items()}
        params |= TASK_DEFAULTS[task]
        for part in self.parts:
            presets = {tag.lower(): values for tag, values in part.presets.items()}
            layers = [presets.get(tag.lower(), {}) for tag in tags]
            is_backbone = part is self.backbone
            for values in [self.backbone.defaults, *layers] if is_backbone else layers:
                for name, value in values.items():
                    params[name if is_backbone and name == "depth" else self.key(part, name)] = value
        if "linear" in self.stems and any("equal_widths" in needs_of(part) for part in self.parts):
            params["stem"] = "linear"
        params = {key: value for key, value in params.items() if TASK_SETTINGS.get(key, task) == task}
        return params.pop("depth"), params

    def network(self, dataset: Dataset, depth: int, params: Params) -> Network:
        """A fresh network. Of the dataset it learns only the sizes."""
        settings = Settings(**cast(Any, {name: params[name] for name in SETTINGS if name in params}))
        is_node_task, stem = dataset.task == "node", cast(Stem, params.get("stem", "none"))
        undecoded = stem == "none" or self.backbone.propagates_logits
        ends_in_logits = is_node_task and undecoded and not any(part.defines("readout") for part in self.parts)
        layout = Layout(
            task=dataset.task,
            graph=dataset.graph,
            classes=dataset.num_classes,
            depth=depth,
            hidden=settings.hidden,
            width=dataset.num_classes if is_node_task and self.backbone.propagates_logits else settings.hidden,
            hidden_layers=depth - ends_in_logits,
            activated=self.backbone.activated,
            dropout=settings.dropout if is_node_task else 0.0,
            stem=stem,
        )
        check_combination(self, layout)
        with seeded(torch.initial_seed() + 1):  # Weights made in a constructor must not move the backbone's.
            mitigations = [part(**_own(part, params)) for part in self.mitigations]
        return Network(self.backbone(**_own(self.backbone, params)), mitigations, layout, settings)


def _own(part: type[Part], params: Params) -> dict[str, Value]:
    prefix = f"{part.name}."
    return {key.removeprefix(prefix): value for key, value in params.items() if key.startswith(prefix)}
