import ssl

import httpx

from stack.launcher import Stack

TIMEOUT_S = 60  # Long enough that a busy machine never changes a result.


def client_for(stack: Stack) -> httpx.Client:
    """A plain httpx client that trusts this stack's certificate authority alone and uses no proxy."""
    trust = ssl.create_default_context(cafile=stack.credentials.ca)
    return httpx.Client(verify=trust, trust_env=False, timeout=TIMEOUT_S)
