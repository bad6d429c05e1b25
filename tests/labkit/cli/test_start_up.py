import subprocess
import sys


def modules_after(*statements):
    report = "atexit.register(lambda: print(*(name for name, module in sys.modules.items() if module)))"
    script = "\n".join(["import atexit, sys", report, *statements])
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def modules_after_labkit(*arguments):
    return modules_after(f"sys.argv[1:] = {arguments!r}", "from labkit.cli import main", "main()")


def test_help_imports_no_slow_library():
    assert not modules_after_labkit("--help") & {"httpx", "nbformat", "pydantic", "stack.launcher"}


def test_commands_skip_the_grammar_that_jsonschema_would_load(tmp_path):
    assert "rfc3987_syntax" in modules_after("import nbformat"), "`main` no longer needs to block it."
    loaded = modules_after_labkit("init", str(tmp_path))
    assert "nbformat" in loaded
    assert not loaded & {"rfc3987_syntax", "lark"}
