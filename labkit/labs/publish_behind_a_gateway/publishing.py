"""The first exercise: a gateway config, judged by calling Studio through its public hostname."""

import json
from dataclasses import dataclass
from typing import Any

import httpx

from labkit.course import Exercise, Trial
from labkit.wire.sse import sse_data
from stack.credentials import PUBLIC_HOSTNAME
from stack.launcher import Stack

# Bare, so that Studio goes straight to the model and the learner's config needs no route for that.
STACK: dict[str, Any] = {"services": ["gateway", "studio", "model"], "bare": True}
SUBJECTS = ("ops-admin", "release-bot")
MAX_BYTES = 16_384
PER_MINUTE = 10
MANIFEST, TASKS = "/api/a2a/manifest", "/api/a2a/tasks"
ORIGIN = f"https://{PUBLIC_HOSTNAME}"
FIRST_CHUNK_TIMEOUT_S = 15  # Only a gateway that holds the stream back makes anyone wait this long.


@dataclass
class Public:
    """Calls the gateway's loopback port under the public name, in TLS and in HTTP, with no DNS."""

    stack: Stack
    http: httpx.Client

    def request(self, path: str, token: str | None, prompt: str = "hello", **headers: str) -> httpx.Request:
        headers |= {"Host": PUBLIC_HOSTNAME} | ({"Authorization": f"Bearer {token}"} if token else {})
        method, task = ("GET", None) if path == MANIFEST else ("POST", {"input": {"prompt": prompt}})
        url, name = self.stack.urls["gateway_a2a"] + path, {"sni_hostname": PUBLIC_HOSTNAME}
        return self.http.build_request(method, url, json=task, headers=headers, extensions=name)

    def call(self, path: str, token: str | None, prompt: str = "hello", **headers: str) -> httpx.Response:
        return self.http.send(self.request(path, token, prompt, **headers))


def check_studio_config(config: str, trial: Trial) -> None:
    trial.doing = "Starting a gateway with your config"
    stack, http = trial.start(**STACK, config=config)
    scheme = stack.urls["gateway_a2a"].partition(":")[0]
    trial.expect(scheme == "https", "Connecting to port 3001", scheme, "https: the listener needs `tls`")
    public = Public(stack, http)
    for part in (_access, _manifest, _size, _stream, _rate):
        stack.advance_clock(60)  # Each part begins with a full bucket.
        part(public, trial, stack.token(SUBJECTS[0]))
    subjects = sorted(
        {
            line["jwt.sub"]
            for line in stack.access_log()
            if line.get("http.status") == 200 and "jwt.sub" in line
        }
    )
    trial.expect(
        subjects == sorted(SUBJECTS),
        "Reading who was served in the access log",
        subjects,
        str(list(SUBJECTS)),
    )


def _access(public: Public, trial: Trial, _: str) -> None:
    stack, stranger = public.stack, f"ops-{trial.word()}"
    unwelcome = [
        ("no token", None, 401),
        ("an expired token", stack.token(SUBJECTS[0], lifetime_s=-3600), 401),
        ("a token meant for another audience", stack.token(SUBJECTS[0], aud=trial.word()), 401),
        ("a token from another issuer", stack.token(SUBJECTS[0], iss=trial.word()), 401),
        (f"a valid token for {stranger}", stack.token(stranger), 403),
    ]
    for path in (TASKS, MANIFEST):
        for who, token, status in unwelcome:
            reply = public.call(path, token)
            trial.expect(reply.status_code == status, f"{path} with {who}", _brief(reply), f"HTTP {status}")
        for subject in SUBJECTS:
            word = trial.word()
            reply = public.call(path, stack.token(subject), f"say {word}")
            from_studio = (word if path == TASKS else "agent-studio-orchestrator") in reply.text
            wanted = "HTTP 200 from Studio"
            trial.expect(reply.is_success and from_studio, f"{path} as {subject}", _brief(reply), wanted)


def _manifest(public: Public, trial: Trial, token: str) -> None:
    forged = {"x-forwarded-host": f"{trial.word()}.invalid", "x-forwarded-proto": "http"}
    for headers, tried in [({}, "Reading the manifest"), (forged, f"Reading the manifest, sending {forged}")]:
        reply = public.call(MANIFEST, token, **headers)
        got = reply.json()["endpoints"]["tasks"] if reply.is_success else reply
        trial.expect(got == ORIGIN + TASKS, tried, got, f"endpoints.tasks is {ORIGIN}{TASKS}")


def _size(public: Public, trial: Trial, token: str) -> None:
    envelope = len(public.request(TASKS, token, "").content)
    for size, status in [
        (MAX_BYTES - trial.random.randint(1, 99), 200),
        (MAX_BYTES + trial.random.randint(1, 99), 413),
    ]:
        reply = public.call(TASKS, token, "x" * (size - envelope))
        trial.expect(
            reply.status_code == status, f"A task of {size:,} bytes", _brief(reply), f"HTTP {status}"
        )


def _stream(public: Public, trial: Trial, token: str) -> None:
    words = [trial.word() for _ in range(4)]
    public.stack.call("model", "script", behaviour="pause_mid_stream", after_chunks=1)
    request = public.request(f"{TASKS}?stream=true", token, f"say {' '.join(words)}")
    request.extensions["timeout"]["read"] = FIRST_CHUNK_TIMEOUT_S
    events: list[str] = []
    try:
        reply = public.http.send(request, stream=True)
        trial.cleanup.callback(reply.close)
        for event in sse_data(reply.iter_text()):
            events.append(event)
            public.stack.call("model", "release")
        got = f"HTTP {reply.status_code}, {len(events)} events, ending in {events[-1:]}"
    except httpx.ReadTimeout:
        got = "Nothing arrived while the model was still writing"
    whole = events[-1:] == ["[DONE]"] and [json.loads(each)["chunk"].strip() for each in events[:-1]] == words
    wanted = "Each chunk as it is written, then [DONE]. Buffer requests only, never responses"
    trial.expect(whole, "A streamed task that pauses after its first word", got, wanted)


def _rate(public: Public, trial: Trial, token: str) -> None:
    public.stack.load_config(public.stack.config)  # The bucket's minute begins now.
    for tried in ("in a burst", "a minute later"):
        statuses = [public.call(TASKS, token).status_code for _ in range(PER_MINUTE + 1)]
        limited = statuses == [200] * PER_MINUTE + [429]
        trial.expect(limited, f"{len(statuses)} tasks {tried}", statuses, f"200 {PER_MINUTE} times, then 429")
        public.stack.advance_clock(45)
        reply = public.call(TASKS, token)
        trial.expect(reply.status_code == 429, "One more task, 45 seconds later", _brief(reply), "HTTP 429")
        public.stack.advance_clock(15)


def _brief(reply: httpx.Response) -> object:
    return f"HTTP {reply.status_code}" if reply.is_success else reply


STUDIO_CONFIG = Exercise(
    id="studio_config",
    title="publish Studio safely",
    takes="text",
    check=check_studio_config,
    points=5,
    hints=[
        "Add one policy at a time under `policies`, and check again. The check stops at the first gap.",
        "`jwtAuth` with `mode: strict` proves who is calling. `authorization` then decides whether they may: "
        "its rule can ask whether `jwt.sub in [...]`.",
        "Studio builds its addresses from `x-forwarded-proto` and `x-forwarded-host`. A header's value is "
        "an expression, so fixed text needs its own quotes inside YAML's: `x-forwarded-proto: \"'https'\"`. "
        "Use `set`, which overwrites what the caller sent.",
        "The limits are `buffer: {request: {maxBytes: 16384}}` and "
        "`localRateLimit: [{maxTokens: 10, tokensPerFill: 10, fillInterval: 60s}]`.",
    ],
)
