import json
from collections.abc import Callable
from typing import Any

from labkit.course import AnswerRaised, Exercise, Trial
from labkit.wire import a2a
from labkit.wire.outcomes import accepted, summary

VERSION_1_0 = {"A2A-Version": "1.0"}


def check_upgrade_request(upgrade: Callable[..., Any], trial: Trial) -> None:
    stack, http = trial.start(["agent", "tools", "model"])

    def sent(old: a2a.Json) -> a2a.Json:
        """The task that the agent returns for the upgraded body."""
        old = old | {"id": trial.word()}
        new = upgrade(old)
        trial.doing = f"Your version of {old['method']}:\n{json.dumps(new)}"
        # This agent overlooks unknown fields, and another need not.
        left = [field for field in ("kind", "blocking") if f'"{field}":' in json.dumps(new)]
        reply = http.post(stack.urls["agent"], json=new, headers=VERSION_1_0)
        is_json = reply.headers["content-type"].startswith("application/json")
        answered = is_json and accepted(reply) and "status" in a2a.unwrap(reply.json())[1]
        trial.expect(answered, trial.doing, summary(reply), "A task, in one reply")
        trial.expect(not left, trial.doing, f"It still has {left}", "No field that only 0.3 has")
        trial.expect(reply.json()["id"] == old["id"], trial.doing, "Another JSON-RPC id", "The same id")
        return a2a.task(reply)

    def expect(what: str, got: object, wanted: object) -> None:
        trial.expect(got == wanted, trial.doing, f"{what} is {got!r}", f"{what} is {wanted!r}")

    word, more = trial.word(), trial.word()
    first = sent(a2a.send(f"Repeat after me: {word}"))
    expect("The answer", a2a.answer(first), word)
    expect("The task's id", sent(a2a.rpc("tasks/get", id=first["id"]))["id"], first["id"])

    follow_up = a2a.send("Repeat after me:", contextId=first["contextId"])
    follow_up["params"]["message"]["parts"].append({"kind": "text", "text": more})
    second = sent(follow_up)
    expect("The contextId", second["contextId"], first["contextId"])
    expect("The answer to both parts", a2a.answer(second), more)

    denied, withdrawn = (sent(a2a.send("Restart the inventory service")) for _ in range(2))
    expect("The state", a2a.state(denied), "input-required")
    expect("The task's id", sent(a2a.confirm(denied, word, confirmed=False))["id"], denied["id"])
    expect("The state", a2a.state(sent(a2a.rpc("tasks/cancel", id=withdrawn["id"]))), "canceled")

    for blocking, state in ((False, "submitted"), (True, "completed")):
        body = a2a.send(f"Repeat after me: {word}")
        body["params"]["configuration"] = {"blocking": blocking}
        expect("The state in the reply", a2a.state(sent(body)), state)


UPGRADE_REQUEST = Exercise(
    id="upgrade_request",
    title="upgrade a request to 1.0",
    takes="function",
    check=check_upgrade_request,
    hints=[
        "Change the body in place and leave alone what did not change. Only `message/send` has a `message`.",
        "The message needs a new `role`. Both it and each of its parts lose their `kind`.",
        "`returnImmediately` is the opposite of `blocking`. There may be no `configuration` at all.",
    ],
)


def _unseen_card(live: a2a.Json, gateway: str, trial: Trial) -> tuple[a2a.Json, str]:
    """The live card with its interfaces moved and in another order, and where JSON-RPC 1.0 now is."""
    address = f"{gateway}/a2a/v1/invoke?desk={trial.word()}"
    others = [
        {"url": f"{gateway}/{trial.word()}", "protocolBinding": binding, "protocolVersion": version}
        for binding, version in (("HTTP+JSON", "1.0"), ("JSONRPC", "0.3"), ("GRPC", "1.0"))
    ]
    wanted = {"url": address, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
    return live | {"url": others[1]["url"], "supportedInterfaces": [*others[:2], wanted, others[2]]}, address


def check_ask_agent(ask: Callable[..., Any], trial: Trial) -> None:
    # The gateway is here only for its access log, which shows what the client really sent.
    stack, http = trial.start(["gateway", "agent", "tools", "model"], bare=True)
    gateway = stack.urls["gateway_a2a"]
    live = http.get(gateway + a2a.CARD_PATH).json() | {"url": f"{gateway}/"}

    def asked(card: a2a.Json, text: str) -> tuple[Any, list[dict[str, Any]]]:
        """What the client returned or raised, and the requests that it made."""
        before = len(stack.access_log())
        try:
            got = ask(card, text)
        except AnswerRaised as error:
            got = error
        return got, stack.access_log()[before:]

    def expect_the_task(card: a2a.Json, address: str, text: str, story: str) -> None:
        got, requests = asked(card, text)
        tried = f"{story}: {text!r}"
        posts = [(line.get("a2a.method"), gateway + line["http.path"]) for line in requests]
        seen = (
            "; ".join(f"{method} to {url}" for method, url in posts)
            or f"No request to the card's addresses, and {got!r}"
        )
        trial.expect(posts == [("SendMessage", address)], tried, seen, f"SendMessage to {address}")
        listing = a2a.rpc("ListTasks", pageSize=1, includeArtifacts=True)
        newest = http.post(stack.urls["agent"], json=listing, headers=VERSION_1_0).json()["result"]["tasks"]
        outcome = f"It raised {got}" if isinstance(got, AnswerRaised) else repr(got)
        started = newest and a2a.text_of(newest[0]["history"][0]) == text
        trial.expect(
            started, tried, outcome, "The agent accepts the request, and starts a task with this text"
        )
        wanted = {
            "state": newest[0]["status"]["state"],
            "text": a2a.answer(newest[0]) or a2a.status_text(newest[0]),
        }
        trial.expect(got == wanted, tried, outcome, repr(wanted))

    address = f"{gateway}/a2a/v1/invoke"
    expect_the_task(live, address, f"Repeat after me: {trial.word()}", "The agent's own card")
    expect_the_task(
        *_unseen_card(live, gateway, trial),
        f"Repeat after me: {trial.word()}",
        "A card with other addresses, in another order",
    )
    service = trial.random.choice(["checkout", "inventory", "auth", "shipping"])
    expect_the_task(live, address, f"Restart the {service} service", "A task that pauses")
    stack.call("model", "script", behaviour="error", status=400, times=1)
    expect_the_task(live, address, f"Repeat after me: {trial.word()}", "A task whose model breaks")

    refusal = http.post(address, json=a2a.send(" ", "1.0"), headers=VERSION_1_0).json()["error"]["message"]
    got, _ = asked(live, " ")
    raised = isinstance(got, AnswerRaised)
    outcome = f"It raised {got}" if raised else f"It returned {got!r}"
    wanted = f"An exception that quotes the agent: {refusal}"
    trial.expect(raised and refusal in str(got), "A blank message, which the agent refuses", outcome, wanted)


ASK_AGENT = Exercise(
    id="ask_agent",
    title="a 1.0 client from plain httpx",
    takes="function",
    check=check_ask_agent,
    hints=[
        "Four things change: the address, the body, the headers and the way that you read the reply. For "
        "the address, match both `protocolBinding` and `protocolVersion`.",
        "Send `A2A-Version: 1.0`. Look for `error` in the reply before you look for `result`, and find the "
        "task under `task`.",
        "A task that paused or failed has no `artifacts`. Its words are in the `parts` of `status.message`, "
        "and not every part has `text`.",
    ],
)
