//! Two tasks, the person, rollbacks and redos in any order lose no bytes.

use std::collections::{BTreeMap, BTreeSet};

use cocode_core::engine::{Command, Failure};
use cocode_core::entry::Hash;
use cocode_core::history::Blobs;
use cocode_core::path::WsPath;
use cocode_core::ports::Op;
use cocode_core::rollback::{Strategy as OnConflict, Target};
use cocode_core::task::{Status, Task, TaskId};
use cocode_testkit::project::Project;
use cocode_testkit::puppet::Theatre;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{numbered_lines, project};

const FILES: [&str; 3] = ["a", "b", "new/deep/c"];

#[derive(Clone, Debug)]
enum Edit {
    Insert { file: usize, line: usize },
    Delete(usize),
    Rename(usize, usize),
}

#[derive(Clone, Debug)]
enum Move {
    Turn(usize, Vec<Edit>),
    Person(Edit),
    Rollback(usize, Target, OnConflict),
    Redo(usize, OnConflict),
}

fn path(file: usize) -> WsPath {
    WsPath::new(FILES[file]).unwrap()
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let (file, task) = (0..FILES.len(), 0..2usize);
    let edit = prop_oneof![
        8 => (file.clone(), 0..20usize).prop_map(|(file, line)| Edit::Insert { file, line }),
        1 => file.clone().prop_map(Edit::Delete),
        1 => (file.clone(), file.clone()).prop_map(|(from, to)| Edit::Rename(from, to)),
    ];
    let target = prop_oneof![
        Just(Target::Start),
        (1..5u32).prop_map(Target::Snapshot),
        (file.clone(), 1..3usize).prop_map(|(f, number)| Target::Hunk {
            path: path(f),
            number,
            seen: None
        }),
        file.prop_map(|f| Target::File(path(f)))
    ];
    let strategy =
        prop_oneof![Just(OnConflict::Refuse), Just(OnConflict::Merge), Just(OnConflict::Force)];
    let one = prop_oneof![
        4 => (task.clone(), prop::collection::vec(edit.clone(), 1..4)).prop_map(|(t, edits)| Move::Turn(t, edits)),
        2 => edit.prop_map(Move::Person),
        4 => (task.clone(), target, strategy.clone()).prop_map(|(t, to, how)| Move::Rollback(t, to, how)),
        2 => (task, strategy).prop_map(|(t, how)| Move::Redo(t, how)),
    ];
    prop::collection::vec(one, 10..25)
}

struct World {
    theatre: Theatre,
    project: Project,
    tasks: [TaskId; 2],
    lines_written: u32,
}

impl World {
    fn files(&self) -> BTreeMap<&'static str, String> {
        FILES
            .into_iter()
            .filter_map(|name| Some((name, std::fs::read_to_string(self.project.path(name)).ok()?)))
            .collect()
    }

    fn task(&mut self, index: usize) -> Task {
        self.theatre.client.show(self.tasks[index], false).unwrap().task
    }

    /// Each new line is unique and names its author.
    fn with_line(&mut self, file: usize, at: usize, author: &str) -> String {
        self.lines_written += 1;
        let mut lines: Vec<_> = self
            .files()
            .get(FILES[file])
            .iter()
            .flat_map(|text| text.lines())
            .map(String::from)
            .collect();
        lines.insert(at.min(lines.len()), format!("{author} wrote {}", self.lines_written));
        lines.join("\n") + "\n"
    }

    fn turn(&mut self, index: usize, edits: Vec<Edit>) {
        if self.task(index).status == Status::RolledBack {
            return;
        }
        let puppet = self.theatre.revise(self.tasks[index]);
        for edit in edits {
            let (gate, before) = (puppet.turn.gate(), self.files());
            let exists = |file: usize| before.contains_key(FILES[file]);
            match edit {
                Edit::Insert { file, line } => gate.write(
                    &path(file),
                    self.with_line(file, line, &format!("task {index}")).as_bytes(),
                ),
                Edit::Delete(file) if exists(file) => {
                    gate.apply(vec![Op::Remove { path: path(file) }])
                }
                Edit::Rename(from, to) if exists(from) => {
                    gate.apply(vec![Op::Rename { from: path(from), to: path(to) }])
                }
                _ => continue,
            }
            .unwrap();
            self.assert_displaced_bytes_are_kept(&before);
        }
        self.theatre.end(puppet);
    }

    fn person(&mut self, edit: Edit) {
        match edit {
            Edit::Insert { file, line } => {
                let text = self.with_line(file, line, "the person");
                self.project.write(FILES[file], text);
            }
            Edit::Delete(file) => drop(std::fs::remove_file(self.project.path(FILES[file]))),
            Edit::Rename(from, to) => {
                drop(std::fs::rename(self.project.path(FILES[from]), self.project.path(FILES[to])))
            }
        }
    }

    /// `false` if it was refused, and then nothing has changed.
    fn order(&mut self, index: usize, command: Command) -> bool {
        let (before, files, task) = (self.project.tree(), self.files(), self.task(index));
        let outcome = self.theatre.client.command(task.id, command);
        if outcome.is_err() {
            assert!(
                !matches!(&outcome, Err(Failure::Refused(why)) if why.starts_with("nothing")),
                "{outcome:?}"
            );
            assert_eq!((self.project.tree(), self.task(index)), (before, task));
        }
        self.assert_displaced_bytes_are_kept(&files);
        outcome.is_ok()
    }

    fn rollback(&mut self, index: usize, target: Target, how: OnConflict) {
        let (before, task, rollback) =
            (self.files(), self.task(index), || Command::Rollback(target.clone(), how));
        if !self.order(index, rollback()) {
            return;
        }
        let after = self.files();
        if how != OnConflict::Force && !task.snapshots.iter().any(|snapshot| snapshot.change.joined)
        {
            let lines = |files: &BTreeMap<_, String>| {
                BTreeSet::from_iter(files.values().flat_map(|text| text.lines()).map(String::from))
            };
            let gone = &lines(&before) - &lines(&after);
            assert!(
                gone.iter().all(|line| line.starts_with(&format!("task {index}"))),
                "others' lines went: {gone:?}"
            );
        }
        if how != OnConflict::Merge && target == Target::Start {
            for (path, changes) in task.changes_by_path() {
                let now = after.get(path.as_str()).map(|text| Hash::of(text.as_bytes()));
                assert_eq!(now, changes[0].base.map(|base| base.hash), "{path}");
            }
        }
        assert!(self.order(index, Command::Redo(OnConflict::Refuse)));
        let state = |task: &Task| (Vec::from_iter(task.in_effect().cloned()), task.status);
        assert_eq!((self.files(), state(&self.task(index))), (before, state(&task)));
        assert!(self.order(index, rollback()));
        assert_eq!(self.files(), after);
    }

    fn assert_displaced_bytes_are_kept(&self, before: &BTreeMap<&str, String>) {
        let (blobs, now) = (Blobs::reader(&self.project.root).unwrap(), self.files());
        for (_, text) in before.iter().filter(|(name, text)| now.get(*name) != Some(*text)) {
            assert_eq!(blobs.read(Hash::of(text.as_bytes())).unwrap(), text.as_bytes());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_bytes_are_ever_lost(moves in moves()) {
        let project = project();
        project.write("a", numbered_lines(20)).write("b", numbered_lines(20).to_uppercase());
        let mut theatre = Theatre::open(&project.root);
        let tasks = [(); 2].map(|()| {
            let puppet = theatre.start();
            theatre.end(puppet).id
        });
        let mut world = World { theatre, project, tasks, lines_written: 0 };
        for next in moves {
            match next {
                Move::Turn(task, edits) => world.turn(task, edits),
                Move::Person(edit) => world.person(edit),
                Move::Rollback(task, target, how) => world.rollback(task, target, how),
                Move::Redo(task, how) => drop(world.order(task, Command::Redo(how))),
            }
        }

        let state = |task: Task| (task.status, Vec::from_iter(task.snapshots.into_iter().map(|s| (s.change, s.undone))));
        let live = [0, 1].map(|index| state(world.task(index)));
        let World { theatre, project, .. } = world;
        drop(theatre);
        let mut reopened = Theatre::open(&project.root);
        prop_assert_eq!(tasks.map(|id| state(reopened.settled(id))), live);
    }
}
