"""Time whole comparisons beside the stock PyG script and a careful one. Run it on an otherwise idle machine.

python benchmarks/time_to_leaderboard.py --data DIR [W1 W2 W3]

Each side is one whole process, start-up included. smoothbench starts with an empty workspace and an empty
preprocessing cache, runs its default probes and logs to MLflow. A short untimed run of each side comes first, which
compiles smoothbench's kernels and lets PyG write its processed files. The floor is the time of the dense matrix
products alone, at the best rate of every core.
"""

import argparse
import json
import os
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from measure import floor_seconds, measured, trainer_of


@dataclass(frozen=True)
class Workload:
    collection: str
    dataset: str
    model: str
    depth: int
    hidden: int
    epochs: int
    seeds: int


WORKLOADS = {
    "W1": Workload("planetoid", "Cora", "gcn", depth=2, hidden=64, epochs=200, seeds=20),
    "W2": Workload("planetoid", "Cora", "gcn", depth=16, hidden=64, epochs=200, seeds=10),
    "W3": Workload("tu", "PROTEINS", "gin", depth=4, hidden=32, epochs=100, seeds=1),
}


def pyg(work, data, *options):
    """The measurement, and the mean test accuracy."""
    sizes = [f"--{name}={getattr(work, name)}" for name in ("depth", "hidden", "epochs", "seeds")]
    done = measured(
        Path(__file__).with_name("stock.py"), data / work.collection, work.dataset, work.model, *sizes, *options
    )
    return done, float(done.output)


def settings_of(work):
    """They repeat the stock script's, whatever the defaults are."""
    own = {"weight_decay": 5e-4, "gcn.decay": "all"} if work.model == "gcn" else {"weight_decay": 0, "batch_size": 32}
    return {"hidden": work.hidden, "epochs": work.epochs, "patience": 0, "dropout": 0.5, "lr": 0.01} | own


def smoothbench(work, data):
    with tempfile.TemporaryDirectory() as empty:
        done = measured(
            *("-m", "smoothbench", "run", work.dataset, work.model, "--json"),
            *(f"--depth={work.depth}", f"--seeds={work.seeds}", f"--data={data}", f"--workspace={empty}/results"),
            *(f"--set={key}={value}" for key, value in settings_of(work).items()),
            SMOOTHBENCH_CACHE=f"{empty}/cache",
        )
    return done, json.loads(done.output)[0]["test_mean"]


def floor(work, data):
    trainer = trainer_of(work.dataset, work.model, work.depth, settings_of(work), data)
    fits = work.seeds * (10 if work.collection == "tu" else 1)
    return floor_seconds(lambda: trainer.train(epochs=1)) * work.epochs * fits / os.cpu_count()


SIDES = {"stock": pyg, "careful": lambda *both: pyg(*both, "--careful"), "smoothbench": smoothbench}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", nargs="*", metavar="|".join(WORKLOADS), default=list(WORKLOADS))
    parser.add_argument("--data", type=Path, default=os.environ.get("SMOOTHBENCH_DATA"))
    args = parser.parse_args()
    if args.data is None or not set(args.workloads) <= set(WORKLOADS):
        parser.error(f"give --data, and workloads from {', '.join(WORKLOADS)}")

    print("| Workload | Side | Time | Over smoothbench's | Over the floor | Peak memory | Test accuracy |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name in args.workloads:
        work = WORKLOADS[name]
        with tempfile.TemporaryDirectory() as copy:  # PyG writes beside the raw files.
            raw = Path(work.collection, work.dataset, "raw")
            (copy / raw).mkdir(parents=True)
            for file in (args.data / raw).iterdir():
                shutil.copyfile(file, copy / raw / file.name)
            for side in SIDES.values():
                side(replace(work, epochs=1, seeds=1), Path(copy))
            # smoothbench runs after each of the others and is given its mean, since a machine's speed drifts.
            runs = [
                (side, SIDES[side](work, Path(copy))) for side in ("stock", "smoothbench", "careful", "smoothbench")
            ]
        seconds = {side: fmean(done.seconds for which, (done, _) in runs if which == side) for side in SIDES}
        least = floor(work, args.data)
        for side in SIDES:
            done, score = dict(runs)[side]
            ratios = f"{seconds[side] / seconds['smoothbench']:.1f}× | {seconds[side] / least:.1f}×"
            rest = f"{done.peak / 1e9:.1f} GB | {100 * score:.1f}"
            print(f"| {name} | {side} | {seconds[side]:.1f} s | {ratios} | {rest} |", flush=True)


if __name__ == "__main__":
    main()
