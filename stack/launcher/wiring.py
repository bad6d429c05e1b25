"""The settings that connect the services to one another."""

from collections.abc import Mapping

from stack.launcher.credentials import AUDIENCE, ISSUER, Credentials

FAKE_MODEL = "lab-model"
AGENT_SUBJECT = "agentops-agent"
IDENTITY_HEADER = "x-verified-subject"
_AGENT_TOKEN_LIFETIME_S = 365 * 86400  # Outlasts the stack, however far a lab advances the clock.


def through_the_gateway(origins: Mapping[str, str], credentials: Credentials) -> dict[str, str]:
    return {
        "AGENT_MCP_URL": f"{origins['gateway_mcp']}/mcp",
        "AGENT_MODEL_URL": f"{origins['gateway_llm']}/v1",
        "AGENT_CA_FILE": str(credentials.ca),
    }


def direct(origins: Mapping[str, str], model_url: str | None) -> dict[str, str]:
    return {
        "AGENT_MCP_URL": f"{origins['tools']}/mcp",
        "AGENT_MODEL_URL": model_url or f"{origins['model']}/v1",
    }


def secured(credentials: Credentials, now: float) -> dict[str, str]:
    return {
        "AGENT_TRUSTED_IDENTITY_HEADER": IDENTITY_HEADER,
        "AGENT_MCP_TOKEN": credentials.token(AGENT_SUBJECT, now, _AGENT_TOKEN_LIFETIME_S),
        "AGENT_MODEL_API_KEY": credentials.api_key,
    }


def verifier(credentials: Credentials) -> dict[str, str]:
    """For a service that checks the stack's tokens itself."""
    return {"LAB_JWKS": credentials.variables["LAB_JWKS"], "LAB_ISSUER": ISSUER, "LAB_AUDIENCE": AUDIENCE}
