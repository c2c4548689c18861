"""The labels and the split in the sheet that lists the items."""

import re
import unicodedata
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

import smoothbench as sb
from smoothbench_datasets.own_data import PARTS, listing
from smoothbench_datasets.sheet import Sheet
from smoothbench_datasets.sheet_numbers import read_cells

SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
OFTEN_NO_LABEL = {"-1", "-1.0", "-", "?", "#n/a", "n/a", "na", "nan", "none", "null"}
FEW_CLASSES = 20
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,17})([.,]00?)?")
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+(e[+-]?\d+)?", re.IGNORECASE)


def label_columns(sheet: Sheet) -> list[str]:
    return [name for name in sheet.columns if name == "label" or name.startswith("label:")]


def read_labels(sheet: Sheet) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """A class or a row of flags for each item, and which items have any."""
    columns = label_columns(sheet)
    if not columns:
        raise ValueError(f"{sheet.path} has no column label, nor columns label:NAME")
    if "label" in columns and len(columns) > 1:
        raise ValueError(f"{sheet.path} has both label and label:NAME; keep one kind")
    labels, labelled = _classes(sheet) if columns == ["label"] else _flags(sheet, columns)
    if not labelled.any():
        raise ValueError(f"{sheet.path} has no row with a label")
    if not labelled.all():
        sheet.notes.append(f"No label in {_some_rows(sheet, ~labelled)}.")
    return labels, labelled


def read_split(sheet: Sheet, labelled: NDArray[np.bool_]) -> list[sb.Split]:
    if "split" not in sheet.columns:
        return []
    texts, codes = sheet.categories("split")
    names = [SPELLINGS.get(text.lower(), text.lower()) for text in texts]
    for code, name in enumerate(names):
        if name and name not in PARTS:
            cause = f"the split is {texts[code][:60]!r}, but must be one of {', '.join(PARTS)}, or empty"
            raise sheet.fault(int((codes == code).argmax()), cause)
    parts = np.array(names)[codes]
    if names == [""]:
        return []
    if (unused := labelled & (parts == "")).any():
        sheet.notes.append(f"A label but no split, so neither trained on nor scored, in {_some_rows(sheet, unused)}.")
    for part in PARTS:
        if part not in names:
            raise ValueError(f"{sheet.path} has no row whose split is {part}; give all of {', '.join(PARTS)}, or none")
    return [sb.Split.of(*(parts == part for part in PARTS))]


def _classes(sheet: Sheet) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    texts, codes = sheet.categories("label")
    labelled = np.array([text != "" for text in texts])[codes]
    given = [text for text in texts if text]
    if doubtful := [repr(text) for text in given if text.lower() in OFTEN_NO_LABEL]:
        sheet.notes.append(f"Read as a class: the label {listing(doubtful)}. For no label, leave the cell empty.")
    spellings = Counter(map(_plain, given))
    if alike := [repr(text) for text in given if spellings[_plain(text)] > 1]:
        sheet.notes.append(f"Read as different classes: the labels {listing(alike)}.")
    if all(map(_WHOLE.fullmatch, given)):  # As numbers, 2 comes before 10, and 1.0 is 1.
        return np.array([int(_WHOLE.sub(r"\1", text) or 0) for text in texts])[codes], labelled
    if len(given) > max(FEW_CLASSES, labelled.sum() / 2) and all(map(_NUMBER.fullmatch, given)):
        raise ValueError(f"the labels in {sheet.path} are {len(given):,} different numbers: regression, not classes")
    return np.array(texts, dtype=np.dtypes.StringDType())[codes], labelled


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def _flags(sheet: Sheet, columns: list[str]) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    flags = read_cells(sheet, columns, None, optional=True)
    if len(bad := np.argwhere((flags != 0) & (flags != 1) & ~np.isnan(flags))):
        row, column = bad[0][0], columns[bad[0][1]]
        raise sheet.fault(row, f"{column} is {sheet.cell(row, column)!r}, but must be 0, 1 or empty")
    return flags, np.asarray(~np.isnan(flags).all(1))


def _some_rows(sheet: Sheet, which: NDArray[np.bool_]) -> str:
    count, first = int(which.sum()), sheet.rows[which.argmax()]
    return f"row {first} of {sheet.path.name}" + (f" and {count - 1:,} more" if count > 1 else "")
