"""The notation for methods and datasets: NAME[KEY=VALUE,...]+NAME..."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from smoothbench.errors import RequestError

_TERM = re.compile(r"\s*([^\[\]+,=\s]+)\s*(?:\[([^\[\]]*)\])?\s*")


@dataclass(frozen=True)
class Term:
    """A component's name, and the values in its brackets."""

    name: str
    values: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        values = ",".join(f"{key}={value_text(value)}" for key, value in sorted(self.values.items()))
        return f"{self.name}[{values}]" if values else self.name


def parse_terms(text: str) -> list[Term]:
    """The terms of a method, in the order written."""
    terms = []
    for part in split_outside_brackets(text, "+"):
        if not (match := _TERM.fullmatch(part)):
            raise RequestError(f"Cannot read {text!r}. The form is NAME[KEY=VALUE,...]+NAME, brackets optional.")
        terms.append(Term(match[1], parse_assignments(match[2].split(",") if (match[2] or "").strip() else [])))
    return terms


def parse_assignments(assignments: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for assignment in assignments:
        key, _, value = (piece.strip() for piece in assignment.partition("="))
        if not key or not value:
            raise RequestError(f"Cannot read {assignment!r}. The form is KEY=VALUE.")
        if values.setdefault(key, value) != value:
            raise RequestError(f"{key} is set twice, to {values[key]} and to {value}.")
    return values


def split_outside_brackets(text: str, separator: str) -> list[str]:
    return re.split(rf"{re.escape(separator)}(?![^\[\]]*\])", text)


def value_text(value: Any) -> str:
    """The shortest spelling, so that `1` and `1.0` give one label."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
