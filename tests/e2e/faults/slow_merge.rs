//! A merge that would take very long.

use std::thread;
use std::time::SystemTime;

use cocode_core::engine::Client;
use cocode_testkit::fuzz::Dice;

#[test]
fn it_ends_with_the_right_text_and_the_engine_serves_others_meanwhile() {
    let (project, mut dice) = (crate::project(), Dice(1));
    let mut noise = || {
        let lines = (0..300_000).map(|_| format!("{}\n", dice.below(500)));
        lines.collect::<String>() + "the\nsame\nend\n"
    };
    let (old, new) = (noise(), noise());
    project.write("data", &old).write("new", &new).exec("cp new data");
    project.write("data", new + "mine\n");

    let mut other = Client::greet(&project.root).unwrap();
    thread::scope(|scope| {
        let rollback = scope.spawn(|| project.task(&["rollback", "1", "--merge"]));
        // It also shows that the content which the merge has stored is safe from pruning.
        let refusal = loop {
            assert!(!rollback.is_finished(), "the engine gave no answer during the merge");
            if let Err(refusal) = other.prune(SystemTime::now(), false) {
                break refusal;
            }
        };
        crate::assert_has(&refusal.to_string(), "a rollback is under way");
    });
    assert!(project.read("data") == old + "mine\n");
}
