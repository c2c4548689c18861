"""A finished row as plain data. docs/results.md lists the fields."""

from collections.abc import Mapping, Sequence
from typing import Any

from smoothbench.experiment.range_edges import edge_notes
from smoothbench.experiment.row_plan import RowPlan
from smoothbench.experiment.scheduler import Order
from smoothbench.experiment.trials import Trial, best_point, mean_curve
from smoothbench.report import Row, summarise
from smoothbench.training import FitResult

_COPIED = ("val", "test", "best_epoch", "epochs", "num_parameters", "seconds", "reports")


def row_record(plan: RowPlan, orders: Sequence[tuple[int, Order]], studies: Mapping[int, Sequence[Trial]]) -> Row:
    finals = sorted(
        ((split, order.spec.seed, order) for split, order in orders if order.spec.test), key=lambda f: f[:2]
    )
    results = [order.outcome for _, _, order in finals]
    fits = [_fit(plan, split, order) for split, _, order in finals]
    if plan.protocol.optimistic:
        for seed in range(plan.seeds):
            _score_at_shared_epoch(fits[seed :: plan.seeds], results[seed :: plan.seeds])
    return {
        **plan.identity,
        "metric": plan.dataset.metric,
        **summarise(fits),
        "failed_trials": sum(trial.state == "failed" for trials in studies.values() for trial in trials),
        "unsettled": next(filter(None, (_unsettled(order.outcome) for _, order in orders)), None),
        "data_version": plan.dataset.edition,
        "version": plan.version,
        "conditions": plan.conditions,
        "code": plan.code_versions,
        "published": None,
        "earlier_code": False,
        "num_splits": len(plan.splits),
        "test_to_train": plan.protocol.test_to_train,
        "optimistic": plan.protocol.optimistic,
        "protocol_text": plan.protocol.text,
        "plain": plan.plain,
        "batching": plan.batching,
        "device": plan.device_type,
        "notes": plan.notes,
        "command": plan.command,
        "study": _study(plan, studies),
        "exhibits": next((result.exhibits for result in results if not result.failure), []),
        "fits": fits,
    }


def _unsettled(result: FitResult) -> str | None:
    """Divergence is a result. Any other problem may not happen again."""
    return None if result.failure and result.failure.final else result.problem


def _fit(plan: RowPlan, split: int, order: Order) -> dict[str, Any]:
    result, spec = order.outcome, order.spec
    measured = [probe.name for probe in spec.probes if probe.name not in result.probe_errors and not result.failure]
    return {
        "split": split,
        "seed": spec.seed,
        **{name: getattr(result, name) for name in _COPIED},
        "params": dict(spec.params),
        "cached": order.cached,
        "probes": {name: result.probes[name] for name in measured},
        "untrained_probes": {name: values for name, values in result.untrained_probes.items() if name in measured},
        "resampled": result.resampled
        if len(plan.splits) == 1 and not (result.failure or plan.protocol.optimistic)
        else None,
        "error": result.problem,
        "key": order.key,
    }


def _score_at_shared_epoch(fits: Sequence[dict[str, Any]], results: Sequence[FitResult]) -> None:
    """Give one seed's folds their scores at the epoch with the best mean. They validated on their test items."""
    done = [(fit, result) for fit, result in zip(fits, results, strict=True) if not result.failure]
    curve = mean_curve([result for _, result in done])
    for fit, result in done:
        best = curve.index(max(curve))
        fit.update(val=None, test=result.curves["val"][best] or 0.0, best_epoch=best + 1)


def _study(plan: RowPlan, studies: Mapping[int, Sequence[Trial]]) -> dict[str, Any] | None:
    if not (search := plan.search):
        return None
    from smoothbench.experiment.studies import importance

    scored = [trials for trials in studies.values() if sum(trial.state != "failed" for trial in trials) > 1]
    return {
        "sampler": search.sampler,
        "prune": search.prune,
        "space": {key: str(where) for key, where in search.space.items()},
        "history": [
            {"split": split, "number": number, "val": trial.val, "state": trial.state}
            for split, trials in studies.items()
            for number, trial in enumerate(trials)
        ],
        "importance": importance(search, scored),
        "edges": edge_notes(plan, [best_point(trials) for trials in scored]),
    }
