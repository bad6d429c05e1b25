"""Three parties can name a model: the caller, the provider and an alias."""

from collections.abc import Sequence

import httpx

from labkit import views
from labkit.course import Choice, Option, Other
from labkit.views.base import shorten
from labkit.wire import chat
from labkit.wire.replies import request_body


def _asked_for(reply: httpx.Response) -> str:
    return str(request_body(reply).get("model"))


def _call_for(name: str, replies: Sequence[httpx.Response]) -> httpx.Response:
    """The call that asked for `name`, or the last call if none did."""
    return next((reply for reply in replies if _asked_for(reply) == name), replies[-1])


def _outcome(name: str, replies: Sequence[httpx.Response], *offered: str) -> str:
    """What became of the call that asked for `name`."""
    reply = _call_for(name, replies)
    asked, model = _asked_for(reply), chat.answered_by(reply)
    # The model server's errors are JSON, and the gateway's are not.
    is_json = "json" in reply.headers.get("content-type", "")
    outcome = "refused" if reply.is_client_error and not is_json else model
    if asked == name and outcome in offered:
        return outcome
    got = f"{model} answered" if model else f"got HTTP {reply.status_code} {shorten(reply.text)}"
    return Other(f"The script asked for {asked}, and {got}")


def _show_names(name: str, replies: Sequence[httpx.Response]) -> views.View:
    rows = [
        {
            "asked for": _asked_for(reply),
            "HTTP status": reply.status_code,
            "answered by": chat.answered_by(reply) or "no model",
        }
        for reply in replies
    ]
    return views.table(rows, mark=lambda row: len(rows) > 1 and row["asked for"] == name)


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
    observe=lambda reply: _outcome("large-1", [reply], "large-1", "small-1", "refused"),
    show=lambda reply: _show_names("large-1", [reply]),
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
    observe=lambda replies: _outcome("huge-9", replies, "refused", "small-1", "huge-9"),
    show=lambda replies: _show_names("huge-9", replies),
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
    observe=lambda replies: _outcome("smart", replies, "small-1", "large-1", "fast", "smart"),
    show=lambda replies: _show_names("smart", replies),
    explanation="The order is **the pin first, then the aliases**: `smart` became `fast`, and `fast` became "
    "`small-1`. So a pin is never a default. It takes the choice away from every caller, and the jobs that "
    "need the large model now get the small one without being told.",
)

QUESTIONS = [WHO_PICKS, NO_ALIAS, BOTH]
