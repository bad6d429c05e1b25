"""Expressions for test_cel.py, and the request that they are asked about."""

import itertools
import random
import re

CLAIMS = {
    "team": "ops",
    "empty": "",
    "unicode": " É٣ß\u2003",
    "level": 2,
    "minus": -7,
    "huge": 2**63,
    "vast": 2**64,
    "ratio": 2.5,
    "admin": True,
    "nothing": None,
    "groups": ["ops", "dev"],
    "numbers": [2, -1, 2.0],
    "mixed": ["ops", 1, None, {"n": 1}, ["ops"]],
    "org": {"ops": 2},
    "deep": {"a": {"n": 1, "list": [1]}},
}
HEADERS = [
    (b"X-Team", b"ops"),
    (b"X-Twice", b"ops"),
    (b"x-twice", b"a, b"),
    (b"X-Empty", b""),
    (b"X-Accent", "é".encode()),
    (b"X-Tab", b"a\tb"),
    (b"k", b"1"),
]
TARGET = "/a%20b/c?q=1&r=%C3%A9"

# One value of each type, and of each way to come by that type.
TYPES = [
    *("2", "2u", "2.0", '"ops"', 'b"ops"', "true", "null", '["ops", 2]', '{"ops": 2}', "int"),
    *("jwt.team", "jwt.groups", "jwt.org", "jwt.absent", "(1 / 0)"),
]
NUMBERS = [
    *("0", "-1", "-7", "9223372036854775807", "-9223372036854775808", "9007199254740993"),
    *("0u", "7u", "18446744073709551615u", "0.0", "-0.5", "9007199254740992.0", "1e308", "(0.0 / 0.0)"),
]
TEXTS = ['""', '"o"', '"é"', '"aéb,é,"', '","']
POSITIONS = ["0", "1", "2u", "6", "7", "-1", "9223372036854775807", "18446744073709551615u", "1.0"]
OTHERS = [
    *(f"jwt.{name}" for name in CLAIMS if name not in ("team", "groups", "org", "deep")),
    *("false", "[]", "{}", "{2: 1}", "{2u: 1}", "{true: 1}", "[2u]", "[[2.0]]", r'b"\xff\xc3a"', 'b""'),
    *("1e21", "1e-7", "1e16", "-0.0", "(1.0 / 0.0)", "9223372036854775808.0", "18446744073709551616.0"),
    *('"2"', '"+2"', '"-0"', '" 2"', '"2.0"', '"1e3"', '".5"', '"5."', '"-inf"', '"NaN"', '"1_0"', '"٣"'),
    *('"0x10"', '"9223372036854775808"', r'"\x1fA\x85"', '"("', "jwt.rawToken", "apiKey", "nobody"),
    *(
        "request.pathAndQuery",
        'request.headers["x-twice"]',
        'request.headers["x-" + "twice"]',
        "request.method",
    ),
]

ARITHMETIC = [f"(@) {symbol} (@)" for symbol in ("+", "-", "*", "/", "%", "==", "<", ">=")]
BINARY = [
    *ARITHMETIC,
    *(f"(@) {symbol} (@)" for symbol in ("!=", "<=", ">", "in", "||", "&&")),
    *(
        f"(@).{name}(@)"
        for name in ("contains", "startsWith", "endsWith", "matches", "split", "join", "indexOf")
    ),
    *("(@)[@]", "{@: @}", "default(@, @)", "(@).substring(@)", "(@).exists(x, x == @)"),
]
UNARY = [
    *("@", "!(@)", "-(@)", "(@).ops", "has((@).ops)", "(@) ? 1 : 2", "[@].join()", "(@).join()", "(@).raw()"),
    *(f"{name}(@)" for name in ("size", "string", "int", "uint", "double", "bytes", "type")),
    *(f"(@).{name}()" for name in ("size", "string", "int", "lowerAscii", "upperAscii", "trim", "split")),
    *(f'(@).{name}(x, x == "ops")' for name in ("all", "exists", "exists_one", "filter", "map")),
    *(f"[1].{name}(x, @)" for name in ("all", "exists", "existsOne", "filter")),
    *("(@).exists(x, x > 0)", "(@).map(x, x != 2, type(x))"),
]
OF_TEXT = {
    "(@).split(@)": (TEXTS, TEXTS),
    "(@).split(@, @)": (TEXTS[::3], TEXTS[::2], POSITIONS),
    "(@).indexOf(@, @)": (TEXTS[::3], TEXTS[::2], POSITIONS),
    "(@).replace(@, @)": (TEXTS, TEXTS, TEXTS[:2]),
    '"aéb,é,".replace(@, "-", @)': (TEXTS, POSITIONS),
    '"aéb,é,".substring(@, @)': (POSITIONS, POSITIONS),
    '"a".replace(@, @)': (TYPES[::2], TYPES[1::2]),
}


def filled(template, *operands):
    """The template, with each choice of operands in place of its `@` signs."""
    pieces = template.split("@")
    return [
        "".join(itertools.chain(*zip(pieces, (*chosen, ""), strict=True)))
        for chosen in itertools.product(*operands)
    ]


def generated(seed, count):
    """Nested expressions. Most have operands of the right type, so that few are plain errors."""
    rng = random.Random(seed)
    forms = {
        "B": "true;false;jwt.admin;has(jwt.team);has(jwt.absent);!(B);B || B;B && B;B || B && B || B;A == A;"
        "A != A;N < N;T >= T;A in L;T in T;T in jwt.org;(L).contains(A);(T).contains(T);"
        "(T).startsWith(T);(T).endsWith(T);"
        '(T).matches("^\\\\w+$");(L).exists(x, x == A);(L).all(x, B);(L).exists_one(x, x != A)',
        "N": "0;1;3;-2;jwt.level;jwt.minus;size(T);size(L);N + N;N - N * N;N / N;N % N;int(A);(T).indexOf(T)",
        "T": '"ops";"";"é,o";jwt.team;jwt.unicode;request.headers["X-Twice"];request.headers.k;'
        "T + T;string(A);(T).trim();(T).upperAscii();(T).replace(T, T);(T).substring(N);(L).join(T);"
        "default(A, T);(L)[N]",
        "L": "[];jwt.groups;jwt.numbers;jwt.mixed;[A, A];L + L;(T).split(T);(L).map(x, [x, A][N]);"
        "(L).filter(x, B);(L).map(x, B, x)",
    }
    forms = {kind: text.split(";") for kind, text in forms.items()}

    def build(kind, depth):
        if kind == "A" or rng.random() < 0.04:
            if rng.random() < 0.3:
                return rng.choice(TYPES + NUMBERS[:3])
            kind = rng.choice("BNTL")
        options = [form for form in forms[kind] if depth or not _SLOT.search(form)]
        form = f"B ? {kind} : {kind}" if depth and rng.random() < 0.05 else rng.choice(options)
        text = _SLOT.sub(lambda slot: build(slot[0], depth - 1), form)
        return f"({text})" if " " in form and ("?" in form or rng.random() < 0.8) else text

    return [build(rng.choice("BBNTL"), 3) for _ in range(count)]


_SLOT = re.compile(r"\b[ABNTL]\b")

CHOSEN = r"""
jwt.groups.contains("ops")
jwt.groups.startsWith("x")
jwt.groups.matches("x")
jwt.groups.matches("x" + "")
jwt.level + 1
jwt.org.ops + 1
jwt.org["ops"] + 1
jwt.numbers[0] + 1
jwt.numbers[0] + 1u
jwt.numbers.map(n, type(n))
jwt.deep.a.n
jwt.deep.a.list[0]
jwt.mixed[3].n
[jwt.deep][0].a.n
{"k": jwt.deep}.k.a.n
{"k": [jwt.deep]}.k[0].a.n
[jwt.deep].filter(x, true)[0].a.n
[jwt.deep].map(x, x)[0].a.n
(true ? jwt.deep : 1).a.n
default(jwt.deep, 1).a.n
jwt["te" + "am"]
jwt.Team
jwt.exists(k, k == "team")
size(jwt)
jwt == null
jwt.contains("team")
has(jwt.nothing)
has(jwt.absent.x)
has(jwt.team.x)
has(jwt.rawToken)
"rawToken" in jwt
jwt.contains("rawToken")
"team" in jwt
apiKey == null
has(apiKey.team)
"team" in apiKey
apiKey.team
mcp == null
has(mcp.tool)
has(mcp.tool.name)
mcp.tool == null
llm != null
llm.inputTokens
response == null
response.code
backend
request == null
has(request.path)
"path" in request
request["path"]
request.method
request.scheme
request.host
request.path
request.pathAndQuery
request.uri
request.uri["a"]
request.uri[0]
request.uri.matches("q=1")
"q=1" in request.uri
[request.uri].join()
[request.uri] == [request.uri + ""]
source.address
type(source.port)
source.port > 0
request.headers["X-Team"]
request.headers["x-team"]
request["headers"]["X-TEAM"]
request.headers["X-" + "Team"]
request.headers["x-twice"]
(request.headers)[("x-twice")]
request["headers"]["x-twice"]
[1].map(x, request.headers["x-twice"])
[request.headers["x-twice"]].map(x, x)
request.headers["x-empty"]
request.headers["x-tab"]
request.headers["x-accent"]
request["headers"]["x-accent"]
request.headers["x-absent"]
request.headers["x team"]
request.headers[""]
request.headers["\u212a"]
request["headers"]["\u212a"]
request.headers[1]
request.headers["host"]
request.headers[":authority"]
request.headers["authorization"]
request.headers.K
has(request.headers.K)
has(request.headers.k)
"X-Team" in request.headers
"x-accent" in request.headers
request.headers.contains("X-Team")
request.headers.contains("x-team")
request.headers.exists(name, name == "x-twice")
request.headers.filter(name, name.startsWith("x-")).size()
request.headers.raw()["X-Team"]
request.headers.raw()["x-twice"]
request.headers.join()["x-twice"]
request.headers.split()["x-twice"]
request.headers.split()["x-empty"]
request.headers.split().join()["x-twice"]
request.headers.join(",")
request.headers.split(",")
[request.headers].map(h, h.raw()["X-Team"])
[{"headers": {"x-team": 1}}].map(request, request.headers["x-team"])
[1].map(jwt, jwt + 1)
[1].map(int, int + int("2"))
[1, 2].map(x, [10].map(x, x)[0] + x)
[1, 2].map(x, [10, 20].map(y, x + y))
[1].map(x, x) + [x]
[0, 1].exists(x, 1 / x == 1)
[1, 0].exists(x, 1 / x == 1)
[0, 2].all(x, 1 / x == 1)
[2, 0].all(x, 1 / x == 1)
[1, 0].exists_one(x, 1 / x == 1)
[1, 1].exists_one(x, x == 1)
size({1: 1, 1u: 2, true: 3})
{1: "a", 1u: "b"}[1u]
{"a": 1, "a": 2}
{1: 1} == {1u: 1.0}
{1: 1} == {true: 1}
[true] == [1]
[0.0 / 0.0] == [0.0 / 0.0]
type(1) == int && type(1.0) == float && type([]) == list && type({}) == map && type(null) == null_type
[type(int), type(true) == bool, bytes, string, uint, double, type]
jwt.absent || 1 || false
1 || jwt.absent || false || 1 / 0
false || jwt.absent || 1
1 / 0 && true && jwt.absent && true && true
1 + 2 * 3 - 4 / 2 % 3
1 < 2 == true
1 == 1 in [true]
true ? 1 : false ? 2 : 3
!true == false
!(!true)
-(-1)
- 1
1 - -1
1 -1
-1u
-1.string()
-jwt.level
!-1
007
0x1F + 0xff
0xFu
1U
.5 + 1e2 + 1.5E-1
1e-999
-1.0 / 0.0 < 0
string(1.0 / -0.0)
[1, 2,]
{"a": 1,}
{"if": 1, "inner": 2, "trueish": 3}.if
{"inner": 2}.inner
"a" // a comment
"// no comment"
'single'
"\a\b\f\n\r\t\v\\\?\`"
"\"\'"
'\"\''
"it's"
"\x41\xe9\101\351\u00e9\U0001F600"
"😀é".size()
"\uffff" < "😀"
r"\d\n"
R'\\'
r"a\'b"
r""
'''a"b'''
'''a\'b\n'''
r'''\d'''
''''''
b"é\xe9\351"
B'a"'
""".strip().splitlines()
CHOSEN += [
    '"""two\nlines"""',
    "1 +\r\n\t\f2 // one\n+ 3",
    "(" * 25 + "1" + ")" * 25,
    " || ".join(["false"] * 300),
]

INVALID = r"""
jwt.sub = "a"
jwt.sub === "a"
true and true
true & true
not true
1 +
+1
-!true
(1
1)
1 2
[1 2]
[1,,]
{1}
size("a",)
true ? true ? 1 : 2 : 3
jwt.
jwt.in
jwt.true
jwt.1
jwt.?team
jwt[?"team"]
[?1]
has(jwt)
has(jwt["team"])
[1].all(x.y, true)
[1].map(1, 1)
9223372036854775808
-9223372036854775809
18446744073709551616u
-0x1
0X1
1.
1e999
"a
"\d"
"\X41"
"\400"
"\ud800"
"\U00110000"
b"\n"
b"\u0041"
rb"a"
“a”
é
# a
""".strip().splitlines()
INVALID += ["", " ", '"a\nb"', "true\u00a0", "(" * 60 + "1" + ")" * 60]

# agentgateway loads each of these. The bundled gateway refuses it, with these words.
REFUSED = {
    "request.body": "`request.body`",
    'request["version"]': "`request.version`",
    "has(request.startTime)": "`request.startTime`",
    '"body" in request': "`request.body`",
    "size(request)": "all of `request`",
    'request["bo" + "dy"]': "all of `request`",
    "request.exists(k, true)": "all of `request`",
    "[request].map(r, r.body)": "all of `request`",
    "(true ? source : source).rawPort": "all of `source`",
    "source . rawAddress": "`source.rawAddress`",
    '(mcp)["tool"].arguments': "`mcp.tool.arguments`",
    "mcp.tool.contains('arguments')": "all of `mcp.tool`",
    "mcp.methodName": "`mcp.methodName`",
    "llm.prompt": "`llm.prompt`",
    "response.headers": "`response.headers`",
    "destination.port": "`destination`",
    "mcpGuardrails": "`mcpGuardrails`",
    "[1].map(env, env) + [env]": "`env`",
    "timestamp": "`timestamp`",
    "jwt.rawToken.unredacted()": "`unredacted()`",
    'request.uri.query("a")': "`query()`",
    'request.headers.cookie("a")': "`cookie()`",
    'duration("1s")': "`duration()`",
    "math.abs(1)": "`abs()`",
    'startsWith("a", "b")': "`x.startsWith(a)`",
    'size("a", "b")': "`size(x)`",
    '"a".bytes()': "`bytes(x)`",
    "[1].all(x)": "in the wrong way",
    '"a".matches("(")': "not a valid regex",
    "!!true": "reads as one `!`",
    "--1": "reads as one `-`",
    '"""a""b"""': "misreads a quote",
    r'r"a\"': "misreads a quote",
    'b"""a"""': "write bytes as",
    "jwt.`a-b`": "does not belong here",
    ".jwt": "does not belong here",
    "Message{}": "does not belong here",
    "(" * 33 + "1" + ")" * 33: "nested more than 32",
    "jwt" + ".a" * 100: "more than 100 operations",
}
