//! The write gate's rules, with an agent that the test moves by hand.

use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use cocode_core::engine::{Command, Failure};
use cocode_core::path::WsPath;
use cocode_core::ports::{GateError, Op, Usage};
use cocode_core::rollback::{Cause, Strategy, Target};
use cocode_core::settings::{Caller, Limits};
use cocode_core::task::{Approval, Status, TaskId};
use cocode_testkit::project::eventually;
use cocode_testkit::puppet::Theatre;

use crate::project;

fn path(text: &str) -> WsPath {
    WsPath::new(text).unwrap()
}

fn approve() -> Command {
    Command::Approve { caller: Caller::default(), since: None }
}

fn with_limits(change: impl FnOnce(&mut Limits)) -> Caller {
    let mut caller = Caller::default();
    change(&mut caller.settings.limits);
    caller
}

fn until_waiting(theatre: &mut Theatre, id: TaskId) -> String {
    eventually(|| theatre.client.show(id, false).unwrap().activity.waiting).to_string()
}

#[test]
fn git_and_history_are_read_only_and_links_lead_nowhere() {
    let project = project();
    project
        .write("sub/.git/HEAD", "x")
        .write("../outside/file", "x")
        .shell("ln -s ../outside out; ln -s sub/.git alias");
    let (before, mut theatre) = (project.tree(), Theatre::open(&project.root));
    let puppet = theatre.start();
    let gate = puppet.turn.gate();
    for reserved in [".git/config", "sub/.git/HEAD", ".cocode/config.toml", "a/.GIT/x"] {
        assert!(
            matches!(gate.write(&path(reserved), b"y"), Err(GateError::Reserved(_))),
            "{reserved}"
        );
    }
    assert!(matches!(
        gate.apply(vec![Op::Remove { path: path("sub") }]),
        Err(GateError::Reserved(_))
    ));
    // As if a folder had been swapped for a link after the path was resolved.
    for through_link in ["out/file", "alias/HEAD"] {
        assert!(
            matches!(gate.write(&path(through_link), b"y"), Err(GateError::NotFolder(_))),
            "{through_link}"
        );
    }
    assert_eq!((project.tree(), project.read("../outside/file")), (before, "x".into()));
}

#[test]
fn a_write_to_a_file_that_changed_since_it_was_read_is_refused() {
    let project = project();
    let mut theatre = Theatre::open(&project.write("a", "old").root);
    let puppet = theatre.start();
    let gate = puppet.turn.gate();
    gate.read(&path("a")).unwrap();
    project.write("a", "person");
    assert!(gate.write(&path("a"), b"agent").unwrap_err().to_string().contains("read it again"));
    assert_eq!(gate.read(&path("a")).unwrap(), b"person");
    gate.write(&path("a"), b"agent").unwrap();
    assert_eq!(project.read("a"), "agent");
}

#[test]
fn a_save_at_any_moment_of_a_write_survives() {
    let project = project();
    let mut theatre = Theatre::open(&project.write("a", "").root);
    let puppet = theatre.start();
    let gate = puppet.turn.gate();
    for round in 0..150 {
        let mine = format!("person {round}");
        gate.read(&path("a")).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| gate.write(&path("a"), format!("agent {round}").as_bytes()));
            // Spreads the saves over the length of a write.
            std::thread::sleep(Duration::from_micros(round * 30));
            std::fs::rename(project.write("saving", &mine).path("saving"), project.path("a"))
                .unwrap();
        });
        assert_eq!(project.read("a"), mine);
    }
}

#[test]
fn every_kind_of_change_to_a_test_is_staged_and_applied_on_approval() {
    let project = project();
    for name in ["test/edit", "test/gone/a", "test/mode", "test/old", "pkg/test/a", "pkg/lib/a"] {
        project.write(name, name);
    }
    let (before, mut theatre) = (project.tree(), Theatre::open(&project.root));
    let puppet = theatre.start();
    let gate = puppet.turn.gate();
    assert_eq!(gate.write(&path("test/edit"), b"new").unwrap().staged, [path("test/edit")]);
    let rename = |from, to| Op::Rename { from: path(from), to: path(to) };
    let remove = Op::Remove { path: path("test/gone") };
    let chmod = Op::SetMode { path: path("test/mode"), mode: 0o755 };
    gate.apply(vec![remove, chmod, rename("test/old", "test/new"), rename("pkg", "moved")])
        .unwrap();
    assert_eq!(gate.read(&path("test/edit")).unwrap(), b"new");
    assert!(matches!(gate.read(&path("test/old")), Err(GateError::NotFound(_))));

    let task = theatre.end(puppet);
    assert_eq!(
        (task.status, project.tree()),
        (Status::AwaitingApproval(Approval::TestChange), before.clone())
    );
    theatre.client.command(task.id, approve()).unwrap();
    assert_eq!(theatre.settled(task.id).status, Status::AwaitingApproval(Approval::Completion));
    let found =
        project.shell("test -x test/mode; find . -name .cocode -prune -o -print | sort | xargs");
    assert_eq!(
        found,
        ". ./moved ./moved/lib ./moved/lib/a ./moved/test ./moved/test/a ./test ./test/edit ./test/mode ./test/new\n"
    );
    theatre.client.command(task.id, Command::Rollback(Target::Start, Strategy::Refuse)).unwrap();
    assert_eq!(project.tree(), before);
}

#[test]
fn a_tasks_own_test_is_exempt_until_someone_else_writes_it() {
    let project = project();
    let mut theatre = Theatre::open(&project.root);
    let puppet = theatre.start();
    let (gate, test) = (puppet.turn.gate(), path("test/new_test.dart"));
    for content in [b"1", b"2"] {
        assert_eq!(gate.write(&test, content).unwrap().staged, []);
    }
    project.write("test/new_test.dart", "person");
    gate.read(&test).unwrap();
    assert_eq!(gate.write(&test, b"3").unwrap().staged, [test]);
}

#[test]
fn an_outdated_staged_change_is_not_approved_and_revise_withdraws_it() {
    let project = project();
    let mut theatre = Theatre::open(&project.write("test/a", "old").root);
    let puppet = theatre.start();
    puppet.turn.gate().write(&path("test/a"), b"agent").unwrap();
    let id = theatre.end(puppet).id;
    project.write("test/a", "person");
    assert!(matches!(theatre.client.command(id, approve()), Err(Failure::Conflict(_))));
    assert_eq!(theatre.revise(id).turn.gate().read(&path("test/a")).unwrap(), b"person");
}

#[test]
fn unsaved_text_holds_back_a_write_and_a_rollback() {
    let project = project();
    let mut theatre = Theatre::open(&project.write("a", "old").root);
    let puppet = theatre.start();
    let gate = puppet.turn.gate();
    theatre.client.set_unsaved(vec![path("a")]).unwrap();
    let writer = std::thread::spawn(move || gate.write(&path("a"), b"agent"));
    assert_eq!(until_waiting(&mut theatre, puppet.id), "waits for you to save a");
    assert_eq!(project.read("a"), "old");
    theatre.client.set_unsaved(vec![]).unwrap();
    writer.join().unwrap().unwrap();

    let id = theatre.end(puppet).id;
    theatre.client.set_unsaved(vec![path("a")]).unwrap();
    let refused = theatre.client.command(id, Command::Rollback(Target::Start, Strategy::Merge));
    assert!(matches!(refused, Err(Failure::Conflict(found)) if found[0].cause == Cause::Unsaved));
}

#[test]
fn a_deadlock_is_broken_and_freshness_is_checked_after_the_wait() {
    let project = project();
    let mut theatre = Theatre::open(&project.root);
    let (one, two) = (theatre.start(), theatre.start());
    let (first, second) = (one.turn.gate(), two.turn.gate());
    first.write(&path("a"), b"one").unwrap();
    second.write(&path("b"), b"two").unwrap();
    second.read(&path("a")).unwrap();
    let writer = std::thread::spawn(move || {
        ["b", "a"].map(|name| first.write(&path(name), b"one again").is_ok())
    });
    assert_eq!(until_waiting(&mut theatre, one.id), "waits for b, which task 2 is editing");
    let closer = std::thread::spawn(move || second.write(&path("a"), b"two"));
    assert_eq!(writer.join().unwrap(), [true, true]);
    theatre.end(one);
    assert!(matches!(closer.join().unwrap(), Err(GateError::Stale(_))));
}

#[test]
fn a_stopped_task_writes_no_more() {
    let project = project();
    let mut theatre = Theatre::open(&project.root);
    let puppet = theatre.start();
    theatre.client.command(puppet.id, Command::Stop).unwrap();
    assert!(matches!(puppet.turn.gate().write(&path("a"), b"late"), Err(GateError::Closed)));
    assert_eq!(project.tree(), Default::default());
}

#[test]
fn each_limit_fails_the_task_and_names_itself() {
    let project = project();
    let mut theatre = Theatre::open(&project.root);
    let moment = Duration::from_millis(30);
    let calls = theatre.start_with(with_limits(|limits| limits.tool_calls = NonZeroU32::MIN));
    assert!(calls.turn.tool("one").is_ok() && calls.turn.tool("two").is_err());
    let tokens = theatre.start_with(with_limits(|limits| limits.tokens = NonZeroU64::MIN));
    assert!(tokens.turn.spend(Usage { output_tokens: 2, ..Usage::default() }).is_err());
    let idle = theatre.start_with(with_limits(|limits| limits.idle = moment));
    let turn = theatre.start_with(with_limits(|limits| limits.turn = moment));
    let (holder, lock) =
        (theatre.start(), theatre.start_with(with_limits(|limits| limits.lock = moment)));
    holder.turn.gate().write(&path("a"), b"").unwrap();
    assert!(matches!(lock.turn.gate().write(&path("a"), b"x"), Err(GateError::LockTimeout(_))));
    for (puppet, named) in [
        (calls, "tool_calls"),
        (tokens, "limits.tokens"),
        (idle, "limits.idle"),
        (turn, "limits.turn"),
        (lock, "gave up"),
    ] {
        let task = theatre.settled(puppet.id);
        assert!(
            task.status == Status::Failed && task.reason.as_ref().unwrap().contains(named),
            "{task:?}"
        );
    }
}
