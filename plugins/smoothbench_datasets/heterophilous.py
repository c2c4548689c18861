"""The node tasks of Platonov et al. (2023), on which neighbours mostly differ in class."""

import smoothbench as sb
from smoothbench_datasets.npz import read_npz
from smoothbench_datasets.published import published_folder

CREDIT = "Platonov et al. 2023"


class Heterophilous(sb.DatasetSource):
    url = "https://github.com/yandex-research/heterophilous-graphs/raw/main/data"
    paper = CREDIT
    metric = "accuracy"

    def load(self, files: sb.DataFiles) -> sb.Dataset:
        stem = self.name.lower().replace("-", "_")
        folder = published_folder(files, f"heterophilous/{stem}/raw", [f"{self.url}/{stem}.npz"])
        return read_npz(folder / f"{stem}.npz", self.name, self.metric)


class RomanEmpire(Heterophilous):
    """Node task: the 22,662 words of an encyclopedia article, in 18 syntactic roles, with 32,927 edges.

    The features are word embeddings of width 300. The metric is accuracy, on ten fixed splits.
    """

    name = "Roman-empire"


class AmazonRatings(Heterophilous):
    """Node task: 24,492 products in 5 classes of rating, with 93,050 edges between those bought together.

    The features are mean word embeddings of width 300. The metric is accuracy, on ten fixed splits.
    """

    name = "Amazon-ratings"
    paper = f"Leskovec and Krevl 2014; {CREDIT}"


class Minesweeper(Heterophilous):
    """Node task: which of the 10,000 cells of a generated grid are mines? It has 39,402 edges.

    The 7 features code the number of adjacent mines, or that it is hidden. The metric is ROC-AUC, on ten fixed splits.
    """

    name = "Minesweeper"
    metric = "roc_auc"


class Tolokers(Heterophilous):
    """Node task: which of 11,758 crowd workers were banned? 519,000 edges join those who shared a task.

    The 10 features describe a worker's profile and record. The metric is ROC-AUC, on ten fixed splits.
    """

    name = "Tolokers"
    paper = f"{CREDIT}; Likhobaba et al. 2023"
    metric = "roc_auc"


class Questions(Heterophilous):
    """Node task: which of 48,921 users of a question site stayed active? 153,540 edges join askers and answerers.

    The 301 features are a profile's mean word embedding, and a flag for having none.
    The metric is ROC-AUC, on ten fixed splits.
    """

    name = "Questions"
    metric = "roc_auc"


class ChameleonFiltered(Heterophilous):
    """Node task: 890 Wikipedia pages in 5 classes of traffic, with 8,854 links, after duplicate nodes were removed.

    The 2,325 features mark nouns on the page. The metric is accuracy, on ten fixed splits.
    """

    name = "chameleon_filtered"
    paper = f"Rozemberczki et al. 2021; {CREDIT}"


class SquirrelFiltered(Heterophilous):
    """Node task: 2,223 Wikipedia pages in 5 classes of traffic, with 46,998 links, after duplicate nodes were removed.

    The 2,089 features mark nouns on the page. The metric is accuracy, on ten fixed splits.
    """

    name = "squirrel_filtered"
    paper = f"Rozemberczki et al. 2021; {CREDIT}"


HETEROPHILOUS = Heterophilous.__subclasses__()
