// Reads the address and the token as people type them, sends requests, and names the cause of a failure.
export const CARD_PATH = "/.well-known/agent-card.json";
const ADVICE = {
  401: "It needs a valid token. For one that lasts 15 minutes, run labkit token ops-admin --state DIR, with the state folder that labkit up printed.",
  403: "This caller is not allowed.",
  429: "The rate limit is used up. Wait, then try again.",
};

// `refused` means that the request was certainly not carried out. After any other failure, nobody knows.
export class Failure extends Error {
  constructor(message, { refused = false, status, code, link } = {}) {
    super(message);
    Object.assign(this, { refused, status, code, link });
  }
}

export const shorten = (text, limit = 300) => (text.length > limit ? `${text.slice(0, limit)}…` : text);

export function readAddress(typed, gateway) {
  const text = typed.trim();
  const whole = text.includes("://") ? text : `${new URL(gateway).protocol}//${text}`;
  // A browser would read "3001" as an IP address, and "http:/x" as a host named http.
  const url = !/^\d+$|^https?(:?\/(?!\/)|\/\/)|\s/i.test(text) && URL.canParse(whole) && new URL(whole);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Failure(`"${shorten(text)}" is not an address such as ${gateway}.`, { refused: true });
  }
  return url.origin + url.pathname.replace(/\/+$/, "").replace(/\/\.well-known\/agent(-card)?\.json$/, "");
}

export function readToken(typed) {
  const token = typed.trim().replace(/^(["'])(.*)\1$/, "$2").replace(/^(authorization:\s*)?bearer\s+/i, "");
  const [stray] = token.match(/[^!-~]/u) ?? [];
  if (stray) {
    const name = stray.trim() ? `"${stray}"` : "a space";
    throw new Failure(`The token contains ${name}, which no token has. Copy the whole token again.`, { refused: true });
  }
  return token;
}

export async function request(url, token, init = {}) {
  const headers = { ...init.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(url, { ...init, headers, cache: "no-store" }).catch(() => {
    throw new Failure(`No reply could be read from ${new URL(url).origin}. It is down, or its CORS policy refuses this request.`);
  });
  if (response.ok) return response;
  const { status } = response;
  const body = shorten((await response.text().catch(() => "")).trim());
  // A 5xx can come from a gateway that stopped waiting, while the agent goes on with the work.
  throw new Failure(`HTTP ${status}${body && ` (${body})`}. ${ADVICE[status] ?? ""}`.trim(), { refused: status < 500, status });
}

// A script cannot see why a fetch failed. A no-cors fetch separates a CORS refusal from no server.
export async function whyUnreadable(address, gateway, listeners) {
  const { origin, protocol, port, hostname } = new URL(address);
  const answered = await fetch(address + CARD_PATH, { mode: "no-cors", cache: "no-store" }).then(() => true, () => false);
  const isLocal = ["localhost", "127.0.0.1"].includes(hostname);
  const isGateway = isLocal && port === new URL(gateway).port && protocol === new URL(gateway).protocol;
  const elsewhere = `This stack's A2A listener is at ${gateway}.`;
  if (answered && isLocal && listeners[port]) return new Failure(`${origin} is ${listeners[port]} ${elsewhere}`);
  if (answered) {
    return new Failure(
      `${origin} answered, but your browser withheld the reply: it has no CORS header that allows this page (${location.origin}). ` +
      (isGateway ? "Check allowOrigins and allowHeaders in the route's cors policy." : elsewhere),
    );
  }
  const next = isGateway ? "Is the stack up?" : elsewhere;
  if (protocol === "http:") return new Failure(`Nothing answered at ${origin}. ${next}`);
  return new Failure(
    `Your browser does not trust the certificate of ${origin}, or nothing answered there. ${isGateway ? "" : `${next} `}` +
    "To trust the lab's certificate, open this link, accept the warning, then connect again: ",
    { link: address + CARD_PATH },
  );
}

// The JSON of a plain reply, or that of each event of a stream.
export async function* replies(response) {
  try {
    if (!response.headers.get("content-type")?.startsWith("text/event-stream")) return yield await response.json();
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done;) {
      const events = (rest + chunk.value).split(/\r?\n\r?\n/);
      rest = events.pop();
      for (const event of events) {
        const data = event.split(/\r?\n/).filter((line) => line.startsWith("data:")).map((line) => line.slice(5));
        if (data.length) yield JSON.parse(data.join("\n"));
      }
    }
  } catch (error) {
    throw new Failure(error instanceof SyntaxError ? "The reply is not JSON." : "The connection was cut.");
  }
}
