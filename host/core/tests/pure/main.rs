//! The planner, the guards, the codecs and redaction, with no plugin and no Terraform.

mod codecs;
mod guards;
mod import_ids;
mod planning;
mod secrets;
mod values;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run. `PROPTEST_CASES` asks for more.
fn seeded(cases: u32) -> Config {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { cases };
    let rng_seed = RngSeed::Fixed(35010);
    Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_local_rejects: u32::MAX,
        max_shrink_iters: 2000,
        ..Config::default()
    }
}

fn parsed<T: serde::de::DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).unwrap_or_else(|cause| panic!("{cause} in {json}"))
}
