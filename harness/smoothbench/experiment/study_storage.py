"""Optuna's storage. It only ever receives finished trials, so none is left running."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count, takewhile

import optuna
from optuna.exceptions import OptunaError
from optuna.trial import FrozenTrial
from sqlalchemy.exc import SQLAlchemyError

from smoothbench.errors import RequestError, root_cause
from smoothbench.store import Workspace
from smoothbench.store.addresses import Address

DATABASE = "optuna.db"
CONNECT_SECONDS = 10


class StudyStorage:
    """The workspace's own database, or the one at `address`."""

    def __init__(self, workspace: Workspace, address: str | None) -> None:
        self._lock = workspace.lock
        given = address or os.environ.get("SMOOTHBENCH_STORAGE")
        self._address = Address(given, "--storage") if given else None
        self._name = str(self._address or workspace.folder / DATABASE)
        hint = "" if given else " If it is damaged, move it away, and the studies are rebuilt from their stored trials."
        with self._guarded(hint):
            url = given or workspace.database(DATABASE, lambda new: optuna.storages.RDBStorage(new).engine.dispose())
            options = {"connect_args": {"connect_timeout": CONNECT_SECONDS}} if url.startswith("postgresql") else {}
            # SQLAlchemy's default driver depends on its version.
            url = url.replace("postgresql://", "postgresql+psycopg2://", 1) if url.startswith("postgresql://") else url
            self._storage = optuna.storages.RDBStorage(url, engine_kwargs={"pool_pre_ping": bool(given), **options})

    def trials(self, name: str) -> list[FrozenTrial]:
        with self._guarded():
            return _in_order(self._study(name))

    def extend(self, name: str, history: Sequence[FrozenTrial]) -> None:
        """Add those of these trials that the study lacks."""
        with self._guarded():
            study = self._study(name)
            study.add_trials(history[len(_in_order(study)) :])

    def delete(self, name: str) -> None:
        with self._guarded(), suppress(KeyError):
            optuna.delete_study(study_name=name, storage=self._storage)

    def close(self) -> None:
        self._storage.remove_session()
        self._storage.engine.dispose()

    def _study(self, name: str) -> optuna.Study:
        # Opened each time, since another command may have deleted it and begun it again.
        sampler = optuna.samplers.RandomSampler()
        with suppress(KeyError):
            return optuna.load_study(study_name=name, storage=self._storage, sampler=sampler)
        return optuna.create_study(storage=self._storage, study_name=name, direction="maximize", load_if_exists=True)

    @contextmanager
    def _guarded(self, hint: str = "") -> Iterator[None]:
        try:
            with self._lock:
                yield
        except RequestError:
            raise
        except ImportError:
            raise RequestError(
                f"{self._name} needs a driver. For PostgreSQL, install smoothbench's extra `postgres`."
            ) from None
        except (SQLAlchemyError, OptunaError, OSError, ValueError, RuntimeError) as error:
            cause = self._address.redact(root_cause(error)) if self._address else root_cause(error)
            raise RequestError(
                f"The Optuna storage {self._name} cannot be used: {cause}.{hint} "
                "Stored fits are kept, and the same command carries on from them."
            ) from None


def _in_order(study: optuna.Study) -> list[FrozenTrial]:
    """Each trial once. Two machines that ran the study at the same time may both have added it."""
    found = {trial.user_attrs["number"]: trial for trial in study.get_trials(deepcopy=False)}
    return [found[number] for number in takewhile(found.__contains__, count())]
