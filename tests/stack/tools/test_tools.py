"""The two MCP servers, through the official client."""

import json
import sqlite3
from contextlib import asynccontextmanager, closing

import anyio
import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from stack.launcher import Stack
from stack.support.errors import StackError
from stack.world.database import open_database
from tests.stack.agent.caller import NO_TLS, client, envelope

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def stack():
    with Stack(["tools", "changes"]) as stack:
        yield stack


@asynccontextmanager
async def connect(url, mode="2026-07-28"):
    async with (
        httpx2.AsyncClient(trust_env=False, verify=NO_TLS, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as session,
    ):
        yield session


async def call(stack, tool, server="tools", /, **arguments):
    async with connect(stack.urls[server]) as session:
        result = await session.call_tool(tool, arguments)
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.is_error == ("error" in result.structured_content)
    return result.structured_content


@pytest.mark.parametrize("mode", ["legacy", "auto", "2026-07-28"])
async def test_six_reads_are_served_in_both_protocol_families(stack, mode):
    async with connect(stack.urls["tools"], mode) as session:
        tools = (await session.list_tools()).tools
        status = await session.call_tool("get_service_status", {"name": " Inventory"})
    assert {tool.name: list(tool.input_schema["properties"]) for tool in tools} == {
        "list_incidents": ["status", "service"],
        "get_incident": ["incident_id"],
        "get_service_status": ["name"],
        "search_service_logs": ["service", "query", "limit"],
        "get_runbook": ["slug"],
        "search_runbooks": ["query", "limit"],
    }
    assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
    assert status.structured_content["status"] == "degraded"
    assert status.structured_content["open_incidents"] == ["INC-002"]


async def test_every_incident_leads_to_a_runbook_and_to_logs(stack):
    incidents = (await call(stack, "list_incidents"))["incidents"]
    assert incidents[0]["id"] == "INC-002"
    for listed in incidents:
        incident = (await call(stack, "get_incident", incident_id=listed["id"].lower()))["incident"]
        assert (await call(stack, "get_runbook", slug=incident["runbook"]))["body"]
        assert (await call(stack, "search_service_logs", service=incident["service"]))["lines"]


async def test_filters_and_limits(stack):
    assert (await call(stack, "list_incidents", status="open", service="search"))["count"] == 1
    assert (await call(stack, "list_incidents", status="resolved", service="search"))["count"] == 0
    lines = (await call(stack, "search_service_logs", service="inventory", query="error", limit=2))["lines"]
    assert [line["level"] for line in lines] == ["ERROR"] * 2 and lines[0]["ts"] > lines[1]["ts"]
    for literal in ("%", "' OR 1=1 --"):
        assert (await call(stack, "search_service_logs", service="inventory", query=literal))["count"] == 0
    found = await call(stack, "search_runbooks", query="the service has high latency", limit=1)
    assert [runbook["slug"] for runbook in found["runbooks"]] == ["high-latency"]


@pytest.mark.parametrize(
    ("tool", "arguments", "error"),
    [
        ("get_service_status", {"name": "mainframe"}, "The services are: auth, checkout"),
        ("get_service_status", {}, "name: Field required"),
        ("get_incident", {"incident_id": "INC-999"}, "no incident 'INC-999'"),
        ("get_runbook", {"slug": "../../secrets"}, "no runbook"),
        ("list_incidents", {"status": "burning"}, "'open', 'investigating' or 'resolved'"),
        ("search_service_logs", {"service": "search", "limit": 101}, "less than or equal to 100"),
        ("search_service_logs", {"service": "search", "limit": -1}, "greater than or equal to 1"),
        ("search_runbooks", {"query": "pool", "limit": 4}, "less than or equal to 3"),
        ("search_runbooks", {"query": "x" * 201}, "at most 200 characters"),
    ],
)
async def test_a_refusal_names_its_cause(stack, tool, arguments, error):
    assert error in (await call(stack, tool, **arguments))["error"]


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_a_tool_that_does_not_exist_is_a_protocol_error(stack, mode):
    async with connect(stack.urls["tools"], mode) as session:
        with pytest.raises(MCPError, match="Unknown tool: restart_service") as refusal:
            await session.call_tool("restart_service", {"name": "inventory"})
    assert refusal.value.code == -32602


async def test_the_second_server_holds_the_changes(stack):
    (change,) = (await call(stack, "list_changes", "changes", service="inventory"))["changes"]
    assert await call(stack, "get_change", "changes", change_id=change["id"]) == change
    assert "error" in await call(stack, "get_change", "changes", change_id="CHG-999")


async def test_a_stalled_call_is_listed_and_waits_for_a_reset(stack):
    stack.call("tools", "reset")
    stack.call("tools", "script", behaviour="stall", tool="list_incidents")
    answers = []

    async def stalled():
        answers.append(await call(stack, "list_incidents"))

    async with anyio.create_task_group() as group:
        group.start_soon(stalled)
        while not stack.call("tools", "calls"):
            await anyio.sleep(0.005)
        assert (await call(stack, "get_incident", incident_id="INC-001"))["incident"]["id"] == "INC-001"
        assert stack.call("tools", "calls")[0] == {"name": "list_incidents", "arguments": {}}
        assert answers == []
        stack.call("tools", "reset")
    assert answers[0]["count"] == 6
    with pytest.raises(StackError, match="can only 'stall'"):
        stack.call("tools", "script", behaviour="explode")


@pytest.mark.parametrize(
    ("headers", "status"),
    [({"Host": "localhost"}, 200), ({"Host": "evil.invalid"}, 421), ({"Origin": "http://evil.invalid"}, 403)],
)
def test_only_loopback_names_are_served(stack, headers, status):
    with client(stack.urls["tools"], Accept="application/json, text/event-stream", **headers) as http:
        assert http.post("/mcp", json=envelope("tools/list")).status_code == status


def test_the_tools_connection_cannot_write(tmp_path):
    with open_database(tmp_path / "odd ?#% name.db", read_only=True) as db:
        assert db.execute("SELECT * FROM services").fetchall()
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            db.execute("DELETE FROM logs")


def test_a_database_of_another_kind_is_refused_and_left_alone(tmp_path):
    newer, text = tmp_path / "newer.db", tmp_path / "text.db"
    with closing(sqlite3.connect(newer)) as db:
        db.executescript("CREATE TABLE kept (a); PRAGMA user_version = 2")
    text.write_text("not a database " * 100)
    for path, cause in ((newer, "schema version 2"), (text, "not a database")):
        before = path.read_bytes()
        with pytest.raises(StackError, match=cause), open_database(path):
            pass
        assert path.read_bytes() == before
