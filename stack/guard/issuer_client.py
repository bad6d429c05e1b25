"""The receiver's client for the issuer. It trusts a bundle or an approval only for its signature."""

from typing import Any

import httpx

from stack.guard.approval import check_approval
from stack.guard.bundle import open_bundle
from stack.guard.envelope import EXTENSION
from stack.guard.keys import public_key
from stack.guard.policy import Policy
from stack.guard.request import Request
from stack.guard.verdict import Blocked


class IssuerClient:
    """`did` is the pinned key. It comes from the receiver's own configuration, never from `url`."""

    def __init__(self, url: str, did: str) -> None:
        public_key(did)
        self.did = did
        self._http = httpx.AsyncClient(base_url=url, trust_env=False, timeout=10)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def policies(self, request: Request, now: float) -> dict[str, Policy]:
        """Each request fetches the bundles, so a revocation applies from the next request."""
        policies: dict[str, Policy] = {}
        for agent in request.agents:
            if (bundle := await self._data("GET", f"/policy/bundle/{agent}")) is not None:
                policies[agent] = open_bundle(bundle, subject=agent, issuer=self.did, now=now)
        return policies

    async def check_approval(self, request: Request, now: float) -> None:
        approval = await self._data("GET", f"/policy/approvals/{request.authorization_id}")
        check_approval(approval, request, issuer=self.did, now=now)

    async def escalate(self, message: dict[str, Any]) -> str:
        signed = {"parts": message["parts"], "metadata": {EXTENSION: message["metadata"][EXTENSION]}}
        return str((await self._data("POST", "/policy/escalations", signed))["escalationId"])

    async def _data(self, method: str, path: str, body: Any = None) -> Any:
        try:
            response = await self._http.request(method, path, json=body)
            return None if response.status_code == 404 else response.raise_for_status().json()["data"]
        except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
            cause = type(error).__name__
            raise Blocked("GATE_UNREACHABLE", f"The issuer gave no usable answer ({cause}).") from None
