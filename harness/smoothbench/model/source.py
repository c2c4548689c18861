"""The base class for datasets."""

from collections.abc import Mapping

from smoothbench.data import DataFiles, Dataset
from smoothbench.model.component import Component
from smoothbench.model.values import Value


class DatasetSource(Component):
    """Loads or generates a dataset. Put the credit for the data in `paper`, and where it comes from in `url`."""

    url: str = ""

    def load(self, files: DataFiles) -> Dataset:
        """The dataset. Raise `ValueError`, naming the file and the cause, if it cannot be read."""
        raise NotImplementedError(f"{type(self).__name__} must define load.")

    @classmethod
    def recognise(cls, text: str, files: DataFiles) -> Mapping[str, Value] | None:
        """For a source that reads a format or a whole collection: its parameters, if `text` is one of its datasets.

        It is asked about a path, or a name that no source has. The dataset keeps the name that `load` gives it.
        """
        return None

    def facts(self, dataset: Dataset) -> Mapping[str, str]:
        """More labelled lines for `describe`."""
        return {}
