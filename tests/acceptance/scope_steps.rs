//! Steps about what the product must not have.

use cucumber::{then, when};
use regex::RegexBuilder;

use crate::world::World;

#[then(regex = r#"^the interface offers "(.*)" and nothing like "(.*)"$"#)]
fn offers_only(world: &mut World, offered: String, absent: String) {
    let pages = world.project.home.join("man");
    world.project.cocode(&["man", pages.to_str().unwrap()]).expect_code(0);
    let mut interface = world.project.cocode(&["keys", "--json"]).expect_code(0).text();
    for page in pages.read_dir().unwrap() {
        interface += &std::fs::read_to_string(page.unwrap().path()).unwrap().replace('\\', "");
    }
    assert!(interface.contains(&offered), "{interface}");
    let absent = RegexBuilder::new(&absent).case_insensitive(true).build().unwrap();
    assert_eq!(absent.find(&interface).map(|found| found.as_str()), None);
}

#[when(expr = "the user opens {string} and hides every pane")]
fn hide_every_pane(world: &mut World, path: String) {
    let pty = world.pty.insert(world.project.tui(&[&path]));
    for focus in ["Focus the file tree", "Focus the tasks", "Focus the editor"] {
        pty.command(focus).command("Hide the focused pane");
    }
    pty.wait_for_no("▾ lib").wait_for_no("▸ lib").wait_for_no("Tasks");
}

#[then(expr = "{string} is wrong usage")]
fn wrong_usage(world: &mut World, line: String) {
    world.project.cocode(&Vec::from_iter(line.split(' '))).expect_code(2);
}
