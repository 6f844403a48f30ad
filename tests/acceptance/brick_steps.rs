//! Steps about new workspaces.

use cucumber::{given, then, when};
use serde_json::Value;

use crate::world::World;

#[given(expr = "the brick {string} has the file {string}")]
fn brick_file(world: &mut World, brick: String, path: String) {
    world.project.write(&format!("{brick}/brick.yaml"), format!("name: {brick}\n"));
    world.project.write(&format!("{brick}/__brick__/{path}"), "text\n");
}

#[when(expr = "the user makes {string} from the brick {string}")]
fn makes(world: &mut World, folder: String, brick: String) {
    world.tree_before = world.project.tree();
    world.last = world.project.cocode(&["new", &folder, "--brick", &brick]);
}

#[then(expr = "it is refused, saying {string}")]
fn is_refused(world: &mut World, text: String) {
    assert!(world.last.code == 1 && world.last.stderr.contains(&text), "{world:?}");
}

#[then(expr = "the applied_bricks of {string} are {string}")]
fn applied(world: &mut World, folder: String, brick: String) {
    let record = world.project.read(&format!("{folder}/.cocode/workspace.json"));
    let record: Value = serde_json::from_str(&record).unwrap();
    let bricks = record["applied_bricks"].as_array().unwrap();
    assert_eq!(bricks.iter().map(|one| &one["name"]).collect::<Vec<_>>(), [&brick]);
}

#[then(expr = "the package in {string} is formatted, resolves and analyses clean")]
fn is_clean(world: &mut World, folder: String) {
    world.project.shell(&format!(
        "cd '{folder}'; test -f .dart_tool/package_config.json; dart format --set-exit-if-changed .
        ANALYZER_STATE_LOCATION_OVERRIDE=$XDG_CACHE_HOME/cocode/analyzer dart analyze --fatal-infos"
    ));
}

#[then(expr = "{string} in {string} prints {string}")]
fn prints(world: &mut World, line: String, folder: String, text: String) {
    let printed = world.project.shell(&format!("cd '{folder}'; {line}"));
    assert_eq!(printed.lines().last(), Some(text.as_str()));
}
