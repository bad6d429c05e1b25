"""The door's capabilities, and the one function that answers for A2A, MCP and REST."""

from dataclasses import dataclass, field

from stack.support.json_input import Json


@dataclass(frozen=True)
class Capability:
    id: str
    name: str
    description: str
    answer: Json = field(default_factory=dict)
    parameters: tuple[str, ...] = ()


REGISTER = (
    Capability(
        "severity-levels",
        "Severity levels",
        "What each incident severity means.",
        {
            "SEV1": "Customers cannot buy.",
            "SEV2": "Some customers are affected, or there is a workaround.",
            "SEV3": "No customer is affected yet.",
        },
    ),
    Capability(
        "escalation-path",
        "Escalation path",
        "Who is paged for an incident, in order.",
        {"order": ["on-call-engineer", "service-owner", "incident-commander"]},
    ),
    Capability(
        "maintenance-window",
        "Maintenance window",
        "When planned restarts may happen.",
        {"day": "Sunday", "from": "02:00", "until": "04:00", "zone": "UTC"},
    ),
    Capability("incident-details", "Incident details", "One incident's record.", parameters=("incident_id",)),
)

# A bare id cannot carry an argument, so a capability that needs one is neither served nor advertised.
OFFERED = tuple(capability for capability in REGISTER if not capability.parameters)


class UnknownCapability(Exception):
    """The caller named nothing in the register."""


class ArgumentsNotSupported(Exception):
    """The capability needs arguments, or the caller sent some."""


def answer(capability_id: str, *, with_arguments: bool = False) -> Json:
    capability = next((each for each in REGISTER if each.id == capability_id), None)
    if capability is None:
        ids = ", ".join(each.id for each in OFFERED)
        raise UnknownCapability(f"This door reads no language. Send exactly one of these ids: {ids}.")
    if capability.parameters:
        needed = ", ".join(capability.parameters)
        raise ArgumentsNotSupported(f"{capability.id} needs {needed}, and this door takes no arguments.")
    if with_arguments:
        raise ArgumentsNotSupported(f"{capability.id} takes no arguments. Send the id alone.")
    return capability.answer
