//! Journals that are torn, resaved by an editor, or damaged at random.

use std::fs;

use cocode_core::diff;
use cocode_core::engine::{Command, Failure};
use cocode_core::history::Blobs;
use cocode_core::rollback::{Strategy, Target};
use cocode_testkit::fuzz::Dice;
use cocode_testkit::project::Project;
use cocode_testkit::puppet::Theatre;

use super::refusal;
use crate::{assert_has, journal};

/// A workspace with no engine, and the journal of its one task.
fn with_history(later: &[&[&str]]) -> (Project, String) {
    let project = crate::project();
    project.write("lib/a", "old").write("lib/b", "old").write("test/c", "old");
    project.exec("echo 한글 | tee lib/a test/c; mkdir new; mv lib/b new/b; ln -s a lib/link");
    later.iter().for_each(|arguments| _ = project.task(arguments));
    project.cocode(&["engine", "stop"]);
    let text = project.read(&journal(1));
    (project, text)
}

fn renumbered(text: &str, id: usize) -> String {
    text.replace(r#""task_id":1,"#, &format!(r#""task_id":{id},"#))
}

#[test]
fn a_journal_that_is_cut_anywhere_keeps_its_whole_records() {
    let (project, text) = with_history(&[]);
    let first = text.find('\n').unwrap() + 8;
    let mut cuts: Vec<_> = (first..text.len()).step_by(text.len() / 150).collect();
    // A whole record that lacks only its line break, with zeros after it and without.
    cuts.splice(..0, [text.len() - 1; 2]);
    for (id, cut) in (2..).zip(&cuts) {
        let zeros = vec![0; id % 2 * 100];
        let text = renumbered(&text, id);
        project.write(&journal(id), [&text.as_bytes()[..*cut], &zeros].concat());
    }
    let all = Theatre::open(&project.root).client.changes(0).unwrap();
    assert_eq!((all.damage, all.tasks.len()), (vec![], cuts.len() + 1));
    for (id, cut) in (2..).zip(cuts) {
        let text = renumbered(&text, id);
        let whole = text.as_bytes()[..cut].iter().rposition(|byte| *byte == b'\n').unwrap();
        assert!(project.read(&journal(id)).starts_with(&text[..=whole]));
    }
}

#[test]
fn a_journal_as_an_editor_saves_it_is_the_same_task() {
    let (project, text) = with_history(&[]);
    let task = project.task(&["show", "1"]);
    let (crlf, spaced) = (text.replace('\n', "\r\n"), text.replace('\n', "\n\n"));
    for saved in [format!("\u{feff}{crlf}"), spaced, text.trim_end().to_owned()] {
        project.cocode(&["engine", "stop"]);
        assert_eq!(project.write(&journal(1), saved).task(&["show", "1"]), task);
    }
    project.task(&["rollback", "1"]);
    project.cocode(&["engine", "stop"]);
    assert_eq!(project.task(&["show", "1"])["status"], "rolled_back");
}

#[test]
fn a_damaged_journal_is_left_as_it_is_and_works_again_once_mended() {
    let (project, text) = with_history(&[&["approve", "1"]]);
    let commit = text.lines().find(|line| line.contains(r#""commit""#)).unwrap();
    let damages = [
        text.replacen(commit, "", 1),
        text.replacen(commit, "\0\0\0", 1),
        text.replace('\n', "\r"),
        text.chars().flat_map(|c| [c, '\0']).collect(),
    ];
    for damaged in damages {
        project.write(&journal(1), &damaged);
        assert_has(&refusal(&project, &["rollback", "1"]), "mend or remove that line");
        assert_eq!(project.read(&journal(1)), damaged);
        project.cocode(&["engine", "stop"]);
    }
    project.write(&journal(1), text).task(&["rollback", "1"]);
    assert_eq!(project.read("lib/a"), "old");
}

#[test]
fn no_mutated_journal_breaks_the_engine_or_touches_what_is_not_the_tasks() {
    const MUTANTS: usize = 1500;
    let later: [&[&str]; 3] = [&["approve", "1"], &["rollback", "1", "--to", "1"], &["redo", "1"]];
    let (project, text) = with_history(&later);
    project.write("mine", "mine").write(".git/HEAD", "mine");
    let mut dice = Dice(1);
    for id in 2..MUTANTS + 2 {
        project.write(&journal(id), dice.mutate(renumbered(&text, id).as_bytes()));
    }
    let mut theatre = Theatre::open(&project.root);
    let (all, blobs) = (theatre.client.changes(0).unwrap(), Blobs::reader(&project.root).unwrap());
    assert!(all.tasks.len() > MUTANTS / 30 && all.damage.len() > MUTANTS / 3);
    for summary in &all.tasks {
        let task = theatre.client.show(summary.id, false).unwrap().task;
        diff::net(&task, &blobs).and_then(|files| diff::patch(&files)).ok();
        let strategy = [Strategy::Refuse, Strategy::Merge, Strategy::Force][dice.below(3)];
        let target = if dice.below(2) == 0 { Target::Start } else { Target::Snapshot(1) };
        for command in [Command::Rollback(target, strategy), Command::Redo(strategy)] {
            let outcome = theatre.client.command(task.id, command);
            assert!(!matches!(outcome, Err(Failure::Disconnected(_))), "task {}", task.id);
        }
    }
    drop(theatre);
    // What this engine added to the journals reads back.
    assert_eq!(Theatre::open(&project.root).client.changes(0).unwrap().damage, all.damage);
    assert_eq!(project.read("mine") + &project.read(".git/HEAD"), "minemine");
    assert_eq!(fs::read_dir(project.root.parent().unwrap()).unwrap().count(), 2);
}
