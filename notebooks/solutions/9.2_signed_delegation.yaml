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
    - edit: {'"constraint": constraints}]': '"constraint": [each]} for each in constraints]'}
      probe: other-merchant-refused
      feedback: "-supplies"
    - edit: {'"globex"]': '"globex", "initech"]'}
      probe: other-merchant-refused
      feedback: initech
    - edit: {'"permission": [': '"permission": [{"target": SKILL, "constraint": [constraints[0], constraints[2] | {"unit": "GBP"}]}, '}
      probe: other-currency-refused
      feedback: GBP
    - edit: {'"lteq", "rightOperand": 250': '"lt", "rightOperand": 250'}
      probe: no-review-up-to-250
      feedback: 250.00 USD
    - edit: {', "onFail": "escalate"': ""}
      probe: review-above-250
      feedback: 250.01 USD
    - edit: {'"lteq", "rightOperand": 800': '"lt", "rightOperand": 800'}
      probe: review-up-to-800
      feedback: 800.00 USD
    - edit: {'"lteq", "rightOperand": 1200': '"lt", "rightOperand": 1200'}
      probe: budget-admits-1200
      feedback: "mm:cumulativeSpend lt 1200"
    - edit: {"1200,": '1200, "onFail": "escalate",'}
      probe: budget-refuses-one-cent-more
      feedback: 1200.00 already spent
    - edit:
        "document}]}": >-
          document}], "sops": [{"id": "purchasing", "document": {"molecules": [{"id": "review", "combinator": "all",
          "atoms": [{"predicate": "risk-at-or-above", "config": {"level": "critical"}}],
          "decision": "escalate", "reasonCode": "RISK_REVIEW"}]}}]}
      probe: no-review-for-risk
      feedback: critical risk
    - edit: {"2060-01-01T00:00:00Z": "2059-12-31T23:59:00Z"}
      probe: valid-until-2060
      feedback: a second before
    - edit: {"T00:00:00Z": "T00:00:01Z"}
      probe: ended-in-2060
      feedback: a millisecond after
    - edit: {onFail: onfail}
      probe: policy-accepted
      feedback: "onfail: Extra inputs are not permitted"
    - source: spending_policy = None
      probe: policy-accepted
      feedback: A policy that the issuer accepts
  verify_order:
    - edit: {"if not magp.signed_by": "if name in envelope and not magp.signed_by"}
      probe: signatures-required
      feedback: signature removed
    - edit: {'envelope["payloadDigest"] == magp.digest(message["parts"])': "True"}
      probe: parts-match-the-digest
      feedback: parts were swapped
    - edit: {'.get("audience")': '.get("audience", audience)'}
      probe: audience-required
      feedback: has no audience
    - edit: {'.get("itinerary", {})': '["itinerary"]'}
      probe: audience-required
      feedback: It raised KeyError
    - edit: {"== magp.SKILL": "in magp.SKILL"}
      probe: other-skill-refused
      feedback: raise-purchase-orde
    - edit: {"-30 <= age <= 300": "abs(age) <= 300"}
      probe: refuses-further-ahead
      feedback: 30.001 s ahead
    - edit: {"<= age <=": "<= int(age) <="}
      probe: refuses-older
      feedback: 300.001 s old
    - edit: {"not in seen_nonces": "!= seen_nonces[-1]"}
      probe: replay-refused
      feedback: in seen_nonces
    # The page says that `seen_nonces` is a list, to be read only.
    - edit: {"not in seen_nonces": 'not in seen_nonces and not seen_nonces.add(envelope["nonce"])'}
      probe: honest-order-accepted
      feedback: "'list' object has no attribute 'add'"
    - source: |
        def verify_order(message, audience, now, seen_nonces):
            return False
      probe: honest-order-accepted
      feedback: An honest order
also_right:
  spending_policy:
    - |
      from labkit.wire.magp import SKILL

      constraints = [
          {"leftOperand": "mm:merchant", "operator": "isAnyOf", "rightOperand": ("Globex", "ACME")},
          {"leftOperand": "mm:payAmount", "operator": "lteq", "rightOperand": 800.0},
          {"leftOperand": "mm:cumulativeSpend", "operator": "lteq", "rightOperand": 1200},
      ]
      large = {
          "id": "large",
          "combinator": "all",
          "atoms": [{"predicate": "amount-over", "config": {"limit": 250}}],
          "decision": "escalate",
          "reasonCode": "LARGE_ORDER",
      }
      document = {"validUntil": "2059-12-31T23:59:59Z", "permission": [{"target": SKILL, "constraint": constraints}]}
      spending_policy = {
          "mandates": [{"action": SKILL, "document": document}],
          "sops": [{"id": "purchasing", "document": {"molecules": [large]}}],
      }
  verify_order:
    - |
      import pandas as pd

      from labkit.wire import magp


      def verify_order(message, audience, now, seen_nonces):
          envelope = message["metadata"][magp.EXTENSION]
          sender, age = envelope["agentDid"], now - pd.Timestamp(envelope["issuedAt"]).timestamp()
          holds = [
              magp.signed_by(sender, magp.request_bytes(envelope), envelope.get("signature")),
              magp.signed_by(sender, magp.context_bytes(envelope), envelope.get("envelopeSignature")),
              magp.signed_by(sender, magp.payload_bytes(envelope), envelope.get("payloadSignature")),
              envelope["action"] == magp.SKILL,
              (envelope.get("itinerary") or {}).get("audience") == audience,
              envelope["payloadDigest"] == magp.digest(message["parts"]),
              -30 <= age <= 300,
              envelope["nonce"] not in seen_nonces,
          ]
          seen_nonces.append(envelope["nonce"])
          return pd.Series(holds).all()
equivalent:
  spending_policy:
    - reason: The default unit is USD.
      near_misses:
        - mandates[0].document.permission[0].constraint[1].unit dropped
        - mandates[0].document.permission[0].constraint[2].unit dropped
        - mandates[0].document.permission[0].constraint[3].unit dropped
changed:
  tampered_order_state:
    - edit: {"= 15\n": "= 150\n"}
      observed: COMPLETED
    - edit: {'message["metadata"][EXTENSION]["amount"] = 15': 'del message["parts"]'}
      observed: "No decision: error"
  replayed_order_state:
    - edit: {'crash"] = send(message)': 'crash"] = send(order(new_agent(), 150))'}
      observed: COMPLETED
  stale_order_state:
    - edit: {"6 * 60": "4 * 60"}
      observed: COMPLETED
  wrong_skill_state:
    - edit: {'skill="check-stock"': skill=SKILL}
      observed: COMPLETED
  over_budget_state:
    - edit: {"responder, 300": "responder, 250"}
      observed: COMPLETED
  racing_orders_completed:
    - edit: {"responder, 300": "responder, 200"}
      observed: 5 orders
    - edit: {"order(responder, 300)": "order(responder, 300) | {'parts': []}"}
      observed: 0 orders
  understated_risk_state:
    - edit: {"350, 400": "350, 501"}
      observed: REJECTED
  widened_handoff_state:
    - edit: {budget=900: budget=100}
      observed: COMPLETED
  audit_tampering_found:
    - edit: {"find_tampering(trail, audience)": "find_tampering(trail, audience, [last['hash']])"}
      observed: The last record is removed
