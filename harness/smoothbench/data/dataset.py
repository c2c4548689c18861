"""The dataset record."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from smoothbench.data.labels import UNLABELLED, class_labels, multi_labels
from smoothbench.data.metrics import METRICS, is_defined
from smoothbench.digest import digest
from smoothbench.fingerprint import fingerprint
from smoothbench.graph import Graph

Task = Literal["node", "graph"]
Evaluator = Callable[[NDArray[Any], NDArray[Any]], float]
PARTS = ("train", "val", "test")


@dataclass(frozen=True, eq=False)
class Split:
    """Three disjoint sets of items, by index. An item is a node or a graph, as the task has it."""

    train: Tensor
    val: Tensor
    test: Tensor

    @classmethod
    def of(cls, train: ArrayLike, val: ArrayLike, test: ArrayLike) -> Split:
        """A split from indices or boolean masks."""
        parts = [np.asarray(part) for part in (train, val, test)]
        indices = [np.flatnonzero(part) if part.dtype == bool else np.sort(part) for part in parts]
        return cls(*(torch.from_numpy(part.astype(np.int64)) for part in indices))

    @cached_property
    def digest(self) -> str:
        return digest(self.train, self.val, self.test)


class Dataset:
    """Graphs with labels for their items, and any splits that come with them.

    Args:
        labels: A class per item, of any sortable kind; classes are numbered from 0 in rising order. For a
            multi-label task, a matrix of 0 and 1 with a row per item, in which NaN or -1 is a missing label.
        labelled: Which items have a label; by default, all.
        metric: "accuracy", or for two classes or several labels "roc_auc" or "average_precision". By default
            accuracy, and ROC-AUC on a multi-label task.
        evaluator: A benchmark's official implementation of the metric, which then gives the test score. It gets
            the predictions and the labels, each items × labels, with NaN for a missing label.
        notes: Sentences on what the loader did to the data. Every run prints them.
        rows: The file that lists the items, and the row of each in it, for error messages.
    """

    def __init__(
        self,
        name: str,
        task: Task,
        graph: Graph,
        labels: ArrayLike,
        splits: Sequence[Split] = (),
        labelled: ArrayLike | None = None,
        *,
        metric: str | None = None,
        evaluator: Evaluator | None = None,
        notes: Sequence[str] = (),
        rows: tuple[str, ArrayLike] | None = None,
    ) -> None:
        given = np.asarray(labels)
        items = graph.num_nodes if task == "node" else graph.num_graphs
        if given.ndim not in (1, 2) or len(given) != items:
            raise ValueError(f"{items} {task}s need one label each, but the labels have shape {given.shape}")
        if not graph.sizes.all():
            raise ValueError(f"graph {int(graph.sizes.argmin())} has no nodes")
        if given.shape[1:] == (1,):
            given = given[:, 0]
        known = np.ones(items, dtype=bool) if labelled is None else np.asarray(labelled, dtype=bool).reshape(items)

        self.name = name
        self.task = task
        self.graph = graph
        self.multi_label = given.ndim == 2
        self.labels, self.classes = (multi_labels if self.multi_label else class_labels)(given, known)
        self.num_classes = len(self.classes)
        self.metric = self._checked_metric(metric)
        self.evaluator = evaluator
        done = graph.edge_counts.treatment if graph.edge_counts else []
        self.notes = [*notes, *([f"To make the graph simple and undirected: {', '.join(done)}."] if done else [])]
        self._rows = rows and (str(rows[0]), np.asarray(rows[1]))
        self.splits = tuple(splits)
        for number, split in enumerate(self.splits):
            self.check_split(number, split)

    def _checked_metric(self, metric: str | None) -> str:
        metric = metric or ("roc_auc" if self.multi_label else "accuracy")
        if metric not in METRICS:
            raise ValueError(f"the metric {metric!r} is none of {', '.join(METRICS)}")
        if self.multi_label if metric == "accuracy" else not self.multi_label and self.num_classes > 2:
            kind = "labels per item" if self.multi_label else "classes"
            raise ValueError(f"{metric} cannot score {self.num_classes} {kind}")
        return metric

    @cached_property
    def labelled(self) -> Tensor:
        """Whether each item has a label."""
        return (self.labels.reshape(len(self.labels), -1) != UNLABELLED).any(1)

    def place(self, item: int) -> str:
        """An item, as its owner would find it."""
        return f"the {self.task} in {self._rows[0]}, row {self._rows[1][item]}" if self._rows else f"{self.task} {item}"

    def check_split(self, number: int, split: Split) -> None:
        """Raise `ValueError` unless the split can be trained and scored."""
        for part in PARTS:
            if len(getattr(split, part)) == 0:
                raise ValueError(f"split {number} has no {part} {self.task}s")
        items = torch.cat([split.train, split.val, split.test])
        if items.min() < 0 or items.max() >= len(self.labels):
            raise ValueError(f"split {number} names a {self.task} outside 0 to {len(self.labels) - 1}")
        if (uses := torch.bincount(items)).max() > 1:
            parts = " and ".join(part for part in PARTS if (getattr(split, part) == uses.argmax()).any())
            raise ValueError(f"split {number} uses {self.place(int(uses.argmax()))} more than once, in {parts}")
        if len(bare := items[~self.labelled[items]]):
            raise ValueError(f"split {number} uses {self.place(int(bare[0]))}, which has no label")
        for part in PARTS[1:]:
            if not is_defined(self.metric, self.labels[getattr(split, part)]):
                raise ValueError(f"the {part} {self.task}s of split {number} have one class, so no {self.metric}")

    def private_copy(self) -> Dataset:
        """A copy whose graph a plugin may edit in place."""
        twin = copy(self)
        twin.graph = self.graph.clone()
        return twin

    @cached_property
    def digest(self) -> str:
        """A digest of the content, and of how it is scored. The name and the splits are no part of it."""
        scoring = [*{self.metric} - {"accuracy"}, *([fingerprint(self.evaluator)] if self.evaluator else [])]
        return digest(self.task, self.graph.digest, self.labels, *scoring)

    @cached_property
    def edition(self) -> str:
        """A digest of the content and the splits. Scores are comparable only within one edition."""
        return digest(self.digest, [split.digest for split in self.splits])

    @cached_property
    def tags(self) -> tuple[str, ...]:
        """What a component's `presets` can match, from the most general to the most particular."""
        graph = self.graph
        is_hub = graph.degree == graph.spread(graph.sizes) - 1
        is_ego = len(graph.batch[is_hub].unique()) == graph.num_graphs
        return (self.task, *(["ego"] if is_ego else []), self.name)
