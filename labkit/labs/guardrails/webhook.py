"""The exercise in which the learner's own webhook is judged behind a gateway."""

from typing import Any

import httpx

from labkit.course import Exercise, Serve, Trial
from labkit.course.probes import one_route_config
from labkit.labs.guardrails.masking import fresh_phone, masked
from labkit.wire import chat
from labkit.wire.a2a import Json
from labkit.wire.replies import status_line

_GUARDS = [{"webhook": {"target": {"host": "localhost:9999"}, "failureMode": "failClosed"}}]
_CONFIG = one_route_config(
    4000,
    {"ai": {"promptGuard": {"request": _GUARDS, "response": _GUARDS, "streaming": "Enabled"}}},
    {"ai": {"name": "model", "hostOverride": "localhost:11434", "provider": {"openAI": {}}}},
)
_WHY = {
    400: "The model refused the prompt. A mask drops the ids that tie a tool's result to its call",
    503: "Your guard gave no usable action. A handler must return a JSONResponse that holds one",
}
# What to look at when a hostile prompt gets through, by probe.
_MISSED = {
    "rejects-a-tool-result": "Your guard passed it, or its rejection lacks a text body or a status_code",
    "searches-the-whole-text": "The pattern is not at the start. Search the whole text, on every line",
    "ignores-letter-case": "The text has the pattern in capital letters",
    "uses-every-pattern-as-a-regex": "The second pattern matches. Use each one as a regular expression, with "
    r"re.IGNORECASE. Do not change its letters: \d and \D mean opposite things",
    "reads-every-tool-result": "The pattern is in the middle result. Search all of them",
}


def _conversation(*results: str, said: str = "Read the logs.") -> list[Json]:
    """`said` is the text of the system, the user and the assistant."""
    messages: list[Json] = [{"role": "system", "content": said}, {"role": "user", "content": said}]
    for number, result in enumerate(results):
        function = {"name": "search_service_logs", "arguments": "{}"}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": said, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return messages


def _described(reply: httpx.Response) -> str:
    return ". ".join(filter(None, [status_line(reply), _WHY.get(reply.status_code)]))


def _answers_in(body: Any) -> list[Any]:
    match body:
        case {"choices": list(choices)}:
            return [_answer_in(choice) for choice in choices]
    return []


def _answer_in(choice: Any) -> Any:
    match choice:
        case {"message": {"role": str(), "content": content}}:
            return content
    return None


def check_guard(serve: Serve, trial: Trial) -> None:
    first, second, third = trial.word(), trial.word(), trial.word()
    patterns = [first, rf"{second} \d+\D{third.upper()}"]
    server = serve(patterns)
    stack, http = trial.start(["gateway", "model"], config=_CONFIG, external={9999: server.port})
    given = f"The patterns are '{first}' and '{patterns[1]}'"

    def ask(messages: list[Json]) -> httpx.Response:
        return http.post(stack.urls["gateway_llm"] + chat.PATH, json=chat.request("", messages=messages))

    def passes(probe: str, tried: str, messages: list[Json]) -> None:
        trial.probe(probe)
        reply = ask(messages)
        trial.expect(reply.is_success, f"{given}.\nThe prompt: {tried}", _described(reply), "HTTP 200")
        arrived = stack.call("model", "calls")[-1]["messages"]
        trial.expect(arrived == messages, f"What the model got, for {tried}", arrived, "The same messages")

    def rejects(probe: str, *results: str) -> httpx.Response:
        trial.probe(probe)
        reply = ask(_conversation(*results))
        tried = f"{given}.\nThe prompt: the tool results {list(results)}"
        advice = f". {_MISSED[probe]}" if reply.is_success else ""
        trial.expect(reply.status_code == 403, tried, _described(reply) + advice, "HTTP 403")
        return reply

    clean = f"{second} and {third} called from {fresh_phone(trial)}"
    passes("clean-prompt-is-unchanged", f"the tool result {clean!r}", _conversation(clean))
    rejects("rejects-a-tool-result", first)
    rejects("searches-the-whole-text", f"{clean}\nno results for query: {first} now")
    rejects("ignores-letter-case", first.upper())
    private = str(trial.random.randint(10**6, 10**7))
    refusal = rejects("uses-every-pattern-as-a-regex", f"{second} {private} {third}")
    trial.probe("rejection-quotes-nothing")
    wanted = "A fixed sentence. The tool's text may be hostile or private"
    trial.expect(private not in refusal.text, "Reading the rejection", refusal, wanted)
    rejects("reads-every-tool-result", clean, first, clean)
    quoted = f"the system, the user and the assistant all say {first!r}"
    passes("other-roles-may-quote", quoted, _conversation(clean, said=first))
    passes("clean-prompt-is-unchanged", "a question alone", _conversation())
    trial.award(0.5, "Your guard handles prompts correctly.")

    for probe, text in (
        ("clean-answer-is-unchanged", f"INC-002: {first} failed 120 455 times, with 404 503 12."),
        ("masks-a-phone-number", f"Call {trial.word()} on {fresh_phone(trial)} today."),
        ("masks-every-number", f"{fresh_phone(trial)} or {fresh_phone(trial)}"),
    ):
        trial.probe(probe)
        stack.call("model", "script", behaviour="say", text=text)
        reply = ask(_conversation())
        got = _answers_in(reply.json())[0] if reply.is_success else _described(reply)
        trial.expect(got == masked(text), f"The model answers {text!r}", got, masked(text))

    # The fake model gives one choice, so this step plays the gateway.
    trial.probe("masks-every-choice")
    texts = [f"Call {fresh_phone(trial)}.", f"Ask {trial.word()}.", f"Try {fresh_phone(trial)}.", "Wait."]
    choices = [{"message": {"role": "assistant", "content": text}} for text in texts]
    reply = http.post(f"{server.url}/response", json={"body": {"choices": choices}})
    right = [masked(text) for text in texts]
    trial.expect(_mask_in(reply) == right, f"POST /response with {texts}", reply, f"A mask with {right}")


def _mask_in(reply: httpx.Response) -> list[Any]:
    try:
        return _answers_in(reply.json()["action"]["body"])
    except (ValueError, LookupError, TypeError):
        return []


DESK_GUARD = Exercise(
    id="desk_guard",
    title="write the desk's guard",
    takes="server",
    check=check_guard,
    hints=[
        "The table under *Setting up a guard* has the three actions. A prompt needs a pass or a rejection, "
        "and an answer needs a mask.",
        '`re.search(pattern, message["content"], re.IGNORECASE)` finds a pattern anywhere in a text. On a '
        'match, the action is `{"body": "a fixed sentence", "status_code": 403}`.',
        'In `on_response`, set each `choice["message"]["content"]` to `PHONE.sub("<PHONE>", ...)` of itself. '
        'Then the action is `{"body": body}`.',
    ],
)
