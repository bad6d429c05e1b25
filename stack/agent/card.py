"""The agent cards: what each agent advertises, which is not the same as what it enforces."""

from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill

VERSION = "0.1.0"
PATH_0_3 = "/"
PATH_1_0 = "/a2a/v1/invoke"
PATH_REST = "/a2a/v1/rest"
# A gateway may ask for a token and rewrite the addresses, so a shared cache must not keep the card.
CACHE_CONTROL = "private, max-age=60"


def agent_card(origin: str) -> AgentCard:
    triage = AgentSkill(
        id="incident-triage",
        name="Incident triage",
        description="Reads incidents, service status, logs and runbooks, and says what is wrong.",
        tags=["incidents", "logs", "runbooks"],
        examples=["What is the status of the inventory service?", "List the open incidents."],
    )
    remediation = AgentSkill(
        id="remediation",
        name="Remediation",
        description="Restarts a service or resolves an incident, once a named person approves with a reason.",
        tags=["operations", "approval"],
        examples=["Restart the inventory service.", "Resolve INC-002."],
    )
    description = "Helps the on-call engineer of a small online shop to understand and fix incidents."
    return _card("AgentOps Agent", description, [triage, remediation], origin)


def specialist_card(origin: str) -> AgentCard:
    analysis = AgentSkill(
        id="log-analysis",
        name="Log analysis",
        description="Searches a service's logs and reports what they show.",
        tags=["logs"],
        examples=["What do the inventory logs show?"],
    )
    return _card(
        "Log Specialist", "Answers questions about service logs. Changes nothing.", [analysis], origin
    )


def _card(name: str, description: str, skills: list[AgentSkill], origin: str) -> AgentCard:
    # Because a 0.3 interface is listed, the SDK adds 0.3's top-level `url` beside `supportedInterfaces`.
    interfaces = [("JSONRPC", "0.3", PATH_0_3), ("JSONRPC", "1.0", PATH_1_0), ("HTTP+JSON", "1.0", PATH_REST)]
    return AgentCard(
        name=name,
        description=description,
        version=VERSION,
        supported_interfaces=[
            AgentInterface(url=origin + path, protocol_binding=binding, protocol_version=version)
            for binding, version, path in interfaces
        ],
        capabilities=AgentCapabilities(streaming=True),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=skills,
    )
