"""Preprocessing that is done once per dataset, and then shared by all fits, workers and commands."""

import inspect
import os
import zipfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import platformdirs
import torch
from filelock import FileLock
from numpy.typing import NDArray

from smoothbench.digest import digest
from smoothbench.fingerprint import fingerprint
from smoothbench.graph import Graph
from smoothbench.graph.randomness import seeded

KEPT_FILE_BYTES = 2**23


def cache_folder() -> Path:
    """Where downloads and preprocessing are kept. All of it can be made again."""
    return Path(os.environ.get("SMOOTHBENCH_CACHE") or platformdirs.user_cache_dir("smoothbench"))


def cached[T](function: Callable[..., T], graph: Graph, **arguments: Any) -> T:
    """`function(graph, **arguments)`, computed again only when the graph, an argument or the source changes.

    The function gets the graph's edges and features, on the CPU and without its `node_data`. It returns tensors,
    numbers, or lists and dicts of them. The arguments are numbers or text.
    """
    if inspect.ismethod(function):
        raise TypeError("sb.cached cannot see what a method reads from `self`. Pass a function, and keywords.")
    bare = graph.without_node_data().to("cpu")
    return remembered(digest(fingerprint(function), bare.digest, arguments), lambda: function(bare, **arguments))


def parsed(function: Callable[..., NDArray[Any]], file: Path, *arguments: Any) -> NDArray[Any]:
    """`function(file, *arguments)`, an array. For a large file it is kept, until the file's size or time changes.

    The arguments are arrays, numbers or text.
    """
    if (facts := file.stat()).st_size < KEPT_FILE_BYTES:
        return function(file, *arguments)
    key = digest(
        fingerprint(function), str(file.resolve()), facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, *arguments
    )
    return remembered(key, lambda: torch.from_numpy(function(file, *arguments))).numpy()


def remembered[T](key: str, compute: Callable[[], T]) -> T:
    """The value stored under the key. Where the cache cannot be written, it is computed each time."""
    path = cache_folder() / "prepared" / f"{key}.pt"
    with ExitStack() as held:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(path.with_suffix(".lock")))
        with suppress(Exception):  # Absent, or damaged in any of many ways.
            with zipfile.ZipFile(path) as archive:
                is_intact = archive.testzip() is None  # torch writes checksums, but does not check them.
            if is_intact:
                return torch.load(path, weights_only=True)
        # A hit draws no random numbers, so a miss must neither depend on the fit's stream nor move it.
        with seeded(0):
            value = compute()
        with suppress(OSError, RuntimeError):
            torch.save(value, path.with_suffix(".partial"))
            path.with_suffix(".partial").replace(path)
        return value
