"""`tokenize: true`: count a prompt with OpenAI's tokenizer, whichever model it is for."""

import base64
import hashlib
import lzma
import re
from pathlib import Path

from stack.gateway.exchange import processing_failed
from stack.gateway.policies.guard_text import Message

VOCABULARIES = Path(__file__).with_name("vocabularies")
TOKENS_PER_MESSAGE, TOKENS_PER_PROMPT = 4, 3  # For the marks around each message, and before the answer.
_NEWER_MODELS = re.compile(
    r"(o1|o3|o4-mini|gpt-5|gpt-4\.1|gpt-4o)(-|$)|gpt-4\.5-|chatgpt-4o-|gpt-5\.|codex-mini"
)


def count_tokens(model: str, messages: list[Message]) -> int:
    """The first call loads a vocabulary, which is slow, so call this in a thread."""
    import tiktoken  # Most configs never need it.
    from tiktoken_ext import openai_public

    openai_public.load_tiktoken_bpe = _vocabulary  # Its own loader downloads.
    model = model.split(":")[1] if model.startswith("ft:") else model  # A fine-tuned model names its base.
    is_too_old = tiktoken.model.MODEL_TO_ENCODING.get(model, "cl100k_base") not in (
        "cl100k_base",
        "o200k_base",
    )
    if is_too_old or model.startswith("gpt-oss-"):
        raise processing_failed("unsupported model")
    encode = tiktoken.get_encoding("o200k_base" if _NEWER_MODELS.match(model) else "cl100k_base").encode
    try:
        counts = [len(encode(message["content"], allowed_special="all")) for message in messages]
    except ValueError:  # Its regex gives up on a very long run of spaces.
        raise processing_failed("error computing tokens") from None
    return sum(counts) + TOKENS_PER_MESSAGE * len(messages) + TOKENS_PER_PROMPT


def _vocabulary(url: str, expected_hash: str) -> dict[bytes, int]:
    file = VOCABULARIES / f"{url.rpartition('/')[2]}.xz"
    content = lzma.decompress(file.read_bytes())
    if hashlib.sha256(content).hexdigest() != expected_hash:
        raise processing_failed(f"{file.name} is not the vocabulary that tiktoken expects")
    return {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, content.splitlines())}
