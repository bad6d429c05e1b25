"""The last exercise: the gateway's route to the agent. No rule depends on the agent, so a stub stands in."""

import json

from labkit.course import Exercise, Trial
from labkit.course.probes import matching, values_named_in
from labkit.course.stub_server import StubResponse, stub_server
from labkit.wire import a2a
from labkit.wire.cors import browser_fetch
from stack.launcher import COURSE_PORTS

WEB_CLIENT = f"http://localhost:{COURSE_PORTS['web']}"


def check_agent_route(config: str, trial: Trial) -> None:
    agent, name = trial.cleanup.enter_context(stub_server()), trial.word()
    agent.reply = StubResponse(
        json.dumps({"name": name, "supportedInterfaces": [{"url": f"http://{agent.address}/"}]})
    )
    stack, http = trial.start(["gateway"], config=config, external={9999: agent.server_port})
    trial.probe("listens-on-3001")
    listens = "gateway_a2a" in stack.urls
    trial.expect(listens, "Looking for port 3001", "It is open" if listens else "It is closed", "It is open")
    gateway, body = stack.urls["gateway_a2a"], json.dumps(a2a.send(trial.word(), "1.0"))

    def expect_page(origin: str, method: str, allowed: bool) -> None:
        sent = stack.with_real_ports(origin)
        if method == "GET":
            tried, fetched = "fetches the card", browser_fetch(http, gateway + a2a.CARD_PATH, sent)
        else:
            tried, headers = "posts a message", {"Content-Type": "application/json", **a2a.VERSION_1_0}
            fetched = browser_fetch(http, gateway, sent, method, headers, body)
        reads = fetched.readable and fetched.response is not None and name in fetched.response.text
        got = fetched.response if fetched.readable and not reads else fetched.reason.replace(sent, origin)
        wanted = "The page reads the agent's reply" if allowed else "The browser stops it"
        trial.expect(reads == allowed, f"A page at {origin} {tried}", got, wanted)

    trial.probe("serves-the-card")
    card, tried = http.get(gateway + a2a.CARD_PATH), "Fetching the card through the gateway"
    trial.expect(name in card.text, tried, card, "The card of the agent at localhost:9999")
    trial.probe("card-names-the-gateway")
    address = card.json()["supportedInterfaces"][0]["url"]
    wanted = f"The gateway's address, {gateway}. The policy `a2a` puts it there."
    trial.expect(address.rstrip("/") == gateway, tried, f"Its address is {address}", wanted)

    trial.probe("web-client-reads-card")
    expect_page(WEB_CLIENT, "GET", allowed=True)
    trial.probe("web-client-posts")
    expect_page(WEB_CLIENT, "POST", allowed=True)
    trial.probe("refuses-other-pages")
    named = [one.replace("*", trial.word()) for one in matching(values_named_in(config), "https?://[!-~]+")]
    others = [f"https://{trial.word()}.example", "null", "http://localhost:8888", *named]
    for origin in (one for one in others if one.lower() != WEB_CLIENT):
        expect_page(origin, "GET", allowed=False)
        expect_page(origin, "POST", allowed=False)


AGENT_ROUTE = Exercise(
    id="agent_route",
    title="a route to your agent",
    takes="text",
    check=check_agent_route,
    hints=[
        "Put `a2a` and `cors` under `policies`, with the same indent. Add one at a time, and run the check "
        "after each.",
        "An origin has no path, and no slash at the end. `*` would let every page in.",
        'Under `cors`, write `allowOrigins: ["http://localhost:8001"]` and '
        "`allowHeaders: [content-type, a2a-version]`.",
    ],
)
