"""Time an epoch of every method on one core, beside PyG's version where there is one.

python benchmarks/methods.py --data DIR [--datasets A,B] [--methods A,B] [--sizes DEPTHxWIDTH,...] [--against A]

An epoch is training and validation. Of a set of graphs, both sides get the same random 200. The two sides take turns,
and each is given its fastest turn. Each cell is milliseconds, and then how many times faster that is than PyG, and how
many times slower than the matrix-multiply floor. With --against, it is the time over that of another of our methods.
"""

import argparse
import os
import sys
import time
from functools import partial
from pathlib import Path

from smoothbench.workers.process import ENVIRONMENT

if not ENVIRONMENT.items() <= os.environ.items():  # Both sides get a worker's settings, which are read at start-up.
    os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | ENVIRONMENT)

import numpy as np
import torch
from measure import floor_seconds, trainer_of
from pyg_models import MODELS
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

import smoothbench as sb
from smoothbench.experiment.datasets import load_dataset
from smoothbench.registry import Registry
from smoothbench.training.trainer import DivergedError

DATASETS = "CiteSeer,Tolokers,Actor,MUTAG,NCI1,DD,REDDIT-BINARY"
GRAPHS = 200
TOO_SLOW = {("nodeformer", "Tolokers")}
"""Nearly all its pairs of nodes lie within four hops, and an epoch takes minutes."""
SECONDS = 0.3


def sampled(dataset):
    if dataset.task == "node":
        return dataset
    picks = torch.randperm(len(dataset.labels), generator=torch.Generator().manual_seed(0))[:GRAPHS]
    part = np.arange(len(picks)) % 10
    split = sb.Split.of(part >= 2, part == 0, part == 1)
    return sb.Dataset(dataset.name, "graph", dataset.graph.select(picks).clone(), dataset.labels[picks], [split])


def pyg_batches(dataset):
    """The training and the validation loader, with the graphs held in a list."""
    graph, split = dataset.graph, dataset.splits[0]
    if dataset.task == "node":
        mask = torch.zeros(graph.num_nodes, dtype=torch.bool).index_fill_(0, split.train, True)
        return [[Data(graph.x, graph.edge_index, y=dataset.labels.clamp(min=0), train_mask=mask)]] * 2
    parts = [graph.select(pick) for pick in torch.arange(graph.num_graphs).split(1)]
    graphs = [Data(part.x, part.edge_index, y=y) for part, y in zip(parts, dataset.labels.split(1), strict=True)]
    return [DataLoader([graphs[i] for i in items], 32, shuffle=True) for items in (split.train, split.val)]


def pyg_epoch(method, dataset, loaders, depth, settings):
    kind, options = MODELS[method]
    sizes = dataset.graph.features.shape[1], settings.hidden, dataset.num_classes, depth
    model = kind(*sizes, dataset.task == "node", settings.dropout, **options)
    if method != "lp":
        model.loss(next(iter(loaders[0])))  # Sizes the lazy layers.
        optimizer = torch.optim.Adam(model.parameters(), lr=settings.lr, weight_decay=settings.weight_decay)

    def epoch():
        model.train()
        for data in loaders[0] if method != "lp" else ():
            optimizer.zero_grad()
            model.loss(data).backward()
            optimizer.step()
        model.eval()
        with torch.no_grad():
            for data in loaders[1] if method != "dgi" else ():
                (model(data).argmax(1) == data.y).sum().item()

    return epoch


def our_epoch(method, trainer):
    backbone = trainer.network.backbone
    if method == "lp":
        return trainer.validate
    optimizer = backbone.optimizer(trainer.network.parameter_groups(trainer.settings))
    backbone.optimizer = lambda groups: optimizer  # One for all turns, as in a fit.
    if method != "dgi":
        return partial(trainer.train, epochs=1)

    def pretrain():
        optimizer.zero_grad()
        backbone.contrastive_loss(
            trainer.network.context(trainer.graph), torch.randperm(trainer.graph.num_nodes)
        ).backward()
        optimizer.step()

    return pretrain


def fastest(epochs, seconds=SECONDS):
    """Each one's best time, over turns that follow a first, untimed one."""
    for epoch in epochs:
        epoch()
    best, until = [np.inf] * len(epochs), time.perf_counter() + seconds * len(epochs)
    while best[0] == np.inf or time.perf_counter() < until:
        for side, epoch in enumerate(epochs):
            started = time.perf_counter()
            epoch()
            best[side] = min(best[side], time.perf_counter() - started)
    return best


def cell(method, against, dataset, *rest):
    try:
        return "skipped" if (method, dataset.name) in TOO_SLOW else timed(method, against, dataset, *rest)
    except sb.RequestError:
        return "-"
    except DivergedError:
        return "diverges"


def timed(method, against, dataset, loaders, depth, width):
    params = {"hidden": width, "lr": 1e-4}
    trainer = trainer_of(dataset, method, depth, params)
    ours = our_epoch(method, trainer)
    if against:
        other = our_epoch(against, trainer_of(dataset, against, depth, params))
        return f"{np.divide(*fastest([ours, other], 10 * SECONDS)):.2f}×"
    if method not in MODELS:
        return f"{1000 * fastest([ours])[0]:.3g}"
    fast, slow = fastest([ours, pyg_epoch(method, dataset, loaders, depth, trainer.settings)])
    floor = floor_seconds(ours)
    return f"{1000 * fast:.3g}; {slow / fast:.1f}×" + (f"; {fast / floor:.2g}" if floor > fast / 100 else "")


def main():
    registry = Registry()
    everything = [part.name for part in registry.all("backbone")] + [
        f"gcn+{part.name}" for part in registry.all("mitigation")
    ]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=os.environ.get("SMOOTHBENCH_DATA"))
    parser.add_argument("--datasets", default=DATASETS)
    parser.add_argument("--methods", default=",".join([*everything, "gin+sde"]))
    parser.add_argument("--sizes", default="4x64")
    parser.add_argument("--against")
    args = parser.parse_args()

    torch.set_flush_denormal(True)
    datasets = [
        sampled(load_dataset(name, registry, sb.DataFiles(args.data)).dataset) for name in args.datasets.split(",")
    ]
    loaders = [pyg_batches(dataset) for dataset in datasets]
    print("| Method | Size |", " | ".join(dataset.name for dataset in datasets), "|")
    print("|---|---|" + "--:|" * len(datasets))
    for size in args.sizes.split(","):
        for method in args.methods.split(","):
            pairs = zip(datasets, loaders, strict=True)
            cells = [cell(method, args.against, *pair, *map(int, size.split("x"))) for pair in pairs]
            print(f"| `{method}` | {size} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
