"""Writes a folder that the real agentgateway can run: a config, its keys and a README."""

from collections.abc import Mapping
from pathlib import Path

from labkit.errors import LabError
from labkit.files import OutputFolder
from stack.launcher import FAKE_MODEL, MODELLED_VERSION, Credentials, OwnAgent, standalone_config

README = """\
# A gateway for agentgateway {version}

Run it from this folder, because the config names its keys by relative paths:

```sh
agentgateway -f config.yaml
```

| It listens on | It calls |
|---|---|
| {listeners} | {backends} |

`labkit up --without gateway{options}` runs the lab's own services on those ports.

| File | Holds |
|---|---|
| `config.yaml` | The config. agentgateway reloads it when you save |
{servers}| `keys/ca.pem` | The certificate that a client must trust, as in `curl --cacert keys/ca.pem` |
| `keys/gateway.pem`, `keys/gateway.key` | The TLS certificate for localhost, and its key |
| `keys/jwks.json`, `keys/issuer.key` | The keys for tokens. `labkit token ops-admin --state .` prints one |
| `keys/api-key` | The API key. The config holds only its hash |

## Before others use it

1. Replace the keys. They were made for practice, and `issuer.key` can sign a token for anyone.
2. Run `labkit lint config.yaml`, and fix what it reports.
3. Make sure that only the gateway can reach each backend.
4. agentgateway listens on every interface, and the last rule under `networkAuthorization` makes it answer
   this machine only. Change that rule to the addresses of your callers.
"""


def export(
    folder: Path,
    config: str | Path,
    *,
    agent: OwnAgent | None = None,
    model: str = FAKE_MODEL,
    servers: Mapping[str, str] = {},
) -> str:
    """Keys that the folder already has are kept, so that its tokens stay valid. Returns a notice, if any.

    `servers` has the text of each Python file to write beside the config.
    """
    if isinstance(config, Path) and config.resolve() == (folder / "config.yaml").resolve():
        raise LabError(f"The export would replace {config}. Name another folder.")
    if (folder / "keys").exists() and not (folder / "keys" / "issuer.key").exists():
        raise LabError(f"{folder} has a `keys` of its own. Name another folder.")
    standalone_config(config, {"LAB_MODEL": model}, agent, "unused")  # A bad one leaves no folder.
    folder.mkdir(parents=True, exist_ok=True)
    keys = Credentials.open_or_create(folder)
    gateway = standalone_config(config, {"LAB_MODEL": model}, agent, keys.api_key)
    readme = README.format(
        version=MODELLED_VERSION,
        listeners=", ".join(gateway.listeners) or "Nothing",
        backends=", ".join(gateway.backends) or "Nothing",
        servers="".join(
            f"| `{name}` | A server from the notebook. Start it with `uv run {name}` |\n" for name in servers
        ),
        options=" --profile secured" if "jwtAuth" in gateway.text else "",
    )
    with OutputFolder(folder) as output:
        output.write("config.yaml", gateway.text.encode())
        for name, text in servers.items():
            output.write(name, text.encode())
        output.write("README.md", readme.encode())
    (keys.folder / ".gitignore").write_text("*\n", "ascii")
    return output.notice
