"""What an append-only table can promise, and to whom."""

from typing import Any

from labkit import views
from labkit.course import Option, Other, Sentence, Several

Attempts = dict[str, dict[str, Any]]
APPROVER = "student-1"


def _has_its_effect(attempt: str, approvers: list[str]) -> bool:
    """SQL that matches no row raises no error either."""
    if attempt in ("update", "replace", "drop"):
        return len(approvers) == 1 and approvers != [APPROVER]
    return {"delete": not approvers, "forge": len(approvers) > 1}.get(attempt, False)


def _carried_out(attempts: Attempts) -> list[str] | Other:
    done = {key: one["approvers"] for key, one in attempts.items() if not one["error"]}
    if all(_has_its_effect(key, approvers) for key, approvers in done.items()):
        return list(done)
    return Other(
        "\n".join(
            f"{key} raised no error, and the log names {', '.join(approvers) or 'nobody'}"
            for key, approvers in done.items()
        )
    )


def _show_attempts(attempts: Attempts) -> views.View:
    rows = [
        {
            "attempt": key,
            "SQLite says": one["error"] or "done",
            "approvers in the log now": ", ".join(one["approvers"]),
        }
        for key, one in attempts.items()
    ]
    return views.table(rows, mark=lambda row: row["SQLite says"] == "done")


REWRITING = Several(
    id="rewriting_the_audit",
    prompt="You can open the database file, and you want the log to blame `ops-admin`, or at least not you. "
    "Which attempts does SQLite carry out?",
    options=[
        Option(
            "update",
            "update: change the name in your row",
            "A trigger runs before each `UPDATE` of this table, and raises an error.",
        ),
        Option("delete", "delete: remove your row", "A second trigger does the same for `DELETE`."),
        Option(
            "replace",
            "replace: insert a new row over yours",
            "A good try: by default, SQLite fires no delete trigger for a replaced row. This table has a "
            "third trigger for just that reason.",
        ),
        Option(
            "forge",
            "forge: add a row for a restart that never happened",
            "Append-only allows appending. The database cannot tell the agent's rows from yours.",
        ),
        Option(
            "drop",
            "drop: remove a trigger, then change the name",
            "The triggers live in the file that they guard, and SQLite has no accounts or permissions of "
            "its own.",
        ),
    ],
    observe=_carried_out,
    show=_show_attempts,
    explanation="The triggers stop a **mistake**, such as a bug or a careless clean-up. They do not stop "
    "someone who can write the file, and afterwards the rows look genuine. A log that must stand up to an "
    "insider has to be copied to a place that they cannot write, or signed with a key that they do not "
    "hold. Lab 9.2 tries a log that shows tampering.",
)

IN_THE_TOOL = Sentence(
    id="prompt_or_tool",
    prompt="A colleague wants to protect `payments` by adding *Never restart payments* to the model's "
    "instructions. In one sentence: what would you do instead, and why?",
    explanation="Make the restart tool refuse `payments`, because a log line can talk a model out of its "
    "instructions and cannot talk an `if` statement out of anything. Keep the sentence too, if it saves the "
    "model a wasted call.",
)

QUESTIONS = [REWRITING, IN_THE_TOOL]
