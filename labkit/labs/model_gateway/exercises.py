"""A menu of models, a token allowance and a plan for retries, judged by what the model server received."""

from typing import Any

import httpx

from labkit.course import Exercise, Trial
from labkit.course.probes import TICK_S, look_alikes, one_route_config
from labkit.course.routes import each_path, routes_in
from labkit.wire import a2a, chat
from labkit.wire.client import AgentClient
from stack.launcher import Stack

SERVICES = ("gateway", "tools", "model")
ALLOWANCE = 2000
EMPTY_PROMPT_TOKENS = 7  # What the gateway counts for a prompt of one message, before its text.
# Each is one token to both of the gateway's vocabularies, and to the fake model, which counts characters.
ONE_TOKEN_WORDS = (" the", " and", " log", " was", " not", " new", " old", " one")
SHORT_CALLS = 12  # More than the starter's bucket admits.
MOST_ALIASES = 40
MOST_RETRIES = 5


def _chat(stack: Stack, http: httpx.Client, text: str, model: str = "fast") -> httpx.Response:
    return http.post(stack.urls["gateway_llm"] + chat.PATH, json=chat.request(text, model))


def _policies(config: str, name: str) -> list[Any]:
    return [policy for route in routes_in(config) if (policy := (route.get("policies") or {}).get(name))]


def check_model_menu(config: str, trial: Trial) -> None:
    stack, http = trial.start(["gateway", "model"], config=config)
    word = trial.word()
    aliases = [alias for ai in _policies(config, "ai") for alias in ai.get("modelAliases") or {}]
    named = [alias.replace("*", word) for alias in aliases[:MOST_ALIASES] if alias not in ("smart", "")]
    for where, path in each_path(config, 4000):
        stack.load_config(path)
        for probe, names, wanted in (
            ("smart-gets-large", ["smart"], "large-1"),
            ("fast-gets-small", ["fast", "small-1"], "small-1"),
            ("large-by-name-gets-small", ["large-1", f"{word}/large-1"], "small-1"),
            ("unknown-name-gets-small", ["huge-9", "small-2", word], "small-1"),
            ("only-smart-exactly", look_alikes("smart", trial), "small-1"),
            ("no-other-alias", named, "small-1"),
        ):
            trial.probe(probe)
            for asked in names:
                reply = _chat(stack, http, trial.word(), asked)
                model = chat.answered_by(reply)
                got = f"Answered by {model}" if model else reply
                trial.expect(model == wanted, f"{where}Asking for {asked}", got, f"Answered by {wanted}")


MODEL_MENU = Exercise(
    id="model_menu",
    title="a menu of two",
    takes="text",
    check=check_model_menu,
    hints=[
        "Point `smart` at the right model first. A pin cannot do the rest: with one, no alias sees what the "
        "caller asked for.",
        "Without a pin, a name with no alias goes through unchanged. Which pattern matches every name?",
        'Keep `openAI: {}`, and add the alias `"*": small-1`. YAML needs the quotes around the star.',
    ],
)


def check_token_allowance(config: str, trial: Trial) -> None:
    stack, http = trial.start(["gateway", "model"], config=config, frozen_clock=True)
    for where, path in each_path(config, 4000):
        stack.load_config(path)
        _probe_allowance(trial, stack, http, where)
    # A second bucket may refuse its first call only after hundreds of calls, or after many minutes.
    trial.probe("one-bucket")
    buckets = sum(map(len, _policies(config, "localRateLimit")))
    trial.expect(buckets == 1, "Counting the buckets", buckets, "One, which replaces the limit on requests")


def _probe_allowance(trial: Trial, stack: Stack, http: httpx.Client, where: str) -> None:
    def expect(probe: str, tokens: int, when: str, status: int) -> int:
        """Sends a prompt that the gateway counts as exactly `tokens`, and returns what the call cost."""
        trial.probe(probe)
        words = trial.random.choices(ONE_TOKEN_WORDS, k=tokens - EMPTY_PROMPT_TOKENS)
        reply = _chat(stack, http, "".join(words))
        got = "The model answered it" if chat.answered_by(reply) else reply
        wanted = "An answer" if status == 200 else "429, before it reaches the model"
        trial.expect(reply.status_code == status, f"{where}A {tokens:,}-token prompt, {when}", got, wanted)
        return chat.tokens_used(reply)

    left = ALLOWANCE
    for number in range(1, SHORT_CALLS + 1):
        left -= expect("short-calls-answered", 10, f"as call {number} of a burst", 200)
    expect("oversize-prompt-refused", 10 * ALLOWANCE, "which is larger than the whole allowance", 429)
    when = f"when {left:,} of the {ALLOWANCE:,} tokens should be left"
    expect("allowance-refuses-one-more", left + 1, when, 429)
    expect("allowance-admits-the-limit", left, when, 200)
    stack.advance_clock(60 - TICK_S)
    when = "with the allowance spent, a millisecond before the minute is over"
    expect("no-early-refill", EMPTY_PROMPT_TOKENS, when, 429)
    stack.advance_clock(TICK_S)
    expect("refills-in-full-on-time", ALLOWANCE, "as the next minute begins", 200)


TOKEN_ALLOWANCE = Exercise(
    id="token_allowance",
    title="a limit that follows the cost",
    takes="text",
    check=check_token_allowance,
    hints=[
        "A bucket counts requests unless its `type` says otherwise, even though its keys are called "
        "`maxTokens` and `tokensPerFill`.",
        "A bucket that is charged afterwards cannot stop a huge prompt. The setting that changes this is on "
        "the backend.",
        "Set `type: tokens` and both numbers to 2000, and put `tokenize: true` beside `hostOverride`.",
    ],
)


def _is_whole(value: Any, allowed: range) -> bool:
    return not isinstance(value, bool) and value in allowed


def _is_a_plan(plan: Any) -> bool:
    match plan:
        case {"agent_retries": agent, "gateway_attempts": gateway, "gateway_codes": list(codes), **others}:
            counts = all(_is_whole(count, range(MOST_RETRIES + 1)) for count in (agent, gateway))
            return not others and counts and all(_is_whole(code, range(200, 600)) for code in codes)
    return False


def check_retry_plan(plan: Any, trial: Trial) -> None:
    trial.probe("plan-shape")
    shape = (
        f"A dict of `agent_retries` and `gateway_attempts`, each from 0 to {MOST_RETRIES}, and "
        "`gateway_codes`, a list of HTTP statuses"
    )
    trial.expect(_is_a_plan(plan), "Reading your plan", repr(plan), shape)
    retry = {"attempts": int(plan["gateway_attempts"]), "codes": list(map(int, plan["gateway_codes"]))}
    backend = {"name": "models", "hostOverride": "localhost:11434", "provider": {"openAI": {}}}
    config = one_route_config(4000, {"retry": retry} if retry["attempts"] else {}, {"ai": backend})
    stack, http = trial.start(SERVICES, config=config)
    stack.start(
        "agent",
        AGENT_MCP_URL=f"{stack.urls['tools']}/mcp",  # This config has no MCP listener.
        AGENT_MAX_RETRIES=int(plan["agent_retries"]),
        AGENT_RETRY_BACKOFF_S=0,
    )

    def call(caller: str, status: int, times: int | None = None) -> tuple[bool, int]:
        """Whether the caller got an answer, and how many calls the model server received."""
        word, before = trial.word(), len(stack.call("model", "calls"))
        stack.call("model", "script", behaviour="error", status=status, times=times, when=word)
        text = f"Repeat after me: {word}"
        if caller == "A script":
            answered = _chat(stack, http, text).is_success
        else:
            answered = bool(a2a.answer(AgentClient(http, stack.urls["agent"]).task(a2a.send(text))))
        return answered, len(stack.call("model", "calls")) - before

    for name, caller in (("script", "A script"), ("agent", "The agent")):
        trial.probe(f"{name}-survives-two-503s")
        answered, _ = call(caller, 503, times=2)
        got = "It got an answer" if answered else "It got an error"
        trial.expect(answered, f"{caller} calls, and the model server fails twice with 503", got, "An answer")
        for rule, status, most in (
            ("outage-costs-three-calls", 503, 3),
            ("400-sent-once", 400, 1),
            ("429-sent-once", 429, 1),
        ):
            trial.probe(f"{name}-{rule}")
            _, calls = call(caller, status)
            tried = f"{caller} calls, and the model server always answers {status}"
            trial.expect(calls <= most, tried, f"Calls received: {calls}", f"At most {most}")


RETRY_PLAN = Exercise(
    id="retry_plan",
    title="a plan for retries",
    takes="data",
    check=check_retry_plan,
    hints=[
        "Only one of the two layers helps both kinds of caller.",
        "The calls in an outage are (1 + `agent_retries`) times (1 + `gateway_attempts`).",
        "Give the gateway both retries and the agent none. List only the status that a second try might "
        "cure at once.",
    ],
)
