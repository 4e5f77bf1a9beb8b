name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
      - run: ./x dist
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: target/dist/*

  # conda-forge lacks some of the tools for macOS, so it has rustup's compiler and the tests that need no more.
  macos:
    strategy:
      matrix:
        runner: [macos-latest, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup default 1.96.0 && rustup target add wasm32-unknown-unknown
      - run: TFWASM_PROFILE=release ./x demo && ./x shell tfwasm test --terraform tests/scenarios
      - run: ./x dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist/*

  publish:
    needs: [linux, macos]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes tfwasm-*
        env:
          GH_TOKEN: ${{ github.token }}
