//! Steps about the two lists. Each host is a server that the scenario starts on loopback.

use cocode_testkit::echo::EchoServer;
use cucumber::{given, then, when};

use crate::world::World;

fn host(world: &mut World, name: String) -> &EchoServer {
    world.hosts.entry(name).or_insert_with(EchoServer::start)
}

#[given(expr = "the host {word} is in allowed_hosts")]
fn listed_host(world: &mut World, name: String) {
    let address = host(world, name).address;
    world.project.configure(&format!("[sandbox]\nallowed_hosts = ['{address}']"));
}

#[given(expr = "{string} is in write_exceptions")]
fn listed_path(world: &mut World, path: String) {
    world.project.configure(&format!("[sandbox]\nwrite_exceptions = ['{path}']"));
}

#[given(expr = "task {word} sends a request to the host {word}")]
fn sends(world: &mut World, task: String, name: String) {
    let line = format!("curl -s --noproxy '' http://{}/", host(world, name).address);
    world.planned(&task).options.extend(["--exec".into(), line]);
}

#[when(expr = "the user allows what task {word} was denied")]
fn allows(world: &mut World, task: String) {
    world.order("allow", &task, &[]);
}

#[then(expr = "the host {word} has had {int} request(s)")]
fn has_had(world: &mut World, name: String, count: usize) {
    assert_eq!(host(world, name).requests(), count);
}

#[then("allowed_hosts and write_exceptions hold valid entries")]
fn lists_are_valid(world: &mut World) {
    let doctor = world.project.cocode(&["doctor", "--json"]).json();
    let [hosts, paths] = ["allowed_hosts", "write_exceptions"]
        .map(|list| serde_json::from_value::<Vec<String>>(doctor[list].clone()).unwrap());
    assert!(hosts.contains(&"pub.dev".into()), "{hosts:?}");
    assert!(paths.iter().any(|path| path.ends_with(".pub-cache")), "{paths:?}");
    // A task does not start while either list holds an entry that makes no sense.
    let lists = format!("[sandbox]\nallowed_hosts = {hosts:?}\nwrite_exceptions = {paths:?}");
    world.project.configure(&lists).exec("true");
}
