"""Graph classification sets from the TUDataset collection, and folders in its format."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

import smoothbench as sb
from smoothbench_datasets.own_data import Metric, listing, name_with, own_name
from smoothbench_datasets.tu_format import REGRESSION, names_in, read_tu
from smoothbench_datasets.tu_names import CLASSIFICATION_SETS, REGRESSION_SETS

__all__ = ["TU", "TU_DATASETS", "read_tu"]

# name: what the graphs are, the credit, and whether the nodes have labels
_KNOWN = {
    "MUTAG": ("188 molecules", "Debnath et al. 1991; Kriege and Mutzel 2012", True),
    "PTC_MR": ("344 molecules", "Helma et al. 2001; Kriege and Mutzel 2012", True),
    "NCI1": ("4,110 molecules", "Wale and Karypis 2006; Shervashidze et al. 2011", True),
    "PROTEINS": ("1,113 proteins", "Borgwardt et al. 2005; Dobson and Doig 2003", True),
    "ENZYMES": ("600 enzymes", "Borgwardt et al. 2005; Schomburg et al. 2004", True),
    "DD": ("1,178 large proteins", "Dobson and Doig 2003; Shervashidze et al. 2011", True),
    "IMDB-BINARY": ("1,000 ego networks of actors", "Yanardag and Vishwanathan 2015", False),
    "IMDB-MULTI": ("1,500 ego networks of actors", "Yanardag and Vishwanathan 2015", False),
    "REDDIT-BINARY": ("2,000 discussion threads", "Yanardag and Vishwanathan 2015", False),
}


class TUSource(sb.DatasetSource):
    url = "https://www.chrsmrrs.com/graphkerneldatasets"

    def __init__(self, attributes: bool | None = None, metric: Metric = None) -> None:
        super().__init__()
        self.attributes = attributes
        self.metric = metric

    def load(self, files: sb.DataFiles) -> sb.Dataset:
        return read_tu(self.folder_of(self.name, files), self.name, self.attributes, self.metric)

    def folder_of(self, name: str, files: sb.DataFiles) -> Path:
        """The folder with a set of the collection, which is downloaded if need be."""
        parts = ["A", "graph_indicator", "graph_labels"]
        parts += ["node_labels"] if name in _KNOWN and _KNOWN[name][2] else []
        needs = [f"{name}_{part}.txt" for part in parts]
        if files.root and all((files.root / "tu" / name / file).is_file() for file in needs):
            return files.root / "tu" / name
        return files.folder(f"tu/{name}/raw", needs, {f"{self.url}/{name}.zip": None})


class TU(TUSource):
    """Graph task: any set of the TUDataset collection by its name, or a folder in that format by its path.

    A name is looked for in tu/ under the data folder, and is otherwise downloaded. The files, in the folder or
    in its raw/, number nodes and graphs from 1:

        NAME_A.txt                  an edge a row: source, target
        NAME_graph_indicator.txt    the graph of each node
        NAME_graph_labels.txt       the class of each graph
        NAME_node_labels.txt        optional: whole numbers, which become one-hot features
        NAME_node_attributes.txt    optional: real numbers, read if there are no node labels or attributes=true

    With neither, nodes get one-hot degrees. Edge labels and attributes are not read.
    """

    name = "tu"
    paper = "TUDataset (Morris et al. 2020), which credits the makers of each set"

    def __init__(self, name: str = "", path: str = "", attributes: bool | None = None, metric: Metric = None) -> None:
        super().__init__(attributes, metric)
        self.member = name
        self.path = path

    @classmethod
    def recognise(cls, text: str, files: sb.DataFiles) -> Mapping[str, str] | None:
        if text and Path(text).exists():
            return {"path": text} if _files_folder(Path(text)) else None
        return {"name": text} if text.lower() in _spellings(files) else None

    def load(self, files: sb.DataFiles) -> sb.Dataset:
        if self.path:
            given = Path(self.path).expanduser()
            if not (folder := _files_folder(given)):
                raise ValueError(f"there is no file NAME_A.txt in {given} or in its raw/")
            prefix = _prefix(folder, self.member)
            name = prefix if self.member else own_name(given.resolve().parent if own_name(given) == "raw" else given)
        elif self.member:
            name = _spelling(self.member, files)
            folder = _local_sets(files).get(name) or self.folder_of(name, files)
            prefix = _prefix(folder, name if len(names_in(folder)) > 1 else "")
        else:
            raise ValueError("give a name or a folder, as in tu[name=NCI109] or tu[path=DIR]")
        dataset = read_tu(folder, prefix, self.attributes, self.metric)
        dataset.name = name_with(name, attributes=self.attributes, metric=self.metric)
        return dataset


def _files_folder(folder: Path) -> Path | None:
    return next(filter(names_in, (folder, folder / "raw")), None)


def _prefix(folder: Path, wanted: str) -> str:
    """How the dataset's files in the folder begin."""
    names = names_in(folder)
    if len(chosen := [name for name in names if wanted.lower() in ("", name.lower())]) != 1:
        raise ValueError(f"{folder} holds {listing(names)}; choose with tu[path=DIR,name=NAME]")
    return chosen[0]


def _local_sets(files: sb.DataFiles) -> dict[str, Path]:
    folders = sorted(files.root.glob("tu/*")) if files.root else []
    return {folder.name: found for folder in folders if (found := _files_folder(folder))}


def _spellings(files: sb.DataFiles) -> dict[str, str]:
    return {name.lower(): name for name in (*CLASSIFICATION_SETS, *REGRESSION_SETS, *_local_sets(files))}


def _spelling(name: str, files: sb.DataFiles) -> str:
    spellings = _spellings(files)
    if name.lower() not in spellings:
        nearest = get_close_matches(name.lower(), spellings, n=1)
        hint = f"Did you mean {spellings[nearest[0]]!r}?" if nearest else "If it is new, download it and give its path."
        raise sb.RequestError(f"Unknown TU dataset {name!r}. {hint}")
    if (name := spellings[name.lower()]) in REGRESSION_SETS:
        raise ValueError(f"{name} {REGRESSION}")
    return name


def _source(name: str, graphs: str, credit: str, has_node_labels: bool) -> type[sb.DatasetSource]:
    doc = f"Graph task: {graphs}.\n\nThe features are one-hot {'node labels' if has_node_labels else 'degrees'}."
    paper = f"{credit}. From TUDataset (Morris et al. 2020)"
    return type(name, (TUSource,), {"name": name, "paper": paper, "__doc__": doc, "__module__": __name__})


TU_DATASETS = [_source(name, *facts) for name, facts in _KNOWN.items()]
