"""Who may import whom."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SERVICES = ["gateway", "agent", "tools", "model", "web", "screener", "studio", "guard", "door"]


def imports_under(folder):
    found = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                found |= {f"{node.module}.{alias.name}" for alias in node.names}
    assert found
    return found


def services_imported_under(folder):
    return {name.split(".")[1] for name in imports_under(folder) if name.startswith("stack.")} & set(SERVICES)


def test_the_stack_never_imports_labkit():
    assert not [name for name in imports_under("stack") if name.startswith("labkit")]


@pytest.mark.parametrize("service", SERVICES)
def test_services_meet_only_on_the_wire(service):
    assert services_imported_under(f"stack/{service}") <= {service}


def test_labkit_sees_the_agent_only_from_outside():
    # It validates the gateway's configs, and signs requests with the guard's library.
    assert services_imported_under("labkit") <= {"gateway", "guard"}
