"""How often the leaderboard finds a difference among identical methods, and how often it finds a real one.

Every test item of every fit is simulated, and the rows go through the leaderboard's own `compared`.

    python benchmarks/false_claims.py [REPEATS]
"""

import sys
from dataclasses import dataclass, replace

import numpy as np

from smoothbench.report import compared, summarise

METHODS = 30
RESAMPLES = 200
SKILL = 1.2


@dataclass(frozen=True)
class World:
    """A fit has an item right when its skill exceeds the item's difficulty, which is N(0, 1) for all methods alike.

    Skill varies with the deviations below. No method is better than another on fresh items.

    Attributes:
        items: Test items per split.
        taste: Per method and item, shared by all seeds: each method is lucky or unlucky with this dataset.
        training: Per method and fold: the effect of training on that fold, on the fits of all other folds.
        seed: Per fit.
        noise: Per fit and item.
    """

    splits: int
    seeds: int
    items: int
    taste: float = 0.4
    training: float = 0.0
    seed: float = 0.02
    noise: float = 0.3


FOLDS = World(splits=10, seeds=1, items=100, training=0.01)
FIXED = World(splits=1, seeds=5, items=1000)
WORLDS = {
    "10 folds of 100 items, 1 seed": FOLDS,
    "10 folds of 19 items, 3 seeds": replace(FOLDS, items=19, seeds=3),
    "1 split of 1,000 items, 5 seeds": FIXED,
    "the same, seeds change nothing": replace(FIXED, seed=0, noise=0),
    "the same, seeds dominate": replace(FIXED, seed=0.3, taste=0, noise=0),
    "the same, seeds dominate, 2 seeds": replace(FIXED, seed=0.3, taste=0, noise=0, seeds=2),
    "3 splits of 19 items, 1 seed": replace(FOLDS, splits=3, items=19),
}


def simulated(world: World, random: np.random.Generator, lead: float = 0.0) -> list[dict]:
    """Rows of one backbone and its mitigations, the last of which has `lead` more skill."""

    def normal(deviation: float, *shape: int) -> np.ndarray:
        return deviation * random.standard_normal(shape, dtype=np.float32)

    # [methods, splits, seeds, items]
    folds = normal(world.training, METHODS, world.splits, 1, 1)
    skill = SKILL + folds.sum(1, keepdims=True) - folds + normal(world.seed, METHODS, world.splits, world.seeds, 1)
    skill[-1] += lead
    skill = skill + normal(world.taste, METHODS, world.splits, 1, world.items)
    correct = skill + normal(world.noise, *skill.shape) > normal(1, 1, world.splits, 1, world.items)
    scores = correct.mean(3).tolist()
    if world.splits == 1:
        draws = random.integers(world.items, size=(RESAMPLES, world.items))
        counts = np.array([np.bincount(draw, minlength=world.items) for draw in draws], dtype=np.float32)
        resampled = (counts @ correct.reshape(-1, world.items).T.astype(np.float32)).T / world.items
        resampled = resampled.reshape(METHODS, world.seeds, -1).tolist()
    rows = []
    for method in range(METHODS):
        fits = [
            {"split": split, "seed": seed, "test": score, "val": None, "num_parameters": 0, "seconds": 0}
            | {"resampled": resampled[method][seed] if world.splits == 1 else None}
            for split, seeds in enumerate(scores[method])
            for seed, score in enumerate(seeds)
        ]
        rows.append({
            "dataset": "simulated", "protocol": "standard", "metric": "accuracy", "data_version": "", "depth": 2,
            "method": f"plain+{method}" if method else "plain", "settings": {}, "trials": 0, "study": None,
            "plain": {"method": "plain", "settings": {}} if method else None, "optimistic": False,
            "num_splits": world.splits, "test_to_train": 1 / 9, "batching": "whole graphs",
            **summarise(fits), "fits": fits,
        })  # fmt: skip
    return compared(rows)


def false_claims(world: World, repeats: int) -> float:
    """The share of leaderboards on which any verdict, of either kind, is not 'inconclusive'."""
    random = np.random.default_rng(0)
    boards = (simulated(world, random) for _ in range(repeats))
    verdicts = ({row[f]["verdict"] for row in rows for f in ("vs_plain", "vs_best") if row[f]} for rows in boards)
    return sum(found != {"inconclusive"} for found in verdicts) / repeats


def gap_found(world: World, lead: float, repeats: int) -> tuple[float, float]:
    """The mean gap between the last method and its backbone, and the share of leaderboards that call it 'better'."""
    random = np.random.default_rng(1)
    found = [simulated(world, random, lead)[-1]["vs_plain"] for _ in range(repeats)]
    return np.mean([one["difference"] for one in found]), np.mean([one["verdict"] == "better" for one in found])


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| Setting | Any false claim | Small gap: found | Large gap: found |\n|---|--:|--:|--:|")
    for name, world in WORLDS.items():
        gaps = (gap_found(world, lead, repeats // 5) for lead in (0.3, 0.7))
        cells = " | ".join(f"{100 * gap:.0f} points: {share:.0%}" for gap, share in gaps)
        print(f"| {name} | {false_claims(world, repeats):.1%} | {cells} |", flush=True)
