"""Writes docs/findings.md from the published results: python docs/findings.py"""

from pathlib import Path

from claims import ewgnn, sde
from claims.evidence import estimate, verdict
from smoothbench_ewgnn.ewgnn import EWGNN
from smoothbench_sde.sde import SDE

PAGE = Path(__file__).with_name("findings.md")
LONG = 12
INTRODUCTION = """# Findings

Each empirical claim of the two papers, put to the [published leaderboards](leaderboards.md). `python docs/findings.py`
writes this page from their `results.csv` files. The claims, in `docs/claims/`, were fixed before the suites were run.

A claim is tested by a table, each line of which is a paired difference with its [95% interval](statistics.md). Unless a
note says otherwise, the claim is that every line is above zero. The intervals are not corrected, so one may exclude
zero while the verdict is inconclusive.

| Verdict | When |
|---|---|
| holds | Every line's interval agrees with the claim |
| does not hold | Some line contradicts it, after Holm's correction over the claim's lines |
| inconclusive | Anything else. The claim may well be true: three seeds or ten folds resolve only large gaps |
| not run | Its suite has no results |

These are our implementations, written from the papers' prose; [the methods page](methods.md) has their equations. The
papers' theorems are not tested here."""
PAPERS = {
    "SDE": (
        f"{SDE.paper}. "
        "`sde[select=random]` is our control: it discretises as many nodes, picked by lot. The paper also shows that "
        "discretising separates two similar nodes (§4.5). That follows from the noise it adds, so we do not test it.",
        sde.CLAIMS,
    ),
    "EWGNN": (
        f"{EWGNN.paper}. "
        "`ewgnn` is the paper's update with a kernel that is 95% adjacency. `ewgnn[mix=1]` has the kernel of the "
        "paper's prose, which uses no edges, and `ewgnn-authors` is the form in the authors' repository. The control "
        "`ewgnn[beta=0,mix=0]` has neither wave nor kernel, so where it does as well, they are not the cause. "
        "The paper's step α is that of the authors' form, and `eta` plays its part in the others. "
        "The small step is 0.1.",
        ewgnn.CLAIMS,
    ),
    "The protocol": ("This claim is our own.", [sde.FLATTERY]),
}


def table(header, lines):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *lines])


def number(value, claim):
    if not claim.measure.of:
        return f"{value:+.1f}"
    return format(value, ",.0f" if 100 <= abs(value) < 1e6 else ".3g")


def cell(found, claim):
    if isinstance(found, str):
        return found
    mean, low, high = (number(found.mean + side * found.margin, claim) for side in (0, -1, 1))
    return f"{mean} ({low} to {high})"


def judged(claim):
    """The verdict on the claim's first form, and the blocks of its section."""
    lines = {form: claim.lines(form) for form in claim.forms}
    found = {form: [estimate(terms, claim.measure, claim.band) for terms in lines[form].values()] for form in lines}
    verdicts = {form: verdict(found[form], claim.exceptions) for form in found if form not in claim.unjudged}
    if all(one == "not run" for ones in found.values() for one in ones):
        return verdicts, []
    header, names = ["", *(f"`{form}`" for form in found)], list(lines[claim.forms[0]])
    body = [[name, *(cell(ones[place], claim) for ones in found.values())] for place, name in enumerate(names)]
    last = ["Verdict", *(f"**{verdicts[form]}**" if form in verdicts else "" for form in found)]
    blocks = [f"### {claim.text}", f"In {claim.measure.unit}. {claim.note}".strip()]
    if len(body) <= LONG:
        return verdicts, [*blocks, table(header, [*body, last])]
    folded = [f"<details><summary>The {len(body)} lines</summary>", table(header, body), "</details>"]
    return verdicts, [*blocks, table(header, [last]), *folded]


def summary(verdicts):
    """The first form's verdict, and those that differ from it."""
    first = next(iter(verdicts.values()))
    return "; ".join([first, *(f"`{form}`: {text}" for form, text in verdicts.items() if text != first)])


def findings():
    blocks = [INTRODUCTION]
    for paper, (preface, claims) in PAPERS.items():
        results = [judged(claim) for claim in claims]
        lines = [[claim.text, summary(verdicts)] for claim, (verdicts, _) in zip(claims, results, strict=True)]
        blocks += [f"## {paper}", preface, table(["Claim", "Verdict"], lines)]
        blocks += (block for _, section in results for block in section)
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(findings(), encoding="utf-8")
