from collections.abc import Sequence

import httpx

from labkit import views
from labkit.course import Choice, Number, Option, Other, Several
from labkit.wire import a2a
from labkit.wire.replies import Replies, summary

STATES = {
    "COMPLETED": "COMPLETED: the order is raised",
    "INPUT_REQUIRED": "INPUT_REQUIRED: a person must approve",
    "AUTH_REQUIRED": "AUTH_REQUIRED: prove who is asking",
    "REJECTED": "REJECTED: the answer is no",
}


def _decision(reply: httpx.Response) -> a2a.Json:
    from labkit.wire import magp

    try:
        return magp.decision(reply)
    except (ValueError, LookupError):  # The message was refused before the guard could judge it.
        return {"state": "No decision", "reasonCode": "", "because": summary(reply)}


def _last_state(replies: Replies) -> str:
    last = _decision([*replies.values()][-1])
    return last["state"] if last["state"] in STATES else Other(f"{last['state']}: {last['because']}")


def _decisions(replies: Replies) -> views.View:
    rows = [{"request": name, **_decision(reply)} for name, reply in replies.items()]
    columns = ("request", "state", "reasonCode", "because")
    return views.table({column: row[column] for column in columns} for row in rows)


def _state_question(name: str, prompt: str, explanation: str, **notes: str) -> Choice:
    """Its evidence is some named replies, and it asks about the last."""
    return Choice(
        id=name,
        prompt=prompt,
        options=[Option(state, label, notes.get(state, "")) for state, label in STATES.items()],
        observe=_last_state,
        show=_decisions,
        explanation=explanation,
    )


def _completed(replies: Sequence[httpx.Response]) -> int:
    return sum(_decision(reply)["state"] == "COMPLETED" for reply in replies)


def _race(replies: Sequence[httpx.Response]) -> views.View:
    return _decisions({f"order {number}": reply for number, reply in enumerate(replies, 1)})


QUESTIONS = [
    _state_question(
        "tampered_order_state",
        "The agent signs an order for 150 USD, and a relay changes the amount to 15. The policy allows "
        "either amount. What state does the task get?",
        "The guard rebuilt the signed text from the fields that arrived, with `15` in it, and the signature "
        "did not match. It cannot tell what was changed or by whom, only that nobody has proved they asked "
        "for this. The policy was never consulted. The task stays open for a properly signed message.",
        COMPLETED="A smaller amount looks harmless, but a signature has no notion of harmless. It fits the "
        "exact fields or it does not fit.",
        INPUT_REQUIRED="A person is asked only about a request whose sender is known. This one has no "
        "proven sender, so there is nothing to approve.",
        REJECTED="That would be an answer to the agent's request. The guard never got as far as knowing "
        "that the agent asked.",
    ),
    _state_question(
        "replayed_order_state",
        "An order succeeds. The purchasing agent is killed and started again, and then receives the very "
        "same message. What state does the second task get?",
        "Every signature on a copy is valid, so signatures alone cannot stop a **replay**. The guard writes "
        "each nonce to its database before it acts, which is why the crash made no difference. This memory "
        "is our addition: by default, the original guard keeps none.",
        COMPLETED="It would be, if the nonces were kept in memory. The budget has room for a second order, "
        "and the copy's signatures are all valid.",
        INPUT_REQUIRED="Nothing needs a person's judgement. A caller that wants a second order signs a new "
        "one, with a new nonce.",
        AUTH_REQUIRED="The copy proves perfectly well who signed it. The guard knows the sender, and "
        "refuses anyway.",
    ),
    _state_question(
        "stale_order_state",
        "A signed order waits six minutes in a queue, and the guard allows five. Nobody changes it, and it "
        "has never been delivered before. What state does the task get?",
        "A signature shows what the agent wanted at `issuedAt`, and the guard accepts that as proof for 300 "
        "seconds. After that the incident may be over. The cure is to sign again, so the task stays open. "
        "An envelope dated more than 30 seconds ahead is refused too, or it could be saved for later.",
        COMPLETED="The signatures are valid and the nonce is new, but `issuedAt` is signed for a reason.",
        INPUT_REQUIRED="Only the signer can say whether it still wants this, and it does so by signing.",
        REJECTED="The policy has nothing against this purchase. It is the proof that has run out.",
    ),
    _state_question(
        "wrong_skill_state",
        "The agent signs an envelope for the skill `check-stock`, and it arrives unchanged at the "
        "purchasing agent, whose one skill is `raise-purchase-order`. What state does the task get?",
        "The guard knows which skill is about to run, and asks whether the agent signed **that** id. It "
        "never lets the envelope choose which skill to check. So a signature for a harmless skill is no "
        "signature at all for a costly one, and the `reasonCode` is the same as for a changed amount.",
        COMPLETED="That happens in a verifier that checks the envelope against its own `action` field and "
        "then runs its own skill anyway.",
        INPUT_REQUIRED="There is no purchase to approve: the agent never asked for one.",
        REJECTED="A reasonable guess, if the guard looked `check-stock` up in the policy. It stops earlier, "
        "because nobody signed a purchase.",
    ),
    _state_question(
        "over_budget_state",
        "The agent sends four orders of 300 USD, one after another. What state does the fourth task get?",
        "`mm:cumulativeSpend` is what the guard's own ledger has recorded, plus this order: 1,200 against a "
        "limit of 1,000. The sender is proven and the policy says no, so the task ends. Signing again would "
        "change nothing.",
        COMPLETED="Each order is under the cap of 500, and only 900 was spent before this one. But the "
        "budget counts the order that is being judged as well.",
        INPUT_REQUIRED='A failed constraint blocks, unless the policy gives it `"onFail": "escalate"`.',
        AUTH_REQUIRED="The signatures are fine. A fresh one would not make the budget any larger.",
    ),
    Number(
        id="racing_orders_completed",
        prompt="An agent with its whole budget of 1,000 USD sends six orders of 300 USD at the same moment. "
        "How many are completed?",
        unit="orders",
        at_most=6,
        observe=_completed,
        show=_race,
        notes={
            6: "That is the classic race: all six read a spend of zero before any of them writes. It needs "
            "a gap between the check and the charge.",
            4: "A fourth order would bring the total to 1,200.",
        },
        too_low="Orders that arrive together are not refused for it. They take turns.",
        too_high="That many would bring the total past 1,000.",
        explanation="The guard reads the spend, decides and charges in one database transaction, so the "
        "orders take turns however they arrive. Which ones win is a matter of chance; how many is not.",
    ),
    _state_question(
        "understated_risk_state",
        "The agent orders for 400 USD, within every limit, and signs that the risk is `low`. What state does "
        "the task get?",
        "A signature proves who made a claim, not that the claim is true. The guard takes the highest of the "
        "caller's `riskLevel` and its own estimate, and it counts 70% or more of the per-order cap as high. "
        "400 is 80% of 500. A caller can raise its risk, but never lower it.",
        COMPLETED="If the caller's word settled the risk, an agent could skip every review by saying `low`.",
        AUTH_REQUIRED="The claim is properly signed. Whether to believe it is a matter for the policy.",
        REJECTED="No limit is broken, and the only rule about risk asks for a review.",
    ),
    _state_question(
        "widened_handoff_state",
        "The responder grants the planner 200 USD. The planner grants the buyer 900 USD. The buyer orders "
        "for 50 USD. What state does the task get?",
        "The guard checks the whole chain before it looks at the amount. Each link may only narrow the one "
        "before: a smaller budget, fewer merchants, an earlier expiry. The planner signed away more than it "
        "had, so its link is worth nothing, even for a purchase that the responder would have covered.",
        COMPLETED="50 fits both grants, and a guard could be built to take the smallest. This one treats a "
        "link that claims too much as a fault, so that it comes to light.",
        INPUT_REQUIRED="An approval lifts a review that the policy asked for. It cannot mend a chain.",
        AUTH_REQUIRED="Every link is properly signed. The trouble is what the planner signed.",
    ),
    Several(
        id="audit_tampering_found",
        prompt="Someone doctors three copies of the trail. Given only a copy and the purchasing agent's DID, "
        "which of these does `find_tampering` notice?",
        options=[
            Option(
                "edited",
                "One record's amount is changed",
                "A record's hash covers all its fields, and a new hash would need the receiver's signature.",
            ),
            Option(
                "last removed",
                "The last record is removed",
                "Records point backwards. Nothing points at the last one, so nothing misses it.",
            ),
            Option(
                "middle removed",
                "The second-last record is removed",
                "The last record still names the hash of the second-last, so the gap shows.",
            ),
        ],
        observe=lambda findings: [name for name, finding in findings.items() if finding],
        show=lambda findings: views.table(
            {"copy": name, "finding": finding or "Nothing found"} for name, finding in findings.items()
        ),
        explanation="A chain with its end cut off is a valid, shorter chain. To notice the cut, someone else "
        "must remember a later hash. That is why each reply carries a `receipt`, the hash of its record: "
        "`find_tampering(trail, audience, receipts)` reports any receipt that has no record.",
    ),
]
