"""Turns what a request names as a method or a probe into one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from smoothbench.errors import RequestError
from smoothbench.experiment.notation import Term, parse_terms
from smoothbench.model import Mitigation, Probe
from smoothbench.model.method import Method, Params
from smoothbench.registry import Registry


@dataclass(frozen=True)
class NamedMethod:
    """A method as written: `terms` has one entry per part, with checked values."""

    method: Method
    terms: tuple[Term, ...]

    @property
    def label(self) -> str:
        return "+".join(map(str, self.terms))

    @property
    def brackets(self) -> Params:
        pairs = zip(self.method.parts, self.terms, strict=True)
        return {self.method.key(part, name): value for part, term in pairs for name, value in term.values.items()}

    def plain(self, **values: Any) -> NamedMethod:
        """The backbone alone, with more values in its brackets."""
        first = self.terms[0]
        return NamedMethod(Method(self.method.backbone), (replace(first, values={**first.values, **values}),))


def resolve_method(given: Any, registry: Registry) -> NamedMethod:
    """A method from its notation, a backbone class, or a sequence of notations and classes."""
    terms = [
        term for item in (given if isinstance(given, list | tuple) else [given]) for term in _terms(item, registry)
    ]
    if not terms:
        raise RequestError("A method needs a backbone.")
    if isinstance(given, type) and issubclass(given, Mitigation):
        raise RequestError(f"{given.name} is a mitigation. Pass it with a backbone, as (BACKBONE, {given.__name__}).")
    backbone = registry.get("backbone", terms[0].name)
    method = Method(backbone, tuple(registry.get("mitigation", term.name) for term in terms[1:]))
    names = [part.name for part in method.parts]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise RequestError(f"{'+'.join(names)} has {repeated[0]} twice.")

    checked = []
    for part, term in zip(method.parts, terms, strict=True):
        keys = {name: method.key(part, name) for name in term.values}
        values = {name: method.parameters[key].check(key, term.values[name]) for name, key in keys.items()}
        checked.append(Term(part.name, values))
    return NamedMethod(method, tuple(checked))


def _terms(item: Any, registry: Registry) -> list[Term]:
    if isinstance(item, str):
        return parse_terms(item)
    registry.add(item)
    return [Term(item.name)]


def resolve_probes(given: Sequence[Any] | None, registry: Registry) -> list[type[Probe]]:
    """Probes from names and classes, or from "all" or "none"."""
    if given is None:
        return [probe for probe in registry.all("probe") if probe.default]
    words = [item.lower() for item in given if isinstance(item, str)]
    if words in (["all"], ["none"]) and len(given) == 1:
        return registry.all("probe") if words == ["all"] else []
    for item in given:
        if not isinstance(item, str):
            registry.add(item)
    return [registry.get("probe", item if isinstance(item, str) else item.name) for item in given]
