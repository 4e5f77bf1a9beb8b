name: tfwasm
channels:
  - conda-forge
dependencies:
  - rust=1.96.0
  - rust-std-wasm32-unknown-unknown=1.96.0
  - terraform=1.15.5
  - opentofu=1.11.5
  - terraform-provider-null=3.3.0
  - python=3.11
  - pip
  - shellcheck
  - cargo-deny
