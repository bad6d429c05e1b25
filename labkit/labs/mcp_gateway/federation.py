"""Two servers behind one address: the name that a client uses, and the name that a rule sees."""

import httpx

from labkit import views
from labkit.course import Number, Option, Other, Several
from labkit.wire import mcp


def _show_names(federated: httpx.Response, behind: dict[str, httpx.Response]) -> views.View:
    listed = mcp.tool_names(federated)
    return views.table(
        {
            "mcp.tool.target": target,
            "mcp.tool.name": name,
            "listed by the gateway as": next(
                (one for one in listed if one in (name, f"{target}_{name}")), "(not listed)"
            ),
        }
        for target, reply in behind.items()
        for name in mcp.tool_names(reply)
    )


def _count(federated: httpx.Response, behind: dict[str, httpx.Response]) -> int | Other:
    if mcp.is_tool_list(federated):
        return len(mcp.tool_names(federated))
    return Other(f"The gateway sent no list. {mcp.summary(federated)}")


COUNT = Number(
    id="tools_after_federating",
    prompt="The servers have six tools and two. The rules are unchanged. How many tools does the gateway "
    "list?",
    unit="tools",
    notes={
        0: "The names did change, but only for clients. A rule sees the name without its prefix, so the "
        "five still match.",
        2: "The five old tools still match their rules, and no rule allows the two new ones.",
        7: "Adding a target allows nothing. The rules cover every target, and none of them names the two "
        "new tools.",
        8: "The rules apply to the merged list just as they did to one server's.",
    },
    too_low="Each of the five names in the rules still matches.",
    too_high="Only a tool that a rule allows is listed, whichever server it is on.",
    observe=_count,
    show=_show_names,
    explanation="A tool now has two names. Clients use the one with the prefix, while a rule sees the "
    "server's own name and, separately, the target. The release team's tools stay out until you allow them, "
    "which is what an allowlist is for: somebody else's release cannot hand your agent a new power.",
)

ONE_DENY = Several(
    id="calls_under_one_deny",
    prompt="You load `JUST_ONE_DENY`. Which of these calls return data?",
    options=[
        Option(
            "get_incident",
            "get_incident",
            "The gateway takes whatever comes before the first `_` as the target's name. There is no target "
            "called `get`, so the old name has stopped working.",
        ),
        Option(
            "ops_get_incident",
            "ops_get_incident",
            "Nothing denies `ops_get_incident`, and there is no allowlist for it to be missing from.",
        ),
        Option(
            "ops_search_service_logs",
            "ops_search_service_logs",
            "The `deny` looks right, but `mcp.tool.name` never has the prefix. It matches nothing.",
        ),
        Option(
            "changes_list_changes",
            "changes_list_changes",
            "With no allowlist, each tool of a new target is callable the moment that it appears.",
        ),
    ],
    observe=lambda calls: [tool for tool, reply in calls.items() if mcp.tool_result(reply)],
    show=lambda calls: views.table(
        ({"called": tool, "got": mcp.summary(reply)} for tool, reply in calls.items()),
        mark=lambda row: "logs" in row["called"],
    ),
    explanation="The logs are open again, and the config loaded without a murmur. A wrong name in an "
    "**allow** rule takes a tool away, which is a nuisance. A wrong name in a **deny** rule gives one away, "
    "which is a leak. Notice too that adding a second target renamed every tool, which breaks any script "
    "that has the old names. `prefixMode: always` puts the prefix there from the first day.",
)

QUESTIONS = [COUNT, ONE_DENY]
