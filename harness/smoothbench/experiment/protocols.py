"""The protocols: how each dataset is split."""

from collections.abc import Callable, Sequence

from smoothbench.data import Dataset, Split
from smoothbench.data.labels import UNLABELLED
from smoothbench.data.splits import stratified_folds, stratified_shares
from smoothbench.errors import RequestError

SPLITS = 10


def standard(dataset: Dataset) -> Sequence[Split]:
    """The dataset's own splits or, without any, ten stratified ones."""
    if dataset.splits:
        return dataset.splits
    labels = dataset.labels.numpy()
    if (count := int((labels != UNLABELLED).sum())) < SPLITS:
        raise RequestError(
            f"{dataset.name} has {count} labelled {dataset.task}s; splitting it takes at least {SPLITS}."
        )
    if dataset.task == "graph":
        return stratified_folds(labels, SPLITS, val_share=0.1)
    return stratified_shares(labels, SPLITS, val_share=0.2, test_share=0.2)


PROTOCOLS: dict[str, Callable[[Dataset], Sequence[Split]]] = {"standard": standard}
