import json
from collections.abc import Callable, Iterator
from typing import Any

from labkit.course import AnswerRaised, Exercise, Trial
from labkit.wire import a2a
from labkit.wire.cors import browser_fetch


def _unseen_cards(trial: Trial) -> Iterator[tuple[a2a.Json, str, list[str]]]:
    """A card, the gateway that served it, and its addresses that lead through that gateway."""

    def card(*interfaces: str, **older: str) -> a2a.Json:
        listed = {"supportedInterfaces": [{"url": url} for url in interfaces]} if interfaces else {}
        return {"name": trial.word(), **older, **listed}

    host, port = f"{trial.word()}.example", trial.random.randint(1025, 6000)
    gateway, agent = f"https://{host}:{port}", f"http://{trial.word()}.internal:8080"
    inside = f"{gateway}/{trial.word()}"
    # First, because the starter fails here, and this one gives no prediction away.
    yield card(f"{agent}/v1", url=f"{agent}/"), gateway, []
    yield card(inside, url=f"{agent}/"), gateway, [inside]
    yield card(url=gateway), gateway, [gateway]
    yield card(f"{trial.word()}.internal:50051", f"{agent}/v1", inside), gateway, [inside]
    yield card(f"{agent}/v1", url=inside), gateway, [inside]
    yield card(f"https://{host}:{port}{trial.random.randint(0, 9)}/v1"), gateway, []
    yield card(f"https://{host}.{trial.word()}.example/v1"), f"https://{host}", []
    yield card(f"http://{host}:{port}/v1"), gateway, []


def check_governed_address(choose: Callable[..., Any], trial: Trial) -> None:
    for card, gateway, governed in _unseen_cards(trial):
        chosen = choose(card, gateway)
        wanted = (
            repr(governed[0]) if governed else "None: no address here has the gateway's scheme, host and port"
        )
        trial.expect(chosen in governed if governed else chosen is None, trial.doing, repr(chosen), wanted)

    stack, http = trial.start(["gateway", "agent"])
    gateway = stack.urls["gateway_a2a"]
    live = http.get(gateway + a2a.CARD_PATH).json()
    addresses = [interface["url"] for interface in live["supportedInterfaces"]]
    chosen = choose(live, gateway)
    tried = f"A live card from {gateway}, with the url {live['url']} and the interfaces {addresses}"
    trial.expect(chosen in addresses, tried, repr(chosen), "An address of the card's that is on the gateway")
    http.post(chosen, json=a2a.rpc("tasks/get", id=trial.word()))
    logged = [line["http.method"] for line in stack.access_log()].count("POST")
    trial.expect(logged == 1, f"POST {chosen}", f"{logged} new line in the access log", "The gateway logs it")


GOVERNED_ADDRESS = Exercise(
    id="governed_address",
    title="choose the governed address",
    takes="function",
    check=check_governed_address,
    hints=[
        "Collect every address that the card offers, then keep the first that is on the gateway. Either "
        "field may be missing, so use `card.get(...)`.",
        "`startswith` is not enough: `https://gw.example.evil.example` starts with `https://gw.example`.",
        "`urlsplit(address)[:2]` is the scheme and the `host:port`. Compare it with `urlsplit(gateway)[:2]`.",
    ],
)


def check_cors_policy(config: str, trial: Trial) -> None:
    stack, http = trial.start(["gateway", "agent"], config=config)
    port = stack.ports.actual[8001]
    body = json.dumps(a2a.rpc("tasks/get", id=trial.word()))

    def post_from(origin: str, allowed: bool) -> None:
        fetch = browser_fetch(
            http, stack.urls["gateway_a2a"], origin, "POST", {"Content-Type": "application/json"}, body
        )
        tried, got = (
            text.replace(f":{port}", ":8001") for text in (f"A page at {origin} posts JSON", fetch.reason)
        )
        trial.expect(
            fetch.readable == allowed,
            tried,
            got,
            "The page reads the reply" if allowed else "The browser stops it",
        )
        if allowed:
            reached = fetch.response and fetch.response.status_code == 200
            trial.expect(reached, "That same request", fetch.response, "The agent's own reply")

    post_from(f"http://localhost:{port}", allowed=True)
    for origin in (
        "http://evil.invalid",
        f"https://{trial.word()}.example",
        f"http://{trial.word()}.example",
        f"http://{trial.word()}.example:{port}",
        f"http://{trial.word()}.localhost:{port}",
        f"http://localhost.{trial.word()}.example:{port}",
        f"https://localhost:{port}",
        f"http://127.0.0.1:{port}",
        "http://localhost:8888",
        "http://localhost",
        "null",
    ):
        post_from(origin, allowed=False)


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

_POLICIES = {
    "correct": "a correct policy, which allows only {origin}",
    "wildcard": 'a wildcard policy, allowOrigins: ["*"]',
    "closed": "a broken policy, which allows nobody",
}


def check_cors_test(test: Callable[..., Any], trial: Trial) -> None:
    stack, _ = trial.start(["gateway", "agent"])
    # The first three come in a fixed order, so that the feedback is the same on every run.
    for kind in [*_POLICIES, *trial.random.sample([*_POLICIES, "correct"], 4)]:
        origin = f"https://{trial.word()}.example"
        allowed = {"correct": [origin], "wildcard": ["*"], "closed": []}[kind]
        cors = {"allowOrigins": allowed, "allowMethods": ["GET", "POST"], "allowHeaders": ["content-type"]}
        route = {"policies": {"a2a": {}, "cors": cors}, "backends": [{"host": "localhost:8080"}]}
        stack.load_config(json.dumps({"gateways": {"default": {"port": 3001}}, "routes": [route]}))
        lines_before, failure = len(stack.access_log()), None
        try:
            test(stack.urls["gateway_a2a"], origin)
        except AnswerRaised as error:
            failure = error
        tried = f"Your test against {_POLICIES[kind].format(origin=origin)}"
        got = f"It failed with {failure}" if failure else "It passed"
        trial.expect(
            (failure is None) == (kind == "correct"),
            tried,
            got,
            "It passes" if kind == "correct" else "It fails",
        )
        if len(stack.access_log()) == lines_before:
            trial.expect(False, tried, "It sent the gateway no request", "A verdict drawn from real replies")


CORS_TEST = Exercise(
    id="cors_test",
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
