"""Starts, stops and controls the services. Importing this package imports none of them."""

from stack.launcher.catalog import CORE, COURSE_PORTS, SERVICES
from stack.launcher.credentials import AUDIENCE, ISSUER, PUBLIC_HOSTNAME, TOKEN_LIFETIME_S, Credentials
from stack.launcher.process import warm_up
from stack.launcher.stack import Stack
from stack.launcher.wiring import AGENT_SUBJECT, FAKE_MODEL, IDENTITY_HEADER
from stack.support.errors import ConfigError, ServiceError, StackError

__all__ = [
    "AGENT_SUBJECT", "AUDIENCE", "CORE", "COURSE_PORTS", "FAKE_MODEL", "IDENTITY_HEADER", "ISSUER",
    "PUBLIC_HOSTNAME", "SERVICES", "TOKEN_LIFETIME_S", "ConfigError", "Credentials", "ServiceError", "Stack",
    "StackError", "warm_up",
]  # fmt: skip
