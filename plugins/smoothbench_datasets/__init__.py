"""The public datasets, the generators, and the readers of users' own files."""

import smoothbench as sb
from smoothbench_datasets.collab import Collab
from smoothbench_datasets.csbm import ContextualBlockModel
from smoothbench_datasets.digits import Digits
from smoothbench_datasets.geom_gcn import Actor, Cornell, Texas, Wisconsin
from smoothbench_datasets.gin_text import GinText
from smoothbench_datasets.heterophilous import HETEROPHILOUS
from smoothbench_datasets.network_models import NetworkModels
from smoothbench_datasets.npz import Npz
from smoothbench_datasets.ogb_molecules import OGB_MOLECULES
from smoothbench_datasets.ogb_nodes import OgbnArxiv, OgbnProteins
from smoothbench_datasets.planetoid import CiteSeer, Cora, PubMed
from smoothbench_datasets.pokec import Pokec
from smoothbench_datasets.tables import Tables
from smoothbench_datasets.tu import TU, TU_DATASETS


@sb.hookimpl
def smoothbench_datasets() -> list[type[sb.DatasetSource]]:
    return [
        Cora, CiteSeer, PubMed, *HETEROPHILOUS, Texas, Cornell, Wisconsin, Actor, OgbnArxiv, OgbnProteins, Pokec,
        *TU_DATASETS, Collab, *OGB_MOLECULES,
        Digits, NetworkModels, ContextualBlockModel,
        Tables, Npz, TU, GinText,
    ]  # fmt: skip
