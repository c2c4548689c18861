"""Brings records of earlier workspace formats up to the present one, as they are read."""

from smoothbench.report import Row

_ROW_1_TO_2: Row = {
    "test_to_train": None,
    "optimistic": False,
    "protocol_text": "The dataset's own splits, or ten stratified ones. The epoch and any tuned settings are chosen "
    "on validation data, for each split apart.",
    "plain": None,
    "batching": "whole graphs",
    "device": "cpu",
    "notes": [],
    "command": None,
    "study": None,
    "exhibits": [],
    "unsettled": None,
    "conditions": None,
    "code": None,
    "published": None,
    "earlier_code": False,
}


def current_row(row: Row) -> Row:
    if "num_splits" in row:
        return row
    fits = [fit | {"untrained_probes": {}, "resampled": None} for fit in row["fits"]]
    return row | _ROW_1_TO_2 | {"num_splits": len({fit["split"] for fit in fits}), "fits": fits}
