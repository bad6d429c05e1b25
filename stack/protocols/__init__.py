"""Protocol code that the services and labkit share.

- cards, card_schema, card_payloads: validate, sign and verify agent cards
- a2a_calls: check a JSON-RPC call before a2a-sdk reads it
- sse, chat_stream, streams: read server-sent events, a model's stream, and a body of limited size
- guard_webhook, health: routes that more than one service serves
"""
