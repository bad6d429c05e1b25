"""Studio's calls to the model. Each failure becomes a StudioError, which is safe to show."""

import logging
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager

import aiohttp

from stack.protocols import streams
from stack.protocols.chat_stream import read_chunks
from stack.support.aiohttp_fixes import body_of
from stack.support.json_input import dig, parse_json
from stack.support.outbound import MAX_REPLY_SIZE, model_session

TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=60)
INSTRUCTIONS = "You are Studio. Another agent has handed you this task. Answer it briefly."


class StudioError(Exception):
    """The message goes to the caller."""


class StudioModelClient:
    def __init__(self, settings: Mapping[str, str]) -> None:
        self._url = f"{settings['AGENT_MODEL_URL'].rstrip('/')}/chat/completions"
        self._name = settings["LAB_MODEL"]
        key, ca_file = settings.get("AGENT_MODEL_API_KEY"), settings.get("AGENT_CA_FILE")
        self.session = model_session(self._url, key, ca_file, reuse_connections=False)

    async def complete(self, prompt: str) -> tuple[str, int | None]:
        """The answer, and the output tokens that it took."""
        async with self._ask(prompt, stream=False) as response:
            reply = parse_json(await streams.gather(body_of(response), MAX_REPLY_SIZE))
            return reply["choices"][0]["message"]["content"], dig(reply, "usage", "completion_tokens")

    async def stream(self, prompt: str) -> AsyncGenerator[str, None]:
        async with self._ask(prompt, stream=True) as response:
            async for chunk in read_chunks(body_of(response), MAX_REPLY_SIZE):
                if chunk is None:
                    return
                if chunk.error is not None:
                    raise StudioError("The model's stream ended with an error.")
                for choice in chunk.choices or []:
                    if choice.delta and (text := choice.delta.content):
                        yield text
        raise StudioError("The model's answer broke off.")

    @asynccontextmanager
    async def _ask(self, prompt: str, *, stream: bool) -> AsyncIterator[aiohttp.ClientResponse]:
        messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": prompt}]
        body = {"model": self._name, "messages": messages, "stream": stream}
        try:
            async with self.session.post(
                self._url, json=body, allow_redirects=False, timeout=TIMEOUT
            ) as response:
                if response.status != 200:
                    raise StudioError(f"The model call was answered with status {response.status}.")
                yield response
        except TimeoutError:
            raise StudioError("The model took too long.") from None
        except streams.TooLarge:
            raise StudioError(f"The model's reply is over {MAX_REPLY_SIZE} bytes.") from None
        except aiohttp.ClientPayloadError:
            raise StudioError("The model's answer broke off.") from None
        except (aiohttp.ClientError, ValueError, LookupError, TypeError, AttributeError) as error:
            logging.getLogger(__name__).warning("The model call failed: %r", error)
            raise StudioError("The model could not be reached, or its reply could not be read.") from None
