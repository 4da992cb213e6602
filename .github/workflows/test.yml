name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      MSYS: winsymlinks:nativestrict  # `make lint` needs a real link on Windows
      PYTHONUTF8: "1"  # the tests read the docs
    steps:
      - run: git config --global core.autocrlf false  # stored files are checked by their bytes
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Windows'
        run: choco install make --no-progress
      - run: make test  # without CANDOR_DATA, the tests of the benchmark files skip
