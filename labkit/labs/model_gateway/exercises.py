"""A menu of models, a token allowance and a plan for retries, judged by what the model server received."""

import json
from typing import Any

import httpx

from labkit.course import Exercise, Trial
from labkit.labs.model_gateway.buckets import tokens_used
from labkit.labs.model_gateway.names import answered_by
from labkit.wire import a2a
from stack.launcher import Stack

SERVICES = ("gateway", "tools", "model")
ALLOWANCE = 2000
MOST_RETRIES = 5


def _chat(stack: Stack, http: httpx.Client, text: str, model: str = "fast") -> httpx.Response:
    body = {"model": model, "messages": [{"role": "user", "content": text}]}
    return http.post(f"{stack.urls['gateway_llm']}/v1/chat/completions", json=body)


def check_model_menu(config: str, trial: Trial) -> None:
    stack, http = trial.start(["gateway", "model"], config=config)
    word = trial.word()
    for asked in ("smart", "fast", "large-1", "huge-9", word, f"smart-{word}", f"{word}/large-1", "smart"):
        reply = _chat(stack, http, trial.word(), asked)
        wanted = "large-1" if asked == "smart" else "small-1"
        got = f"Answered by {answered_by(reply)}" if reply.is_success else reply
        trial.expect(answered_by(reply) == wanted, f"Asking for {asked}", got, f"Answered by {wanted}")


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
    stack, http = trial.start(["gateway", "model"], config=config)

    def prompt_of(tokens: int) -> str:
        return f"{trial.word()} " * (tokens // 2)  # A word and its space are two tokens.

    def spend_it_all(when: str, already: int = 0) -> None:
        spent, size = already, trial.random.randrange(100, 140)
        while spent <= 2 * ALLOWANCE and (used := tokens_used(_chat(stack, http, prompt_of(size)))):
            spent += used
        trial.expect(
            abs(spent - ALLOWANCE) <= 2 * size,
            f"Calls with prompts of {size} tokens until one is refused, {when}",
            f"{spent:,} tokens were spent" + " and none was refused" * (spent > 2 * ALLOWANCE),
            f"About {ALLOWANCE:,} tokens are spent",
        )

    burst = [
        _chat(stack, http, f"Repeat after me: {trial.word()}") for _ in range(trial.random.randint(30, 40))
    ]
    refused = [reply for reply in burst if not reply.is_success]
    trial.expect(
        not refused,
        f"A burst of {len(burst)} short calls",
        f"{len(refused)} were refused, with HTTP {refused[0].status_code} {refused[0].text}"
        if refused
        else "All were answered",
        "All are answered",
    )
    size = trial.random.randrange(ALLOWANCE + 500, 3 * ALLOWANCE)
    paste = _chat(stack, http, prompt_of(size))
    trial.expect(
        paste.status_code == 429,
        f"One prompt of {size:,} tokens",
        "The model answered it" if paste.is_success else paste,
        "429, before it reaches the model",
    )
    spend_it_all("in that same minute", already=sum(map(tokens_used, burst)))
    stack.advance_clock(30)
    early = _chat(stack, http, prompt_of(ALLOWANCE // 4))
    trial.expect(
        early.status_code == 429,
        "A long call half a minute later",
        f"HTTP {early.status_code}",
        "429, as the minute is not over",
    )
    stack.advance_clock(30)
    spend_it_all("in the next minute")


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


def _is_a_plan(plan: Any) -> bool:
    match plan:
        case {
            "agent_retries": int(agent),
            "gateway_attempts": int(gateway),
            "gateway_codes": list(),
            **others,
        }:
            return not others and 0 <= agent <= MOST_RETRIES and 0 <= gateway <= MOST_RETRIES
    return False


def check_retry_plan(plan: Any, trial: Trial) -> None:
    shape = (
        f"`agent_retries` and `gateway_attempts`, each from 0 to {MOST_RETRIES}, and the list `gateway_codes`"
    )
    trial.expect(_is_a_plan(plan), "Reading your plan", repr(plan), f"A dict of {shape}")
    retry = {"attempts": plan["gateway_attempts"], "codes": plan["gateway_codes"]}
    backend = {"name": "models", "hostOverride": "localhost:11434", "provider": {"openAI": {}}}
    route = {"policies": {"retry": retry} if retry["attempts"] else {}, "backends": [{"ai": backend}]}
    config = json.dumps({"gateways": {"default": {"port": 4000}}, "routes": [route]})
    stack, http = trial.start(SERVICES, config=config)
    stack.start(
        "agent",
        AGENT_MCP_URL=f"{stack.urls['tools']}/mcp",  # This config has no MCP listener.
        AGENT_MAX_RETRIES=plan["agent_retries"],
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
            answered = bool(a2a.answer(a2a.task(http.post(stack.urls["agent"], json=a2a.send(text)))))
        return answered, len(stack.call("model", "calls")) - before

    for caller in ("A script", "The agent"):
        answered, _ = call(caller, 503, times=2)
        got = "It got an answer" if answered else "It got an error"
        trial.expect(answered, f"{caller} calls, and the model server fails twice with 503", got, "An answer")
        for status, most in ((503, 3), (400, 1), (429, 1)):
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
