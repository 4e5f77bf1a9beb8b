//! The tests that need no Terraform. They are one binary, since linking the host is slow.

mod codecs;
mod planning;
mod sweep;
mod values;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run. `PROPTEST_CASES` asks for more.
fn seeded(cases: u32) -> Config {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { cases };
    Config { cases, rng_seed: RngSeed::Fixed(35010), failure_persistence: None, ..Config::default() }
}
