"""Signed delegation for A2A, after Metamynd's agentsafe-guard. docs/guard.md marks what is our own.

This namespace is the library, and imports no a2a-sdk. The purchasing agent starts in server.py.
"""

from stack.guard.audit import find_tampering
from stack.guard.envelope import EXTENSION
from stack.guard.gate import gate
from stack.guard.issuer_client import IssuerClient
from stack.guard.ledger import Ledger
from stack.guard.receiver import Guard, Outcome
from stack.guard.request import Request
from stack.guard.signer import Signer
from stack.guard.verdict import Decision, Verdict

__all__ = [
    "EXTENSION",
    "Decision",
    "Guard",
    "IssuerClient",
    "Ledger",
    "Outcome",
    "Request",
    "Signer",
    "Verdict",
    "find_tampering",
    "gate",
]
