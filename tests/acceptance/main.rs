//! Runs `features/` against the real binary, a real engine and the real Dart SDK.
//!
//! `cargo test --test acceptance -- --tags @AC-02` runs one criterion.

mod agent_steps;
mod boundary_steps;
mod brick_steps;
mod check_steps;
mod file_steps;
mod scope_steps;
mod screen_steps;
mod task_steps;
mod world;

use cucumber::World as _;
use cucumber::gherkin::{Feature, GherkinEnv};

const CRITERIA: u32 = 24;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    assert_every_criterion_has_a_scenario();
    // Steps block, so scenarios would gain nothing from being interleaved.
    let cucumber = world::World::cucumber().max_concurrent_scenarios(1).fail_on_skipped();
    cucumber.run_and_exit("features").await;
}

fn assert_every_criterion_has_a_scenario() {
    let mut tags = Vec::new();
    for file in std::fs::read_dir("features").unwrap() {
        let feature = Feature::parse_path(file.unwrap().path(), GherkinEnv::default()).unwrap();
        let in_rules = feature.rules.into_iter().flat_map(|rule| rule.scenarios);
        tags.extend(feature.scenarios.into_iter().chain(in_rules).flat_map(|it| it.tags));
    }
    let criteria = (1..=CRITERIA).map(|number| format!("AC-{number:02}"));
    let missing: Vec<_> = criteria.filter(|tag| !tags.contains(tag)).collect();
    assert!(missing.is_empty(), "no scenario is tagged {missing:?}");
}
