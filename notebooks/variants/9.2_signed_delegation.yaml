tampered_order_state:
  - prompt: The agent signs an order for 150 USD at `acme`, and a relay $act. $allowed What state does the task get?
    edit: {'["amount"] = 15': $code, "signed 150, sent 15": after the relay}
    why: The guard rebuilds the signed text from the fields that arrive. $reason
    cases:
      - {act: changes the merchant to `globex`, allowed: The policy allows either merchant., code: '["merchant"] = "globex"', expect: AUTH_REQUIRED, reason: "The merchant is one of them, so the signature did not match, and nobody has proved that they asked for this order."}
      - {act: "changes the amount to 9,000", allowed: The policy allows 500 an order., code: '["amount"] = 9000', expect: AUTH_REQUIRED, reason: "The signature did not match, so the policy was never consulted. A policy says no only to a sender who is proven."}

replayed_order_state:
  - prompt: An order for 150 USD succeeds. $story What state does the second task get?
    request: |
      agent = new_agent()
      message = order(agent, 150)
      twice = {"first": send(message), "second": send($second)}
    why: The guard remembers the nonce of each envelope, and not what was ordered. $reason
    cases:
      - {story: "The same agent then signs a new order, for the same goods and amount.", second: "order(agent, 150)", expect: COMPLETED, reason: "A new signature covers a new nonce, so this was a second purchase and no replay."}
      - {story: "A relay sends a copy of that message, with a new `messageId`.", second: 'message | {"messageId": "a-new-id"}', expect: REJECTED, reason: "The copy's envelope has the old nonce, whatever the message around it is called."}

stale_order_state:
  - prompt: The guard accepts a signature for five minutes, and one dated up to 30 seconds ahead. $story What state does the task get?
    request: |
      agent = Signer(clock=lambda: stack.clock.now() + $ahead)
      http.put(f"{urls.issuer}/policy/bundle/{agent.did}", json=policy, headers=owner)
      message = order(agent, 150)
      stack.advance_clock($wait)
      delayed = {"the order": send(message)}
    why: A signature proves what the agent wanted at `issuedAt`, and only for a short time. $reason
    cases:
      - {story: An order waits three minutes in a queue., ahead: 0, wait: 180, expect: COMPLETED, reason: Three minutes is within that time.}
      - {story: "An agent whose clock is ten minutes fast signs an order, which arrives at once.", ahead: 600, wait: 0, expect: AUTH_REQUIRED, reason: "An envelope from the future could be saved for later, so it is no proof. The cure is to sign again, so the task stays open."}

wrong_skill_state:
  - prompt: The purchasing agent's one skill is `raise-purchase-order`. An order for 150 USD is signed for $what, and arrives unchanged. What state does the task get?
    request: |
      message = new_agent().message($skill, "Spare disks", audience=$audience, amount=150, merchant="acme", risk="low")
      misdirected = {"the order": send(message)}
    why: The guard asks whether the agent signed for this receiver and for the skill that is about to run. $reason
    cases:
      - {what: the skill `raise-purchase-order-draft`, skill: '"raise-purchase-order-draft"', audience: audience, expect: AUTH_REQUIRED, reason: "A signature for any other id, however alike, is no signature for this one."}
      - {what: "that skill, but with another seller as its audience", skill: SKILL, audience: Signer().did, expect: REJECTED, reason: "This signature is good, so the sender is proven, but the order was meant for someone else. The answer is no."}

over_budget_state:
  - prompt: The mandate allows 500 USD an order and 1,000 USD in all. The agent sends low-risk orders of $list USD, one after another. What state does the **last** task get?
    request: |
      responder = new_agent()
      in_turn = {f"order {n}, {usd} USD": send(order(responder, usd)) for n, usd in enumerate([$list], 1)}
    why: The guard adds this order to what its own ledger has recorded, and compares that with the limit. $reason
    cases:
      - {list: "300, 300, 300, 100", expect: COMPLETED, reason: "The total is exactly 1,000, which the limit allows."}
      - {list: "250, 250, 250, 200, 60", expect: REJECTED, reason: "The total would be 1,010. The sender is proven and the policy says no, so the task ends."}
      - {list: "300, 300, 300, 200, 50", expect: COMPLETED, reason: "The order of 200 was refused and never charged, so the total is 950."}

racing_orders_completed:
  - prompt: An agent with its whole budget of 1,000 USD sends $count orders of $usd USD at the same moment. How many are completed?
    edit: {"ThreadPoolExecutor(6)": ThreadPoolExecutor($count), "order(responder, 300) for _ in range(6)": "order(responder, $usd) for _ in range($count)"}
    why: The guard reads the spend, decides and charges in one transaction, so the orders take turns. $fit of them fit in the budget, whichever come first.
    cases:
      - {count: 8, usd: 240, expect: 4, fit: Four}
      - {count: 9, usd: 150, expect: 6, fit: Six}

understated_risk_state:
  - prompt: The cap is 500 USD an order, and a high risk goes to a person. The guard also makes its own estimate of the risk. The agent orders for $usd USD, and signs that the risk is `$risk`. What state does the task get?
    request: |
      confident = {"$usd USD, $risk risk": send(order(new_agent(), $usd, risk="$risk"))}
    why: The guard takes the higher of the caller's claim and its own estimate, which is high from 70% of the cap. $reason
    cases:
      - {usd: 480, risk: medium, expect: INPUT_REQUIRED, reason: "480 is 96%, and a caller can never lower the risk."}
      - {usd: 120, risk: low, expect: COMPLETED, reason: "120 is 24%, so neither called it high."}
      - {usd: 20, risk: high, expect: INPUT_REQUIRED, reason: "The amount is small, but a caller can always raise the risk."}

widened_handoff_state:
  - prompt: The responder grants the planner $first USD. The planner grants the buyer $second USD. The buyer orders for $usd USD. What state does the task get?
    request: |
      responder, planner, buyer = new_agent(), new_agent({}), new_agent({})
      chain = responder.hand_off(planner.did, SKILL, audience=audience, budget=$first)
      chain = planner.hand_off(buyer.did, SKILL, audience=audience, budget=$second, chain=chain)
      handed_on = {"$usd USD, by the buyer": send(order(buyer, $usd, chain=chain))}
    why: The guard checks the whole chain before it looks at the amount, and no link may give more than the one before it. $reason
    cases:
      - {first: 300, second: 250, usd: 100, expect: COMPLETED, reason: "This chain narrows, and the order fits its last link."}
      - {first: 300, second: 310, usd: 10, expect: REJECTED, reason: "The planner gave more than it had, so its link is worth nothing, even for 10 USD."}

audit_tampering_found:
  - prompt: Four orders add four records to the trail, and someone doctors three copies of it. `find_tampering` is given a copy, the purchasing agent's DID and $receipts. Which copies does it find fault with?
    request: |
      responder = new_agent()
      for amount in (10, 20, 30, 40):
          send(order(responder, amount))
      *earlier, one, two, three, four = http.get(f"{urls.guard}/audit", headers=owner).json()["data"]
      copies = {
          "swapped": [*earlier, one, three, two, four],
          "last": [*earlier, one, two, three],
          "last two": [*earlier, one, two],
      }
      findings = {name: find_tampering(trail, audience, $hashes) for name, trail in copies.items()}
      seen = {name: found or "nothing found" for name, found in findings.items()}
    options: {swapped: The second and third records change places, last: The fourth record is removed, last two: The third and fourth records are removed}
    observe: "[name for name, found in findings.items() if found]"
    why: Each record holds the hash of the one before, so a change of order breaks the chain. A chain with its end cut off is still valid, and only a receipt for a missing record shows the cut. $reason
    cases:
      - {receipts: the receipt for the third record, hashes: '[three["hash"]]', expect: [swapped, last two], reason: This receipt says nothing about what came after the third.}
      - {receipts: the receipt for the second record, hashes: '[two["hash"]]', expect: [swapped], reason: Every copy still has the second record.}
