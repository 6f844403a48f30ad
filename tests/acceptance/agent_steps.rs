//! Steps that script what a task's agent does, and run it.

use cocode_testkit::model::Reply;
use cucumber::{given, then, when};

use crate::world::{World, quoted};

const BROKEN_DART: &str = "int answer() => 'forty-two';\n";
const SOUND_DART: &str = "int answer() => 42;\n";

#[given(expr = "task {word} has the options {string}")]
fn has_options(world: &mut World, name: String, options: String) {
    world.planned(&name).options.extend(options.split(' ').map(String::from));
}

#[given(expr = "task {word} runs the command {string}")]
fn command(world: &mut World, name: String, line: String) {
    world.planned(&name).options.extend(["--exec".into(), line]);
}

#[given(regex = r"^task (\w+) has an ACP agent that does (.+)$")]
fn acp_agent(world: &mut World, name: String, steps: String) {
    world.project.configure(&cocode_testkit::acp::table(&[]));
    let planned = world.planned(&name);
    planned.options.extend(["--agent".into(), "scripted".into()]);
    planned.acp_steps = quoted(&steps).iter().map(|step| format!("\n{step}")).collect();
}

#[given(expr = "the agent of {word} writes {string} to {string}")]
fn writes(world: &mut World, name: String, text: String, path: String) {
    world.planned(&name).script.push(Reply::write(&path, &format!("{text}\n")));
}

#[given(expr = "the agent of {word} adds the line {string} after {string} in {string}")]
fn adds(world: &mut World, name: String, line: String, after: String, path: String) {
    world.planned(&name).script.push(Reply::edit(&path, &after, &format!("{after}\n{line}")));
}

#[given(expr = "the agent of {word} writes Dart with an error in {int} turn(s)")]
fn writes_errors(world: &mut World, name: String, turns: u32) {
    for turn in 0..turns {
        let edit = Reply::write("lib/a.dart", &format!("{BROKEN_DART}// turn {turn}\n"));
        world.planned(&name).script.extend([edit, Reply::say("Done.")]);
    }
}

#[given(expr = "the agent of {word} (then )writes sound Dart")]
fn writes_sound_dart(world: &mut World, name: String) {
    world.planned(&name).script.push(Reply::write("lib/a.dart", SOUND_DART));
}

#[given(regex = r"^the model of (\w+) then (falls silent|drops the connection|refuses the key)$")]
fn breaks(world: &mut World, name: String, how: String) {
    world.planned(&name).script.push(match how.as_str() {
        "falls silent" => Reply::hang(),
        "drops the connection" => Reply::close(),
        _ => Reply::error(401, "invalid key"),
    });
}

#[given(expr = "task {word} has started")]
#[when(expr = "task {word} starts")]
fn starts(world: &mut World, name: String) {
    world.planned(&name).script.push(Reply::say("Done."));
    world.start(&name);
}

#[given(expr = "task {word} has run")]
#[when(expr = "task {word} runs")]
fn runs(world: &mut World, name: String) {
    starts(world, name.clone());
    comes_to_rest(world, name);
}

#[when(expr = "task {word} comes to rest")]
fn comes_to_rest(world: &mut World, name: String) {
    world.order("wait", &name, &[]);
}

#[given(expr = "task {word} is in the middle of its turn")]
fn is_mid_turn(world: &mut World, name: String) {
    let planned = world.planned(&name);
    planned.script.push(Reply::say("Done.").held(&planned.hold));
    world.start(&name);
    world.planned(&name).hold.wait_until_reached();
}

#[when(expr = "the turn of {word} ends")]
fn turn_ends(world: &mut World, name: String) {
    world.planned(&name).hold.release();
    comes_to_rest(world, name);
}

#[when("the engine is killed")]
fn engine_is_killed(world: &mut World) {
    world.project.kill_engine();
}

#[then(expr = "the agent of {word} was told {string}")]
fn was_told(world: &mut World, name: String, text: String) {
    let request = world.model.last_request(&World::prompt(&name));
    let heard = [request.user_texts(), request.tool_results()].concat();
    assert!(heard.iter().any(|message| message.contains(&text)), "{heard:#?}");
}

#[then("the model has no reply left but the last")]
fn no_further_turn(world: &mut World) {
    assert_eq!(world.model.replies_left(), 1);
}

#[then(expr = "cocode offers the providers {string} and {string}")]
fn offers(world: &mut World, first: String, second: String) {
    let doctor = world.project.cocode(&["doctor", "--json"]).json();
    let kinds: Vec<_> =
        doctor["agents"].as_array().unwrap().iter().map(|agent| &agent["kind"]).collect();
    assert!(kinds.contains(&&first.into()) && kinds.contains(&&second.into()), "{kinds:?}");
}
