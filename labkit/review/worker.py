"""Runs one variant's cells, and reads what happened. `runner` starts it as a process of its own."""

import ast
import asyncio
import inspect
import json
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx

import labkit
from labkit import views
from labkit.course import catalog
from labkit.course.questions import WithOptions
from labkit.notebook.kernel import bypass_proxy_for_loopback
from labkit.notebook.lab_stack import LabStack
from labkit.observe.traffic import Traffic
from labkit.review.variants import Variant, variants_of
from labkit.views.base import shorten
from labkit.wire import mcp, replies

_READERS = {name: getattr(replies, name) for name in ("accepted", "state_in", "task_in", "tool_results")}


class _Lab(LabStack):
    """The `lab` of a variant. It has a stack and no ledger, so it cannot change a learner's progress."""

    def reveal(self, name: str, *evidence: Any) -> None:
        self.evidence = evidence


def run(entry: catalog.Entry, variant: Variant) -> tuple[Any, views.View]:
    # With free ports, this stack never takes the course's ports from a lab that starts meanwhile.
    with closing(_Lab({**entry.lab.stack, "free_ports": True}, lambda view: None)) as lab:
        labkit.start = lambda *arguments, **named: lab  # type: ignore[assignment]
        names: dict[str, Any] = {"__name__": "__main__"}
        *cells, reveal = variant.cells
        for source in cells:
            _run_cell(source, names)
        if variant.observe and "seen" in names:
            view = _view_of(names["seen"], variant)
        else:
            _run_cell(reveal, names)
            view = variant.question.show(*lab.evidence)
        evidence = [eval(variant.observe, _READERS | names)] if variant.observe else lab.evidence
        return variant.question.truth(*evidence), view


def _run_cell(source: str, names: dict[str, Any]) -> None:
    result = eval(compile(source, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(result):
        asyncio.run(result)


def _view_of(seen: Mapping[str, Any], variant: Variant) -> views.View:
    options = variant.question.options if isinstance(variant.question, WithOptions) else []
    labels = {option.key: option.label for option in options}
    rows, large = [], []
    for key, value in seen.items():
        if isinstance(value, Traffic):
            value = views.sequence(value.hops)
        elif hasattr(value, "columns"):
            value = views.table(value)
        if isinstance(value, views.View):
            large.append(views.heading(labels.get(key, key)) + value)
        else:
            rows.append({"what": labels.get(key, key), "result": shorten(_line(value))})
    return views.stacked([views.table(rows), *large] if rows else large)


def _line(value: Any) -> str:
    if not isinstance(value, httpx.Response):
        return str(value)
    text = mcp.summary(value) if value.url.path == "/mcp" else replies.summary(value)
    return text if text.startswith("HTTP ") else f"HTTP {value.status_code}, {text}"


def main(workspace: str, lab_id: str, name: str, number: str, result: str) -> None:
    bypass_proxy_for_loopback()
    try:
        entry = catalog.find(lab_id, Path(workspace))
        truth, view = run(entry, variants_of(entry)[name][int(number)])
        report = {"truth": truth, "html": view.html, "text": view.text}
    except Exception as error:
        report = {"problem": f"{type(error).__name__}: {error}"}
    Path(result).write_text(json.dumps(report), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
