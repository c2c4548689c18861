from typing import Annotated

import numpy as np
from annotated_types import Le

import smoothbench as sb


class Digits(sb.DatasetSource):
    """Node task: scikit-learn's 1,797 handwritten digits, each joined to its nearest neighbours in pixel space.

    The split is fixed: of each class, 10 nodes for training, 40 for validation and the rest for testing.
    The features are the 64 pixels. The metric is accuracy. It needs no download.
    """

    name = "digits"
    paper = "Alpaydin and Kaynak, Optical Recognition of Handwritten Digits, UCI Machine Learning Repository, 1998"

    def __init__(self, neighbours: Annotated[sb.Count, Le(100)] = 5) -> None:
        super().__init__()
        self.neighbours = neighbours

    def load(self, files: sb.DataFiles) -> sb.Dataset:
        from sklearn.datasets import load_digits

        pixels, labels = load_digits(return_X_y=True)
        # Whole-number distances and a stable sort give the same graph on every machine.
        squares = (pixels**2).sum(1)
        distances = squares[:, None] + squares - 2 * pixels @ pixels.T
        np.fill_diagonal(distances, np.inf)
        nearest = np.argsort(distances, axis=1, kind="stable")[:, : self.neighbours]
        edges = np.stack([np.repeat(np.arange(len(labels)), self.neighbours), nearest.ravel()])

        place = np.empty(len(labels), dtype=np.int64)
        random = np.random.RandomState(0)
        for digit in range(10):
            place[labels == digit] = random.permutation(np.count_nonzero(labels == digit))
        split = sb.Split.of(place < 10, (place >= 10) & (place < 50), place >= 50)
        return sb.Dataset(self.name, "node", sb.Graph.from_edges(edges, pixels / 16), labels, [split])
