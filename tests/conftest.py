import os
import random
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _sealed_environment(tmp_path_factory):
    """No test reads the user's cache or workspace, or reaches the network."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SMOOTHBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SMOOTHBENCH_OFFLINE", "1")
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        for name in ("WORKSPACE", "TRACKING_URI", "STORAGE"):
            patch.delenv(f"SMOOTHBENCH_{name}", raising=False)
        torch.set_num_threads(1)
        yield


@pytest.fixture(autouse=True)
def _seeded():
    random.seed(0)  # PyG draws its fake datasets from this one.
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SMOOTHBENCH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs SMOOTHBENCH_DATA")
    return Path(folder)


@pytest.fixture(scope="session")
def _empty_workspace(tmp_path_factory, _sealed_environment):
    from smoothbench.store import Workspace
    from smoothbench.store.tracking import Tracking

    folder = tmp_path_factory.mktemp("empty")
    Tracking(Workspace(folder)).prepare()
    return folder


@pytest.fixture
def workspace(tmp_path, _empty_workspace, monkeypatch):
    """The default workspace for this test. It is copied, since MLflow takes seconds to create one."""
    folder = shutil.copytree(_empty_workspace, tmp_path / "results")
    monkeypatch.setenv("SMOOTHBENCH_WORKSPACE", str(folder))
    return folder
