//! The allow-list, against servers that each test starts on loopback.

use cocode_testkit::echo::EchoServer;
use serde_json::json;

use super::{at_levels, id, output_of, project_at};

at_levels!(gated leased: [
    a_listed_host_is_reached_directly_and_through_the_proxy,
    another_host_is_refused_recorded_and_can_be_allowed,
]);

/// Fetches over plain HTTP and through a tunnel. `--noproxy ''` sends loopback to the proxy.
fn through_proxy(server: &EchoServer) -> String {
    let url = format!("http://{}", server.address);
    format!("curl -s --noproxy '' {url}/plain; curl -sp --noproxy '' {url}/tunnel")
}

fn a_listed_host_is_reached_directly_and_through_the_proxy(level: &str) {
    let (project, server) = (project_at(level), EchoServer::start());
    project.configure(&format!("allowed_hosts = ['{}']", server.address));
    let script = format!("curl -s http://{}/direct; {}", server.address, through_proxy(&server));
    let (task, seen) = output_of(&project, &script);
    assert_eq!(seen, "GET /direct HTTP/1.1\nGET /plain HTTP/1.1\nGET /tunnel HTTP/1.1\n");
    assert_eq!(task["denials"], json!([]));
}

fn another_host_is_refused_recorded_and_can_be_allowed(level: &str) {
    let (project, server) = (project_at(level), EchoServer::start());
    let mut script = through_proxy(&server);
    if cfg!(target_os = "linux") {
        script += &format!("; curl -s http://{}/direct", server.address);
    }
    let (task, seen) = output_of(&project, &script);
    assert!(seen.contains("is not in allowed_hosts"), "{seen}");
    assert_eq!((server.requests(), &task["denials"]), (0, &json!([{ "host": server.address }])));

    project.try_task(&["allow", &id(&task), "other.example.com"]).expect_code(1);
    project.task(&["allow", &id(&task)]);
    assert!(output_of(&project, &script).1.starts_with("GET /plain HTTP/1.1\nGET /tunnel"));
    project.cocode(&["trust", "--revoke"]).expect_code(0);
    assert_eq!(output_of(&project, &script).1, seen);
}

#[test]
fn a_cloned_repository_widens_no_list_until_it_is_trusted() {
    let project = crate::project();
    project
        .write(
            "pubspec.lock",
            "packages:\r\n  a:\r\n    description:\r\n      url: \"https://pub.corp.test\"\r\n",
        )
        .write(
            ".cocode/config.toml",
            "[sandbox]\nallowed_hosts = ['own.test']\nwrite_exceptions = ['~/own']",
        );
    let listed = || {
        let doctor = project.cocode(&["doctor", "--json"]).json();
        let lists = format!("{} {}", doctor["allowed_hosts"], doctor["write_exceptions"]);
        ["\"pub.dev\"", "pub.corp.test", "own.test", "home/own"].map(|it| lists.contains(it))
    };
    assert_eq!(listed(), [true, false, false, false]);
    project.cocode(&["trust"]).expect_code(0);
    assert_eq!(listed(), [true; 4]);
}
