"""A feedback page for each student and one report on the class. Each is one file, with no script."""

import statistics
from collections.abc import Mapping
from functools import cache, lru_cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from labkit import views
from labkit.grading.lines import LATENESS_UNKNOWN, UNDER_REVIEW
from labkit.grading.reports import insights, notices
from labkit.grading.results import Results
from labkit.grading.standing import Standing
from labkit.grading.text import number
from labkit.views.base import STYLE, code_spans

TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True,
    lstrip_blocks=True,
)  # fmt: skip
TEMPLATES.filters |= {"number": number, "prose": cache(lambda markdown: views.prose(markdown).html)}
TEMPLATES.filters["code_spans"] = lru_cache(4096)(code_spans)
TEMPLATES.globals |= {
    "view_style": STYLE,
    "under_review": UNDER_REVIEW,
    "lateness_unknown": LATENESS_UNKNOWN,
}


def feedback_page(results: Results, standing: Standing) -> bytes:
    return TEMPLATES.get_template("feedback.html").render(results=results, standing=standing).encode()


def class_report(results: Results, file_names: Mapping[str, str]) -> bytes:
    percents = [standing.percent for standing in results.standings if standing.percent is not None]
    page = TEMPLATES.get_template("class.html").render(
        results=results,
        file_names=file_names,
        median=statistics.median(percents) if percents else None,
        final=sum(standing.final_percent is not None for standing in results.standings),
        held=sum(standing.held for standing in results.standings),
        warnings=notices.warnings(results),
        about_exports=notices.about_exports(results),
        to_look_at=[
            (row, one.concerns(row))
            for one in results.standings
            for row in one.rows
            if one.concerns(row) or (row.status in ("error", "review") and not row.unmarked)
        ],
        distribution=insights.distribution(results),
        exercises=insights.hardest_exercises(results),
        predictions=insights.hardest_predictions(results),
        free_text=insights.free_text(results),
    )
    return page.encode()
