"""Splits from a JSON file, in the layout of Errica et al. (2020)."""

import json
from pathlib import Path
from typing import Annotated

from annotated_types import Ge, Len, Lt

from smoothbench.data.dataset import Dataset, Split

MAX_BYTES = 2**30


def read_splits(path: Path, dataset: Dataset) -> list[Split]:
    """[{"test": [...], "model_selection": [{"train": [...], "validation": [...]}]}, ...], items numbered from 0."""
    from pydantic import BaseModel, StrictInt, TypeAdapter, ValidationError

    items = list[Annotated[StrictInt, Ge(0), Lt(2**63)]]

    class Inner(BaseModel):
        train: items
        validation: items

    class Fold(BaseModel):
        test: items
        model_selection: Annotated[list[Inner], Len(1, 1)]

    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of 1 GiB")
    try:
        folds = TypeAdapter(Annotated[list[Fold], Len(1)]).validate_python(json.loads(path.read_bytes()))
        splits = [
            Split.of(fold.model_selection[0].train, fold.model_selection[0].validation, fold.test) for fold in folds
        ]
        for number, split in enumerate(splits):
            dataset.check_split(number, split)
            used, labelled = len(split.train) + len(split.val) + len(split.test), int(dataset.labelled.sum())
            if dataset.task == "graph" and used != labelled:
                raise ValueError(f"split {number} has {used:,} graphs, not {labelled:,}, so it is another dataset's")
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{path}, at /{'/'.join(map(str, first['loc']))}: {first['msg']}") from error
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from error
    return splits
