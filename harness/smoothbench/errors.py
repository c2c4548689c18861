"""The error that a user can put right, and help for wording it."""

from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches


class RequestError(ValueError):
    """A request that cannot be honoured. The command line prints the message and exits with status 2."""


def unknown(kind: str, name: str, known: Iterable[str]) -> RequestError:
    """The error for a name that does not exist, with the nearest one that does."""
    spelling = {candidate.lower(): candidate for candidate in known}
    if close := get_close_matches(name.lower(), spelling, n=10):
        # Among the close ones, the one with most letters in common, which forgives two swapped letters.
        nearest = max(close, key=lambda candidate: SequenceMatcher(a=name.lower(), b=candidate).quick_ratio())
        hint = f"Did you mean {spelling[nearest]!r}?"
    else:
        hint = f"Choose from: {', '.join(sorted(spelling.values()))}." if spelling else "There are none."
    return RequestError(f"Unknown {kind} {name!r}. {hint}")


def root_cause(error: BaseException) -> str:
    """The first line of the innermost error: clients wrap "connection refused" in several layers of their own."""
    while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = inner
    return (str(error).strip() or type(error).__name__).splitlines()[0][:300].removesuffix(".")
