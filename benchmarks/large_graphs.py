"""Train and evaluate on generated graphs of the sizes of Pokec and ogbn-proteins, and of a tenth of those.

python benchmarks/large_graphs.py [--epochs 1] [--data DIR]

Each line is one whole `smoothbench run` with one worker, generating the graph and the default probes included. Growth
is the time over that at a tenth of the size. With --data, `gin+sde` with 3 hops also trains on the largest
sets of graphs. This file is its own dataset plugin.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

import smoothbench as sb

# nodes, edges, features, labels
SIZES = {"Pokec": (1_632_803, 30_622_564, 65, 1), "ogbn-proteins": (132_534, 39_561_252, 8, 112)}


class Sized(sb.DatasetSource):
    """Node task: 16 communities hold 80% of the edges. Features and labels are noisy functions of the community."""

    name = "sized"

    def __init__(self, like: str = "Pokec", share: sb.Share = 1.0) -> None:
        super().__init__()
        self.like = like
        self.share = share

    def load(self, files):
        nodes, edges, features, labels = SIZES[self.like]
        nodes, edges, random = round(self.share * nodes / 16) * 16, round(self.share * edges), np.random.default_rng(0)
        ends = random.integers(nodes, size=(2, edges), dtype=np.int32)
        inner = ends[:, : round(0.8 * edges)]
        inner[1] += inner[0] % 16 - inner[1] % 16
        community = np.arange(nodes) % 16
        x = random.standard_normal((nodes, features), np.float32)
        x += random.standard_normal((16, features), np.float32)[community] / features**0.5
        y = (random.random((16, labels)) < 0.5)[community] ^ (random.random((nodes, labels)) < 0.1)
        part = random.integers(4, size=nodes)
        return sb.Dataset(
            self.name, "node", sb.Graph.from_edges(ends, x), y, [sb.Split.of(part < 2, part == 2, part == 3)]
        )


@sb.hookimpl
def smoothbench_datasets():
    return [Sized]


def run(*arguments):
    from measure import measured

    with tempfile.TemporaryDirectory() as empty:
        words = (
            "-m",
            "smoothbench",
            "run",
            *arguments,
            "--jobs=1",
            "--seeds=1",
            "--json",
            f"--workspace={empty}/results",
        )
        done = measured(*words, SMOOTHBENCH_CACHE=f"{empty}/cache")
    return done, json.loads(done.output)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--like", default=",".join(SIZES))
    parser.add_argument("--methods", default="gcn,ewgnn")
    parser.add_argument("--data", type=Path)
    args = parser.parse_args()
    print("| Size of | Method | Edges | Parts | Epoch | Command | Epoch growth | Command growth | Peak | Test |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for like in filter(None, args.like.split(",")):
        for method in args.methods.split(","):
            run("sized[share=0.02]", method, f"--plugin={__file__}", "--set=epochs=1", "--set=parts=2")  # Compiles.
            tenth = None
            for share in (0.1, 1):
                done, row = run(
                    f"sized[like={like},share={share}]", method, f"--plugin={__file__}", f"--set=epochs={args.epochs}"
                )
                times = row["seconds"] / args.epochs, done.seconds
                growth = [f"{now / then:.1f}×" for now, then in zip(times, tenth, strict=True)] if tenth else ["", ""]
                tenth = times
                cells = [like, f"`{method}`", f"{share * SIZES[like][1] / 1e6:.1f}M", row["fits"][0]["params"]["parts"]]
                cells += [
                    f"{times[0]:.1f} s",
                    f"{times[1]:.0f} s",
                    *growth,
                    f"{done.peak / 1e9:.1f} GB",
                    f"{100 * row['test_mean']:.1f}",
                ]
                print("|", " | ".join(map(str, cells)), "|", flush=True)
    for name in ("REDDIT-BINARY", "DD", "COLLAB") if args.data else ():
        done, row = run(name, "gin+sde[hops=3]", f"--data={args.data}", "--set=epochs=1")
        figures = f"{done.seconds:.0f} s, {done.peak / 1e9:.1f} GB, test {100 * row['test_mean']:.1f}"
        print(f"{name}, gin+sde[hops=3], {row['n']} folds of 1 epoch: {figures}", flush=True)


if __name__ == "__main__":
    main()
