"""A route's `policies`. Each file holds one: its keys, and what it does to a request."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from stack.gateway.exchange import Handler, Runtime
from stack.gateway.policies.a2a import A2a, A2aSettings
from stack.gateway.policies.ai import AiSettings
from stack.gateway.policies.api_key import ApiKey, ApiKeySettings
from stack.gateway.policies.authorization import Authorization, Rules
from stack.gateway.policies.buffer import Buffer, BufferSettings
from stack.gateway.policies.cors import Cors, CorsSettings
from stack.gateway.policies.jwt_auth import JwtAuth, JwtSettings
from stack.gateway.policies.mcp_authorization import McpRules
from stack.gateway.policies.rate_limit import BucketSettings, RateLimit
from stack.gateway.policies.retry import Retry, RetrySettings
from stack.gateway.policies.timeout import Timeout, TimeoutSettings
from stack.gateway.policies.transformations import Transformations, TransformationSettings
from stack.gateway.schema import Section

# A request meets the policies in this order, whatever their order in the file. One that refuses it
# hides it from those below: a preflight or a 401 spends no token. `mcpAuthorization` and `ai` come
# last of all, inside the backend, because they need the body to be understood first.
ORDER: list[tuple[str, Callable[[Any, Handler, Runtime], Handler]]] = [
    ("cors", Cors),
    ("jwt_auth", JwtAuth),
    ("api_key", ApiKey),
    ("authorization", Authorization),
    ("local_rate_limit", RateLimit),
    ("transformations", Transformations),
    ("timeout", Timeout),
    ("buffer", Buffer),
    ("retry", Retry),
    ("a2a", A2a),
]


class Policies(Section):
    unsupported = (
        "requestHeaderModifier responseHeaderModifier requestRedirect urlRewrite requestMirror "
        "mcpGuardrails mcpAuthentication backendTLS backendTunnel backendAuth remoteRateLimit oidc basicAuth "
        "directResponse extAuthz extProc csrf delay"
    )
    cors: CorsSettings | None = None
    jwt_auth: JwtSettings | None = None
    api_key: ApiKeySettings | None = None
    authorization: Rules | None = None
    local_rate_limit: list[BucketSettings] | None = None
    transformations: TransformationSettings | None = None
    timeout: TimeoutSettings | None = None
    buffer: BufferSettings | None = None
    retry: RetrySettings | None = None
    a2a: A2aSettings | None = Field(default=None, alias="a2a")
    mcp_authorization: McpRules | None = None
    ai: AiSettings | None = None


def chain(policies: Policies, backend: Handler, runtime: Runtime) -> Handler:
    """Each policy is given the next one as `forward`, and decides whether to call it."""
    handler = backend
    for name, policy in reversed(ORDER):
        if (settings := getattr(policies, name)) is not None:
            handler = policy(settings, handler, runtime)
    return handler
