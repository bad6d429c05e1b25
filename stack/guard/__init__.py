"""Signed delegation for A2A, after Metamynd's agentsafe-guard. docs/guard.md marks what is our own.

This namespace is the library, and imports no a2a-sdk.

- keys, wire, envelope, verdict: keys, shared types, the signed bytes and the decisions
- signer, gate: the caller's side
- receiver, request, handoff, ledger, audit: the receiver's checks and records
- policy, core, bundle, approval: policies, their evaluation, and what the issuer signs
- issuer, issuer_app, issuer_client: the issuer's records, routes and client
- server, purchasing, purchasing_app, tasks, endpoints: the purchasing agent, which starts in server.py
"""

from stack.guard.audit import find_tampering
from stack.guard.envelope import EXTENSION
from stack.guard.gate import gate
from stack.guard.issuer_client import IssuerClient
from stack.guard.ledger import Ledger
from stack.guard.receiver import Guard, GuardResult
from stack.guard.request import Request
from stack.guard.signer import Signer
from stack.guard.verdict import Decision, Verdict

__all__ = [
    "EXTENSION",
    "Decision",
    "Guard",
    "GuardResult",
    "IssuerClient",
    "Ledger",
    "Request",
    "Signer",
    "Verdict",
    "find_tampering",
    "gate",
]
