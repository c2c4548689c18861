"""Stored rows as a user meets them: in the commands, the Python verbs and a browser."""

import json
import shutil
import socket

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

import smoothbench as sb
from report.made_up import AWKWARD, STUDY, around
from smoothbench.cli import app
from smoothbench.report import row_name
from smoothbench.store import Workspace
from smoothbench.store.rows import RowStore, board_name
from smoothbench.store.server import links, serving
from smoothbench.store.tracking import Tracking

PROBED = {"probes": {"p": [1.0, 0.5]}}
# Stored in an order that is neither that of their scores, nor its reverse, nor that of their names.
ROWS = [
    around("a", 0.7, dataset=AWKWARD, per_fit=PROBED),
    around(f"a+{AWKWARD}", 0.9, 1, dataset=AWKWARD, command=f"echo {AWKWARD}", notes=[AWKWARD], per_fit=PROBED),
    around("a", 0.095, 2, dataset=AWKWARD, depth=16),
    around("b", 0.8, 3, dataset=AWKWARD, depth=4, trials=3, study=STUDY),
]
OTHERS = [around("a", 0.6, dataset="x,y"), around("a", 0.7, 1, dataset="x,y", depth=16)]
BEST_FIRST = sorted(ROWS, key=lambda row: -row["test_mean"])
QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@pytest.fixture(scope="module")
def folder(tmp_path_factory, _empty_workspace):
    folder = shutil.copytree(_empty_workspace, tmp_path_factory.mktemp("browsing") / "results")
    store = RowStore(Tracking(Workspace(folder)))
    for row in [ROWS[0] | {"version": "earlier"}, *ROWS, *OTHERS]:
        store.put(row)
    return folder


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser.new_page(viewport={"width": 1440, "height": 900})
        browser.close()


def command(folder, *arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--workspace", str(folder)], catch_exceptions=False).stdout


def test_the_command_lays_methods_against_depths(folder):
    assert command(folder, "leaderboard", "x,y", "--by-depth").splitlines()[-1].split() == ["a", "60.0", "70.0"]


@pytest.mark.parametrize("option", ["--best-depth", "--ranks", "--old-versions", "--json", "--format=csv"])
def test_what_cannot_be_laid_against_depths_is_refused(folder, option):
    with pytest.raises(sb.RequestError, match="--by-depth"):
        command(folder, "leaderboard", "--by-depth", option)


def test_the_command_and_the_python_verb_filter_alike(folder):
    printed = json.loads(command(folder, "leaderboard", AWKWARD, "--depth", "4,16", "--trials", 0, "--json"))
    frame = sb.leaderboard(AWKWARD, depth=range(4, 17, 12), trials=0, workspace=folder)
    assert frame.to_dict("records") == printed
    assert [(row["method"], row["depth"], row["vs_best"]["verdict"]) for row in printed] == [("a", 16, "worse")]
    assert set(sb.leaderboard("X,Y", workspace=folder).dataset) == {"x,y"}


def test_best_depths_and_their_ranks_come_from_the_store(folder):
    assert "a at 2" in command(folder, "leaderboard", "x,y", "--best-depth")
    ranks = sb.leaderboard(best_depth=True, ranks=True, trials=0, workspace=folder)
    assert list(ranks.method) == [f"a+{AWKWARD}", "a", "a"]
    assert list(ranks.mean_rank[:2]) == [1, 2]
    assert "Mean ranks" in command(folder, "leaderboard", "--ranks", "--format", "md")


def test_an_old_version_is_shown_on_request_and_is_no_rival(folder):
    rows = json.loads(command(folder, "leaderboard", AWKWARD, "--old-versions", "--json"))
    assert [row["marks"] for row in rows if not row["current"]] == [["old version"]]
    assert [row for row in rows if row["current"]] == json.loads(command(folder, "leaderboard", AWKWARD, "--json"))


def test_the_report_shows_the_rows_in_order_sorts_them_and_asks_for_nothing(folder, page, tmp_path):
    command(folder, "report", AWKWARD, "--out", tmp_path / "report.html")
    events = []
    page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
    for event in ("dialog", "pageerror", "console"):
        page.on(event, lambda happened: events.append(happened))
    page.goto((tmp_path / "report.html").as_uri())

    table = page.locator("table.leaderboard")
    methods, depths = (table.locator(f"td:nth-child({column})") for column in (1, 2))
    assert methods.all_text_contents() == [row["method"] for row in BEST_FIRST]
    for column, order in [("depth", "16 4 2 2"), ("depth", "2 2 4 16"), ("test", "2 4 2 16"), ("test", "16 2 4 2")]:
        table.get_by_role("button", name=column).click()
        assert depths.all_text_contents() == order.split()

    assert page.locator("h2").first.text_content().startswith(AWKWARD)
    assert all(text in page.locator(".protocol").text_content() for text in ("Ten folds.", AWKWARD))
    assert f"echo {AWKWARD}" in page.locator("code").all_text_contents()
    assert STUDY["edges"][0] in page.locator(".notes").first.text_content()
    assert page.evaluate("Array.from(document.images, (image) => image.naturalWidth > 0)") == [True] * 5
    assert events == [page.url]


def test_the_mlflow_link_opens_the_current_rows_best_first_with_their_scores_and_plots(folder, page, monkeypatch):
    monkeypatch.delenv("MLFLOW_DISABLE_TELEMETRY")
    tracking = Tracking(Workspace(folder))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    page.route(lambda url: not url.startswith(f"http://127.0.0.1:{port}/"), lambda route: route.abort())
    with serving(tracking, port) as server:
        assert psutil.Process(server.pid).environ()["MLFLOW_DISABLE_TELEMETRY"] == "true"
        page.goto(links(tracking, port)[board_name(AWKWARD, "standard")])
        names = page.locator(".ag-row a[href*='/runs/']")
        expect(names).to_have_count(len(ROWS), timeout=60_000)
        from_the_top = sorted(names.all(), key=lambda name: name.bounding_box()["y"])
        assert [name.text_content() for name in from_the_top] == [row_name(row) for row in BEST_FIRST]
        for column in ("test_mean", "test_std"):
            expect(page.locator(".ag-header-cell", has_text=column)).to_be_in_viewport()

        page.goto(f"http://127.0.0.1:{port}/{from_the_top[0].get_attribute('href')}/artifacts/probes.svg")
        page.wait_for_function("document.querySelector('img[src^=blob]')?.naturalWidth > 0", timeout=60_000)
