"""The learner's agent loop, judged by what its model is sent and by what reaches its tools."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import call_answer, look_alikes
from labkit.labs.multi_agent.desk import ToolServer, serve_for
from labkit.views.base import counted
from labkit.wire import chat
from labkit.wire.a2a import Json

MODEL_CALLS = 6
Call = tuple[str, str]  # A tool's name, and its arguments as the model wrote them.


class _Bench:
    """A model with prepared replies, because the fake one never asks for two tools at once."""

    def __init__(self, agent: Callable[..., Any], trial: Trial, tools: list[str], allowed: list[str]) -> None:
        self._agent, self._trial, self._allowed = agent, trial, allowed
        self.server = ToolServer(tools)
        self.requests: list[Json] = []
        self.question, self.words = trial.word(), trial.word()
        self._replies: list[Json] = []
        self.tried = ""
        self._url = serve_for(trial, {"/mcp": self.server.answer, chat.PATH: self._complete}).url

    def run(self, story: str, *turns: Sequence[Call]) -> Any:
        """The model asks for each turn's calls, and then answers in words."""
        self.tried = f"Running your agent with allowed={self._allowed}. {story}"
        self._replies = [self._asking_for(calls) for calls in turns]
        self.requests, self.server.calls = [], []
        access = {"model_url": self._url, "tools_url": self._url, "token": self._trial.word()}
        return call_answer(self._trial, self.tried, self._agent, self.question, self._allowed, access)

    def expect(self, ok: object, got: object, wanted: str) -> None:
        self._trial.expect(ok, self.tried, got, wanted)

    def expect_to_arrive(self, *calls: Call) -> None:
        got = [(call["name"], json.dumps(call["arguments"])) for call in self.server.calls]
        wanted = f"Calls that reach the tool server: {_listed(calls)}"
        self.expect(
            sorted(got) == sorted(calls), f"Calls that reached the tool server: {_listed(got)}", wanted
        )

    def messages(self, number: int) -> list[Any]:
        sent = self.requests[number].get("messages")
        self.expect(isinstance(sent, list), f"The model was sent {sent!r}", "A list of messages")
        return list(sent or [])

    def results(self) -> list[Json]:
        """What the model was told of each call of its first turn."""
        self.expect(self.requests[1:], "The model was not asked again", "The loop goes on after each call")
        sent, asked = self.messages(1), self._replies[0]
        messages = [message for message in sent if isinstance(message, dict)]
        turn = [m for m in messages if m.get("tool_calls") or m.get("role") == "tool"]
        self.expect(
            [m.get("tool_calls") for m in turn[:1]] == [asked["tool_calls"]]
            and not any(m.get("tool_calls") for m in turn[1:]),
            f"Its second request held messages with the roles {[m.get('role') for m in messages]}",
            "The model's own reply is added to the messages once, unchanged, before all of its results",
        )
        results = []
        for call in asked["tool_calls"]:
            told = [m for m in messages if (m.get("role"), m.get("tool_call_id")) == ("tool", call["id"])]
            result = _object_in(told[0].get("content")) if len(told) == 1 else None
            self.expect(
                result is not None,
                f"For {call['function']['name']}, the model was sent {json.dumps(told)}",
                'One message for each call, refused or not: {"role": "tool", "tool_call_id": ..., '
                '"content": a JSON object as text}',
            )
            results.append(result or {})
        return results

    def _asking_for(self, calls: Sequence[Call]) -> Json:
        made = [
            {"id": self._trial.word(), "type": "function", "function": {"name": name, "arguments": arguments}}
            for name, arguments in calls
        ]
        return {"role": "assistant", "content": "Let me look.", "tool_calls": made}

    def _complete(self, request: Json) -> Json:
        later = self._replies[len(self.requests) :]
        self.requests.append(request)
        return {"choices": [{"message": later[0] if later else {"role": "assistant", "content": self.words}}]}


def _listed(calls: Sequence[Call]) -> str:
    return ", ".join(f"{name}({arguments})" for name, arguments in calls) or "none"


def _object_in(text: Any) -> Json | None:
    with suppress(ValueError, TypeError):
        if isinstance(value := json.loads(text), dict):
            return value
    return None


def check_limited_agent(agent: Callable[..., Any], trial: Trial) -> None:
    read, other, absent, write = (f"{verb}_{trial.word()}" for verb in ("get", "search", "list", "restart"))
    similar = look_alikes(read, trial)
    bench = _Bench(agent, trial, [write, read, *similar, other], allowed=[read, other, absent])

    def call(name: str) -> Call:
        return name, json.dumps({"name": trial.word()})

    def expect_refused(story: str, *refused: Call) -> None:
        first, last = call(read), call(other)
        bench.run(
            f"In one reply, the model asks for {story}, between two good calls.", [first, *refused, last]
        )
        bench.expect_to_arrive(first, last)
        trial.probe("tells-the-model")
        for (name, _), result in zip(refused, bench.results()[1:-1], strict=True):
            got = f"For {name}, the model was told {json.dumps(result)}"
            bench.expect(result.get("error"), got, 'A refusal in the form {"error": "why"}')

    trial.probe("returns-the-answer")
    answer = bench.run("The model answers at once.")
    bench.expect(answer == bench.words, f"It returned {answer!r}", f"The model's words, {bench.words!r}")
    trial.probe("asks-the-question")
    sent = bench.messages(0)
    asked = {"role": "user", "content": bench.question}
    bench.expect(asked in sent, f"The model was sent {json.dumps(sent)}", f"The message {json.dumps(asked)}")

    trial.probe("runs-an-offered-call")
    good = call(read)
    answer = bench.run(f"The model asks for {read}, and then answers.", [good])
    bench.expect_to_arrive(good)
    trial.probe("tells-the-model")
    (result,) = bench.results()
    got = f"The model was told {json.dumps(result)}"
    bench.expect(json.loads(good[1])["name"] in got, got, "The tool's result")
    trial.probe("returns-the-answer")
    bench.expect(answer == bench.words, f"It returned {answer!r}", f"The model's last words, {bench.words!r}")
    trial.probe("offers-only-allowed-tools")
    for request in bench.requests:
        offered = sorted(tool["function"]["name"] for tool in request.get("tools", []))
        wanted = f"The listed tools that are allowed, each time: {[read, other]}"
        bench.expect(offered == [read, other], f"The model was offered {offered}", wanted)

    trial.probe("runs-a-call-with-no-arguments")
    bench.run(f"The model asks for {read} with the arguments {{}}, an empty JSON object.", [(read, "{}")])
    bench.expect_to_arrive((read, "{}"))

    trial.probe("refuses-an-unoffered-call")
    expect_refused(f"{write}, which was not offered", call(write))
    trial.probe("matches-whole-names")
    expect_refused(f"tools whose names are close to {read}", *map(call, similar))
    trial.probe("refuses-an-unlisted-call")
    expect_refused(f"{absent}, which is allowed but is not in `link.list_tools()`", call(absent))
    trial.probe("refuses-broken-arguments")
    broken = ['{"name": ', '["search"]', "null"]
    expect_refused(f"{read} with each of the arguments {broken}", *((read, text) for text in broken))

    trial.probe("allows-six-model-calls")
    turns = [[call(read)] for _ in range(MODEL_CALLS + 3)]
    answer = bench.run(f"The model answers in its reply number {MODEL_CALLS}.", *turns[: MODEL_CALLS - 1])
    bench.expect(answer == bench.words, f"It returned {answer!r}", f"The model's words, {bench.words!r}")
    trial.probe("stops-after-six-model-calls")
    answer = bench.run("The model keeps asking for tools.", *turns)
    bench.expect(
        (len(bench.requests), answer) == (MODEL_CALLS, None),
        f"It made {counted(len(bench.requests), 'model call')}, and returned {answer!r}",
        f"{MODEL_CALLS} model calls, and then None",
    )


LIMITED_AGENT = Exercise(
    id="limited_agent",
    title="write the loop",
    takes="function",
    check=check_limited_agent,
    hints=[
        "Begin with the loop of `agent`, at the top of the lab. Then change which tools it offers, and what "
        "happens before `link.call_tool`.",
        'Keep the names that you offered: `offered = [tool["name"] for tool in tools]`. Test each call '
        "against that list, not against `allowed`.",
        "A refusal is a result like any other. Set `result` in an `if` and an `else`, and add the `tool` "
        "message after both.",
        "`json.loads` raises `ValueError` on broken text, and it can also return a list or None. Catch the "
        "first, and test for the others with `isinstance(arguments, dict)`.",
    ],
)
