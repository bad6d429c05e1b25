"""An address chosen from a card, a CORS policy, and a test of one.

These checks start no agent. No rule depends on what it does, and it would double their cost.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from labkit.course import AnswerRaised, Exercise, Trial
from labkit.course.probes import matching, one_route_config, paths_among, result_or_error, values_named_in
from labkit.course.stub_server import StubResponse, StubServer, stub_server
from labkit.wire import a2a
from labkit.wire.cors import Fetch, browser_fetch
from stack.launcher import COURSE_PORTS

WEB_PORT = COURSE_PORTS["web"]
WEB_CLIENT = f"http://localhost:{WEB_PORT}"


def _unseen_cards(trial: Trial) -> Iterator[tuple[str, a2a.Json, str, list[str]]]:
    """A probe's name, a card, the gateway that served it, and the card's addresses on that gateway."""

    def card(*interfaces: str, **older: str) -> a2a.Json:
        listed = {"supportedInterfaces": [{"url": url} for url in interfaces]} if interfaces else {}
        return {"name": trial.word(), **older, **listed}

    host, port = f"{trial.word()}.example", trial.random.randint(1025, 6000)
    gateway, agent = f"https://{host}:{port}", f"http://{trial.word()}.internal:8080"
    inside, no_port = f"{gateway}/{trial.word()}", f"https://{host}"
    several = [f"{gateway}/", f"{inside}/invoke", f"{inside}/rest"]
    # This case is first because the starter fails it, and it gives no prediction away.
    yield "none-if-no-address-is-governed", card(f"{agent}/v1", url=f"{agent}/"), gateway, []
    yield "reads-interfaces", card(inside, url=f"{agent}/"), gateway, [inside]
    yield "interfaces-may-be-missing", card(url=gateway), gateway, [gateway]
    yield "url-may-be-missing", card(inside), gateway, [inside]
    yield "reads-every-interface", card(f"{trial.word()}.internal:50051", inside, agent), gateway, [inside]
    yield "reads-every-interface", card(f"{agent}/v1", f"{agent}/v2", inside), gateway, [inside]
    yield "reads-url-beside-interfaces", card(f"{agent}/v1", url=inside), gateway, [inside]
    yield "returns-one-address", card(*several, url=f"{agent}/"), gateway, several
    yield "gateway-may-have-no-port", card(f"{no_port}/v1"), no_port, [f"{no_port}/v1"]
    for probe, look_alike, origin in (
        ("same-port", f"{no_port}:{port + 1}/v1", gateway),
        ("same-port", f"{no_port}/v1", gateway),
        ("whole-port", f"{gateway}0/v1", gateway),
        ("whole-port", gateway[:-1], gateway),
        ("whole-host", f"{no_port}.{trial.word()}.example/v1", no_port),
        ("whole-host", f"https://{trial.word()}.{host}:{port}/v1", gateway),
        ("same-scheme", f"http://{host}:{port}/v1", gateway),
        ("gateway-is-the-origin", f"{agent}/via/{gateway}/v1", gateway),
    ):
        yield probe, card(look_alike), origin, []
        yield probe, card(url=look_alike), origin, []


def check_governed_address(choose: Callable[..., Any], trial: Trial) -> None:
    for probe, card, gateway, governed in _unseen_cards(trial):
        trial.probe(probe)
        chosen = choose(card, gateway)
        wanted = (
            " or ".join(map(repr, governed))
            or "None: no address here has the gateway's scheme, host and port"
        )
        trial.expect(chosen in governed if governed else chosen is None, trial.doing, repr(chosen), wanted)


GOVERNED_ADDRESS = Exercise(
    id="governed_address",
    title="choose the governed address",
    takes="function",
    check=check_governed_address,
    hints=[
        "Collect every address that the card offers, then keep the first that is on the gateway. Either "
        "field may be missing, so use `card.get(...)`.",
        "`startswith` is not enough: `https://gw.example.evil.example` starts with `https://gw.example`.",
        "After `from urllib.parse import urlsplit`, `urlsplit(address)[:2]` is the scheme and the "
        "`host:port`. Compare it with `urlsplit(gateway)[:2]`.",
    ],
)


def _stub_agent(trial: Trial) -> StubServer:
    """It answers every request with a card that no other server has."""
    agent = trial.cleanup.enter_context(stub_server())
    agent.reply = StubResponse(json.dumps({"name": trial.word(), "url": f"http://{agent.address}/"}))
    return agent


def _other_pages(trial: Trial) -> Iterator[tuple[str, str]]:
    """A probe's name, and an origin that is not the web client's."""
    yield "refuses-other-sites", "http://evil.invalid"
    yield "refuses-other-sites", f"https://{trial.word()}.example"
    yield "refuses-other-sites", "null"
    yield "refuses-other-hosts", f"http://{trial.word()}.localhost:{WEB_PORT}"
    yield "refuses-other-hosts", f"http://localhost.{trial.word()}.example:{WEB_PORT}"
    yield "refuses-other-hosts", f"http://127.0.0.1:{WEB_PORT}"
    yield "refuses-other-schemes", f"https://localhost:{WEB_PORT}"
    yield "refuses-other-ports", "http://localhost:8888"


def check_cors_policy(config: str, trial: Trial) -> None:
    agent = _stub_agent(trial)
    agent_name = json.loads(agent.reply.body)["name"]
    stack, http = trial.start(["gateway"], config=config, external={"agent": agent.server_port})
    named = values_named_in(config)
    origins = [value.lower() for value in matching(named, "(?i)https?://[!-~]+")]

    def fetch(origin: str, method: str, path: str, allowed: bool) -> Fetch:
        sent = stack.with_real_ports(origin)
        url = stack.urls["gateway_a2a"] + path
        if method == "POST":
            body = json.dumps(a2a.rpc("tasks/get", id=trial.word()))
            fetched = browser_fetch(http, url, sent, method, {"Content-Type": "application/json"}, body)
        else:
            fetched = browser_fetch(http, url, sent)
        trial.expect(
            fetched.readable == allowed,
            f"A page at {origin} {'posts JSON to' if method == 'POST' else 'fetches'} {path}",
            fetched.reason.replace(sent, origin),
            "The page reads the reply" if allowed else "The browser stops it",
        )
        return fetched

    for probe, method, path in (
        ("web-client-posts", "POST", "/"),
        ("web-client-reads-card", "GET", a2a.CARD_PATH),
    ):
        trial.probe(probe)
        reply = fetch(WEB_CLIENT, method, path, allowed=True).response
        trial.probe("reaches-the-agent")
        reached = reply is not None and agent_name in reply.text
        trial.expect(
            reached, "That same request", "The agent's reply" if reached else reply, "The agent's own reply"
        )

    for probe, origin in _other_pages(trial):
        trial.probe(probe)
        fetch(origin, "POST", "/", allowed=False)
    trial.probe("no-extra-origin")
    for origin in origins:
        if origin != WEB_CLIENT:
            fetch(origin.replace("*", trial.word()), "POST", "/", allowed=False)
    trial.probe("no-open-route")
    for path in (a2a.CARD_PATH, *paths_among(named)):
        fetch("http://evil.invalid", "GET", path, allowed=False)


CORS_POLICY = Exercise(
    id="cors_policy",
    title="let only the web client in",
    takes="text",
    check=check_cors_policy,
    hints=[
        "`*` matches every origin. The gateway then echoes back whichever one asks.",
        "An origin is a scheme, a host and a port, with no path and no slash at the end.",
        'Replace the wildcard: `allowOrigins: ["http://localhost:8001"]`.',
    ],
)


def _allowing(origins: list[str], agent: StubServer) -> str:
    cors = {"allowOrigins": origins, "allowMethods": ["GET", "POST"], "allowHeaders": ["content-type"]}
    return one_route_config(3001, {"a2a": {}, "cors": cors}, {"host": agent.address})


def check_cors_test(test: Callable[..., Any], trial: Trial) -> None:
    agent = _stub_agent(trial)
    stack, _ = trial.start(["gateway"], config=_allowing([], agent))
    one, other = f"https://{trial.word()}.example", f"http://{trial.word()}.example:{WEB_PORT}"
    for probe, policy, origin, allowed in (
        ("passes-a-correct-policy", f"a correct policy, which allows only {one}", one, [one]),
        ("passes-a-correct-policy", f"a correct policy, which allows only {other}", other, [other]),
        ("catches-the-wildcard", 'a wildcard policy, allowOrigins: ["*"]', one, ["*"]),
        ("catches-a-closed-policy", "a broken policy, which allows nobody", one, []),
    ):
        trial.probe(probe)
        stack.load_config(_allowing(allowed, agent))
        lines_before = len(stack.access_log())
        result = result_or_error(test, stack.urls["gateway_a2a"], origin, raise_timeouts=True)
        failure = result if isinstance(result, AnswerRaised) else None
        tried, correct = f"Your test against {policy}", allowed == [origin]
        got = f"It failed with {failure}" if failure else "It passed"
        trial.expect((failure is None) == correct, tried, got, "It passes" if correct else "It fails")
        if len(stack.access_log()) == lines_before:
            trial.probe("asks-the-gateway")
            trial.expect(False, tried, "It sent the gateway no request", "A verdict drawn from real replies")


CORS_TEST = Exercise(
    id="cors_test",
    ignores_result=True,
    title="a test that catches the wildcard",
    takes="function",
    check=check_cors_test,
    hints=[
        "A wildcard allows the right origin too, so asking about that one can never expose it.",
        "Send a second preflight, from an origin that should be denied. Its status is no help; look at its "
        "headers.",
        'Add: `assert "access-control-allow-origin" not in preflight("http://evil.invalid").headers`.',
    ],
)
