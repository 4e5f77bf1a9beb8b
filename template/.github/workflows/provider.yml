# Tests each change, and releases each tag such as v1.2.3. Set these in the repository's settings:
#
#   TFWASM_ARCHIVES  a variable: the URL of the folder that has tfwasm's release archives
#   TFWASM_VERSION   a variable: their version
#   GPG_PRIVATE_KEY  a secret: an armoured RSA key with no passphrase, whose public half the registries have
name: Provider

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  ARCHIVES: ${{ vars.TFWASM_ARCHIVES }}
  VERSION: ${{ vars.TFWASM_VERSION }}

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - &tfwasm
        name: Fetch tfwasm for each platform
        run: |
          mkdir "$RUNNER_TEMP/tfwasm" && cd "$RUNNER_TEMP/tfwasm"
          for platform in linux-x86_64 linux-aarch64 darwin-x86_64 darwin-arm64; do
            curl -fsSL "$ARCHIVES/tfwasm-$VERSION-$platform.tar.gz" | tar xz
          done
          echo "$PWD/tfwasm-$VERSION-linux-x86_64" >> "$GITHUB_PATH"
      - &build
        name: Build the plugin
        if: hashFiles('Cargo.toml') != ''
        run: rustup target add wasm32-unknown-unknown && cargo test && tfwasm build
      - run: tfwasm test && tfwasm check

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - *tfwasm
      - *build
      - name: Sign and publish
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          GH_TOKEN: ${{ github.token }}
        run: |
          gpg --batch --import <<< "$GPG_PRIVATE_KEY"
          key=$(gpg --list-secret-keys --with-colons | awk -F: '$1 == "fpr" { print $10; exit }')
          tfwasm release . --out "$RUNNER_TEMP/site" --key "$key" --version "${GITHUB_REF_NAME#v}" \
            --source "registry.terraform.io/${GITHUB_REPOSITORY_OWNER,,}/acme" --executable "$RUNNER_TEMP"/tfwasm/*/tfwasm
          find "$RUNNER_TEMP/site" -type f -name 'terraform-provider-*' -exec gh release create "$GITHUB_REF_NAME" --generate-notes {} +
