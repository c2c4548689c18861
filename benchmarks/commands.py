"""Time what surrounds the training: start-up, stores, studies, loaders, probes and preprocessing.

python benchmarks/commands.py --data DIR [commands study loaders probes]
"""

import argparse
import os
import sqlite3
import sys
import tempfile
import time
import timeit
import uuid
from contextlib import closing
from pathlib import Path
from subprocess import DEVNULL

import psutil
from measure import measured

LOADED = "CiteSeer Tolokers Actor ogbg-molbace MUTAG NCI1 DD REDDIT-BINARY COLLAB"
STUDY = "MUTAG gin gin+sde --trials 9"


def command(*words):
    return measured("-m", "smoothbench", *words)


def commands(folder):
    stored = "run", "Cora", "gcn", "gcn+pairnorm", "--seeds=10", "--set=epochs=5", f"--workspace={folder}"
    command(*stored)
    options = {"seeds": 10, "params": {"epochs": 5}, "workspace": str(folder)}
    python = f"import smoothbench as sb; sb.run('Cora', ['gcn', 'gcn+pairnorm'], **{options})"
    lines = {
        "`--help`": lambda: command("--help"),
        "`list`": lambda: command("list"),
        "`describe Cora`": lambda: command("describe", "Cora"),
        "`check sde`": lambda: command("check", "sde"),
        "`run`, all 20 fits stored": lambda: command(*stored),
        "`sb.run`, the same": lambda: measured("-c", python),
        "`report` of those": lambda: command("report", f"--workspace={folder}", f"--out={folder}/report.html"),
    }
    for name, line in lines.items():
        yield name, min(line().seconds for _ in range(2))
    _multiply_rows(folder, 1000)
    board = command("leaderboard", f"--workspace={folder}")
    assert board.output.count("gcn") >= 1000
    yield "`leaderboard` of 10,000 fits in 1,000 rows", board.seconds


def _multiply_rows(folder, count):
    """Store copies of a real row under other names, each with runs for its ten fits, without training them."""
    from smoothbench.store import Workspace
    from smoothbench.store.rows import RowStore
    from smoothbench.store.tracking import Tracking

    rows = RowStore(Tracking(Workspace(folder))).all()
    with closing(sqlite3.connect(folder / "mlflow.db")) as database, database:
        found = database.execute("SELECT key, run_uuid FROM tags WHERE key IN ('row', 'key')").fetchall()
        row_run, fit_run = (dict(found)[key] for key in ("row", "key"))
        text = (folder / "artifacts" / row_run / "artifacts/row.json").read_text()
        for number in range(count - len(rows)):
            for original in [*[fit_run] * 10, row_run]:
                copy = uuid.uuid4().hex
                for table in ("runs", "tags", "params", "latest_metrics", "metrics"):
                    columns = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
                    picks = ", ".join("?1" if column == "run_uuid" else f'"{column}"' for column in columns)
                    database.execute(
                        f"INSERT INTO {table} SELECT {picks} FROM {table} WHERE run_uuid = ?2", (copy, original)
                    )
            database.execute("UPDATE tags SET value = ?1 WHERE run_uuid = ?1 AND key = 'row'", (copy,))
            (place := folder / "artifacts" / copy / "artifacts").mkdir(parents=True)
            (place / "row.json").write_text(text.replace('"method": "gcn', f'"method": "gcn{number}', 1))


def study(folder):
    """The coordinator's processor time is all of Optuna, MLflow and scheduling, with its imports and plots."""
    words = [sys.executable, "-m", "smoothbench", "tune", *STUDY.split(), f"--workspace={folder}"]
    started, cores, before = time.perf_counter(), os.cpu_count(), psutil.cpu_times()
    process, busy = psutil.Popen(words, stdout=DEVNULL, stderr=DEVNULL), []
    while process.status() != psutil.STATUS_ZOMBIE:
        busy.append(psutil.cpu_percent(0.25))
    own, seconds, after = sum(process.cpu_times()[:2]), time.perf_counter() - started, psutil.cpu_times()
    assert process.wait() == 0
    idle = after.idle + after.iowait - before.idle - before.iowait
    yield f"`tune {STUDY}`: 200 fits", seconds
    yield f"The coordinator's processor time: {own / (cores * seconds):.1%} of all", own
    yield f"The cores' idle time: {idle / (cores * seconds):.1%} of all", idle
    yield (
        "From the last moment with every core busy to the exit",
        0.25 * next(i for i, x in enumerate(busy[::-1]) if x > 90),
    )


def _load(name):
    from smoothbench.experiment.datasets import data_files, load_dataset
    from smoothbench.registry import Registry

    return load_dataset(name, Registry(), data_files(None)).dataset


def _seconds(work):
    return timeit.timeit(work, number=1)


def loaders(folder):
    from smoothbench_baselines.truss import surviving_entries
    from smoothbench_sde.entropy import subgraph_entropy

    steps = {
        "entropy at 3 hops": lambda g: subgraph_entropy(g, 3),
        "`tgs`": lambda g: surviving_entries(g, 3, 3.0, False),
    }
    for step in steps.values():
        step(_load("MUTAG").graph)  # Loads the kernels.
    for name in LOADED.split():
        started, dataset = time.perf_counter(), _load(name)
        yield f"Loading {name}", time.perf_counter() - started
        if name in ("DD", "REDDIT-BINARY", "COLLAB"):
            yield from ((f"{name}: {what}", _seconds(lambda: step(dataset.graph))) for what, step in steps.items())  # noqa: B023


def probes(folder):
    import torch

    from smoothbench.registry import Registry

    torch.set_num_threads(1)
    for name in ("Tolokers", "PROTEINS"):
        dataset = _load(name)
        labels = dataset.labels if dataset.task == "node" else dataset.graph.spread(dataset.labels)
        graph, states = dataset.graph.replace(train_label=labels), list(torch.randn(3, dataset.graph.num_nodes, 64))
        for probe in Registry().all("probe"):
            first, again = (_seconds(lambda: probe()(states, graph)) for _ in range(2))  # noqa: B023
            yield (
                f"`{probe.name}` on {name}, per state of width 64 (a first call takes {first:.2g} s)",
                again / len(states),
            )


def main():
    sections = {section.__name__: section for section in (commands, study, loaders, probes)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--data", default=os.environ.get("SMOOTHBENCH_DATA"))
    args = parser.parse_args()
    if args.data is None or not set(args.sections) <= set(sections):
        parser.error(f"give --data, and sections from {', '.join(sections)}")
    os.environ["SMOOTHBENCH_DATA"] = args.data
    print("| | Seconds |\n|---|--:|")
    for section in args.sections:
        with tempfile.TemporaryDirectory() as folder:
            for name, seconds in sections[section](Path(folder)):
                print(f"| {name} | {seconds:.3g} |", flush=True)


if __name__ == "__main__":
    main()
