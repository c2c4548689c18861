"""Writes the README's leaderboard from the published results: python docs/front_page.py"""

from pathlib import Path

from smoothbench.experiment.suites import load_suite
from smoothbench.report import render_by_depth

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "README.md"
START, END = "<!-- Written by docs/front_page.py -->", "<!-- End -->"


def front_page():
    text = PAGE.read_text(encoding="utf-8")
    rows = load_suite(ROOT / "leaderboards/node-depth").published_rows()
    table = render_by_depth([row | {"published": None} for row in rows], "md")  # The page says that once.
    return f"{text[: text.index(START)]}{START}\n\n{table}\n\n{text[text.index(END) :]}"


if __name__ == "__main__":
    PAGE.write_text(front_page(), encoding="utf-8")
