"""Writes the tables that hand-written pages take from the published results: python docs/excerpts.py"""

from pathlib import Path

from claims.evidence import published
from claims.ewgnn import CITATIONS
from smoothbench.report import render_by_depth

ROOT = Path(__file__).parents[1]
START, END = "<!-- Written by docs/excerpts.py -->", "<!-- End -->"
IN_THE_LITERATURE = {
    "appnp": (83.7, 71.5),
    "dagnn": (84.4, 73.3),
    "dgi": (82.3, 71.8),
    "fagcn": (84.1, 72.7),
    "gat": (83.0, 72.5),
    "gcn": (81.5, 70.3),
    "gcnii": (85.5, 73.4),
    "grand": (84.7, 73.3),
    "lp": (68.0, 45.3),
    "mlp": (55.1, 46.5),
    "s2gc": (83.0, 73.6),
    "sgc": (81.0, 71.9),
}


def by_depth():
    return render_by_depth([row | {"published": None} for row in published("node-depth")], "md")  # The page says so.


def beside_the_literature():
    rows = {(row["method"], row["dataset"]): row for row in published("node")}
    lines = ["| Backbone | Depth | Cora | Literature | Gap | CiteSeer | Literature | Gap |", "|---" + "|--:" * 7 + "|"]
    for method, figures in IN_THE_LITERATURE.items():
        ours = [rows[method, dataset] for dataset in CITATIONS]
        cells = [f"`{method}`", " / ".join(dict.fromkeys(str(row["depth"]) for row in ours))]
        for row, figure in zip(ours, figures, strict=True):
            mean = 100 * row["test_mean"]
            cells += f"{mean:.1f} ± {100 * row['test_std']:.1f}", str(figure), f"{mean - figure:+z.1f}"
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


EXCERPTS = {ROOT / "README.md": by_depth, ROOT / "docs/accuracy.md": beside_the_literature}


def renewed(page):
    text = page.read_text(encoding="utf-8")
    return f"{text[: text.index(START)]}{START}\n\n{EXCERPTS[page]()}\n\n{text[text.index(END) :]}"


if __name__ == "__main__":
    for page in EXCERPTS:
        page.write_text(renewed(page), encoding="utf-8")
