FROM python:3.13-slim
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*
RUN pip install --no-cache-dir uv
# JupyterLab refuses to run as root.
RUN useradd --create-home --shell /bin/bash learner
# The clone may be shared with a laptop, whose own .venv does not work in here.
ENV UV_PROJECT_ENVIRONMENT=/home/learner/venv UV_LINK_MODE=copy
