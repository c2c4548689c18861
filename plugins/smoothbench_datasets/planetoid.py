"""The citation networks, with the public split of Yang, Cohen and Salakhutdinov (2016)."""

from pathlib import Path
from typing import Any

import numpy as np

import smoothbench as sb
from smoothbench_datasets.pickles import load_arrays
from smoothbench_datasets.published import published_folder
from smoothbench_datasets.text_tables import read_numbers

PARTS = ("allx", "ally", "graph", "test.index", "tx", "ty", "y")
VALIDATION_NODES = 500


class Planetoid(sb.DatasetSource):
    url = "https://github.com/kimiyoung/planetoid/raw/master/data"

    def load(self, files: sb.DataFiles) -> sb.Dataset:
        names = {part: f"ind.{self.name.lower()}.{part}" for part in PARTS}
        folder = published_folder(
            files, f"planetoid/{self.name}/raw", [f"{self.url}/{file}" for file in names.values()]
        )
        test = read_numbers(folder / names.pop("test.index"), 1)[:, 0]
        raw = {part: _unpickle(folder / file) for part, file in names.items()}

        # The test nodes come last, shuffled. CiteSeer skips some numbers: nodes without features or label.
        rest = len(raw["ally"])
        if len(test) != len(raw["ty"]) or len(test) == 0 or not rest <= test.min() <= test.max() < len(raw["graph"]):
            raise ValueError(f"the test index in {folder} does not match the other files there")
        listed = np.concatenate([np.arange(rest), test])
        x = np.zeros((len(raw["graph"]), raw["allx"].shape[1]), dtype=np.float32)
        x[:rest], x[test] = raw["allx"].toarray(), raw["tx"].toarray()
        totals = x.sum(1, keepdims=True)
        np.divide(x, totals, out=x, where=totals > 0)
        labels = np.full(len(x), -1)
        labels[listed] = np.concatenate([raw["ally"], raw["ty"]]).argmax(1)

        edges = np.array([(node, other) for node, others in raw["graph"].items() for other in others]).T
        train = len(raw["y"])
        split = sb.Split.of(np.arange(train), np.arange(train, train + VALIDATION_NODES), test)
        return sb.Dataset(self.name, "node", sb.Graph.from_edges(edges, x), labels, [split], labelled=labels >= 0)


class Cora(Planetoid):
    """Node task: 2,708 papers in 7 topics, with their citations.

    The features are bags of words, scaled to sum 1. The metric is accuracy.
    """

    name = "Cora"
    paper = "McCallum et al. 2000; Sen et al. 2008. The split is from Yang et al. 2016"


class CiteSeer(Planetoid):
    """Node task: 3,327 papers in 6 topics, with their citations.

    The features are bags of words, scaled to sum 1. The metric is accuracy.
    """

    name = "CiteSeer"
    paper = "Giles et al. 1998; Sen et al. 2008. The split is from Yang et al. 2016"


class PubMed(Planetoid):
    """Node task: 19,717 papers in 3 topics, with their citations.

    The features are TF-IDF weights, scaled to sum 1. The metric is accuracy.
    """

    name = "PubMed"
    paper = "Namata et al. 2012. The split is from Yang et al. 2016"


def _unpickle(path: Path) -> Any:
    with path.open("rb") as file:
        try:
            return load_arrays(file)
        except Exception as error:
            raise ValueError(f"{path} is not a Planetoid file: {error}") from error
