#!/usr/bin/env bash
# Makes sure of the tools, then runs a task.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${TFWASM_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/tfwasm-tools}
target=${CARGO_TARGET_DIR:-$root/target}
conda=$(command -v micromamba || command -v mamba || command -v conda || true)

usage() {
  cat <<'TEXT'
./x build                       build target/release/tfwasm, with the bundled plugins inside it
./x demo                        apply, plan, destroy and replay the AWS example against moto
./x test [PYTEST_ARGS...]       run every test; with arguments, only those end-to-end tests
./x lint                        check the format, the linters, the types and the licences
./x shell [COMMAND...]          run the command, or a shell, with the tools on PATH
./x cloud NAME [-- COMMAND...]  the same, beside a fake of that cloud, or a real Gitea, on loopback
./x bench [PART...]             compare time, memory and API calls with the official providers
./x turns google|openstack      take turns on one state with the official provider
./x conform [PROVIDER...]       check every cassette against the API's own description
./x live PROVIDER [--yes]       run a provider's scenarios on your real account, and compare the replies
./x dist [x86_64|aarch64...]    write release archives to target/dist
./x freeze                      keep one of each file that this version's users store, for later tests
TEXT
}

missing() {
  echo "x: $1 is missing. Install it, or install micromamba and ./x will fetch every tool." >&2
  exit 1
}

# A folder is named by its recipe, so that a changed recipe gets a new one.
recipe_id() { cat "$@" | cksum | cut -d' ' -f1; }

conda_prefix() {
  local prefix
  prefix=$cache/conda-$(echo "$*" | recipe_id -)
  if [ ! -e "$prefix/.ready" ]; then
    echo "x: installing $*" >&2
    rm -rf "$prefix"
    "$conda" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2 || return
    touch "$prefix/.ready"
  fi
  echo "$prefix"
}

compilers() {
  if [ -n "$conda" ]; then
    local packages
    read -ra packages <<<"$(sed -n '/^dependencies:/,$s/^  - //p' "$root/environment.yml" | tr '\n' ' ')"
    tools=$(conda_prefix "${packages[@]}")
    export PATH=$tools/bin:$PATH TFWASM_OFFICIAL_PLUGINS=$tools/plugins
  else
    command -v cargo >/dev/null || missing "Rust (rustup)"
    [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ] ||
      missing "Rust's WebAssembly target (rustup target add wasm32-unknown-unknown)"
  fi
}

test_tools() {
  compilers
  for tool in terraform python3; do command -v $tool >/dev/null || missing $tool; done
  local venv
  venv=$cache/venv-$(recipe_id "$root/environment.yml" "$root/tests/requirements.txt")
  if [ ! -e "$venv/.ready" ]; then
    echo "x: installing the Python tools" >&2
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install -q -r "$root/tests/requirements.txt" >&2
    touch "$venv/.ready"
  fi
  export PATH=$target/$profile:$venv/bin:$PATH PYTHONPATH=$root/tests TFWASM_TOOLS=$cache
  export CHECKPOINT_DISABLE=1 AWS_EC2_METADATA_DISABLED=true PYTHONDONTWRITEBYTECODE=1
}

old_terraform() {
  [ -z "$conda" ] || TERRAFORM_1_5=$(conda_prefix terraform=1.5.7)/bin/terraform
  [ -n "${TERRAFORM_1_5:-}" ] || missing "Terraform 1.5 (name it in TERRAFORM_1_5)"
  command -v tofu >/dev/null || missing OpenTofu
  export TERRAFORM_1_5
}

random_provider() {
  [ -z "$conda" ] || TFWASM_RANDOM_PLUGIN=$(conda_prefix terraform-provider-random=3.9.0)/plugins
  [ -z "${TFWASM_RANDOM_PLUGIN:-}" ] || export TFWASM_RANDOM_PLUGIN
}

gitea() {
  [ -n "${GITEA:-}" ] || [ -z "$conda" ] || GITEA=$(conda_prefix gitea=1.25.5)/bin/gitea
  [ -n "${GITEA:-}" ] || missing "Gitea (name it in GITEA)"
  export GITEA
}

official_providers() {
  [ -n "$conda" ] || missing micromamba
  TFWASM_OFFICIAL_PLUGINS=$(conda_prefix "$@")/plugins
  export TFWASM_OFFICIAL_PLUGINS
}

# For Linux on this processor, with a glibc that is older than any common CI image's.
cross_build() {
  local triple=$1-unknown-linux-gnu platform=linux-${1/x86_64/64} cross options=()
  cross=$(conda_prefix "gcc_impl_$platform" "sysroot_$platform=2.28")/bin/$1-conda-linux-gnu
  if [ ! -d "$tools/lib/rustlib/$triple" ]; then
    # conda-forge has no standard library for it, so that is built from its source.
    local source
    source=$(conda_prefix --no-deps "rust-src=$(rustc -V | cut -d' ' -f2)")
    ln -sfn "$source/lib/rustlib/src" "$tools/lib/rustlib/src"
    options=(-Zbuild-std)
  fi
  (cd "$root" && env "CC_${triple//-/_}=$cross-gcc" "AR_${triple//-/_}=$cross-ar" ${options[@]+RUSTC_BOOTSTRAP=1} \
    cargo build --profile "$profile" --locked --target "$triple" --config "target.$triple.linker='$cross-gcc'" "${options[@]}")
}

build() { (cd "$root" && cargo build --profile "$profile" --locked); }

task=${1:-help}
[ $# -eq 0 ] || shift
case $task in
build | bench | dist) profile=release ;;
# Whichever was built last.
shell | cloud) if [ "$target/quick/tfwasm" -nt "$target/release/tfwasm" ]; then profile=quick; else profile=release; fi ;;
*) profile=quick ;;
esac
profile=${TFWASM_PROFILE:-$profile}

case $task in
build)
  compilers
  build
  ;;
demo)
  test_tools
  build
  exec python3 -m tasks.demo
  ;;
test)
  test_tools
  old_terraform
  gitea
  random_provider
  build
  cd "$root"
  if [ $# -eq 0 ]; then
    TFWASM_WAIT_SCALE=0 cargo test --profile "$profile" --locked
    tfwasm test
    tfwasm check
  fi
  exec pytest -n 3 "$@"
  ;;
lint)
  test_tools
  cd "$root"
  cargo fmt --all --check
  rustfmt --check --edition 2024 template/src/lib.rs template/stand-in/src/main.rs
  cargo clippy --profile "$profile" --locked --workspace --all-targets -- -D warnings
  RUSTDOCFLAGS="-D warnings" cargo doc --profile "$profile" --locked --workspace --no-deps --quiet
  cargo package --locked --allow-dirty --quiet -p tfwasm-model -p tfwasm-derive -p tfwasm-sdk
  cargo deny --log-level error check licenses sources
  shellcheck x .ci/run
  ruff format --check .
  ruff check .
  mypy
  bindings=$(mktemp -d)
  trap 'rm -rf "$bindings"' EXIT
  componentize-py -d wit -w plugin bindings "$bindings/made"
  MYPYPATH=$bindings/made mypy --follow-imports=silent examples/python
  ;;
shell)
  test_tools
  [ $# -gt 0 ] || set -- "${SHELL:-sh}"
  exec "$@"
  ;;
cloud)
  test_tools
  [ "${1:-}" != gitea ] || gitea
  exec python3 -m clouds "$@"
  ;;
bench)
  test_tools
  official_providers terraform-provider-aws=6.46.0 terraform-provider-null=3.3.0
  build
  exec python3 -m tasks.bench "$@"
  ;;
turns)
  test_tools
  official_providers terraform-provider-google=7.33.0 terraform-provider-openstack=1.31.0
  build
  exec python3 -m "tasks.turns_${1:?name google or openstack}"
  ;;
conform)
  test_tools
  exec python3 -m tasks.conform "$@"
  ;;
live)
  test_tools
  build
  exec python3 -m tasks.live "$@"
  ;;
dist)
  test_tools
  if [ -n "$conda" ] && [ "$(uname -s)" = Linux ]; then
    [ $# -gt 0 ] || set -- x86_64 aarch64
    for processor; do
      cross_build "$processor"
      python3 -m tasks.dist "$target/$processor-unknown-linux-gnu/$profile/tfwasm" "linux-$processor"
    done
  else
    build
    python3 -m tasks.dist "$target/$profile/tfwasm" "$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m)"
  fi
  ;;
freeze)
  test_tools
  build
  exec python3 -m tasks.freeze
  ;;
help | -h | --help) usage ;;
*)
  usage >&2
  exit 2
  ;;
esac
