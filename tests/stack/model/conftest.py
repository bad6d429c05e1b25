from functools import partial

import httpx
import openai
import pytest

from stack.launcher import Stack


@pytest.fixture(scope="package")
def model_stack():
    with Stack(["model"]) as stack:
        yield stack


@pytest.fixture
def control(model_stack):
    yield partial(model_stack.call, "model")
    model_stack.call("model", "reset")


@pytest.fixture(scope="package")
def client(model_stack):
    url = f"{model_stack.urls['model']}/v1"
    http = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=url, api_key="unused", max_retries=0, http_client=http) as client:
        yield client


@pytest.fixture(scope="package")
def http(model_stack):
    with httpx.Client(base_url=model_stack.urls["model"], trust_env=False, timeout=30) as client:
        yield client
