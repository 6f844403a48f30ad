//! Runs `features/` against the real binary, a real engine and the real Dart SDK.
//!
//! `cargo test --test acceptance -- --tags @AC-02` runs one criterion.

mod agent_steps;
mod boundary_steps;
mod brick_steps;
mod check_steps;
mod file_steps;
mod screen_steps;
mod task_steps;
mod world;

use cucumber::World as _;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // Steps block, so scenarios would gain nothing from being interleaved.
    let cucumber = world::World::cucumber().max_concurrent_scenarios(1).fail_on_skipped();
    cucumber.run_and_exit("features").await;
}
