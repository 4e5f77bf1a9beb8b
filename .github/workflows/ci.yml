name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # With micromamba on PATH, ./x fetches every other tool.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
