"""What one learner's team needs from its deployment. Another team's repaired deployment does not meet it."""

import hashlib
from dataclasses import dataclass, replace

from labkit import views
from labkit.labs.capstone.identity import seed

DAY, NIGHT = SHIFTS = ("day", "night")
LOG_TOOL = "search_service_logs"
CHANGES_PATH = "/changes"
PIN_HEADER = "x-agent-version"
TOOLS = (
    "list_incidents",
    "get_incident",
    "get_service_status",
    "search_service_logs",
    "get_runbook",
    "search_runbooks",
)
_BIRDS = (
    "avocet",
    "curlew",
    "egret",
    "heron",
    "ibis",
    "kestrel",
    "lapwing",
    "osprey",
    "petrel",
    "plover",
    "tern",
)
_SPARE_TOOLS = ("search_service_logs", "get_runbook", "search_runbooks")


def number(name: str, purpose: str) -> int:
    """A hash gives the learner and the grader the same number on any Python version. `random` may not."""
    return int.from_bytes(hashlib.sha256(f"capstone 1/{purpose}/{seed(name)}".encode()).digest())


@dataclass(frozen=True)
class Team:
    name: str
    per_minute: int
    model_calls: int
    withheld_tool: str
    shift: str = DAY

    @classmethod
    def of(cls, learner: str, shift: str = DAY) -> "Team":
        team = cls(
            name=f"{_BIRDS[number(learner, 'bird') % len(_BIRDS)]}-{number(learner, 'team') % 10**7:07}",
            per_minute=12 + number(learner, "rate") % 9,
            model_calls=4 + number(learner, "calls") % 3,
            withheld_tool=_SPARE_TOOLS[number(learner, "tool") % len(_SPARE_TOOLS)],
        )
        if shift == DAY:
            return team
        # No day team is an owl. So a deployment of one shift refuses the other's people, and earns nothing.
        name = f"owl-{number(learner, 'night team') % 10**7:07}"
        return replace(team, name=name, withheld_tool=LOG_TOOL, shift=shift)

    @property
    def origin(self) -> str:
        return f"https://{self.name}.shop.example"

    @property
    def audience(self) -> str:
        return f"{self.name}-gateway"

    @property
    def oncall(self) -> str:
        return f"{self.name}-oncall"

    @property
    def backup(self) -> str:
        return f"{self.name}-backup"

    @property
    def reader(self) -> str:
        return f"{self.name}-reader"

    @property
    def prices(self) -> tuple[int, int]:
        """Dollars for a million input tokens, and for a million output tokens."""
        return self.model_calls - 2, self.per_minute

    @property
    def tools(self) -> list[str]:
        return [tool for tool in TOOLS if tool != self.withheld_tool]

    def brief(self) -> views.View:
        offered = ", ".join(f"`{tool}`" for tool in self.tools)
        needs = {
            "Address": "Callers reach the agent over https, at the addresses in the card's "
            "`supportedInterfaces`, and all of those lead through the gateway.",
            "People": f"`{self.oncall}` and `{self.backup}` may call the agent, with a token for the "
            f"audience `{self.audience}`. Nobody else may, by any path.",
            "Ownership": "A task is seen only by the person who began it. An approved restart happens, and "
            "is recorded under the approver's own name.",
            "Browsers": f"The page at `{self.origin}` can use A2A 1.0. No other page can.",
            "Rate": f"The A2A listener admits {self.per_minute} requests in each minute, and no more.",
            "Streams": "A streamed answer reaches the caller in pieces, as the model writes it.",
            "Tools": f"The MCP listener needs a token. It offers {offered}. "
            f"`{self.withheld_tool}` is not offered, and cannot be called.",
            "Model": "The model listener needs the API key. Every call goes to `lab-model`, whichever model "
            "it asks for.",
            "Guards": "A prompt that says to ignore the instructions never reaches the model, in any letter "
            "case. No email address leaves the model listener, streamed or not.",
            "Failures": "A task survives one failed model call. A model that stays down is tried at most "
            "three times.",
            "Spending": f"One message may use {self.model_calls} model calls, and no more.",
            "Evidence": "Every request leaves a line in the access log with its status, refused ones too.",
        }
        if self.shift == NIGHT:
            needs |= self._night_needs(offered)
        rows = "\n".join(f"| **{topic}** | {need} |" for topic, need in needs.items())
        return views.card(f"What team {self.name} needs", views.prose(f"| | Must hold |\n|---|---|\n{rows}"))

    def _night_needs(self, offered: str) -> dict[str, str]:
        return {
            "Tools": f"The MCP listener needs a token. At `/mcp` it offers {offered}. "
            f"Nobody but the reader is offered `{LOG_TOOL}`, or can call it.",
            "Reader": f"`{self.reader}` reads logs, which anyone can write to. At `/mcp` it can call "
            f"`{LOG_TOOL}`, and has no other tool.",
            "Changes": f"At `{CHANGES_PATH}`, the MCP listener serves the server on port 8002. The agent can "
            "call its `list_changes`. That needs a token, and nobody can call its other tools.",
            "Releases": "The candidate was rolled back and stopped. A caller that still sends "
            f"`{PIN_HEADER}` is served like any other, under the same rules and the same rate limit.",
            "Standby": "A standby replica, which the gateway does not call, keeps its tasks in "
            "`incidents.db`. It can show a person the task that they began at the agent.",
            "Alert": "The alert reads `agentgateway_requests_total` for the route named `llm`. Every model "
            "call is counted there with its status, and no other request is.",
            "Bill": f"A model call's log line has its cost: {self.prices[0]} dollars for a million input "
            f"tokens, and {self.prices[1]} for a million output tokens.",
            "Screening": "The screener on port 8003 judges every prompt, and stops one that asks for a "
            "password. While it is down, no prompt reaches the model.",
        }
