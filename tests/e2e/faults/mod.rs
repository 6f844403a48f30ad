//! What goes wrong around cocode. Nothing is lost, nothing hangs, and the message names the way out.

mod access;
mod damage;
mod full_disk;
mod kills;
mod limits;
mod parsers;
mod slow_merge;
mod upgrade;

use cocode_testkit::project::Project;

/// A workspace at each level that has a boundary.
fn at_each_level() -> impl Iterator<Item = Project> {
    ["auto", "leased"].into_iter().map(crate::project_at)
}

/// What a task command says as it fails.
#[track_caller]
fn refusal(project: &Project, arguments: &[&str]) -> String {
    let said = project.try_task(arguments).expect_code(1).json();
    said["error"].as_str().or(said["reason"].as_str()).unwrap().to_owned()
}
