predictions:
  tampered_order_state: AUTH_REQUIRED
  replayed_order_state: REJECTED
  stale_order_state: AUTH_REQUIRED
  wrong_skill_state: AUTH_REQUIRED
  over_budget_state: REJECTED
  racing_orders_completed: 3
  understated_risk_state: INPUT_REQUIRED
  widened_handoff_state: REJECTED
  audit_tampering_found: [edited, middle removed]
exercises:
  spending_policy: |
    from labkit.wire.magp import SKILL

    constraints = [
        {"leftOperand": "mm:merchant", "operator": "isAnyOf", "rightOperand": ["acme", "globex"]},
        # Above 800 both of these fail, and the block is stricter than the escalation.
        {"leftOperand": "mm:payAmount", "operator": "lteq", "rightOperand": 250, "unit": "USD", "onFail": "escalate"},
        {"leftOperand": "mm:payAmount", "operator": "lteq", "rightOperand": 800, "unit": "USD"},
        {"leftOperand": "mm:cumulativeSpend", "operator": "lteq", "rightOperand": 1200, "unit": "USD"},
    ]
    document = {"validUntil": "2060-01-01T00:00:00Z", "permission": [{"target": SKILL, "constraint": constraints}]}
    spending_policy = {"mandates": [{"action": SKILL, "document": document}]}
  verify_order: |
    from datetime import datetime

    from labkit.wire import magp


    def verify_order(message, audience, now, seen_nonces):
        envelope = message["metadata"][magp.EXTENSION]
        covered = {
            "signature": magp.request_bytes(envelope),
            "envelopeSignature": magp.context_bytes(envelope),
            "payloadSignature": magp.payload_bytes(envelope),
        }
        for name, content in covered.items():
            # A missing signature fails too, or a relay could simply remove it.
            if not magp.signed_by(envelope["agentDid"], content, envelope.get(name)):
                return False
        # The fields are now known to be the sender's. They must also be for this skill, here, now and once.
        age = now - datetime.fromisoformat(envelope["issuedAt"]).timestamp()
        return (
            envelope["action"] == magp.SKILL
            and envelope.get("itinerary", {}).get("audience") == audience
            and envelope["payloadDigest"] == magp.digest(message["parts"])
            and -30 <= age <= 300
            and envelope["nonce"] not in seen_nonces
        )
mistakes:
  spending_policy:
    - source: |
        from labkit.wire.magp import SKILL

        constraints = [
            {"leftOperand": "mm:merchant", "operator": "isAnyOf", "rightOperand": ["acme", "globex"]},
            {"leftOperand": "mm:payAmount", "operator": "lteq", "rightOperand": 250, "unit": "USD", "onFail": "escalate"},
            {"leftOperand": "mm:payAmount", "operator": "lteq", "rightOperand": 800, "unit": "USD"},
            {"leftOperand": "mm:cumulativeSpend", "operator": "lteq", "rightOperand": 1200, "unit": "USD"},
        ]
        document = {"validUntil": "2060-01-01T00:00:00Z", "permission": [{"target": SKILL, "constraint": [each]} for each in constraints]}
        spending_policy = {"mandates": [{"action": SKILL, "document": document}]}
      feedback: "-supplies"
    - source: |
        from labkit.wire.magp import SKILL

        constraints = [
            {"leftOperand": "mm:merchant", "operator": "isAnyOf", "rightOperand": ["acme", "globex"]},
            {"leftOperand": "mm:payAmount", "operator": "lteq", "rightOperand": 250, "unit": "USD", "onFail": "escalate"},
            {"leftOperand": "mm:payAmount", "operator": "lteq", "rightOperand": 800, "unit": "USD"},
            {"leftOperand": "mm:cumulativeSpend", "operator": "lt", "rightOperand": 1200, "unit": "USD"},
        ]
        document = {"validUntil": "2060-01-01T00:00:00Z", "permission": [{"target": SKILL, "constraint": constraints}]}
        spending_policy = {"mandates": [{"action": SKILL, "document": document}]}
      feedback: "mm:cumulativeSpend lt 1200"
    - source: |
        from labkit.wire.magp import SKILL

        constraints = [
            {"leftOperand": "mm:merchant", "operator": "isAnyOf", "rightOperand": ["acme", "globex"]},
            {"leftOperand": "mm:payAmount", "operator": "lteq", "rightOperand": 250, "unit": "USD", "onfail": "escalate"},
            {"leftOperand": "mm:payAmount", "operator": "lteq", "rightOperand": 800, "unit": "USD"},
            {"leftOperand": "mm:cumulativeSpend", "operator": "lteq", "rightOperand": 1200, "unit": "USD"},
        ]
        document = {"validUntil": "2060-01-01T00:00:00Z", "permission": [{"target": SKILL, "constraint": constraints}]}
        spending_policy = {"mandates": [{"action": SKILL, "document": document}]}
      feedback: "onfail: Extra inputs are not permitted"
  verify_order:
    - source: |
        from datetime import datetime

        from labkit.wire import magp


        def verify_order(message, audience, now, seen_nonces):
            envelope = message["metadata"][magp.EXTENSION]
            covered = {
                "signature": magp.request_bytes(envelope),
                "envelopeSignature": magp.context_bytes(envelope),
                "payloadSignature": magp.payload_bytes(envelope),
            }
            for name, content in covered.items():
                if name in envelope and not magp.signed_by(envelope["agentDid"], content, envelope.get(name)):
                    return False
            age = now - datetime.fromisoformat(envelope["issuedAt"]).timestamp()
            return (
                envelope["action"] == magp.SKILL
                and envelope.get("itinerary", {}).get("audience") == audience
                and envelope["payloadDigest"] == magp.digest(message["parts"])
                and -30 <= age <= 300
                and envelope["nonce"] not in seen_nonces
            )
      feedback: "envelopeSignature removed"
    - source: |
        from datetime import datetime

        from labkit.wire import magp


        def verify_order(message, audience, now, seen_nonces):
            envelope = message["metadata"][magp.EXTENSION]
            covered = {
                "signature": magp.request_bytes(envelope),
                "envelopeSignature": magp.context_bytes(envelope),
                "payloadSignature": magp.payload_bytes(envelope),
            }
            for name, content in covered.items():
                if not magp.signed_by(envelope["agentDid"], content, envelope.get(name)):
                    return False
            age = now - datetime.fromisoformat(envelope["issuedAt"]).timestamp()
            return (
                envelope["action"] == magp.SKILL
                and envelope.get("itinerary", {}).get("audience") == audience
                and -30 <= age <= 300
                and envelope["nonce"] not in seen_nonces
            )
      feedback: "parts were swapped"
    - source: |
        def verify_order(message, audience, now, seen_nonces):
            return False
      feedback: "An honest order"
