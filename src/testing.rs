//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Settings for a property test that is quick and the same on every run.
pub fn seeded() -> Config {
    Config {
        cases: 128,
        rng_seed: RngSeed::Fixed(9341),
        failure_persistence: None,
        ..Config::default()
    }
}
