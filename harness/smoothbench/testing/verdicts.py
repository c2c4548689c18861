"""Runs the checks on a method, on each task that it serves."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from smoothbench.data import DataFiles
from smoothbench.data.dataset import Task
from smoothbench.errors import RequestError, unknown
from smoothbench.experiment.methods import resolve_method
from smoothbench.experiment.notation import parse_terms
from smoothbench.experiment.plan import plan
from smoothbench.experiment.request import Request
from smoothbench.model import Mitigation
from smoothbench.registry import Registry
from smoothbench.testing.checks import CHECKS, FaultError
from smoothbench.testing.specimens import Reference, ordinary
from smoothbench.testing.subject import DEPTH, Subject
from smoothbench.training import Failure
from smoothbench.training.fit import isolated

TASKS: tuple[Task, ...] = ("node", "graph")
SMALL = {"hidden": 16, "epochs": 3}


@dataclass(frozen=True)
class Verdict:
    """`detail` is the fault, or the reason that the method gives for its exemption."""

    check: str
    task: str
    status: Literal["pass", "exempt", "FAIL"]
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.status:6}  {self.task:5}  {self.check:17}  {self.detail}".rstrip()


class Verdicts(list[Verdict]):
    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self if verdict.status == "FAIL"]

    def __str__(self) -> str:
        return "\n".join(map(str, self))


def check_method(given: Any, registry: Registry) -> Verdicts:
    """A verdict for each check and task. A method that starts with a mitigation gets a reference backbone."""
    items = list(given) if isinstance(given, list | tuple) else [given]
    if items and _is_mitigation(items[0], registry):
        items.insert(0, Reference)
    parts = resolve_method(items, registry).method.parts
    exemptions = {check: reason for part in parts for check, reason in part.exemptions.items()}
    for check in exemptions.keys() - CHECKS.keys():
        raise unknown("check in exemptions:", check, CHECKS)
    if not (tasks := [task for task in TASKS if all(task in part.tasks for part in parts)]):
        raise RequestError("The parts of this method have no task in common.")

    verdicts = Verdicts()
    for task in tasks:
        row = plan([Request([ordinary(task)], [items], [DEPTH], params=SMALL, probes=[])], registry, DataFiles())[-1]
        for check, fault in _faults(Subject(row.method, row.params, row.dataset)):
            if fault and exemptions.get(check):
                verdicts.append(Verdict(check, task, "exempt", exemptions[check]))
            else:
                verdicts.append(Verdict(check, task, "FAIL" if fault else "pass", fault))
    return verdicts


def _is_mitigation(item: Any, registry: Registry) -> bool:
    first = registry.find(parse_terms(item)[0].name, "backbone", "mitigation")[0] if isinstance(item, str) else item
    return isinstance(first, type) and issubclass(first, Mitigation)


def _faults(subject: Subject) -> Iterator[tuple[str, str]]:
    """Each check that applies, with what it found."""
    applies = {"batch-mates": subject.dataset.task == "graph", "effect": bool(subject.method.mitigations)}
    for name, check in CHECKS.items():
        if not applies.get(name, True):
            continue
        fault = ""
        try:
            with isolated(seed=0):
                check(subject)
        except FaultError as error:
            fault = str(error)
        except Exception as error:
            failure = Failure.raised(error)
            fault = f"{failure.message} {failure.place}"
        yield name, fault
