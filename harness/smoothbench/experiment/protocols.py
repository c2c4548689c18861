"""The protocols: how a dataset is split, and what chooses the epoch and the settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from smoothbench.data import Dataset, Split
from smoothbench.data.labels import UNLABELLED
from smoothbench.data.split_files import read_splits
from smoothbench.data.splits import Indices, few_per_class, stratified_folds, stratified_shares
from smoothbench.digest import digest
from smoothbench.errors import RequestError, unknown

SPLITS = 10
SMALLEST_CLASS = 3
"""One item each for training, validation and testing."""
PER_CLASS, VALIDATION_NODES, TEST_NODES = 20, 500, 1000

_CHOICE = "The epoch and any tuned settings are chosen on validation data, for each split apart."
_OPTIMISTIC_CHOICE = (
    "There is no validation data: the one epoch, and any tuned setting, with the best mean over the test folds is "
    "reported, so the scores are optimistic."
)


@dataclass(frozen=True)
class Protocol:
    """A protocol on one dataset. If it is `optimistic`, each split's test items also stand in for validation."""

    name: str
    splits: Sequence[Split]
    splitting: str
    optimistic: bool = False

    @property
    def text(self) -> str:
        return f"{self.splitting} {_OPTIMISTIC_CHOICE if self.optimistic else _CHOICE}"

    @property
    def groups(self) -> list[list[int]]:
        """The splits that share one choice of settings. One split's test items are another's validation items."""
        numbers = list(range(len(self.splits)))
        return [numbers] if self.optimistic else [[number] for number in numbers]

    @property
    def test_to_train(self) -> float:
        return fmean(len(split.test) / len(split.train) for split in self.splits)


def protocol_for(name: str, dataset: Dataset, split_file: str | Path | None = None) -> Protocol:
    """Splits from a file make a protocol of their own, so that they share no leaderboard with others."""
    if (key := name.lower()) not in PROTOCOLS:
        raise unknown("protocol", name, PROTOCOLS)
    try:
        if split_file is None:
            return PROTOCOLS[key](dataset, None)
        path = Path(split_file).expanduser()
        splits = read_splits(path, dataset)
        given = Protocol("standard", splits, f"The {len(splits)} splits of {path.name}.")
        protocol = PROTOCOLS[key](dataset, given)
        return replace(protocol, name=f"{key}:{path.stem}-{digest([split.digest for split in splits])[:6]}")
    except (ValueError, OSError) as error:
        raise RequestError(f"Cannot split {dataset.name} under the {key} protocol: {error}.") from error


def standard(dataset: Dataset, given: Protocol | None) -> Protocol:
    if given:
        return given
    if own := dataset.splits:
        return Protocol("standard", own, f"The dataset's own {f'{len(own)} splits' if len(own) > 1 else 'split'}.")
    if dataset.task == "graph":
        return Protocol(
            "standard", _folds(dataset), "Stratified 10-fold, with 10% of each training part for validation."
        )
    splits = _checked(dataset, stratified_shares(_strata(dataset), SPLITS, val_share=0.2, test_share=0.2))
    return Protocol("standard", splits, "Ten stratified random 60/20/20 splits of the labelled nodes.")


def few_labels(dataset: Dataset, given: Protocol | None) -> Protocol:
    if given or dataset.task != "node" or dataset.multi_label:
        raise ValueError("it draws its own splits, of nodes that have one class each")
    _require_class_sizes(dataset, PER_CLASS)
    if (count := int(dataset.labelled.sum())) < (
        least := PER_CLASS * dataset.num_classes + VALIDATION_NODES + TEST_NODES
    ):
        raise ValueError(f"it takes {least:,} labelled nodes, and there are {count:,}")
    splits = few_per_class(dataset.labels.numpy(), SPLITS, PER_CLASS, VALIDATION_NODES, TEST_NODES)
    text = "Ten random splits, each with 20 nodes per class for training, 500 for validation and 1,000 for testing."
    return Protocol("few-labels", _checked(dataset, splits), text)


def best_epoch(dataset: Dataset, given: Protocol | None) -> Protocol:
    if dataset.task != "graph":
        raise ValueError("it is for graph tasks")
    folds = given.splits if given else _folds(dataset)
    splits = [Split(torch.cat([fold.train, fold.val]).sort().values, fold.test, fold.test) for fold in folds]
    return Protocol("best-epoch", splits, given.splitting if given else "Stratified 10-fold.", optimistic=True)


def _folds(dataset: Dataset) -> Sequence[Split]:
    return _checked(dataset, stratified_folds(_strata(dataset), SPLITS, val_share=0.1))


def _strata(dataset: Dataset) -> Indices:
    """The class of each item or, on a multi-label task, its combination of labels."""
    if (count := int(dataset.labelled.sum())) < SPLITS:
        raise ValueError(f"it has {count} labelled {dataset.task}s, and splitting it takes at least {SPLITS}")
    if not dataset.multi_label:
        _require_class_sizes(dataset, SMALLEST_CLASS)
        return dataset.labels.numpy()
    _, combination = np.unique(dataset.labels.numpy(), axis=0, return_inverse=True)
    return np.where(dataset.labelled.numpy(), combination, UNLABELLED)


def _require_class_sizes(dataset: Dataset, least: int) -> None:
    sizes = dataset.labels[dataset.labelled].bincount()
    if (size := int(sizes.min())) < least:
        smallest = int(sizes.argmin())
        where = dataset.place(int((dataset.labels == smallest).nonzero()[0]))
        raise ValueError(
            f"the class {dataset.classes[smallest]!r}, of {where}, is too small to split: "
            f"it has {size} {dataset.task}{'s' * (size > 1)}, and needs {least}"
        )


def _checked(dataset: Dataset, splits: Sequence[Split]) -> Sequence[Split]:
    for number, split in enumerate(splits):
        dataset.check_split(number, split)
    return splits


PROTOCOLS: dict[str, Callable[[Dataset, Protocol | None], Protocol]] = {
    "standard": standard,
    "few-labels": few_labels,
    "best-epoch": best_epoch,
}
