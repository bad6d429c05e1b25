"""Two copies of the learner's server get the same approval, with the second at every point of the first."""

from functools import partial

import httpx

from labkit.course import Exercise, Serve, Trial
from labkit.labs.scale_out.database import Database, Interruption
from labkit.labs.scale_out.schedules import each_moment, expect_no_open_transaction, with_statements


def _check(serve: Serve, trial: Trial) -> None:
    database, http = trial.cleanup.enter_context(Database()), trial.client()
    one, two = f"a-{trial.word()}", f"b-{trial.word()}"
    urls = {name: serve(database.url(name), name).url for name in (one, two)}
    bystander = {"id": f"z-{trial.word()}", "service": "auth", "state": "waiting", "replica": None}

    def new_task(state: str = "waiting", replica: str | None = None) -> str:
        task = f"t-{trial.word()}"
        database.reset((task, "auth", state, replica), (str(bystander["id"]), "auth", "waiting", None))
        return task

    def post(name: str, task: str) -> httpx.Response:
        return http.post(f"{urls[name]}/approve/{task}")

    def expect(
        tried: str, replies: list[httpx.Response], statuses: list[int], state: str, replica: str | None
    ) -> None:
        if all(reply.status_code < 500 for reply in replies):
            expect_no_open_transaction(trial, database, tried)
        rows = database.rows("tasks")
        got = sorted(reply.status_code for reply in replies)
        wanted = [{"id": task, "service": "auth", "state": state, "replica": replica}, bystander]
        holder = "the one that answered 200" if replies[1:] else replica
        trial.expect(
            (got, rows) == (statuses, wanted),
            with_statements(tried, database),
            f"HTTP {' and '.join(map(str, got))}. The tasks: {rows}",
            f"HTTP {' and '.join(map(str, statuses))}. The task is {state}, its replica is {holder}, "
            "and the other task is as it was",
        )

    trial.probe("claims-a-waiting-task")
    for name in urls:
        task = new_task()
        expect(f"Approving a waiting task at {name}", [post(name, task)], [200], "working", name)
    trial.probe("refuses-a-task-that-is-not-waiting")
    ended = [(state, None) for state in ("completed", "failed", "canceled")]
    for state, replica in [("working", one), ("working", two), ("completed", one), *ended]:
        task = new_task(state, replica)
        expect(f"Approving a {state} task at {one}", [post(one, task)], [409], state, replica)
    trial.probe("unknown-task")
    task = new_task()
    expect("Approving an id that no task has", [post(one, task[:-1])], [404], "waiting", None)

    def race(statement: int) -> Interruption:
        nonlocal task
        task = new_task()
        return database.hold(one, before=statement, meanwhile=partial(post, two, task))

    trial.probe("one-winner")
    for plan in each_moment(trial, race):
        first = post(one, task)
        if plan.error:
            raise plan.error
        second = plan.result if plan.happened else post(two, task)
        tried = f"Both copies get the approval. {two} gets in before statement {plan.statement} of {one}"
        expect(tried, [first, second], [200, 409], "working", one if first.status_code == 200 else two)

    def cancel(statement: int) -> Interruption:
        nonlocal task
        task = new_task()

        def if_waiting() -> bool:
            return database.rows("tasks")[0]["state"] == "waiting" and database.cancel(task)

        return database.hold(one, before=statement, meanwhile=if_waiting)

    trial.probe("a-cancel-stands")
    for plan in each_moment(trial, cancel):
        first = post(one, task)
        if plan.result:
            tried = f"A caller cancels the waiting task before statement {plan.statement} of {one}"
            expect(tried, [first], [409], "canceled", None)

    def look(statement: int) -> Interruption:
        nonlocal task
        task = new_task()
        return database.hold(one, before=statement, meanwhile=partial(database.rows, "tasks"))

    trial.probe("state-and-name-together")
    for plan in each_moment(trial, look):
        post(one, task)
        if plan.happened:
            state, replica = plan.result[0]["state"], plan.result[0]["replica"]
            trial.expect(
                (state, replica) in [("waiting", None), ("working", one)],
                with_statements(f"Reading the task before statement {plan.statement} of {one}", database),
                f"The task is {state}, and its replica is {replica}. A crash here would leave it so",
                "The state and the name change together. One UPDATE can set both",
            )


APPROVAL_DESK = Exercise(
    id="approval_desk",
    title="Claim an approval once",
    takes="server",
    check=_check,
    hints=[
        "Whatever a SELECT told you may be false by the time of your next statement. Which one statement "
        "could both test the state and change it?",
        "Put the test in the UPDATE: `WHERE id = ? AND state = 'waiting'`. Its `changed` is 1 for the winner "
        "and 0 for everyone else.",
        "Run that UPDATE first, and answer 200 if it changed a row. Only then SELECT the task, to choose "
        "between 409 and 404.",
    ],
)
