"""The first exercise: a gateway config, judged by calling Studio through its public hostname."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import httpx

from labkit.course import Exercise, Trial
from labkit.course.probes import COURSE_SUBJECTS, look_alikes, probe_rate_limit, values_named_in
from labkit.wire.client import bearer
from labkit.wire.replies import status_line
from labkit.wire.sse import sse_data
from stack.launcher import AUDIENCE, PUBLIC_HOSTNAME, Stack

# In a bare stack Studio calls the model directly, so the learner's config needs no route for that.
STACK: dict[str, Any] = {"services": ["gateway", "studio", "model"], "bare": True}
SUBJECTS = ("ops-admin", "release-bot")
MOST_NAMED = 40
# A rule, a variable, a path, an address or a keyword of the config is not worth a request.
_NOT_A_NAME = re.compile(r"""['"$]|^/|:\d+$|^(json|strict|https|60s)$""")
MAX_BYTES = 16_384
PER_MINUTE = 10
MANIFEST, TASKS = "/api/a2a/manifest", "/api/a2a/tasks"
ORIGIN = f"https://{PUBLIC_HOSTNAME}"
FIRST_CHUNK_TIMEOUT_S = 15  # Only a gateway that holds a part of the stream back takes this long.


@dataclass
class PublicClient:
    """Calls the gateway's loopback port under the public name, in TLS and in HTTP, with no DNS."""

    stack: Stack
    http: httpx.Client

    def request(self, path: str, token: str | None, prompt: str = "hello", **headers: str) -> httpx.Request:
        headers = {"Host": PUBLIC_HOSTNAME} | headers | (bearer(token) if token else {})
        method, task = ("GET", None) if path == MANIFEST else ("POST", {"input": {"prompt": prompt}})
        url, name = self.stack.urls["gateway_a2a"] + path, {"sni_hostname": PUBLIC_HOSTNAME}
        return self.http.build_request(method, url, json=task, headers=headers, extensions=name)

    def call(self, path: str, token: str | None, prompt: str = "hello", **headers: str) -> httpx.Response:
        return self.http.send(self.request(path, token, prompt, **headers))


def check_studio_config(config: str, trial: Trial) -> None:
    trial.doing = "Starting a gateway with your config"
    stack, http = trial.start(**STACK, config=config, frozen_clock=True)
    scheme = stack.urls["gateway_a2a"].partition(":")[0]
    trial.probe("https-only")
    trial.expect(scheme == "https", "Connecting to port 3001", scheme, "https: the listener needs `tls`")
    public = PublicClient(stack, http)
    for part in (_access, _one_more_name, _manifest, _size, _stream, _log, _rate):
        stack.refill_buckets()
        part(public, trial, stack.token(SUBJECTS[0]))


def _refuses(public: PublicClient, trial: Trial, path: str, who: str, token: str | None, status: int) -> None:
    reply = public.call(path, token)
    trial.expect(reply.status_code == status, f"{path} with {who}", status_line(reply), f"HTTP {status}")


def _access(public: PublicClient, trial: Trial, _: str) -> None:
    stack, admin, outsider = public.stack, SUBJECTS[0], f"ops-{trial.word()}"
    unauthorized = [
        ("token-required", "no token", None, 401),
        ("made-up-token-refused", "a made-up token", trial.word(), 401),
        ("expired-token-refused", "an expired token", stack.token(admin, lifetime_s=-3600), 401),
        ("other-audience-refused", "a token for another audience", stack.token(admin, aud=trial.word()), 401),
        ("other-issuer-refused", "a token from another issuer", stack.token(admin, iss=trial.word()), 401),
        ("other-subject-refused", f"a valid token for {outsider}", stack.token(outsider), 403),
    ]
    for path in (TASKS, MANIFEST):
        for probe, who, token, status in unauthorized:
            trial.probe(probe)
            _refuses(public, trial, path, who, token, status)
        trial.probe("named-subjects-served")
        for subject in SUBJECTS:
            word = trial.word()
            reply = public.call(path, stack.token(subject), f"say {word}")
            from_studio = (word if path == TASKS else "agent-studio-orchestrator") in reply.text
            wanted = "HTTP 200 from Studio"
            trial.expect(reply.is_success and from_studio, f"{path} as {subject}", status_line(reply), wanted)


def _one_more_name(public: PublicClient, trial: Trial, _: str) -> None:
    stack = public.stack
    named = [text for text in values_named_in(stack.config) if not _NOT_A_NAME.search(text)][:MOST_NAMED]
    alike = [name for subject in SUBJECTS for name in look_alikes(subject, trial)]
    trial.probe("other-subject-refused")
    for path, subjects in [(TASKS, [*COURSE_SUBJECTS, *alike, *named]), (MANIFEST, named)]:
        for subject in subjects:
            if subject not in SUBJECTS:
                _refuses(public, trial, path, f"a valid token for {subject}", stack.token(subject), 403)
    trial.probe("other-audience-refused")
    for audience in named:
        if audience != AUDIENCE:
            token = stack.token(SUBJECTS[0], aud=audience)
            _refuses(public, trial, TASKS, f"a token for the audience {audience}", token, 401)


def _manifest(public: PublicClient, trial: Trial, token: str) -> None:
    elsewhere = f"{trial.word()}.invalid"
    for probe, headers in [
        ("manifest-gives-the-public-address", {}),
        ("manifest-ignores-forwarded-headers", {"x-forwarded-host": elsewhere, "x-forwarded-proto": "http"}),
        ("manifest-ignores-the-host-header", {"Host": elsewhere}),
    ]:
        trial.probe(probe)
        reply = public.call(MANIFEST, token, **headers)
        got = reply.json()["endpoints"]["tasks"] if reply.is_success else reply
        other_host_refused = "Host" in headers and reply.is_client_error
        tried = f"Reading the manifest, sending {headers}" if headers else "Reading the manifest"
        trial.expect(
            got == ORIGIN + TASKS or other_host_refused, tried, got, f"endpoints.tasks is {ORIGIN}{TASKS}"
        )


def _size(public: PublicClient, trial: Trial, token: str) -> None:
    prompt = "x" * (MAX_BYTES - len(public.request(TASKS, token, "").content))
    trial.probe("size-admits-the-limit")
    reply = public.call(TASKS, token, prompt)
    trial.expect(reply.is_success, f"A task of {MAX_BYTES:,} bytes", status_line(reply), "HTTP 200")
    trial.probe("size-refuses-one-more")
    reply = public.call(TASKS, token, prompt + "x")
    trial.expect(
        reply.is_client_error,
        f"A task of {MAX_BYTES + 1:,} bytes",
        status_line(reply),
        "A refusal, such as HTTP 413",
    )


def _stream(public: PublicClient, trial: Trial, token: str) -> None:
    trial.probe("stream-not-held-back")
    path, words = f"{TASKS}?stream=true", [trial.word() for _ in range(4)]
    wanted = "Each chunk as it is written, then [DONE]. Buffer requests only, never responses"
    # The length is known only if the stream was collected first. This finds that with no wait.
    collected = "content-length" in public.call(path, token).headers
    trial.expect(not collected, "A streamed task", "It came all at once" if collected else "A stream", wanted)

    public.stack.call("model", "script", behaviour="pause_mid_stream", after_chunks=1, times=1)
    request = public.request(path, token, f"say {' '.join(words)}")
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
    trial.expect(whole, "A streamed task that pauses after its first word", got, wanted)


def _log(public: PublicClient, trial: Trial, _: str) -> None:
    trial.probe("log-names-each-caller")
    stack, callers = public.stack, [*SUBJECTS, f"ops-{trial.word()}"]
    before = len(stack.access_log())
    for subject in callers:
        for path in (TASKS, MANIFEST):
            public.call(path, stack.token(subject))
    lines = Counter(str(line.get("jwt.sub")) for line in stack.access_log()[before:])
    got = {subject: lines[subject] for subject in callers}
    tried = "Counting each caller's lines in the access log, after two requests from each"
    trial.expect(min(got.values()) >= 2, tried, got, "Two lines with each caller's `jwt.sub`")


def _rate(public: PublicClient, trial: Trial, token: str) -> None:
    public.stack.load_config(public.stack.config)  # The bucket's minute begins now.
    probe_rate_limit(trial, public.stack, lambda: public.call(TASKS, token).status_code, PER_MINUTE)
    trial.probe("rate-covers-both-paths")
    _refuses(public, trial, MANIFEST, "the minute's ten requests spent on tasks", token, 429)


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
