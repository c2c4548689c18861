"""Decides which methods each KEY=VALUE of `--set` or `--range` applies to."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from smoothbench.errors import RequestError, unknown
from smoothbench.model.method import Method


def require_takers(keys: Iterable[str], methods: Sequence[Method]) -> None:
    """Refuse a key that none of the methods has."""
    for text in keys:
        if text.lower() in ("depth", "seeds", "trials"):
            raise RequestError(f"{text} has an option of its own: --{text.lower()}.")
        if not any(_key(method, text) for method in methods):
            owner, _, name = text.rpartition(".")
            known = sorted({key for method in methods for key in method.parameters})
            if owner and owner.lower() not in {part.name.lower() for method in methods for part in method.parts}:
                raise RequestError(f"{text} is set, but no method here has {owner}.")
            if meant := [key for key in known if not owner and key.endswith(f".{name}")]:
                raise RequestError(f"Unknown key {text!r}. Did you mean {meant[0]!r}?")
            raise unknown("key", text, known)


def assigned(given: Mapping[str, Any], method: Method) -> dict[str, Any]:
    """The values that apply to the method, under its own keys."""
    found: dict[str, Any] = {}
    for text, value in given.items():
        # BACKBONE.SETTING is the more particular, so it wins.
        if (key := _key(method, text)) and ("." in text or key not in found):
            found[key] = value
    return found


def _key(method: Method, text: str) -> str | None:
    owner, _, name = text.rpartition(".")
    if not owner:
        return name if name in method.parameters else None
    for part in method.parts:
        if part.name.lower() == owner.lower():
            with suppress(RequestError):
                return method.key(part, name)
    return None
