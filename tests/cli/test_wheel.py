import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_has_its_suites_their_results_and_the_report_outside_the_checkout(tmp_path):
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, site], check=True)
    assert all(path.name.startswith("smoothbench") for path in site.iterdir())

    script = (
        f"import sys; sys.path = [{str(site)!r}] + [p for p in sys.path if not p.endswith(('harness', 'plugins'))]\n"
        "from smoothbench.cli import main; main()"
    )
    commands = ["suite", "demo", "--set=epochs=1", "--jobs=0"], ["report"]
    done, _ = (
        subprocess.run([sys.executable, "-c", script, *words], cwd=tmp_path, capture_output=True, text=True, check=True)
        for words in commands
    )
    assert all(text in done.stdout for text in ("digits, standard", "ewgnn", "trials", "gin+sde"))
    assert "gin+sde" in (tmp_path / "report.html").read_text("utf-8")

    words = ["suite", "sde-synthetic", "--dataset=network-models[graphs=300,nodes=20]", "--workspace=other"]
    done = subprocess.run(
        [sys.executable, "-c", script, *words], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout.count(" published ") == 3
    assert "0 trained" in done.stderr
