"""Lab 7.2: its PromQL rule fires when its pandas solution pages, and its replays look like the gateway's."""

import ast
from collections import Counter
from random import Random
from shutil import which

import pytest
import yaml

from labkit.authoring.draft import answer_in
from labkit.course.catalog import find
from labkit.course.editions import learner_edition, solution
from labkit.labs.monitoring import alert, promtool, replay
from labkit.labs.monitoring.picture import day_picture
from labkit.observe.telemetry import metric_rows
from labkit.wire.client import client_for
from stack.launcher import Stack
from tests.browser import require

ENTRY = find("7.2")
(RULE_CELL,) = [cell.source for cell in learner_edition(ENTRY).cells if cell.id == "burn-rule"]
RULE = ast.literal_eval(ast.parse(RULE_CELL).body[0].value)
CHECK, TEST = promtool.COMMANDS
FLOOR = 'and sum(increase(agentgateway_requests_total{listener="llm", status=~"5.."}[5m])) >= 3'


@pytest.fixture
def with_promtool():
    require(which("promtool"), "promtool is not on PATH. .ci/run shows how to get it from Debian's package.")


@pytest.fixture(scope="module")
def should_page():
    return answer_in(alert.SHOULD_PAGE, solution(ENTRY).exercises["should_page"])


@pytest.fixture(scope="module")
def day():
    return replay.day()


@pytest.fixture(scope="module")
def day_pages(day, should_page):
    return should_page(day.scrapes()).tolist()


def passes(folder, tests):
    promtool.write_files(folder, RULE, tests)
    for command in (CHECK, TEST):
        done = promtool.run(folder, command)
        assert done.returncode == 0, done.stdout


def test_the_rule_fires_when_the_solution_pages_on_the_day(with_promtool, day, day_pages):
    assert len(alert.runs(day_pages)) == 1
    shown = promtool.compare_with_promtool(RULE, day, day_pages).text
    assert "agree in all 1,436 minutes tested, of 1,440" in shown and shown.count("SUCCESS") == 2


def test_the_rule_fires_when_the_solution_pages_on_the_checks_stories(
    with_promtool, should_page, tmp_path, request
):
    seeds = range(20 if request.config.getoption("--thorough") else 2)
    replays = [case.replay for seed in seeds for case in alert.stories(Random(seed))]
    wanted = [promtool.settled(should_page(each.scrapes()).tolist()) for each in replays]
    assert sum(any(minutes.values()) for minutes in wanted) == len(replays) // 2
    passes(tmp_path, list(map(promtool.alert_test, replays, wanted)))


@pytest.mark.parametrize(
    ("old", "new", "first_at"),
    [
        pytest.param("llm:error_ratio:1h / 0.01", "llm:error_ratio:5m / 0.01", "8h33m", id="no long window"),
        pytest.param(FLOOR, "", "3h2m", id="no fewest errors"),
        pytest.param('"llm"', '"a2a"', "12h", id="the front door"),
        pytest.param("for: 2m", "for: 0m", "12h", id="no wait"),
        pytest.param("[5m]", "[30m]", "12h4", id="slow to stop"),
    ],
)
def test_a_wrong_rule_fails(with_promtool, day, day_pages, old, new, first_at):
    shown = promtool.compare_with_promtool(RULE.replace(old, new), day, day_pages).text
    assert shown.startswith("✗ promtool and your alert disagree")
    assert shown.split("time: ")[1].startswith(first_at), shown


def test_a_rule_that_is_not_promql_is_refused(with_promtool, day, day_pages):
    shown = promtool.compare_with_promtool(RULE.replace("sum(", "total("), day, day_pages).text
    assert shown.startswith("✗ promtool refuses the rule") and "total" in shown


def test_prometheus_differs_as_the_notebook_says(with_promtool, tmp_path):
    """Two errors at minute 10 count as 2.5 until minute 13, or not at all if they begin their series."""
    hours = replay.steady(20, calls=2).fail(10, 1)
    hours.added[0][replay.OVERLOADED] = 100
    hours.added[10][replay.OVERLOADED] = 2
    expression = 'sum(increase(agentgateway_requests_total{{status="{}"}}[5m]))'
    steps = [
        {"expr": expression.format(status), "eval_time": time, "exp_samples": [{"labels": "{}", "value": n}]}
        for status, time, n in [(503, "10m", 2.5), (503, "13m", 2.5), (503, "14m", 0), (500, "12m", 0)]
    ]
    passes(tmp_path, [promtool.alert_test(hours, {}) | {"promql_expr_test": steps}])
    assert replay.window_sums(hours.counts(), "errors", 5)[10:16] == [4, 4, 4, 4, 4, 0]


def test_without_promtool_the_files_are_written_and_no_result_is_claimed(
    day, day_pages, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(tmp_path))
    folder = tmp_path / "alerts"
    shown = promtool.compare_with_promtool(RULE, day, day_pages, str(folder)).text
    assert shown.startswith("Not tested") and "agree" not in shown
    assert yaml.safe_load((folder / promtool.RULE_FILE).read_text()) == yaml.safe_load(RULE)
    assert "agentgateway_requests_total" in (folder / promtool.TEST_FILE).read_text()


def test_the_picture_follows_the_alert(day, day_pages):
    right = day_picture(day, day_pages).text
    assert right.count("right") == 6 and "pages from 12:1" in right
    assert day_picture(day, [True] * 1440).text.count("false alarm") == 5
    assert day_picture(day, [False] * 1440).text.count("missed") == 1
    assert "Nothing to draw" in day_picture(day, True).text


def test_a_replay_gives_the_scrapes_that_the_gateway_gives():
    hours = replay.Replay([Counter({replay.ANSWERED: 2}) for _ in range(4)])
    hours.fail(1, 1).restart(2).fail(3, 1, series=replay.UNREACHABLE)
    chat = {"model": "lab-model", "messages": [{"role": "user", "content": "Repeat after me: ping"}]}
    live = []
    with Stack(["gateway", "model"]) as stack, client_for(stack) as http:
        for minute, change in enumerate(
            [
                lambda: None,
                lambda: stack.call("model", "script", behaviour="error", status=500, times=2),
                lambda: stack.restart("gateway"),
                lambda: stack.kill("model"),
            ]
        ):
            change()
            for _ in range(2):
                http.post(stack.urls["gateway_llm"] + "/v1/chat/completions", json=chat)
            live += [
                (minute, row["listener"], row["status"], row["reason"], row["value"])
                for row in metric_rows(stack)
                if row["name"] == "agentgateway_requests_total"
            ]
    assert sorted(live) == sorted(tuple(row.values()) for row in hours.scrapes())
