//! Steps about the workspace's files and the machine.

use cocode_testkit::dart::Package;
use cucumber::{given, then, when};

use crate::world::World;

#[given(expr = "the file {string} holds {string}")]
#[given(expr = "the person has saved {string} with {string}")]
#[when(expr = "the person saves {string} with {string}")]
fn file(world: &mut World, path: String, text: String) {
    world.project.write(&path, text + "\n");
}

#[given("a Dart package")]
fn dart_package(world: &mut World) {
    Package::new("shop").file("lib/a.dart", "int answer() => 0;\n").write(&world.project.root);
}

#[given("a Dart package whose dependency needs a network that is down")]
fn offline_package(world: &mut World) {
    Package::new("shop").depends_on("collection", "any").write(&world.project.root);
}

#[given("no Dart SDK is installed")]
fn no_sdk(world: &mut World) {
    let path = std::env::split_paths(&world.project.env["PATH"])
        .filter(|folder| !folder.join("dart").exists());
    let path = std::env::join_paths(path).unwrap();
    world.project.env.insert("PATH".into(), path);
}

#[given(expr = "the limit {word} is {string}")]
fn limit(world: &mut World, name: String, value: String) {
    world.project.configure(&format!("[limits]\n{name} = '{value}'"));
}

#[then(expr = "{string} holds {string}")]
fn holds(world: &mut World, path: String, text: String) {
    assert_eq!(world.project.read(&path), text + "\n");
}

#[then("no file has changed")]
fn unchanged(world: &mut World) {
    assert_eq!(world.project.tree(), world.tree_before);
}
