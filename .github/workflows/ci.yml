name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Let bubblewrap create user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  laptop:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-15, python: "3.14" }
          - { os: macos-15-intel, python: "3.11" }
          - { os: windows-2025, python: "3.14" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: ${{ matrix.python }}
          activate-environment: true
      - name: Install, with no compiler
        run: |
          uv sync --no-install-project --no-build
          uv sync --compile-bytecode
      - name: Run, hand in and mark every solved lab
        working-directory: ${{ runner.temp }}
        run: bash "$GITHUB_WORKSPACE/.ci/try-course"
      - name: Run the tests that need no Linux
        if: ${{ !cancelled() }}
        run: >-
          pytest tests/labkit/views/test_views.py tests/labkit/wire/test_sse.py tests/labkit/notebook/test_ledger.py
          tests/labkit/course/test_questions.py tests/labkit/course/test_catalog.py
          tests/labkit/grading/test_lms.py tests/stack/protocols/test_sse.py
          tests/stack/gateway/test_expressions.py tests/stack/gateway/test_cors.py
          tests/stack/gateway/test_a2a.py tests/stack/gateway/test_proxy.py
