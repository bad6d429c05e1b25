"""Studio's calls to the model. Every way that they can fail becomes a Failure that is safe to show."""

import json
import logging
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager

import aiohttp

SILENCE_LIMIT_S = 60
INSTRUCTIONS = "You are Studio. Another agent has handed you this task. Answer it briefly."


class Failure(Exception):
    """The message goes to the caller."""


class Model:
    def __init__(self, settings: Mapping[str, str]) -> None:
        self._url = f"{settings['AGENT_MODEL_URL'].rstrip('/')}/chat/completions"
        self._name = settings["LAB_MODEL"]
        key, authority = settings.get("AGENT_MODEL_API_KEY"), settings.get("AGENT_CA_FILE")
        trust = ssl.create_default_context(cafile=authority) if authority else True
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=trust, limit=0, force_close=True),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=SILENCE_LIMIT_S),
        )

    async def complete(self, prompt: str) -> tuple[str, int | None]:
        """The answer, and the output tokens that it took."""
        async with self._ask(prompt, stream=False) as response:
            reply = json.loads(await response.read())
            return reply["choices"][0]["message"]["content"], (reply.get("usage") or {}).get(
                "completion_tokens"
            )

    async def stream(self, prompt: str) -> AsyncGenerator[str, None]:
        async with self._ask(prompt, stream=True) as response:
            async for line in response.content:
                if not line.startswith(b"data:"):
                    continue
                if (data := line[5:].strip()) == b"[DONE]":
                    return
                if "error" in (event := json.loads(data)):
                    raise Failure("The model's stream ended with an error.")
                for choice in event["choices"]:
                    if text := choice["delta"].get("content"):
                        yield text
        raise Failure("The model's answer broke off.")

    @asynccontextmanager
    async def _ask(self, prompt: str, *, stream: bool) -> AsyncIterator[aiohttp.ClientResponse]:
        messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": prompt}]
        body = {"model": self._name, "messages": messages, "stream": stream}
        try:
            async with self.session.post(self._url, json=body, allow_redirects=False) as response:
                if response.status != 200:
                    raise Failure(f"The model call was answered with status {response.status}.")
                yield response
        except TimeoutError:
            raise Failure("The model took too long.") from None
        except aiohttp.ClientPayloadError:
            raise Failure("The model's answer broke off.") from None
        except (aiohttp.ClientError, ValueError, LookupError, TypeError, AttributeError) as error:
            logging.getLogger(__name__).warning("The model call failed: %r", error)
            raise Failure("The model could not be reached, or its reply could not be read.") from None
