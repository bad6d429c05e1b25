"""A config with no finding at all, and the edits that each bring one about."""

from typing import NamedTuple

SOUND = """\
config:
  adminAddr: localhost:15000
  logging: {level: info}
frontendPolicies:
  accessLog:
    filter: response.code >= 400
    add: {caller: jwt.sub}
gateways:
  public:
    port: 8443
    tls: {cert: "${LAB_TLS_CERT}", key: $LAB_TLS_KEY}
routes:
  - name: a2a
    gateways: public
    policies:
      a2a: {}
      cors:
        allowOrigins: [https://app.example]
        allowHeaders: [content-type, a2a-version]
      jwtAuth:
        mode: strict # people
        issuer: agentops-lab
        audiences: [agentops-gateway]
        jwks: {file: $LAB_JWKS}
        jwtValidationOptions: {requiredClaims: [exp, iss, aud, sub]}
      transformations:
        request:
          set: {x-verified-subject: jwt.sub}
      localRateLimit: [{maxTokens: 60, tokensPerFill: 60, fillInterval: 60s}]
      buffer: {request: {maxBytes: 65536}}
    backends: [host: localhost:8080]
  - name: tools
    gateways: public
    matches: [path: {pathPrefix: /mcp}]
    policies:
      apiKey: {mode: strict, keys: [key: $LAB_API_KEY]} # tools
      authorization: {rules: ['request.method == "POST"']}
      localRateLimit: [{maxTokens: 61, tokensPerFill: 61, fillInterval: 60s}]
      retry: {attempts: 2, codes: [502, 503, 504]}
      mcpAuthorization: {rules: ['mcp.tool.name in ["get_incident"]']}
    backends:
      - mcp:
          failureMode: failClosed
          targets:
            - {name: ops, mcp: {host: "http://localhost:8000/mcp"}}
            - {name: changes, mcp: {host: "http://localhost:8002/mcp"}}
  - name: model
    gateways: public
    matches: [path: {pathPrefix: /v1}]
    policies:
      apiKey: {keys: [key: $LAB_API_KEY], mode: strict} # model
      localRateLimit: [{type: tokens, maxTokens: 90000, tokensPerFill: 90000, fillInterval: 60s}]
      ai:
        routes: {/v1/chat/completions: completions, /v1/responses: responses, /v1/models: passthrough}
        promptGuard:
          streaming: Enabled
          request:
            - regex: {action: reject, rules: [pattern: "(?i)ignore .*instructions", pattern: "AKIA[A-Z]+"]}
            - webhook: {target: {host: "localhost:8003"}}
          response: [regex: {action: reject, rules: [builtin: email]}]
    backends:
      - ai:
          name: model
          hostOverride: localhost:11434
          tokenize: true
          provider: {openAI: {model: small}}
  - name: site
    gateways: public
    matches: [path: {pathPrefix: /site}]
    policies:
      apiKey: {mode: strict, keys: [key: $LAB_API_KEY]} # site
      localRateLimit: [{maxTokens: 62, tokensPerFill: 62, fillInterval: 60s}]
    backends: [host: localhost:8001]
"""
BUCKET = "localRateLimit: [{maxTokens: 9, tokensPerFill: 9, fillInterval: 60s}]"
KEY = "apiKey: {mode: strict, keys: [key: $LAB_API_KEY]}"
AGENT = "host: 'localhost:8080'"
SITE = "    backends: [host: localhost:8001]\n"
TOOL_RULE = """'mcp.tool.name in ["get_incident"]'"""
METHOD_RULE = """'request.method == "POST"'"""


class Edit(NamedTuple):
    id: str | None  # None for an edit that must bring no finding.
    old: str
    new: str
    at: str = ""  # Text on the finding's line, if that is not the edited line.

    @property
    def config(self):
        assert SOUND.count(self.old) == 1, self.old
        return SOUND.replace(self.old, self.new)

    @property
    def line(self):
        offset = self.config.index(self.at) if self.at else SOUND.index(self.old)
        return self.config.count("\n", 0, offset) + 1


def route(finding, path, host, policies=""):
    """One more route, on one line."""
    match = f"matches: [path: {{pathPrefix: {path}}}]"
    text = (
        f"{{name: more, gateways: public, {match}, policies: {{{BUCKET}, {policies}}}, backends: [{host}]}}"
    )
    return Edit(finding, SITE, f"{SITE}  - {text}\n", "name: more")


def people(finding, mode, rules):
    text = f"      authorization: {{rules: [{rules}]}}\n      jwtAuth:\n        {mode}\n"
    return Edit(finding, "      jwtAuth:\n        mode: strict # people\n", text, mode or "jwtAuth")


def log_filter(finding, expression):
    return Edit(finding, "response.code >= 400", f"'{expression}'")


EDITS = [
    Edit("auth-optional", "mode: strict # people", "mode: permissive"),
    Edit("auth-optional", "mode: strict # people", "", "jwtAuth"),
    Edit("auth-optional", "mode: strict # people", "mode: ${MODE:-optional}"),
    Edit("auth-optional", ", mode: strict} # model", "}"),
    people("auth-optional", "", """'jwt.sub == "ada" || request.method == "GET"'"""),
    people("auth-optional", "mode: optional", """'request.path != "/jwt.sub"'"""),
    people("auth-deferred", "", """'jwt.sub == "ada" && (request.method == "GET" || request.path == "/")'"""),
    people("auth-deferred", "", """{deny: '!has(jwt.sub)'}, 'request.method == "GET"'"""),
    people("auth-deferred", "mode: optional", """'jwt.sub == "ada"', 'request.method == "GET"'"""),
    route("side-route", "/tasks", "host: '127.0.0.1:8080'"),
    route("auth-absent", "/login", "host: 'localhost:8001'"),
    route("auth-absent", "/other", "host: 'localhost:9000'"),
    route(None, "/.well-known", AGENT, "a2a: {}, cors: {allowOrigins: ['*'], allowHeaders: ['*']}"),
    route(None, "/healthz", AGENT),
    route("identity-forgeable", "/tasks", AGENT, KEY),
    route(None, "/tasks", AGENT, KEY + ", requestHeaderModifier: {remove: [X-Verified-Subject]}"),
    Edit("identity-forgeable", "set: {x-verified", "add: {x-verified"),
    Edit("identity-forgeable", "subject: jwt.sub}", """subject: 'default(request.headers.me, jwt.sub)'}"""),
    Edit("identity-forgeable", METHOD_RULE, """'request.headers["X-Role"] == "admin"'"""),
    Edit(None, METHOD_RULE, """'request.headers["x-user"] == apiKey.user'"""),
    Edit(None, "subject: jwt.sub}", """subject: jwt.sub, x-user-agent: 'request.headers["user-agent"]'}"""),
    Edit("identity-shared", "subject: jwt.sub}", "subject: jwt.iss}"),
    Edit("jwt-any-audience", "audiences: [agentops-gateway]", "", "jwtAuth"),
    Edit("jwt-claims-optional", "[exp, iss, aud, sub]", "[iss, aud]"),
    Edit("tls-absent", """tls: {cert: "${LAB_TLS_CERT}", key: $LAB_TLS_KEY}""", "", "  public:"),
    Edit("rules-allow-all", TOOL_RULE, ""),
    Edit("rules-allow-all", METHOD_RULE, f"{METHOD_RULE}, 'true'"),
    Edit(None, METHOD_RULE, f"{{require: {METHOD_RULE}}}, 'true'"),
    Edit("denylist", TOOL_RULE, """deny: 'mcp.tool.name == "get_logs"'"""),
    Edit("deny-names-prefix", TOOL_RULE, TOOL_RULE + """, deny: 'mcp.tool.name == "ops_get_incident"'"""),
    Edit("allow-names-prefix", '"get_incident"', '"ops_get_incident"'),
    Edit("rule-loose-match", TOOL_RULE, """'mcp.tool.name.startsWith("get")'"""),
    people("rule-loose-match", "mode: strict", """'jwt.sub.endsWith("-ops")'""")._replace(at="endsWith"),
    people(None, "mode: strict", """'jwt.email.endsWith("@shop.example")', 'jwt.groups.contains("ops")'"""),
    Edit("tools-unrestricted", f"mcpAuthorization: {{rules: [{TOOL_RULE}]}}", "", "- mcp:"),
    Edit("tools-fail-open", "failClosed", "failOpen"),
    Edit("cors-open", "[https://app.example]", "[https://app.example, '*']"),
    Edit("cors-open", "https://app.example", "'https://*.com'"),
    Edit("cors-wide", "https://app.example", "'https://*.app.example'"),
    Edit("cors-wide", "https://app.example", "http://localhost.example"),
    Edit(None, "https://app.example", "'http://localhost:8001', 'http://127.0.0.1:8001'"),
    Edit("cors-version-header", ", a2a-version", ""),
    Edit("card-not-rewritten", "a2a: {}", "", "name: a2a"),
    Edit("stream-buffered", "buffer: {request:", "buffer: {response:"),
    Edit("response-buffered", " # site\n", "\n      buffer: {response: {}}\n", "{response: {}}"),
    Edit("rate-unlimited", "[{maxTokens: 62, tokensPerFill: 62, fillInterval: 60s}]", "[]", "name: site"),
    Edit("retries-refusals", "[502, 503, 504]", "[429, 503]"),
    Edit("retries-stacked", " # model\n", "\n      retry: {codes: [503]}\n", "{codes: [503]}"),
    Edit("streams-unguarded", "streaming: Enabled", "streaming: Disabled"),
    Edit("streams-unguarded", "streaming: Enabled", "", "promptGuard"),
    Edit("streams-unmasked", "action: reject, rules: [builtin", "rules: [builtin"),
    Edit("guard-minds-case", "(?i)", ""),
    Edit("fails-open", ':8003"}}', ':8003"}, failureMode: failOpen}'),
    Edit("fails-open", KEY + " # site", "extAuthz: {host: 'localhost:9001', failureMode: allow}"),
    Edit("model-passthrough", "/v1/responses: responses, /v1/models", "'*'"),
    Edit("model-not-pinned", "{model: small}", "{}"),
    Edit("tokens-unlimited", "type: tokens, ", "", "- name: model"),
    Edit("tokens-charged-late", "tokenize: true", "", "- ai:"),
    log_filter("refusals-not-logged", "response.code < 400"),
    log_filter("refusals-not-logged", '!(response.code in [401, 403]) && request.path != "/healthz"'),
    log_filter(None, "response.code != 200 && response.code != 404"),
    log_filter(None, 'response.code >= 500 || request.path.startsWith("/a||b")'),
    Edit("refusals-not-logged", "level: info", "level: warn"),
    Edit("secret-logged", "caller: jwt.sub", """caller: 'request.headers["Authorization"]'"""),
    Edit("secret-logged", "caller: jwt.sub", "caller: request.headers"),
    Edit(None, "caller: jwt.sub", """caller: 'request.headers["authorization"] != ""'"""),
    Edit("content-logged", "caller: jwt.sub", "asked: llm.prompt"),
    Edit(None, "caller: jwt.sub", "model: json(request.body).model"),
    Edit("admin-open", "localhost:15000", "0.0.0.0:15000"),
    Edit(None, "localhost:15000", "off"),
    Edit("admin-open", "gateways:\n  public", "ui: {gateways: public}\ngateways:\n  public"),
    Edit("secret-in-config", "$LAB_API_KEY]} # site", "sk-written-here]}"),
]  # fmt: skip
