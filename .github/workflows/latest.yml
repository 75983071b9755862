name: Newest runners and agents

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: "0"

jobs:
  latest:
    strategy:
      fail-fast: false
      matrix:
        choice:
          - runners
          - runners --python 3.12 --node 22
          - runners --python 3.13 --node 24
          - runners --python 3.14 --node 24
          - agents
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # For Hermes, which does not run on the newest Python.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95.0 --profile minimal
      - run: rustup default 1.95.0
      - uses: Swatinem/rust-cache@v2
      - name: Let the tests make network namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo xtask test latest ${{ matrix.choice }}
