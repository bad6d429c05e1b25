"""A route's `policies`. Each file holds one: its keys, and what it does to a request.

`Policies` below lists them in order. The other files are parts of a policy:

auth_mode.py, jwks.py, jwt_token.py          `mode`, the public keys, and checking a signature
prompt_guard.py, guard_text.py               `ai.promptGuard`, and the text that it reads
guard_regex.py, guard_webhook.py             the two kinds of guard
pii.py, phone.py                             the built-in patterns
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from stack.gateway.exchange import Handler, Runtime
from stack.gateway.policies.a2a import A2a, A2aSettings
from stack.gateway.policies.ai import AiSettings
from stack.gateway.policies.api_key import ApiKey, ApiKeySettings
from stack.gateway.policies.authorization import Authorization, Rules
from stack.gateway.policies.backend_auth import BackendAuth, BackendAuthSettings
from stack.gateway.policies.buffer import Buffer, BufferSettings
from stack.gateway.policies.cors import Cors, CorsSettings
from stack.gateway.policies.header_modifiers import HeaderModifier, ModifyRequest, ModifyResponse
from stack.gateway.policies.jwt_auth import JwtAuth, JwtSettings
from stack.gateway.policies.mcp_authorization import McpRules
from stack.gateway.policies.rate_limit import RateLimit, RateLimitSettings
from stack.gateway.policies.retry import Retry, RetrySettings
from stack.gateway.policies.timeout import Timeout, TimeoutSettings
from stack.gateway.policies.transformations import Transformations, TransformationSettings
from stack.gateway.policies.url_rewrite import RewriteSettings, UrlRewrite
from stack.gateway.schema import Section


@dataclass(frozen=True)
class AppliedBy:
    """The class that applies a policy. None means the backend, for a policy that needs the parsed body."""

    step: Callable[[Any, Handler, Runtime], Handler] | None


class Policies(Section):
    """A request meets the policies in this order, whatever their order in the file.

    A request that one of them answers never reaches those below: a preflight or a 401 spends no token.
    """

    unsupported = (
        "requestRedirect requestMirror mcpGuardrails mcpAuthentication backendTLS backendTunnel "
        "remoteRateLimit oidc basicAuth directResponse extAuthz extProc csrf delay"
    )
    cors: Annotated[CorsSettings | None, AppliedBy(Cors)] = None
    jwt_auth: Annotated[JwtSettings | None, AppliedBy(JwtAuth)] = None
    api_key: Annotated[ApiKeySettings | None, AppliedBy(ApiKey)] = None
    authorization: Annotated[Rules | None, AppliedBy(Authorization)] = None
    local_rate_limit: Annotated[RateLimitSettings | None, AppliedBy(RateLimit)] = None
    buffer: Annotated[BufferSettings | None, AppliedBy(Buffer)] = None
    transformations: Annotated[TransformationSettings | None, AppliedBy(Transformations)] = None
    response_header_modifier: Annotated[HeaderModifier | None, AppliedBy(ModifyResponse)] = None
    request_header_modifier: Annotated[HeaderModifier | None, AppliedBy(ModifyRequest)] = None
    url_rewrite: Annotated[RewriteSettings | None, AppliedBy(UrlRewrite)] = None
    timeout: Annotated[TimeoutSettings | None, AppliedBy(Timeout)] = None
    retry: Annotated[RetrySettings | None, AppliedBy(Retry)] = None
    backend_auth: Annotated[BackendAuthSettings | None, AppliedBy(BackendAuth)] = None
    a2a: Annotated[A2aSettings | None, AppliedBy(A2a)] = Field(default=None, alias="a2a")
    mcp_authorization: Annotated[McpRules | None, AppliedBy(None)] = None
    ai: Annotated[AiSettings | None, AppliedBy(None)] = None


def chain(policies: Policies, backend: Handler, runtime: Runtime) -> Handler:
    """Each policy is given the next one as `forward`, and decides whether to call it."""
    handler = backend
    for name, field in reversed(type(policies).model_fields.items()):
        (applied_by,) = field.metadata  # This fails for a policy that nothing applies.
        if applied_by.step and (settings := getattr(policies, name)) is not None:
            handler = applied_by.step(settings, handler, runtime)
    return handler
