"""Starts, stops and controls the services. Importing this package imports none of their libraries.

stack.py                      `Stack`, the one way in for labs and tests
catalog.py, wiring.py         every service, and the settings that connect them
running.py                    a stack's processes, with the ports and the folder that they use
drivers.py                    starting a service, and reading what it recorded
gateway_driver.py             the same for the gateway, with its configs
real_gateway.py               what differs for the real agentgateway
loopback.py, real_time.py     keeping that one to this machine; letting time pass on it
rendering.py, variables.py    a gateway config as written, turned into one that can run
own_servers.py                a user's own agent and servers
standalone.py                 a config for agentgateway to run by itself
port_map.py, reservations.py  the real port for each of the course's ports, and the sockets that hold them
process.py, child.py          a service's process, from outside and from inside
workers.py, fork_server.py    where such a process comes from
channel.py, interrupts.py     the private pipe to it; keeping Ctrl-C from leaving work half done
state.py, credentials.py      the state folder and the keys in it
"""

from stack.launcher.catalog import CORE, COURSE_PORTS, SERVICES, known_service
from stack.launcher.credentials import AUDIENCE, ISSUER, PUBLIC_HOSTNAME, TOKEN_LIFETIME_S, Credentials
from stack.launcher.interrupts import deferred as interrupts_deferred
from stack.launcher.own_servers import OwnAgent, is_open, ports_of_other_programs
from stack.launcher.real_gateway import GATEWAY_VARIABLE, MODELLED_VERSION, Binary
from stack.launcher.rendering import check_config
from stack.launcher.stack import Stack
from stack.launcher.standalone import standalone_config
from stack.launcher.variables import with_defaults
from stack.launcher.wiring import AGENT_SUBJECT, FAKE_MODEL, IDENTITY_HEADER
from stack.launcher.workers import warm_up
from stack.profiles import profile_path
from stack.support.errors import ConfigError, ServiceError, StackError

__all__ = [
    "AGENT_SUBJECT", "AUDIENCE", "CORE", "COURSE_PORTS", "FAKE_MODEL", "GATEWAY_VARIABLE", "IDENTITY_HEADER",
    "ISSUER", "MODELLED_VERSION", "PUBLIC_HOSTNAME", "SERVICES", "TOKEN_LIFETIME_S", "Binary", "ConfigError",
    "Credentials", "OwnAgent", "ServiceError", "Stack", "StackError", "check_config",
    "interrupts_deferred", "is_open", "known_service", "ports_of_other_programs", "profile_path",
    "standalone_config", "warm_up", "with_defaults",
]  # fmt: skip
