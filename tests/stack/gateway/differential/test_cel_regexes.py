"""Regexes, compared with agentgateway: in `matches()`, in a route, and in a guard that masks."""

# ruff: noqa: RUF001, SIM905

import json
import random

import pytest

from stack.launcher import ConfigError
from tests.stack.gateway.bench import document
from tests.stack.gateway.differential.observing import load_each, loads
from tests.stack.gateway.differential.test_cel import as_headers, compare

TEXTS = [
    *(
        "ab 12_c",
        "a\nb\n",
        "AB-k]{2}",
        "aéb é",
        "пароль, паролью",
        "٣4 ²Ⅷ",
        "\u212a\u017f ß É",
        "a\vb\xa0c\x1f",
    ),
    *("e\u0301\u200d_😀Ⓐ", "é\nb\r\né", "\uffffa\uffff"),
]
PATTERNS = r"""
\d+ \D \w+ \W \s \S+ \b\w \w\b \B. \bпароль\b \bb \b (?i)\bПАРОЛЬ (?m)^\w\b (?m)\b.$ (?s)\b.. ^.\B \w\z
\A. .$ [^\W\d]+ [\w&&[^a-z]] [a-z--b] [\d~~[1-3]] [[:alpha:]]+ [[:^space:]] []k] [^]a] [\]\-] [a&&b]|c
\pL \p{Greek}|\p{Cyrillic} \PL \p{Emoji} \p{sc=Latin}+ \x61 \x{e9} \u00e9 \U0001F600 \v \n \- \{2\} (?i)k
(?i)s (?i)[k-s] (?i)[^k] (?i)\p{Lu} (?i:a)[b] (a(?i)|[k])|[b] (?i)(?-i:[a])b (?U)\w+ (?P<n>a)(?<m>.) a|ab
\w{2} \w{2,}? \w{01,2} a* (a|)+ (|a)* ] } é+ \w{40}|c
""".split()
PATTERNS += [r"\w{1, 2}", r"\ ", "", r"\B\w*", r"\b\w{1,200}"]
INVALID = [
    *r"( a) [a *a (?=a) (a)\1 a{,2} a{ a{2,1} \Q.\E \C \0 \Z [b-a] \p{Nope} (?z) \é \w{999}".split(),
    "\\",
]
ONLY_IN_MATCHES = [r"(?x)a b", r"(?-u)\w", r"(?mR)b$", r"\<b", r"b\b{end}", "a{1001}", "a**", "a++"]


def generated(seed, count):
    rng = random.Random(seed)
    atoms = r"a b é k 4 . \d \w \W \s \S \n [^b] [\w-] [^\s\d] \pL".split()

    def build(depth):
        parts = []
        for _ in range(rng.randint(1, 3)):
            part = rng.choice(atoms)
            if depth and rng.random() < 0.3:
                part = f"({rng.choice(['', '?:', '?i:', '?s:', '?m:'])}{build(depth - 1)}|{build(depth - 1)})"
            parts.append(part + rng.choice(["", "", "", "*", "+", "?", "+?", "*?", "{1,2}"]))
            if rng.random() < 0.25:
                parts.insert(rng.randint(0, len(parts)), rng.choice([r"\b", r"\b", r"\B", "^", "$"]))
        return "".join(parts)

    return [build(2) for _ in range(count)]


def masking(gateway, pattern):
    model = {"name": "m", "hostOverride": gateway.backend.host, "provider": {"openAI": {}}}
    guard = {"regex": {"action": "mask", "rules": [{"pattern": pattern.replace("$", "$$")}]}}
    return gateway.route([{"ai": model}], ai={"promptGuard": {"request": [guard]}})


def masked(gateway, patterns):
    body = {"model": "m", "messages": [{"role": "user", "content": text} for text in TEXTS]}
    for host in load_each(gateway, [masking(gateway, pattern) for pattern in patterns]):
        gateway.backend.seen.clear()
        gateway.post("/v1/chat/completions", json=body, headers=host)
        messages = gateway.backend.seen[0].json["messages"]
        yield "|".join(message["content"].replace("<masked>", "#") for message in messages)


def test_where_a_guard_matches(gateway, real):
    groups = {pattern: [pattern] for pattern in PATTERNS} | {"generated": generated(1, 60)}
    compare(real, groups, lambda patterns: masked(gateway, patterns))


def test_matches(gateway, real):
    def observe(patterns):
        texts = json.dumps(TEXTS, ensure_ascii=False)
        # A pattern that is worked out is checked on each request, not at load.
        literals = [json.dumps(one, ensure_ascii=False).replace("$", "$$") for one in patterns]
        return as_headers(
            gateway, [f'{texts}.map(t, t.matches({one} + "") ? "y" : "n").join()' for one in literals]
        )

    compare(real, {pattern: [pattern] for pattern in PATTERNS + INVALID + ONLY_IN_MATCHES}, observe)


def by_query(gateway, pattern):
    return gateway.route() | {"matches": [{"query": [{"name": "q", "value": {"regex": pattern}}]}]}


def test_a_route_matches_unicode(gateway, real):
    patterns = [r"\w+", r"\d+", r"\W", r".\b.", r".\B.", r"é|éa", r"(?i)É.?"]
    for pattern, host in zip(
        patterns, load_each(gateway, [by_query(gateway, one) for one in patterns]), strict=True
    ):
        values = ["é", "éa", "٣", "é!", "!é", "aa"]
        real.same(pattern, [gateway.get(params={"q": one}, headers=host).status_code for one in values])


def test_what_agentgateway_refuses_at_load(gateway, real):
    for pattern in INVALID:
        real.same(pattern, loads(gateway, document(by_query(gateway, pattern))))


def test_what_only_the_bundled_gateway_refuses(gateway, real):
    routes = [by_query(gateway, pattern) for pattern in ONLY_IN_MATCHES]
    real.differs("loads", loads(gateway, document(*routes)), ours=False)
    for route in [] if real.is_running else routes:
        with pytest.raises(ConfigError, match="the lab's gateway cannot run"):
            gateway.stack.load_config(document(route))
