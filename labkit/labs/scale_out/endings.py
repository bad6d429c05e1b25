"""The two ways in which a replica ends a task: it does the write, or it gives up after a crash."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import result_or_error
from labkit.labs.scale_out.database import SERVICES, Database, Interruption
from labkit.labs.scale_out.schedules import each_moment, expect_no_open_transaction, with_statements

Task = tuple[str, str, str, str | None]  # A row of `tasks`.


@dataclass
class _Outcome:
    """The tasks that have changed, and the writes that were made."""

    tasks: dict[str, Any] = field(default_factory=dict)
    restarts: dict[str, int] = field(default_factory=dict)
    audit: list[list[str]] = field(default_factory=list)

    def __str__(self) -> str:
        return ", ".join(f"{name}: {value or 'no change'}" for name, value in vars(self).items())


class _Desk:
    """One task in each situation. Each is named for it, so that feedback can be read."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.database = trial.cleanup.enter_context(Database())
        self.me = f"desk-{trial.word()}"
        self.url = self.database.url(self.me)
        self.tasks: dict[str, Task] = {}

    def reset(self, service: str = "inventory") -> None:
        situations = {
            "mine": ("working", self.me),
            "also-mine": ("working", self.me),
            "theirs": ("working", f"{self.me}2"),
            "waiting": ("waiting", None),
            **{state: (state, self.me) for state in ("completed", "failed", "canceled")},
        }
        self.tasks = {
            name: (f"{name}-{self.trial.word()}", service, *rest) for name, rest in situations.items()
        }
        self.database.reset(*self.tasks.values())

    def id(self, name: str) -> str:
        return self.tasks[name][0]

    def cancel_at(self, statement: int) -> Interruption:
        self.reset()
        rival = partial(self.database.cancel, self.id("mine"))
        return self.database.hold(self.me, before=statement, meanwhile=rival)

    def restart_at(self, statement: int) -> Interruption:
        self.reset()
        rival = partial(self.database.restart, self.tasks["mine"][1])
        return self.database.hold(self.me, before=statement, meanwhile=rival)

    def crash_at(self, statement: int) -> Interruption:
        self.reset()
        return self.database.crash(self.me, before=statement)

    def outcome(self) -> _Outcome:
        now = {row["id"]: tuple(row.values()) for row in self.database.rows("tasks")}
        before = {row[0]: row for row in self.tasks.values()}
        changed = {key: now.get(key) for key in before | now if now.get(key) != before.get(key)}
        for key, row in changed.items():
            if row and key in before and (row[1], row[3]) == (before[key][1], before[key][3]):
                changed[key] = row[2]  # Only its state has changed.
        restarts = {row["name"]: row["restarts"] for row in self.database.rows("services") if row["restarts"]}
        return _Outcome(changed, restarts, [list(row.values()) for row in self.database.rows("audit_log")])

    def expect(self, tried: str, result: Any, wanted_result: Any, wanted: _Outcome) -> None:
        expect_no_open_transaction(self.trial, self.database, tried)
        got = self.outcome()
        self.trial.expect(
            (result, got) == (wanted_result, wanted),
            with_statements(tried, self.database),
            f"It returned {result!r}. {got}",
            f"It returns {wanted_result!r}. {wanted}",
        )
        self.database.log.clear()  # The next feedback shows only the next call.


def _check_finish(finish: Callable[..., Any], trial: Trial) -> None:
    desk = _Desk(trial)

    def done() -> _Outcome:
        task, service, *_ = desk.tasks["mine"]
        return _Outcome({task: "completed"}, {service: 1}, [[task, desk.me]])

    trial.probe("does-the-write")
    for service in trial.random.sample(SERVICES, 2):
        desk.reset(service)
        result = finish(desk.url, desk.id("mine"), desk.me)
        desk.expect(f"Finishing a working task of this replica, for {service}", result, True, done())
    trial.probe("writes-once")
    desk.expect("Finishing the same task again", finish(desk.url, desk.id("mine"), desk.me), False, done())
    trial.probe("counts-each-restart")
    both, other = done(), desk.id("also-mine")
    both = _Outcome(both.tasks | {other: "completed"}, {service: 2}, [[other, desk.me], *both.audit])
    desk.expect("Finishing a second task for that service", finish(desk.url, other, desk.me), True, both)
    for probe, names in [
        ("only-its-own", ["theirs"]),
        ("only-while-working", ["waiting", "failed", "canceled"]),
    ]:
        trial.probe(probe)
        for name in names:
            desk.reset()
            result = finish(desk.url, desk.id(name), desk.me)
            desk.expect(f"As {desk.me}, finishing {desk.tasks[name]}", result, False, _Outcome())
    trial.probe("unknown-task")
    desk.reset()
    result = finish(desk.url, trial.word(), desk.me)
    desk.expect("Finishing an id that no task has", result, False, _Outcome())

    trial.probe("all-or-nothing")
    for plan in each_moment(trial, desk.crash_at):
        result_or_error(finish, desk.url, desk.id("mine"), desk.me)
        trial.expect(
            desk.outcome() in (_Outcome(), done()),
            with_statements(f"The replica crashes before its statement {plan.statement}", desk.database),
            desk.outcome(),
            "All three changes, or none of them",
        )
    trial.probe("a-cancel-stands")
    for plan in each_moment(trial, desk.cancel_at):
        result = finish(desk.url, desk.id("mine"), desk.me)
        wanted = _Outcome({desk.id("mine"): "canceled"}) if plan.result else done()
        desk.expect(f"A caller cancels before statement {plan.statement}", result, not plan.result, wanted)
    trial.probe("keeps-the-other-replicas-restart")
    for plan in each_moment(trial, desk.restart_at):
        result, wanted = finish(desk.url, desk.id("mine"), desk.me), done()
        wanted.restarts[desk.tasks["mine"][1]] += plan.happened
        tried = f"Another replica restarts the same service before statement {plan.statement}"
        desk.expect(tried, result, True, wanted)


def _check_recover(recover: Callable[..., Any], trial: Trial) -> None:
    desk = _Desk(trial)

    def run() -> Any:
        result = recover(desk.url, desk.me)
        return sorted(result, key=str) if isinstance(result, list) else result

    desk.reset()
    result, tried = run(), f"{desk.me} starts"
    expect_no_open_transaction(trial, desk.database, tried)
    own = [desk.id("also-mine"), desk.id("mine")]
    for probe, names, wanted in [
        ("leaves-the-other-replica-alone", ["theirs"], "It is another replica's, so it stays as it is"),
        ("leaves-waiting-tasks", ["waiting"], "It can still be approved, so it stays as it is"),
        ("leaves-ended-tasks", ["completed", "failed", "canceled"], "It has ended, so it stays as it is"),
    ]:
        trial.probe(probe)
        for name in names:
            change = desk.outcome().tasks.get(desk.id(name), "the same")
            trial.expect(change == "the same", f"{tried}, with {desk.tasks[name]}", f"Now {change}", wanted)
    trial.probe("fails-and-returns-its-own")
    failed = _Outcome(dict.fromkeys(own, "failed"))
    desk.expect(tried, result, own, failed)
    trial.probe("nothing-to-recover")
    desk.expect(f"{tried} a second time", run(), [], failed)

    trial.probe("a-cancel-stands")
    for plan in each_moment(trial, desk.cancel_at):
        result, own = run(), [desk.id("also-mine"), *([] if plan.result else [desk.id("mine")])]
        ends = _Outcome({desk.id("mine"): "canceled"} | dict.fromkeys(own, "failed"))
        desk.expect(f"A caller cancels one task before statement {plan.statement}", result, own, ends)


FINISH_TASK = Exercise(
    id="finish_task",
    title="Write once, or not at all",
    takes="function",
    check=_check_finish,
    hints=[
        "There are two faults. Nothing tests that the task is still yours and still working. And a crash can "
        "fall between any two of the changes.",
        'Send `sql(database, "BEGIN IMMEDIATE")` first, and `"COMMIT"` last. The test belongs inside too: '
        "before BEGIN, a cancel can still get in after it.",
        "After BEGIN, run the UPDATE of `tasks` with `AND state = 'working' AND replica = ?`. Make the other "
        "two changes only if it changed a row. COMMIT in both cases.",
    ],
)

RECOVER_TASKS = Exercise(
    id="recover_tasks",
    title="Recover only your own tasks",
    takes="function",
    check=_check_recover,
    hints=[
        "Which column says whose task it is? Then look at the gap between the SELECT and each UPDATE.",
        "One UPDATE can test and change all the rows. End it with `RETURNING id`, and its `rows` are those "
        "that it changed.",
    ],
)
