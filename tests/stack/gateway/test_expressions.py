"""The limits and the error messages of CEL. differential/test_cel.py holds what expressions mean."""

# ruff: noqa: SIM905

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from multidict import CIMultiDict

from stack.gateway.exchange import Body, Exchange
from stack.gateway.expressions import Expression
from stack.gateway.regexes import compile_regex, matcher
from tests.stack.gateway.bench import bundled_only, document

ITEMS = 'request.headers["x-list"].split(",")'
COSTLY = {
    "macros in macros": f"{ITEMS}.exists(a, {ITEMS}.exists(b, a != b))",
    "a list that doubles": "size([[1]]" + ".map(x, [x, x])" * 60 + ") == 0",
    "text that doubles": 'size(["a"]' + ".map(x, x + x)" * 60 + ") == 0",
    "replace": 'request.headers["x-list"].replace("", request.headers["x-list"]) == ""',
    "join": f'{ITEMS}.join(request.headers["x-list"]) == ""',
    "toJson": "toJson(" * 30 + '"a"' + ")" * 30 + ' == ""',
}
LONG_LIST = {"x-list": ",".join("a" * 2000)}


def exchange():
    return Exchange("GET", "http", "a", "/", "", CIMultiDict(a="1"), Body(), ("127.0.0.1", 1), "HTTP/1.1")


@bundled_only
@pytest.mark.parametrize("name", COSTLY)
def test_a_deny_rule_that_needs_too_much_work_lets_nobody_in(gateway, backend, name):
    gateway.load(authorization={"rules": [{"deny": COSTLY[name]}]})
    reply = gateway.get(headers=LONG_LIST)
    assert (reply.status_code, backend.seen) == (503, [])
    assert "more work" in reply.text


@bundled_only
def test_a_rule_that_depends_on_the_order_of_keys_lets_nobody_in(gateway):
    gateway.load(
        authorization={"rules": [{"deny": 'request.headers.exists(k, request.headers[k].trim() == "x")'}]}
    )
    twice = [("a", "1"), ("a", "2")]  # A list, so `trim()` fails.
    sent = [[], [("b", "x")], twice, [*twice, ("b", "x")]]
    assert [gateway.get(headers=headers).status_code for headers in sent] == [200, 403, 200, 503]


def test_a_macro_over_a_long_list_is_within_the_limit(gateway):
    gateway.load(authorization={"rules": [{"deny": f'{ITEMS}.exists(a, a in ["b", "c"])'}]})
    assert gateway.get(headers=LONG_LIST).status_code == 200
    assert gateway.get(headers={"x-list": LONG_LIST["x-list"] + ",c"}).status_code == 403


@bundled_only
def test_a_log_field_that_needs_too_much_work_is_left_out(gateway):
    log = {"add": {"costly": COSTLY["replace"], "cheap": "1"}}
    gateway.stack.load_config(document(gateway.route(), frontendPolicies={"accessLog": log}))
    assert gateway.get(headers=LONG_LIST).status_code == 200
    assert gateway.logged["cheap"] == 1 and "costly" not in gateway.logged


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('jwt.sub = "a"', "at character 9: '=' does not belong here; write `==`"),
        ('jwt.sub == "a', "at character 12: this quote is not closed"),
        ('"\ud800"', "half of a character"),
        ("jwt.sub ==", "it ends too early"),
        (r'jwt.sub.matches("\d")', r"`\d` is no escape here; write `\\`"),
        ('jwt.sub.matches("a(")', "not a valid regex (unclosed group)"),
        ("jwt.sub.replace(1)", "as in `x.replace(a, b)`"),
    ],
)
def test_an_error_names_its_cause(source, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        Expression(source)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("1" + " + 1" * 99, 100),
        ("size(" + "[" * 31 + "1" + " + 1" * 66 + "]" * 31 + ")", 1),
        ("[1].all(x, " * 31 + "true" + ")" * 31, True),
        ("[1]" + ".map(x, [[[[[[[[x]]]]]]]])" * 7 + " == []", False),
        ("-(-9223372036854775808)", -(2**63)),
    ],
    ids=["chain", "brackets", "macros", "deep value", "lowest int"],
)
def test_an_expression_near_the_limits_runs(source, value):
    assert Expression(source).evaluate(exchange()) == value


def test_a_value_that_is_nested_too_deep_has_no_value():
    source = "[1]" + f".map(x, {'[' * 28}x{']' * 28})" * 38  # Past Python's limit of 1,000 calls.
    assert Expression(source).evaluate(exchange()) is None


def test_a_name_that_is_no_variable_is_reported():
    assert Expression("[https].all(x, x == jwt.sub && type(y) == int)").undefined == ["https", "y"]


PIECES = """( ) [ ] { } . , : ? ! - + / % == < in && || " ' \\ r b 1 0x 2u .5 e null x "a" jwt request
request.headers mcp.tool has( size( default( .map(x, .all(x, .split( .join( .matches( .contains(""".split()


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7).map("".join), min_size=30, max_size=30))
def test_any_text_is_refused_or_can_be_evaluated(sources):
    for source in sources:
        try:
            expression = Expression(source)
        except ValueError as error:
            assert str(error).startswith(("is ", "uses ", "calls ", "has "))
        else:
            assert expression.holds(exchange()) == (expression.evaluate(exchange()) is True)


REGEX_PIECES = r"a é . \b \B \w \W \d [ [^ ] ( ) (?i) (?m) | * + ? {2} ^ $ - && \ ".split()


@given(st.lists(st.sampled_from(REGEX_PIECES), max_size=6).map("".join), st.text("aAéÉ٣ \n-]", max_size=6))
def test_re2_finds_a_match_exactly_when_rust_does(pattern, text):
    try:
        compiled = compile_regex(pattern)
    except ValueError:
        return
    assert bool(list(compiled.finditer(text))) == matcher(pattern)(text)
