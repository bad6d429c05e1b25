"""The check of `ask_agent`."""

import json
import re
from collections.abc import Callable
from typing import Any

from labkit.course import AnswerRaised, Exercise, Trial
from labkit.course.probes import result_or_error
from labkit.course.stub_server import CALL_ID, StubResponse, stub_server
from labkit.wire import a2a
from labkit.wire.client import AgentClient


def _card_for(live: a2a.Json, origin: str, trial: Trial) -> tuple[a2a.Json, str]:
    """The live card with its interfaces moved and in another order, and where JSON-RPC 1.0 now is."""
    address = f"{origin}{a2a.RPC_PATH}?desk={trial.word()}"
    others = [
        {"url": f"{origin}/{trial.word()}", "protocolBinding": binding, "protocolVersion": version}
        for binding, version in (
            ("HTTP+JSON", "1.0"),
            ("JSONRPC", "0.3"),
            ("JSONRPC", "1.1"),
            ("GRPC", "1.0"),
        )
    ]
    wanted = {"url": address, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
    return live | {"url": others[1]["url"], "supportedInterfaces": [*others[:3], wanted, others[3]]}, address


def _described(got: Any) -> str:
    return f"It raised {got}" if isinstance(got, AnswerRaised) else f"It returned {got!r}"


def _expect_the_task(got: Any, task: a2a.Json, tried: str, probe: str, trial: Trial) -> None:
    holders = task.get("artifacts") or [task["status"]["message"]]
    texts = [part["text"] for holder in holders for part in holder["parts"] if "text" in part]
    wanted = {"state": task["status"]["state"], "text": "".join(texts)}
    trial.probe(probe)
    text = got.get("text") if isinstance(got, dict) else None
    # The page does not say how to join parts, so any white space may stand around them.
    joined = r"\s*".join(["", *map(re.escape, texts), ""])
    trial.expect(isinstance(text, str) and re.fullmatch(joined, text), tried, _described(got), repr(wanted))
    trial.probe("state-as-the-agent-spells-it")
    trial.expect(got.get("state") == wanted["state"], tried, _described(got), repr(wanted))


def _expect_an_exception(got: Any, refusal: str, tried: str, trial: Trial) -> None:
    wanted = f"An exception that quotes the agent: {refusal}"
    trial.probe("raises-when-refused")
    trial.expect(isinstance(got, AnswerRaised), tried, _described(got), wanted)
    trial.probe("exception-quotes-the-agent")
    trial.expect(refusal in str(got), tried, _described(got), wanted)


def _probe_with_the_agent(ask: Callable[..., Any], trial: Trial) -> a2a.Json:
    """Returns the agent's card."""
    # The gateway is here only for its access log, which shows what the client really sent.
    stack, http = trial.start(["gateway", "agent", "tools", "model"], bare=True)
    gateway = stack.urls["gateway_a2a"]
    live: a2a.Json = http.get(gateway + a2a.CARD_PATH).json() | {"url": f"{gateway}/"}
    agent = AgentClient(http, stack.urls["agent"], a2a.VERSION_1_0)
    usual = live, gateway + a2a.RPC_PATH

    def asked(card: a2a.Json, address: str, text: str, tried: str) -> Any:
        before = len(stack.access_log())
        got = result_or_error(ask, card, text)
        posts = [line for line in stack.access_log()[before:] if line["http.method"] == "POST"]
        urls = [gateway + line["http.path"] for line in posts]
        methods = [line.get("a2a.method", "A POST") for line in posts]
        seen = "; ".join(f"{method} to {url}" for method, url in zip(methods, urls, strict=True))
        wanted = f"One SendMessage to {address}"
        trial.probe("sends-a-request")
        trial.expect(posts, tried, seen or f"No request to the card's addresses. {_described(got)}", wanted)
        trial.probe("uses-the-cards-interface")
        trial.expect(set(urls) == {address}, tried, seen, wanted)
        trial.probe("sends-one-message")
        trial.expect(methods == ["SendMessage"], tried, seen, wanted)
        return got

    def expect_a_task(probe: str, story: str, card: a2a.Json, address: str, text: str = "") -> None:
        text = text or f"Repeat after me: {trial.word()}"
        got = asked(card, address, text, tried := f"{story}: {text!r}")
        listing = a2a.rpc("ListTasks", pageSize=1, includeArtifacts=True)
        newest = agent.post(listing).json()["result"]["tasks"]
        trial.probe("agent-accepts-the-request")
        started = newest and a2a.text_of(newest[0]["history"][0]) == text
        trial.expect(
            started, tried, _described(got), "The agent accepts the request, and starts a task with this text"
        )
        trial.probe("waits-for-the-task")
        resting = a2a.state(newest[0]) in a2a.RESTING_STATES and not _is_active(got)
        trial.expect(resting, tried, _described(got), "The task, once it has ended or paused")
        _expect_the_task(got, newest[0], tried, probe, trial)

    expect_a_task("text-of-the-artifact", "The agent's own card", *usual)
    moved = _card_for(live, gateway, trial)
    expect_a_task("text-of-the-artifact", "A card with other addresses, in another order", *moved)
    service = trial.random.choice(["checkout", "inventory", "auth", "shipping"])
    expect_a_task("text-of-a-paused-task", "A task that pauses", *usual, f"Restart the {service} service")
    stack.call("model", "script", behaviour="error", status=400, times=1)
    expect_a_task("text-of-a-failed-task", "A task whose model breaks", *usual)

    refusal = agent.post(a2a.send(" ", "1.0")).json()["error"]["message"]
    tried = "A blank message, which the agent refuses"
    _expect_an_exception(asked(*usual, " ", tried), refusal, tried, trial)
    return live


def _is_active(got: Any) -> bool:
    return isinstance(got, dict) and got.get("state") in ("TASK_STATE_SUBMITTED", "TASK_STATE_WORKING")


def _probe_with_another_agent(ask: Callable[..., Any], live: a2a.Json, trial: Trial) -> None:
    """Replies that A2A allows, and that the course's agent never sends."""
    server = trial.cleanup.enter_context(stub_server())
    card, _ = _card_for(live, f"http://{server.address}", trial)

    def answered(**reply: a2a.Json) -> tuple[Any, str]:
        server.reply = StubResponse(json.dumps({"jsonrpc": "2.0", "id": CALL_ID, **reply}))
        return result_or_error(ask, card, trial.word()), f"Another agent, which replies {json.dumps(reply)}"

    def parts() -> a2a.Json:
        return {"parts": [{"text": trial.word()}, {"data": {"count": 2}}, {"text": trial.word()}]}

    status = {"state": "TASK_STATE_COMPLETED", "message": {"messageId": "m", "role": "ROLE_AGENT", **parts()}}
    for probe, count in {"text-of-every-artifact-and-part": 2, "text-of-an-empty-artifacts-list": 0}.items():
        artifacts = [{"artifactId": trial.word(), **parts()} for _ in range(count)]
        task = {"id": trial.word(), "contextId": trial.word(), "status": status, "artifacts": artifacts}
        got, tried = answered(result={"task": task})
        _expect_the_task(got, task, tried, probe, trial)

    refusal = f"The desk {trial.word()} is closed."
    got, tried = answered(error={"code": -32004, "message": refusal})
    _expect_an_exception(got, refusal, tried, trial)


def check_ask_agent(ask: Callable[..., Any], trial: Trial) -> None:
    _probe_with_another_agent(ask, _probe_with_the_agent(ask, trial), trial)


ASK_AGENT = Exercise(
    id="ask_agent",
    title="a 1.0 client from plain httpx",
    takes="function",
    check=check_ask_agent,
    returns_dict=True,
    hints=[
        "Four things change: the address, the body, the headers and the way that you read the reply. For "
        "the address, match both `protocolBinding` and `protocolVersion`.",
        "Send `A2A-Version: 1.0`. Look for `error` in the reply before you look for `result`, and find the "
        "task under `task`.",
        "A task that paused or failed has no `artifacts`. Its words are in the `parts` of `status.message`, "
        "and not every part has `text`.",
    ],
)
