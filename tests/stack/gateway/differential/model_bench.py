"""Routes to a model, and replies as OpenAI writes them."""

from tests.stack.gateway.differential.briefly import as_bytes, briefly

CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"
USAGE = {"prompt_tokens": 30, "completion_tokens": 20, "total_tokens": 50}


def model_route(gateway, ai=None, *, model=None, policies=None, **keys):
    backend = {
        "name": "m",
        "hostOverride": gateway.backend.host,
        "provider": {"openAI": {"model": model}},
        **keys,
    }
    return gateway.route(
        [{"ai": backend}], ai={"routes": {"/responses": "responses"}} | (ai or {}), **policies or {}
    )


def call(gateway, host, body, path=CHAT, **options):
    return briefly(gateway, "POST", path, content=as_bytes(body), headers=host, **options)


def user(content):
    return {"role": "user", "content": content}


def chat(*messages, **others):
    return {"model": "m", "messages": messages or [user("hi")], **others}


def completion(*texts, **others):
    choices = [{"index": 0, "message": {"role": "assistant", "content": text}} for text in texts or ["ok"]]
    return {"id": "c", "model": "m-1", "choices": choices, "usage": USAGE, **others}


def chunk(text=None, **others):
    return {"id": "c", "model": "m-1", "choices": [{"delta": {"content": text}}] if text else [], **others}


def response(*texts, **others):
    content = [{"type": "output_text", "text": text, "annotations": []} for text in texts or ["ok"]]
    output = [{"type": "message", "id": "i", "role": "assistant", "status": "completed", "content": content}]
    usage = {"input_tokens": 3, "output_tokens": 4}
    return {"id": "r", "status": "completed", "model": "m-1", "output": output, "usage": usage, **others}


def streams(backend, *events):
    backend.answer = lambda call: call.stream(*events)
