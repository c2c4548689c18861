"""The docs' examples run, and the generated page is current."""

import re
import runpy
from pathlib import Path

import pytest

import smoothbench as sb
from smoothbench import hookspecs
from smoothbench.experiment.plan import plan
from smoothbench.experiment.suites import load_suite
from smoothbench.registry import Registry, kind_of
from smoothbench.testing.checks import CHECKS

ROOT = Path(__file__).parents[1]


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("source", examples("docs/plugins.md") + examples("README.md"), ids=lambda _: "example")
def test_a_plugin_example_passes_the_checks_and_runs(workspace, tmp_path, source):
    (file := tmp_path / "example.py").write_text(source, encoding="utf-8")
    names = {kind_of(component): component.name for component in Registry([file]).plugins[-1].components}
    method = "+".join(filter(None, [names.get("backbone", "gcn"), names.get("mitigation")]))
    assert not sb.check(method, plugins=file).failures
    probe = names.get("probe", "norm")
    dataset = names.get("dataset", "network-models[graphs=30]")
    rows = sb.run(dataset, method, depth=2, params={"epochs": 1}, probes=probe, plugins=file, jobs=0)
    assert [len(fit["probes"][probe]) for fit in rows.fits[0]] == [3] * 10


def test_the_python_example_runs(workspace):
    (source,) = examples("docs/usage.md")
    exec(source, {})
    assert sorted(sb.leaderboard().trials) == [0, 0, 0, 0, 2]


def test_the_suite_example_plans(tmp_path):
    (text,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/studies.md").read_text(encoding="utf-8"), re.DOTALL)
    (file := tmp_path / "depth.toml").write_text(text, encoding="utf-8")
    rows = plan(load_suite(file).requests, Registry(), sb.DataFiles())
    assert [(row.seeds, row.trials) for row in rows] == [(3, 0)] * 18 + [(1, 10)] * 2


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("leaderboards/**/README.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / (file or page.name)
            assert target.is_file(), (page.name, file)
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], (
                page.name,
                anchor,
            )


def test_the_catalogue_is_current():
    generator = runpy.run_path(ROOT / "docs/catalogue.py")
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["catalogue"](), "run python docs/catalogue.py"


def test_every_hook_and_check_is_documented():
    page = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
    names = [name for name in vars(hookspecs) if name.startswith("smoothbench_")] + list(CHECKS)
    names += [name for base in sb.Mitigation.__mro__[:2] for name, hook in vars(base).items() if callable(hook)]
    assert [name for name in names if f"`{name}" not in page and name != "__annotate_func__"] == []


def test_the_core_names_no_method_and_no_dataset():
    registry = Registry()
    names = {component.name for kind in ("backbone", "mitigation", "dataset") for component in registry.all(kind)}
    # As against sparse; of a name; a keyword of NumPy's; of results; of trials.
    ordinary_words = {"dense", "digits", "initial", "tables", "wave"}
    pattern = re.compile(rf"\b({'|'.join(names - ordinary_words)})\b", re.IGNORECASE)
    found = {
        (path.name, word) for path in ROOT.glob("harness/**/*.py") for word in pattern.findall(path.read_text("utf-8"))
    }
    assert found == set()
