"""Datasets as the harness holds them, their splits, and the files behind them."""

from smoothbench.data.cache import cached, parsed
from smoothbench.data.dataset import Dataset, Split
from smoothbench.data.files import DataFiles

__all__ = ["DataFiles", "Dataset", "Split", "cached", "parsed"]
