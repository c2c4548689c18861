"""Train once, choose the epoch on validation data, and only then look at the test items."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numpy as np
import torch

from smoothbench.data import Dataset, Split, metrics
from smoothbench.data.labels import UNLABELLED
from smoothbench.digest import digest
from smoothbench.graph import Graph
from smoothbench.graph.randomness import seeded
from smoothbench.training.batches import evaluation_batches
from smoothbench.training.devices import seeded_gpu
from smoothbench.training.probing import known_labels, numbers, run_probes
from smoothbench.training.spec import Failure, FitResult, FitSpec
from smoothbench.training.trainer import DivergedError, PrunedError, Trainer


def fit(spec: FitSpec, fresh: Callable[[], Dataset]) -> FitResult:
    """The result of one fit. If the method diverges or raises, the result says so.

    Each call of `fresh` gives a private copy of the dataset, since a plugin may edit its graph in place.
    """
    result = FitResult()
    # Each split starts from other weights, so that one unlucky seed does not colour every fold.
    seed = int(digest(spec.seed, spec.split.train)[:8], 16)
    try:
        with isolated(seed, spec.device):
            _fit(spec, fresh, seed, result)
    except DivergedError as error:
        result.failure = Failure("diverged", str(error))
    except (Exception, SystemExit) as error:
        result.failure = Failure.raised(error)
    if result.failure:
        result.val = result.val_loss = result.test = None
    elif result.probes:
        # On a network of its own, so that probing cannot touch the fit. One that only its `fit` completes has none.
        with isolated(seed, spec.device), suppress(Exception):
            found, _ = run_probes(trainer_for(spec, dataset := fresh(), seed), dataset, spec.split, spec.probes)
            result.untrained_probes = {series.probe.name: series.values for series in found if not series.error}
    return result


def trainer_for(spec: FitSpec, dataset: Dataset, seed: int) -> Trainer:
    """A fresh network and its prepared data. The test labels stay behind."""
    split, labels = spec.split, dataset.labels
    network = spec.method.network(dataset, spec.depth, spec.params)
    # Both are made on the CPU, so that every device starts from the same weights and shares the preprocessing.
    graph = network.prepare(training_view(dataset, split)).to(spec.device)
    network.to(spec.device)
    train, val = ((items.to(spec.device), labels[items].to(spec.device)) for items in (split.train, split.val))
    return Trainer(network, graph, train, val, seed, dataset.metric, dict(spec.bars))


def training_view(dataset: Dataset, split: Split) -> Graph:
    """The graph as a method receives it."""
    return dataset.graph if dataset.task == "graph" else dataset.graph.replace(train_label=known_labels(dataset, split))


def _fit(spec: FitSpec, fresh: Callable[[], Dataset], seed: int, result: FitResult) -> None:
    dataset, started = fresh(), time.perf_counter()
    trainer = trainer_for(spec, dataset, seed)
    result.num_parameters = sum(weight.numel() for weight in trainer.network.parameters())
    try:
        try:
            trainer.network.backbone.fit(trainer)
        except PrunedError:
            result.pruned = True
        trainer.restore_best()
    finally:
        result.curves = {name: numbers(curve) for name, curve in trainer.curves.items()}
        result.epochs = len(trainer.curves["val"])
        result.seconds = time.perf_counter() - started
    result.best_epoch = trainer.best_epoch
    result.val, result.val_loss = (trainer.curves[name][trainer.best_epoch - 1] for name in ("val", "val_loss"))
    if spec.test:
        _test(trainer, dataset, spec.split, result)
        _probe(trainer, dataset, spec, result)


def _test(trainer: Trainer, dataset: Dataset, split: Split, result: FitResult) -> None:
    labels = dataset.labels[split.test]
    logits = trainer.predict(evaluation_batches(dataset.task, trainer.graph, split.test.to(trainer.device), labels))
    predicted = metrics.predictions(dataset.metric, logits, dataset.multi_label)
    if logits.isnan().any() or not np.isfinite(predicted).all():
        raise DivergedError("Diverged: some test predictions are not finite.")
    if dataset.evaluator:
        truth = labels.double().masked_fill(labels == UNLABELLED, torch.nan).numpy(force=True)
        result.test = float(dataset.evaluator(predicted.reshape(len(truth), -1), truth.reshape(len(truth), -1)))
    else:
        result.test = metrics.score(dataset.metric, predicted, labels)
    result.resampled = metrics.resampled_scores(dataset.metric, predicted, labels)
    result.predictions = (predicted if predicted.ndim == 1 else predicted.astype(float).round(5)).tolist()


def _probe(trainer: Trainer, dataset: Dataset, spec: FitSpec, result: FitResult) -> None:
    found, ctx = run_probes(trainer, dataset, spec.split, spec.probes)
    result.reports, result.exhibits = {name: numbers(values) for name, values in ctx.reports.items()}, ctx.exhibits
    for series in found:
        name = series.probe.name
        if series.error:
            result.probe_errors[name] = series.error
        else:
            result.probes[name], result.probe_versions[name] = series.values, series.version


@contextmanager
def isolated(seed: int, device: str = "cpu") -> Iterator[None]:
    """Make the arithmetic depend on the seed alone, and leave the process as it was."""
    threads, states = torch.get_num_threads(), (random.getstate(), np.random.get_state())
    torch.set_num_threads(1)
    # A deep model that collapses fills up with denormal numbers, which many processors handle very slowly.
    torch.set_flush_denormal(True)
    random.seed(seed)
    np.random.seed(seed)
    try:
        with seeded(seed), seeded_gpu(seed, device), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(False)
        random.setstate(states[0])
        np.random.set_state(states[1])
