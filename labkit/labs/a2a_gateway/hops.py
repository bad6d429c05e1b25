"""When an A2A hop is worth its cost. These questions apply a stated rule and measure nothing."""

from labkit import views
from labkit.course import Option, Sentence, Several

HELPERS = [
    Option(
        "summariser",
        "A log summariser that your team writes, and releases along with the agent",
        "The summariser has the same owner, release and privileges. A hop would add only ways to fail.",
    ),
    Option(
        "refunds",
        "A refunds agent that the finance team runs and releases",
        "You cannot import what another team deploys. A2A is the contract between your releases and theirs.",
    ),
    Option(
        "long_prompt",
        "A triage step whose instructions have grown too long to keep in one file",
        "Long instructions call for another module, or a helper in the same process. They need no network.",
    ),
    Option(
        "database",
        "A helper that holds a database password which the agent must never see",
        "Code in one process shares its memory. Only a separate process can keep a secret from the agent.",
    ),
]
BOUNDARIES = {"refunds": "owner, release", "database": "trust"}

WORTH_A_HOP = Several(
    id="worth_a_hop",
    prompt="Which of these would you put behind an A2A hop?",
    options=HELPERS,
    observe=lambda: list(BOUNDARIES),
    show=lambda: (
        views.text(
            "No request can settle this one. It applies a rule of thumb: pay for a hop only to cross a "
            "boundary."
        )
        + views.table(
            {"helper": one.label, "boundary crossed": BOUNDARIES.get(one.key, "none")} for one in HELPERS
        )
    ),
    explanation="A hop brings all that you met today: a card that can mislead, an identity to prove, "
    "timeouts, a second task store and streams that die. That is a fair price for a boundary of ownership, "
    "release or trust, and a poor one for tidier code. Lab 3.6 measures the cost.",
)

STILL_OPEN = Sentence(
    id="first_thing_to_fix",
    prompt="In one sentence: what would you fix first before letting other teams reach this agent, and why?",
    explanation="Close the agent's own port to all but the gateway, because until then every gateway policy "
    "is optional. Authentication comes next, since neither CORS nor a shared bucket knows who is calling.",
)

QUESTIONS = [WORTH_A_HOP, STILL_OPEN]
