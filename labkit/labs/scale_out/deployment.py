"""Runs the learner's deployment. The gateway's draw is random, so the check tries each backend alone."""

import json
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.routes import document_of, routes_in
from labkit.wire import a2a
from labkit.wire.client import AgentClient
from labkit.wire.replies import restarted_services, state_in, summary, task_in, tool_results
from stack.launcher import IDENTITY_HEADER

PORTS = {"agent": 8080, "replica": 8082}
SETTINGS = {"AGENT_STORE", "AGENT_TRUSTED_IDENTITY_HEADER"}


def _expect_shape(answer: Any, trial: Trial) -> None:
    trial.probe("shape")
    trial.expect(
        isinstance(answer, dict)
        and isinstance(answer.get("gateway"), str)
        and all(isinstance(answer.get(name), dict) and answer[name].keys() <= SETTINGS for name in PORTS),
        "Reading `two_replicas`",
        answer,
        "A config as text under `gateway`. Under `agent` and `replica`, no settings but "
        + " and ".join(sorted(SETTINGS)),
    )


def _expect_equal_shares(config: str, trial: Trial) -> None:
    trial.probe("one-route")
    routes = routes_in(config)
    trial.expect(len(routes) == 1, "Counting the routes", len(routes), "One route")
    shares: dict[str, int] = {}
    for backend in routes[0].get("backends") or []:
        host = str(backend.get("host")).replace("127.0.0.1", "localhost")
        if weight := backend.get("weight", 1):
            shares[host] = shares.get(host, 0) + weight
    trial.probe("both-replicas-equally")
    hosts = [f"localhost:{port}" for port in PORTS.values()]
    ok = sorted(shares) == hosts and len(set(shares.values())) == 1
    trial.expect(ok, "Reading the backends and their weights", shares, f"{' and '.join(hosts)}, equally")


def _only(config: str, port: int) -> str:
    document = document_of(config)
    listeners = [listener for bind in document.get("binds") or [] for listener in bind["listeners"]]
    for holder in (document, *listeners):
        for route in holder.get("routes") or []:
            route["backends"] = [{"host": f"localhost:{port}"}]
    return json.dumps(document)


def _check(answer: Any, trial: Trial) -> None:
    _expect_shape(answer, trial)
    config, caller = answer["gateway"], f"ops-{trial.word()}"
    stack, http = trial.start(["gateway"], config=config, bare=True)
    _expect_equal_shares(config, trial)
    trial.probe("listens-on-3001")
    trial.expect(3001 in stack.gateway_ports, "The gateway's ports", stack.gateway_ports, "3001")
    stack.recover(["tools", "model"])
    for name in PORTS:
        stack.start(name, **answer[name])
    desk = AgentClient(http, stack.urls["gateway_a2a"], {IDENTITY_HEADER: caller})

    def ask_for_a_restart(name: str) -> a2a.Json:
        trial.probe("takes-a-message")
        reply = desk.post(a2a.send("Restart the inventory service"))
        tried = f"Asking for a restart through the gateway, which picks `{name}`"
        trial.expect(state_in(reply) == "input-required", tried, summary(reply), "A task that pauses")
        return a2a.task(reply)

    stack.load_config(_only(config, PORTS["agent"]))
    paused = ask_for_a_restart("agent")
    for first, name in [("agent", "replica"), ("replica", "agent")]:
        stack.load_config(_only(config, PORTS[name]))
        trial.probe("card-names-the-gateway")
        card = http.get(desk.url + a2a.CARD_PATH)
        address = card.json()["supportedInterfaces"][0]["url"] if card.is_success else card
        wanted = "The gateway's address. A client that reads this one would always call one replica"
        tried = f"The first of the `supportedInterfaces` in the card of `{name}`"
        trial.expect(str(address).startswith(desk.url), tried, address, wanted)

        trial.probe("approval-crosses")
        reply = desk.post(a2a.confirm(paused, "The pool is exhausted."))
        tried = f"`{first}` asked for an approval, and the gateway sends it to `{name}`"
        wanted = "The task is found. It needs the same store, and the same idea of who is calling"
        trial.expect(task_in(reply), tried, summary(reply), wanted)
        trial.probe("approver-is-recorded")
        task = a2a.task(reply)
        named = [one["confirmation"]["approved_by"] for one in tool_results(task, "restart_service")]
        ok = restarted_services(task) and named == [caller]
        trial.expect(ok, tried, summary(reply), f"A restart, approved by the caller in {IDENTITY_HEADER}")

        trial.probe("conversation-crosses")
        reply = desk.post(a2a.send("What did I ask before?", contextId=paused["contextId"]))
        tried = f"A conversation began at `{first}`, and goes on at `{name}`"
        trial.expect("Restart the" in summary(reply), tried, summary(reply), "It quotes the first message")
        if name == "replica":
            paused = ask_for_a_restart(name)


TWO_REPLICAS = Exercise(
    id="two_replicas",
    title="Deploy two replicas",
    takes="data",
    check=_check,
    hints=[
        "Compare the two replicas' settings. They differ in two ways, and each one loses a task.",
        "A task belongs to a caller. A replica that reads no header does not know that it is yours.",
        "Give both the same `AGENT_STORE` and the same header. Add `- host: localhost:8082` to `backends`, "
        "and give the route `policies: {a2a: {}}`.",
    ],
)
