"""Three parties can name a model: the caller, the provider and an alias."""

import json
from collections.abc import Sequence

import httpx

from labkit import views
from labkit.course import Choice, Option


def answered_by(reply: httpx.Response) -> str:
    return str(reply.json()["model"]) if reply.is_success else "refused"


def _show_names(replies: Sequence[httpx.Response]) -> views.View:
    rows = [
        {
            "asked for": json.loads(reply.request.content).get("model"),
            "HTTP status": reply.status_code,
            "answered by": answered_by(reply),
        }
        for reply in replies
    ]
    return views.table(rows, mark=lambda row: len(rows) > 1 and row is rows[-1])


WHO_PICKS = Choice(
    id="caller_or_config",
    prompt="The config says `small-1`. A script asks for `large-1`. Which model answers?",
    options=[
        Option(
            "large-1",
            "large-1, as the script asked",
            "The provider's `model` reads like a default, but it replaces the caller's choice every time.",
        ),
        Option("small-1", "small-1, as the config says"),
        Option(
            "refused",
            "Neither: the call is refused",
            "The gateway does not compare the two names. It writes one over the other.",
        ),
    ],
    observe=answered_by,
    show=lambda reply: _show_names([reply]),
    explanation="The gateway rewrote the request's body, so one line of config now picks the model for "
    "every script. This is called **pinning**. The script got 200 and no warning, and the only sign is "
    "`model` in the reply. When you compare models or add up costs, go by the name that came back.",
)

NO_ALIAS = Choice(
    id="a_name_with_no_alias",
    prompt="A script asks for `huge-9`, a costly model that is not in the config. What happens?",
    options=[
        Option(
            "refused",
            "The gateway refuses the call",
            "The aliases look like a menu, but nothing checks a name against them.",
        ),
        Option(
            "small-1",
            "It goes to small-1, the first alias",
            "The order of the aliases means nothing, and none of them is a default.",
        ),
        Option("huge-9", "It goes to huge-9, unchanged"),
    ],
    observe=lambda replies: answered_by(replies[-1]),
    show=_show_names,
    explanation="Aliases **translate, and do not restrict**. A name that matches none goes on as it is, so "
    "with no pin a script can use any model that your account can.",
)

BOTH = Choice(
    id="alias_and_provider_model",
    prompt="The aliases are as before, and the provider's model is `fast`. A script asks for `smart`. Which "
    "name reaches the model server?",
    options=[
        Option("small-1", "small-1"),
        Option(
            "large-1",
            "large-1",
            "That needs the aliases to see `smart`. By the time they are consulted, the pin has replaced it.",
        ),
        Option(
            "fast",
            "fast",
            "That would be so if the pin came last. The aliases come after it, and translate the pinned "
            "name.",
        ),
        Option("smart", "smart", "A pin always replaces the caller's name, even one that is an alias."),
    ],
    observe=lambda replies: answered_by(replies[-1]),
    show=_show_names,
    explanation="The order is **the pin first, then the aliases**: `smart` became `fast`, and `fast` became "
    "`small-1`. So a pin is never a default. It takes the choice away from every caller, and the jobs that "
    "need the large model now get the small one without being told.",
)

QUESTIONS = [WHO_PICKS, NO_ALIAS, BOTH]
