"""Writes a replay as a test of a Prometheus rule, and has promtool run it. Nothing here reads PromQL."""

import shutil
import subprocess
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from labkit import views
from labkit.course.plain_data import as_json
from labkit.labs.monitoring.alert import as_pages
from labkit.labs.monitoring.replay import Replay, Series
from labkit.views.base import shorten

ALERT = "ModelErrorBudgetBurn"
RULE_FILE, TEST_FILE = "burn_rule.yml", "burn_rule_test.yml"
COMMANDS = (("check", "rules", RULE_FILE), ("test", "rules", TEST_FILE))
# Prometheus estimates each increase, so it may begin or end a page this many minutes before or after pandas.
SLACK = 1
TIMEOUT_S = 120


def input_series(replay: Replay) -> list[dict[str, str]]:
    """Each scrape after the first comes 30 s before its minute ends.

    A real scrape almost never falls on the edge of a window, and Prometheus 2 and 3 differ on one that does.
    """
    values: dict[Series, list[str]] = {}
    for row in replay.scrapes():
        series = Series(*(row[label] for label in Series._fields))
        if series not in values:
            values[series] = ["_"] * 2 * len(replay.added)
        values[series][max(0, 2 * row["minute"] - 1)] = str(row["value"])
    name = 'agentgateway_requests_total{{listener="{}",status="{}",reason="{}"}}'
    return [{"series": name.format(*series), "values": " ".join(each)} for series, each in values.items()]


def settled(pages: list[bool], slack: int = SLACK) -> dict[int, bool]:
    """The minutes that are not next to the start or the end of a page."""
    return {
        minute: page
        for minute, page in enumerate(pages)
        if len(set(pages[max(0, minute - slack) : minute + slack + 1])) == 1
    }


def alert_test(replay: Replay, wanted: dict[int, bool]) -> dict[str, Any]:
    firing = [{"exp_labels": {"severity": "page"}}]
    steps = [
        {"eval_time": f"{minute}m", "alertname": ALERT, "exp_alerts": firing if page else []}
        for minute, page in wanted.items()
    ]
    return {"interval": "30s", "input_series": input_series(replay), "alert_rule_test": steps}


def write_files(folder: Path, rule: str, tests: list[dict[str, Any]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RULE_FILE).write_text(rule.lstrip("\n"), "utf-8")
    document = {"rule_files": [RULE_FILE], "evaluation_interval": "1m", "tests": tests}
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    (folder / TEST_FILE).write_text(yaml.dump(document, Dumper=dumper, sort_keys=False), "utf-8")


def run(folder: Path, command: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["promtool", *command],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=TIMEOUT_S,
    )


def compare_with_promtool(rule: str, replay: Replay, result: Any, keep_in: str | None = None) -> views.View:
    """Test that the rule fires when `result`, from a learner's alert, pages."""
    if (pages := as_pages(as_json(result), len(replay.added))) is None:
        return views.text("Nothing to compare yet: your alert must give True or False for each minute.")
    wanted = settled(pages)
    with nullcontext(keep_in) if keep_in else TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder, rule, [alert_test(replay, wanted)])
        kept = (
            f"{RULE_FILE} and {TEST_FILE} are in {keep_in}." if keep_in else "Set keep_in to keep the files."
        )
        if not shutil.which("promtool"):
            commands = views.code("\n".join(f"promtool {' '.join(command)}" for command in COMMANDS))
            advice = views.text(f"{kept} Where promtool is installed, run these in their folder:")
            return views.card("Not tested: promtool is not on the PATH", advice + commands, "waiting")
        printed = []
        for command, failure in zip(COMMANDS, ("refuses the rule", "and your alert disagree"), strict=True):
            done = run(folder, command)
            printed.append(f"$ promtool {' '.join(command)}\n{shorten(done.stdout.strip(), 900)}")
            body = views.code("\n\n".join(printed)) + views.text(kept)
            if done.returncode:
                return views.card(f"✗ promtool {failure}", body, "bad")
    title = f"✓ The rule and your alert agree in all {len(wanted):,} minutes tested, of {len(pages):,}"
    return views.card(title, body, "good")
