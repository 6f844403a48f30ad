//! Reloads of real running programs. `features/` has the three plain outcomes.

use cocode_core::verification::Method::HotReload;
use cocode_testkit::dart::{Package, RunningApp};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::harness::*;

const TICKING: &str = "import 'dart:async';\nimport 'package:shop/cart.dart';\n\
    void main() { Timer.periodic(Duration(milliseconds: 20), (_) => total()); print('ready'); }\n";

/// An app with the two parts of Flutter that a reload meets: the tool's own `reloadSources`
/// service (flutter_tools' `vmservice.dart`), and errors as events (`widget_inspector.dart`).
const FLUTTER_LIKE: &str = include_str!("flutter_like_app.dart");

fn start(main: &str, cart: &str) -> (Task, RunningApp) {
    let mut task =
        Task::on([Package::new("shop").file("bin/main.dart", main).file("lib/cart.dart", cart)]);
    let app = RunningApp::start(&task.root, &task.home, "bin/main.dart");
    task.vm_service = Some(app.vm_service.clone());
    (task, app)
}

#[tokio::test]
async fn a_reload_that_proves_nothing_is_no_pass_and_no_defect() {
    let constant = "class A { const A(this.a); final int a; }\nObject total() => const A(1);\n";
    let (mut task, app) = start(TICKING, constant);
    task.edit("lib/unused.dart", "const a = 1;\n");
    assert_eq!(task.check([HotReload]).await, [NO_TARGET]);
    assert_eq!(task.concerns(), "");

    task.edit("lib/cart.dart", "class A { const A(); }\nObject total() => const A();\n");
    assert_eq!(task.check([HotReload]).await, [NO_TARGET]);
    assert!(task.concerns().ends_with("may need a restart"), "{}", task.concerns());

    task.edit(
        "lib/cart.dart",
        &format!("{constant}\n").replace("=> const A(1)", "=> throw 'empty' + '😀' * 99 + '!'"),
    );
    assert_eq!(task.check([HotReload]).await, [DEFECT]);
    assert!(
        task.advice().starts_with("lib/cart.dart:2:19: unhandled exception: empty"),
        "{}",
        task.advice()
    );
    assert!(task.advice().contains("😀!"), "{}", task.advice());

    drop(app);
    task.vm_service = Some(format!("http://127.0.0.1:{}/", cocode_testkit::dart::closed_port()));
    assert_eq!(task.check([HotReload]).await, [NO_TARGET]);
    assert!(task.concerns().ends_with("could not be reached"), "{}", task.concerns());
}

#[tokio::test]
async fn flutter_reloads_through_its_tool_and_only_a_new_widget_error_counts() {
    let (mut task, mut app) = start(FLUTTER_LIKE, "int total() => throw 'old';\n");
    task.edit("lib/cart.dart", "int total() =>\n    throw 'old';\n");
    assert_eq!(task.check([HotReload]).await, [PREEXISTING]);
    app.wait_for("the tool reloaded");
    task.edit("lib/cart.dart", "int total() => throw 'overflowed';\n");
    assert_eq!(task.check([HotReload]).await, [DEFECT]);
    assert!(task.advice().starts_with("overflowed\n"), "{}", task.advice());
}

#[tokio::test]
async fn a_paused_app_answers_any_number_of_checks_in_a_row() {
    let main = "import 'dart:developer';\nvoid main() { print('ready'); debugger(); }\n";
    let (mut task, _app) = start(main, "");
    task.edit("lib/cart.dart", "const a = 1;\n");
    for _ in 0..100 {
        assert_eq!(task.check([HotReload]).await, [NO_TARGET]);
    }
    assert!(task.raw().contains("it is paused"), "{}", task.raw());
}

#[tokio::test]
async fn a_web_app_is_left_to_the_person() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut task = Task::on([Package::new("shop")]);
    task.vm_service = Some(format!("http://{}/", listener.local_addr().unwrap()));
    tokio::spawn(async move {
        let (stream, _) = listener.accept().await.unwrap();
        let mut socket = tokio_tungstenite::accept_async(stream).await.unwrap();
        while let Some(Ok(request)) = socket.next().await {
            let request: Value = serde_json::from_slice(&request.into_data()).unwrap();
            let result = match request["method"].as_str() {
                Some("getVM") => json!({"targetCPU": "Web", "isolates": [{"id": "1"}]}),
                _ => json!({"type": "Success"}),
            };
            let answer = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
            socket.send(answer.to_string().into()).await.unwrap();
        }
    });
    task.edit("lib/cart.dart", "const a = 1;\n");
    assert_eq!(task.check([HotReload]).await, [NO_TARGET]);
    assert!(task.concerns().starts_with("hot reload was not checked"), "{}", task.concerns());
    assert!(task.raw().contains("a web app does not tell"), "{}", task.raw());
}
