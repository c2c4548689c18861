"""The script that a PyG user writes: the baseline for time_to_leaderboard.py.

It trains the same models as smoothbench for as many epochs, validates after each, and prints the mean test accuracy.
With --careful it has a CSR adjacency, holds the graphs in a list, and runs one single-threaded process per core.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from functools import partial
from multiprocessing import get_context
from statistics import fmean

import torch
import torch.nn.functional as F
from sklearn.model_selection import StratifiedKFold, train_test_split
from torch import nn
from torch_geometric.datasets import Planetoid, TUDataset
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GCNConv, GINConv, global_add_pool
from torch_geometric.transforms import NormalizeFeatures
from torch_geometric.utils import to_torch_csr_tensor


def with_csr(data):
    data.edge_index = to_torch_csr_tensor(data.edge_index, size=(data.num_nodes,) * 2, is_coalesced=True)
    return data


class GCN(nn.Module):
    def __init__(self, features, hidden, classes, depth):
        super().__init__()
        widths = [features, *[hidden] * (depth - 1), classes]
        self.convs = nn.ModuleList(GCNConv(widths[i], widths[i + 1], cached=True) for i in range(depth))

    def forward(self, data):
        h = data.x
        for conv in self.convs:
            h = conv(F.dropout(h, 0.5, self.training), data.edge_index)
            if conv is not self.convs[-1]:
                h = h.relu()
        return h


class GIN(nn.Module):
    def __init__(self, features, hidden, classes, depth):
        super().__init__()
        self.convs = nn.ModuleList(
            GINConv(
                nn.Sequential(
                    nn.Linear(hidden if layer else features, hidden, bias=False),
                    nn.BatchNorm1d(hidden),
                    nn.ReLU(),
                    nn.Linear(hidden, hidden, bias=False),
                    nn.BatchNorm1d(hidden),
                    nn.ReLU(),
                )
            )
            for layer in range(depth)
        )
        self.classifier = nn.Linear(features + depth * hidden, classes)

    def forward(self, data):
        states = [data.x]
        for conv in self.convs:
            states.append(conv(states[-1], data.edge_index))
        pooled = torch.cat([global_add_pool(h, data.batch) for h in states], 1)
        return self.classifier(F.dropout(pooled, 0.5, self.training))


def train_and_test(model, epochs, train_epoch, accuracy):
    best, best_state = -1, None
    for _ in range(epochs):
        model.train()
        train_epoch()
        model.eval()
        if (score := accuracy("val")) > best:
            best, best_state = score, deepcopy(model.state_dict())
    model.load_state_dict(best_state)
    return accuracy("test")


def node_fit(dataset, args):
    data = dataset[0]
    if args.careful:
        data = with_csr(data.coalesce())
    model = GCN(dataset.num_features, args.hidden, dataset.num_classes, args.depth)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)

    def train_epoch():
        optimizer.zero_grad()
        F.cross_entropy(model(data)[data.train_mask], data.y[data.train_mask]).backward()
        optimizer.step()

    @torch.no_grad()
    def accuracy(part):
        mask = data[f"{part}_mask"]
        return (model(data)[mask].argmax(1) == data.y[mask]).float().mean().item()

    return train_and_test(model, args.epochs, train_epoch, accuracy)


def graph_fit(dataset, rest, test, args):
    train, val = train_test_split(rest, test_size=0.1, stratify=dataset.y[rest], random_state=0)
    hold, convert = (list, with_csr) if args.careful else (lambda graphs: graphs, lambda batch: batch)
    loaders = {
        part: DataLoader(hold(dataset[items]), batch_size=32, shuffle=part == "train")
        for part, items in (("train", train), ("val", val), ("test", test))
    }
    model = GIN(dataset.num_features, args.hidden, dataset.num_classes, args.depth)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 50, 0.5)

    def train_epoch():
        for batch in loaders["train"]:
            optimizer.zero_grad()
            F.cross_entropy(model(convert(batch)), batch.y).backward()
            optimizer.step()
        schedule.step()

    @torch.no_grad()
    def accuracy(part):
        correct = sum((model(convert(batch)).argmax(1) == batch.y).sum().item() for batch in loaders[part])
        return correct / len(loaders[part].dataset)

    return train_and_test(model, args.epochs, train_epoch, accuracy)


def seeded(seed, fit):
    torch.manual_seed(seed)
    return fit()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", help="a writable folder with the dataset's raw files, as PyG lays them out")
    parser.add_argument("dataset")
    parser.add_argument("model", choices=["gcn", "gin"])
    for option in ("depth", "hidden", "epochs", "seeds"):
        parser.add_argument(f"--{option}", type=int, required=True)
    parser.add_argument("--careful", action="store_true")
    args = parser.parse_args()
    if args.careful:
        torch.set_num_threads(1)

    if args.model == "gcn":
        dataset = Planetoid(args.root, args.dataset, transform=NormalizeFeatures())
        fits = [partial(node_fit, dataset, args)] * args.seeds
    else:
        dataset = TUDataset(args.root, args.dataset)
        folds = StratifiedKFold(10, shuffle=True, random_state=0).split(dataset.y, dataset.y)
        fits = [partial(graph_fit, dataset, rest, test, args) for rest, test in folds] * args.seeds
    if args.careful:
        # A forked worker keeps the imports and the single thread.
        with ProcessPoolExecutor(os.cpu_count(), get_context("fork")) as pool:
            print(fmean(pool.map(seeded, range(len(fits)), fits)))
    else:
        print(fmean(map(seeded, range(len(fits)), fits, strict=True)))


if __name__ == "__main__":
    main()
