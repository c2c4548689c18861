"""Kill `run` and `tune` with SIGKILL at seeded random moments, and check that nothing is lost.

python benchmarks/kills.py [--kills 100] [--seed 0]

Each round starts from no workspace. Its first kill comes during start-up, while the stores are being created, and each
later one soon after some more fits are stored. It hits the coordinator or a worker. Then the same command finishes.
"""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

COMMANDS = {
    "run": "run digits gcn gcn+pairnorm --depth 2,4 --seeds 6 --set epochs=20 --set hidden=16 --probes norm",
    "tune": "tune digits gcn gcn+pairnorm --trials 10 --seeds 2 --set epochs=20 --set hidden=16 --probes norm",
}
KILLS_PER_ROUND = 8
ORPHAN_SECONDS = 15


class Command:
    """A running command. A variable in its environment marks every process that descends from it."""

    def __init__(self, verb, folder):
        self.mark, self.output = uuid.uuid4().hex, folder / "output.json"
        (scratch := folder / "tmp").mkdir(parents=True, exist_ok=True)
        words = [sys.executable, "-m", "smoothbench", *COMMANDS[verb].split(), "--jobs=2", "--json"]
        with self.output.open("w") as out, (folder / "errors.txt").open("w") as errors:
            self.process = subprocess.Popen(
                [*words, f"--workspace={folder / 'results'}"],
                stdout=out,
                stderr=errors,
                env=os.environ | {"KILLS_MARK": self.mark, "TMPDIR": str(scratch)},
            )

    def family(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("KILLS_MARK") == self.mark:
                    found.append((process, " ".join(process.cmdline())))
        return found

    def kill(self, aim_at_worker, generator):
        """Who was killed, or None if the command had ended."""
        workers = [process for process, line in self.family() if "popen_loky" in line]
        if self.process.poll() is not None:
            return None
        with suppress(psutil.NoSuchProcess):
            if aim_at_worker and workers:
                generator.choice(workers).kill()
                return "worker"
        self.process.kill()
        return "coordinator"

    def wait(self):
        status, deadline = self.process.wait(timeout=600), time.monotonic() + ORPHAN_SECONDS
        while orphans := self.family():
            assert time.monotonic() < deadline, f"orphans: {orphans}"
            time.sleep(0.1)
        return status


def query(database, statement):
    if not database.exists():
        return []
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return connection.execute(statement).fetchall()


def finished_runs(folder, tag):
    return query(
        folder / "results/mlflow.db",
        "SELECT value, run_uuid FROM runs JOIN tags USING (run_uuid) "
        f"WHERE key = '{tag}' AND status = 'FINISHED' AND lifecycle_stage = 'active'",
    )


def finish(verb, folder):
    """Run the command to its end, and give all that must equal an unbroken run's."""
    command = Command(verb, folder)
    assert command.wait() == 0, (folder / "errors.txt").read_text()
    assert not query(folder / "results/mlflow.db", "SELECT * FROM runs WHERE status = 'RUNNING'"), "a run is left open"
    for tag in ("key", "row"):
        assert max(Counter(value for value, _ in finished_runs(folder, tag)).values()) == 1, f"a {tag} is doubled"
    fields = ("key", "val", "test", "best_epoch", "params", "probes")
    rows = json.loads(command.output.read_text())
    trials = (
        "SELECT study_name, number, state, value FROM trials "
        "JOIN studies USING (study_id) LEFT JOIN trial_values USING (trial_id)"
    )
    return {
        "fits": [[fit[field] for field in fields] for row in rows for fit in row["fits"]],
        "rows": sorted(value for value, _ in finished_runs(folder, "row")),
        "trials": sorted(query(folder / "results/optuna.db", trials)),
    }


def await_moment(command, place, stored, generator):
    def until(condition):
        while command.process.poll() is None and not condition():
            time.sleep(0.02)

    if stored is None:
        until((place / "results").exists)
        time.sleep(generator.uniform(0, 6))
    else:
        target = stored + generator.randint(1, 3)
        until(lambda: len(finished_runs(place, "key")) >= target)
        time.sleep(generator.uniform(0, 0.15))  # A few writes long, so that it lands anywhere in one.


def survive(verb, kills, seed, folder):
    """Raise `AssertionError` if anything is lost. Otherwise count the kills, by victim and by what was stored."""
    generator, tally = random.Random(f"{verb} {seed}"), Counter()
    expected = finish(verb, folder / "unbroken")
    while (left := kills - tally.total()) > 0:
        place, kept = Path(tempfile.mkdtemp(dir=folder)), set()
        for attempt in range(min(left, KILLS_PER_ROUND)):
            command = Command(verb, place)
            await_moment(command, place, len(kept) if attempt else None, generator)
            victim = command.kill(generator.random() < 1 / 6, generator)
            command.wait()
            kept |= set(finished_runs(place, "key"))
            if victim:
                stores = "creating the stores" if list(place.glob("results/*.partial")) else "before any fit was stored"
                tally[victim, "with fits stored" if kept else stores] += 1
            if victim != "coordinator":
                break
        assert finish(verb, place) == expected, "the results differ from an unbroken run's"
        assert kept <= set(finished_runs(place, "key")), "a finished fit was lost or trained again"
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for verb in COMMANDS:
        with tempfile.TemporaryDirectory() as folder:
            tally = survive(verb, args.kills // len(COMMANDS), args.seed, Path(folder))
        print(f"{verb}: {tally.total()} kills, nothing lost", flush=True)
        for (victim, moment), count in sorted(tally.items()):
            print(f"  {count} of the {victim}, {moment}", flush=True)


if __name__ == "__main__":
    main()
