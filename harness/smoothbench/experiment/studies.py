"""Optuna studies that repeat exactly: one per row and split, on validation data only.

Trials are asked in fixed waves, and each from a sampler that is seeded by its number and knows only the earlier
waves. So neither the number of workers, nor an interruption, nor a later rise in the budget changes any trial.
"""

import warnings
from collections.abc import Generator, Sequence
from statistics import fmean

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.importance import PedAnovaImportanceEvaluator, get_param_importances
from optuna.trial import FrozenTrial, TrialState

from smoothbench.digest import digest
from smoothbench.experiment.row_plan import RowPlan
from smoothbench.experiment.search import Search
from smoothbench.experiment.study_storage import StudyStorage
from smoothbench.experiment.trials import Trial, pruning_bars
from smoothbench.model.method import Params
from smoothbench.model.values import Choice, Int, Range
from smoothbench.training import FitResult, FitSpec

WAVE = 4
BLIND_WAVE = 256
"""Where no trial depends on an earlier one."""
RANDOM_TRIALS = 8
STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}

Wave = list[tuple[int, FitSpec]]

optuna.logging.set_verbosity(optuna.logging.WARNING)


def study(
    row: RowPlan, splits: Sequence[int], storage: StudyStorage | None
) -> Generator[Wave, list[FitResult], list[Trial]]:
    """Yield each wave's specs with their splits, receive their results, and return the trials."""
    search = row.search
    assert search
    version = digest(row.search_digest, [row.splits[split].digest for split in splits], WAVE, RANDOM_TRIALS)
    where = f"split {splits[0]}" if len(splits) == 1 else "all splits"
    name = f"{row.dataset.name}, {row.label}, depth {row.depth}, {where}, {version[:12]}"
    recorded = storage.trials(name) if storage else []
    wave = WAVE if search.sampler == "tpe" or search.prune else BLIND_WAVE
    trials: list[Trial] = []
    history: list[FrozenTrial] = []
    while len(trials) < row.trials:
        points = [
            recorded[number].user_attrs["point"] if number < len(recorded) else _propose(row, search, number, history)
            for number in range(len(trials), min(len(trials) + wave, row.trials))
        ]
        specs = [
            (split, row.trial_spec(split, point, pruning_bars(trials, _epochs(row, point)) if search.prune else ()))
            for point in points
            for split in splits
        ]
        results = iter((yield specs))
        trials += [Trial.of(point, [next(results) for _ in splits]) for point in points]
        history += [_frozen(search, trials[number], number) for number in range(len(history), len(trials))]
        if storage and any(old.state != new.state for old, new in zip(recorded, history, strict=False)):
            recorded = []  # A trial that had crashed now has a score, so the waves after it must be drawn anew.
            storage.delete(name)
        if storage and len(history) > len(recorded):
            storage.extend(name, history)
    return trials


def _epochs(row: RowPlan, point: Params) -> int:
    return int({**row.params, **point}["epochs"] or 0)


def _propose(row: RowPlan, search: Search, number: int, history: Sequence[FrozenTrial]) -> Params:
    """The defaults first, so that tuning can only help on validation data; then any grid; then the sampler."""
    if number < len(search.points):
        return search.points[number]
    if search.sampler == "tpe":
        sampler = optuna.samplers.TPESampler(seed=number, n_startup_trials=RANDOM_TRIALS)
        asker = _in_memory(history, sampler)
    else:
        asker = _in_memory([], optuna.samplers.RandomSampler(seed=number))
    trial = asker.ask({key: _distribution(where) for key, where in search.space.items()})
    return {key: row.method.parameters[key].check(key, value) for key, value in trial.params.items()}


def _in_memory(trials: Sequence[FrozenTrial], sampler: optuna.samplers.BaseSampler) -> optuna.Study:
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.add_trials(trials)
    return study


def importance(search: Search, studies: Sequence[Sequence[Trial]]) -> dict[str, float]:
    """Each key's share in telling good trials from the rest, by PED-ANOVA, averaged over the studies."""
    shares = []
    for trials in studies:
        frozen = (_frozen(search, trial, number) for number, trial in enumerate(trials) if trial.state == "complete")
        usable = [trial for trial in frozen if len(trial.params) == len(search.space)]
        varied = [key for key in search.space if len({trial.params[key] for trial in usable}) > 1]
        if len(usable) >= RANDOM_TRIALS and varied and len({trial.value for trial in usable}) > 1:
            with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
                study = _in_memory(usable, optuna.samplers.RandomSampler())
                shares.append(get_param_importances(study, evaluator=PedAnovaImportanceEvaluator(), params=varied))
    keys = [key for key in search.space if any(key in share for share in shares)]
    return {key: round(fmean(share.get(key, 0) for share in shares), 4) for key in keys}


def _frozen(search: Search, trial: Trial, number: int) -> FrozenTrial:
    # A default may lie outside its search range, and Optuna refuses such a parameter.
    inside = {key: value for key, value in trial.point.items() if value in search.space[key]}
    return optuna.trial.create_trial(
        state=STATES[trial.state],
        value=trial.val,
        params=inside,
        distributions={key: _distribution(search.space[key]) for key in inside},
        intermediate_values={len(trial.curve): max(trial.curve)} if trial.state == "pruned" else {},
        user_attrs={"number": number, "point": dict(trial.point), "val_loss": trial.val_loss},
    )


def _distribution(where: Range) -> BaseDistribution:
    if isinstance(where, Choice):
        return CategoricalDistribution(where.values)
    if isinstance(where, Int):
        return IntDistribution(int(where.low), int(where.high), log=where.log)
    return FloatDistribution(where.low, where.high, log=where.log)
