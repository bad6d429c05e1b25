import pytest

from labkit.authoring.leaks import secrets_in
from stack.launcher.credentials import Credentials


@pytest.mark.parametrize("page", ["{}", "<td>{}</td>", "Got:\n{}\n", "Bearer {}"])
def test_the_scan_of_outputs_knows_each_of_the_stacks_secrets(page, tmp_path):
    credentials = Credentials.open_or_create(tmp_path)

    def found(text):
        return secrets_in([{"data": {"text/html": page.format(text)}}])

    assert found(credentials.token("ops-admin", now=0)) == ["a token"]
    assert found(credentials.api_key) == ["the API key"]
    for name in ("issuer.key", "gateway.key"):
        assert found((credentials.folder / name).read_text()) == ["a private key"]
    assert found("lab-model $LAB_API_KEY") == []
