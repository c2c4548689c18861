"""Compare candidate defaults on validation data. No test score is ever computed.

python benchmarks/validate.py Cora "gcn[hidden=16]" "gcn[hidden=64]" --seeds 10
"""

import argparse
from contextlib import closing
from dataclasses import replace
from statistics import fmean

from smoothbench import api
from smoothbench.experiment.datasets import data_files
from smoothbench.experiment.memory import default_jobs
from smoothbench.experiment.plan import plan
from smoothbench.training import FitResult
from smoothbench.workers.pool import Pool
from smoothbench.workers.transport import Shipper

FIRST_SEED = 1000
"""Clear of the seeds that leaderboards use."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets")
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--depth")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    request = api.make_request(args.datasets, args.methods, args.depth, args.seeds, {}, "standard", None, "none")
    rows = plan([request], api.load_plugins([]), data_files(None))
    shipper = Shipper({part for row in rows for part in row.method.parts}, timeout=None)
    with closing(Pool().sized(args.jobs or default_jobs(rows), shipper)) as pool:
        for row in rows:
            specs = [spec for split in range(len(row.splits)) for spec in row.final_specs(split, {})]
            for spec in specs:
                pool.submit("", replace(spec, seed=FIRST_SEED + spec.seed, test=False), row.dataset, priority=0)
            results = [FitResult.from_json(pool.finished()[1]) for _ in specs]
            done = [result for result in results if result.val is not None]
            summary = "; ".join({result.problem for result in results if result.problem})
            if done:
                summary += (
                    f" validation {100 * fmean(result.val for result in done):.2f}"
                    f", loss {fmean(result.val_loss for result in done):.3f}"
                    f", best epoch {fmean(result.best_epoch for result in done):.0f}"
                    f", {fmean(result.seconds for result in done):.1f} s a fit"
                )
            print(f"{row.dataset.name} {row.label} depth {row.depth}:{summary}", flush=True)


if __name__ == "__main__":
    main()
