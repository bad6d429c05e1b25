import pytest

from stack.agent.settings import read_settings
from stack.support.errors import StackError

REQUIRED = {
    "LAB_MODEL": "m",
    "AGENT_MODEL_URL": "http://localhost:4000/v1",
    "AGENT_MCP_URL": "http://localhost:3000/mcp",
}


def test_the_defaults_are_the_courses():
    settings = read_settings({**REQUIRED, "OTHER": "x", "AGENT_MAX_TOKENS_PER_SESSION": ""})
    assert (settings.a2a_max_llm_calls, settings.model_timeout_s, settings.tool_timeout_s) == (12, 60, 30)
    assert (settings.max_retries, settings.retry_backoff_s, settings.drain_timeout_s) == (2, 0.5, 10)
    assert not (settings.a2a_streaming or settings.writes_disabled)
    assert settings.max_tokens_per_session is settings.trusted_identity_header is None


@pytest.mark.parametrize("value", ["true", "True", " TRUE\r", "1", "yes"])
def test_a_switch_is_read_as_people_type_it(value):
    assert read_settings({**REQUIRED, "AGENT_WRITES_DISABLED": value}).writes_disabled


def test_every_bad_setting_is_named_at_startup(stack):
    bad = {
        "AGENT_A2A_MAX_LLM_CALLS": 0,
        "AGENT_MODEL_TIMEOUT_S": "nan",
        "AGENT_A2A_STREAMING": "perhaps",
        "AGENT_MCP_URL": "localhost:3000",
        "AGENT_CA_FILE": __file__,
        "AGENT_MCP_TOKEN": "top secret",
        "AGENT_WRITE_DISABLED": "true",
        "agent_tool_timeout_s": 1,
    }
    with pytest.raises(StackError) as refusal:
        stack.restart("agent", **bad)
    report = str(refusal.value)
    assert [name for name in bad if f"{name}:" not in report] == []
    assert "Did you mean AGENT_WRITES_DISABLED?" in report and "Did you mean AGENT_TOOL_TIMEOUT_S?" in report
    assert "top secret" not in report
