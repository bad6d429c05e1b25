"""The card, and where it sends a client."""

import httpx

from labkit import views
from labkit.course import Fields, Number, Option, Other, Several
from labkit.observe.traffic import Traffic
from labkit.wire import a2a
from labkit.wire.cors import ALLOW_ORIGIN
from labkit.wire.replies import state_in


def _two_cards(raw: a2a.Json, governed: a2a.Json) -> tuple[a2a.Json, a2a.Json] | Other:
    if all("name" in document for document in (raw, governed)):
        return raw, governed
    return Other("At least one of the two replies is not an agent card.")


CARD_DIFF = Fields(
    id="card_diff",
    prompt="You fetch the card twice: straight from the agent, and through the gateway. Which fields differ?",
    options=[
        Option(
            "name",
            "name",
            "`name` is the agent's own. The gateway changes where it is reached, not who it is.",
        ),
        Option("skills", "skills", "The gateway neither filters nor reads `skills`."),
        Option(
            "url",
            "url",
            "It looks as if `url` should move, and in a card with no `supportedInterfaces` it does. "
            "When a card has both, the gateway rewrites the list and stops.",
        ),
        Option(
            "supportedInterfaces[].url",
            "supportedInterfaces[].url",
            "The gateway does more than relay the card: it rewrites each interface's address to its own.",
        ),
        Option(
            "capabilities",
            "capabilities",
            "The gateway passes streams through, so it has no capability to take away.",
        ),
    ],
    observe=_two_cards,
    show=lambda raw, governed: views.json_diff(
        raw, governed, ("raw_card", "gateway_card"), pin=("name", "url", "skills[].id")
    ),
    explanation="The agent knows only its own address, so the gateway rewrites the card on its way out. "
    "Otherwise every client would discover the agent at the front door and then walk around to the back. "
    "But look at the top-level `url`: it still names the agent. agentgateway v1.4.1 does the same with a "
    "card that has both forms.",
)

DISCOVERY_COST = Number(
    id="discovery_cost",
    prompt="You fetch the card three times through the gateway. How many calls does the model receive?",
    unit="calls",
    notes={
        3: "The agent does not ask the model to describe it. The card is a fixed document.",
        1: "There is no first call to cache. The card is a fixed document.",
    },
    too_high="The card is a fixed document, and no model writes it.",
    observe=lambda traffic: len(traffic.model_calls),
    show=lambda traffic: (
        views.sequence(traffic.hops) + views.facts({"Calls the model received": len(traffic.model_calls)})
    ),
    explanation="Discovery costs no model call, so it is a cheap way to see that the gateway reaches the "
    "agent. For the same reason it proves nothing about the model or the tools.",
)


def _logged(reply: httpx.Response, traffic: Traffic, *, sent_last: bool) -> bool:
    """A hop has no address, so two replies with the same status are told apart by their order."""
    hops = [hop for hop in traffic.hops if hop.route[0] == "notebook" and hop.status == reply.status_code]
    return bool(hops) and hops[-1 if sent_last else 0].route[1] == "gateway"


def _treatment(by_interface: httpx.Response, by_url: httpx.Response, traffic: Traffic) -> list[str]:
    holds = {
        "answered": state_in(by_url) == "completed",
        "limited": by_url.status_code == 429,
        "origin_checked": ALLOW_ORIGIN in by_url.headers,
        "logged": _logged(by_url, traffic, sent_last=True),
    }
    return [key for key, so in holds.items() if so]


def _show_both(by_interface: httpx.Response, by_url: httpx.Response, traffic: Traffic) -> views.View:
    rows = [
        {
            "request": name,
            "address": reply.request.url,
            "status": reply.status_code,
            "Access-Control-Allow-Origin": reply.headers.get(ALLOW_ORIGIN, "(absent)"),
            "in the access log": "yes" if _logged(reply, traffic, sent_last=reply is by_url) else "no",
        }
        for name, reply in (("by_interface", by_interface), ("by_url", by_url))
    ]
    return views.table(rows) + views.sequence(traffic.hops)


FOLLOWING_URL = Several(
    id="following_url",
    prompt="The gateway's bucket is empty. An older client, holding the card that came **through the "
    "gateway**, sends a message to its top-level `url`. What is true of that message?",
    options=[
        Option(
            "limited",
            "It is refused with 429",
            "The bucket lives in the gateway, and this message never went there.",
        ),
        Option(
            "answered",
            "The agent completes the task",
            "The agent has no rate limit of its own, so it answered.",
        ),
        Option(
            "origin_checked",
            "Its Origin header is checked against the gateway's list",
            "The origin check is a gateway policy too. The agent has no list of its own.",
        ),
        Option(
            "logged",
            "It appears in the gateway's access log",
            "The log shows the agent's own calls to its model and tools, but not the message that caused "
            "them.",
        ),
    ],
    observe=_treatment,
    show=_show_both,
    explanation="A gateway governs only the traffic that passes through it. This client did nothing wrong: "
    "it believed the card, and so skipped the rate limit, the origin check and the log at once. A client "
    "can protect itself by choosing its address with care, as you will next. An operator has to make the "
    "agent's own port unreachable from anywhere but the gateway.",
)

QUESTIONS = [CARD_DIFF, DISCOVERY_COST, FOLLOWING_URL]
