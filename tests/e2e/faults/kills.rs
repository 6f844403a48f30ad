//! SIGKILL for the engine, at seeded moments of edits, approvals, rollbacks and redos.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::Duration;
use std::{env, fs, thread};

use cocode_core::engine::{Client, Command, Cursor, Failure};
use cocode_core::rollback::{Strategy, Target};
use cocode_core::settings::{AgentKind, AgentSettings, Caller, Environment, LevelChoice};
use cocode_core::task::{Approval, Backend, Status, Task, TaskId, TaskSpec};
use cocode_testkit::fuzz::Dice;
use cocode_testkit::model::{Api, ModelServer, Reply};
use cocode_testkit::project::Project;
use serde_json::json;

const KILLS: usize = 500;
const POLL: Duration = Duration::from_micros(100);
const TASKS_A_WORKSPACE: u32 = 4;
/// Enough files for a step to change them on several threads.
const FILES: usize = 20;
const SCRIPT: &str = "for f in lib/a/*; do echo more >> $f; done; mv lib/a lib/moved; rm lib/b.dart
    echo new > lib/new.dart; echo new > test/a_test.dart; rm test/b_test.dart";

type Tree = BTreeMap<PathBuf, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Act {
    Tools,
    Shell,
    LeasedShell,
    Approve,
    Rollback,
    Redo,
}

impl Act {
    fn starts_task(self) -> bool {
        matches!(self, Self::Tools | Self::Shell | Self::LeasedShell)
    }
}

/// What the kills during one kind of act have hit, and so where to aim the next.
#[derive(Debug)]
struct Aim {
    /// How long the act seems to take, and how long a step of it stays open.
    act: Duration,
    step: Duration,
    kills: usize,
    in_open_step: usize,
}

impl Aim {
    const FIRST: Self = Self {
        act: Duration::from_millis(30),
        step: Duration::from_micros(200),
        kills: 0,
        in_open_step: 0,
    };
}

struct Trial {
    project: Project,
    model: ModelServer,
    engine: Child,
    /// The workspace without the last task.
    start: Tree,
    task: Option<Task>,
}

impl Trial {
    fn new() -> Self {
        let project = crate::project();
        for number in 0..FILES {
            project.write(&format!("lib/a/{number}.dart"), format!("file {number}\n"));
        }
        project.write("lib/b.dart", "b").write(".git/HEAD", "x");
        project.write("test/a_test.dart", "a").write("test/b_test.dart", "b");
        let (engine, start) = (project.start_engine(""), project.tree());
        Self { project, model: ModelServer::start([]), engine, start, task: None }
    }

    fn client(&self) -> Client {
        Client::greet(&self.project.root).unwrap()
    }

    fn id(&self) -> TaskId {
        self.task.as_ref().map_or(TaskId(0), |task| task.id)
    }

    fn choose(&self, dice: &mut Dice) -> Act {
        match self.task.as_ref().map(|task| task.status) {
            Some(Status::AwaitingApproval(Approval::TestChange)) => Act::Approve,
            Some(Status::RolledBack) if dice.below(3) == 0 => Act::Redo,
            Some(Status::RolledBack) | None => {
                [Act::Tools, Act::Tools, Act::Shell, Act::LeasedShell][dice.below(4)]
            }
            Some(_) => Act::Rollback,
        }
    }

    /// The whole of an act, as a client of the present engine.
    fn plan(&self, act: Act, round: usize) -> impl FnOnce() -> Result<(), Failure> + use<> {
        let variables = self.project.env.iter();
        let variables = variables.map(|(name, value)| (name.clone(), value.display().to_string()));
        let mut caller = Caller { env: Environment(variables.collect()), ..Caller::default() };
        let (kind, base_url) = (AgentKind::Openai, Some(self.model.base_url(Api::OpenAi)));
        let agent = AgentSettings { base_url, ..AgentSettings::of_kind(kind) };
        caller.settings.agents.insert("local".into(), agent);
        if act == Act::LeasedShell {
            caller.settings.sandbox.level = LevelChoice::Leased;
        }
        let prompt = format!("Round {round}.");
        let calls = Reply::write("lib/new.dart", "new")
            .and_call("write_file", json!({"path": "test/a_test.dart", "content": "new"}))
            .and_call("move_file", json!({"from": "lib/a", "to": "lib/moved"}))
            .and_call("delete_file", json!({"path": "test/b_test.dart"}))
            .and_call("write_file", json!({"path": "lib/b.dart", "content": "new"}));
        self.model.script(&prompt, [calls, Reply::say("Done.")]);
        let backend = match act {
            Act::Tools => Backend::Agent { name: "local".into(), kind, model: None },
            _ => Backend::Command(SCRIPT.into()),
        };
        let spec = TaskSpec { checks: vec![], ..TaskSpec::new(prompt, backend) };
        let (mut client, mut id) = (self.client(), self.id());
        move || {
            match act {
                Act::Approve => client.command(id, Command::Approve { caller, since: None })?,
                Act::Rollback => {
                    client.command(id, Command::Rollback(Target::Start, Strategy::Refuse))?
                }
                Act::Redo => client.command(id, Command::Redo(Strategy::Refuse))?,
                Act::Tools | Act::Shell | Act::LeasedShell => {
                    id = client.start(spec, None, caller)?
                }
            }
            let mut progress = client.follow(id, Cursor::default())?;
            while !progress.settled {
                progress = client.follow(id, progress.cursor)?;
            }
            Ok(())
        }
    }

    /// The journal that an act writes to.
    fn journal(&self, act: Act) -> PathBuf {
        let id = self.id().0 + u32::from(act.starts_task());
        self.project.path(&crate::journal(id))
    }

    fn recover(&mut self) {
        self.engine = self.project.start_engine("");
        let mut client = self.client();
        let all = client.changes(0).unwrap();
        assert_eq!(all.damage, [""; 0]);
        self.task = all.tasks.last().map(|last| client.show(last.id, false).unwrap().task);
        assert!(self.task.iter().all(|task| !task.status.is_live()));
        assert_eq!(self.project.path(".cocode/tmp").read_dir().unwrap().count(), 0);
    }
}

/// How many steps were begun, and whether the last is still open.
fn steps_in(journal: &Path) -> (usize, bool) {
    let text = fs::read_to_string(journal).unwrap_or_default();
    let count = |event| text.matches(event).count();
    let begun = count(r#"{"intent":"#);
    (begun, begun > count(r#":"commit"}"#) + count(r#":"abort"}"#))
}

impl Drop for Trial {
    fn drop(&mut self) {
        self.engine.kill().and_then(|()| self.engine.wait()).ok();
    }
}

#[test]
fn every_act_is_all_or_nothing_and_every_task_rolls_back_exactly() {
    let seed = env::var("COCODE_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut dice, mut trial) = (Dice(seed), Trial::new());
    let mut aims = BTreeMap::new();
    let mut undone = Tree::new();
    for round in 0..KILLS {
        let act = trial.choose(&mut dice);
        if act.starts_task() && trial.id().0 >= TASKS_A_WORKSPACE {
            trial = Trial::new();
        }
        let (before, earlier) = (trial.project.tree(), trial.task.clone());
        let (aim, journal) = (aims.entry(act).or_insert(Aim::FIRST), trial.journal(act));
        // A kill falls anywhere in the act, or waits for one of its steps. Approvals are scarce.
        let steps = if matches!(act, Act::Tools | Act::Shell) { 3 } else { 1 };
        let in_six = if act == Act::Approve { 5 } else { 2 };
        let waits = dice.below(6) < in_six;
        let step = waits.then(|| steps_in(&journal).0 + 1 + dice.below(steps));

        let client = thread::spawn(trial.plan(act, round));
        while step.is_some_and(|step| steps_in(&journal).0 < step) && !client.is_finished() {
            thread::sleep(POLL);
        }
        let span = if step.is_some() { &mut aim.step } else { &mut aim.act };
        thread::sleep(span.mul_f64(dice.below(1000) as f64 / 1000.0));
        trial.engine.kill().and_then(|()| trial.engine.wait()).unwrap();
        let finished = match client.join().unwrap() {
            Ok(()) => true,
            Err(Failure::Disconnected(_)) => false,
            Err(error) => panic!("round {round}, {act:?}: {error:?}"),
        };
        let is_open = steps_in(&journal).1;
        let was_late = if step.is_some() { !is_open } else { finished };
        // On any machine, about two kills in three then come in time.
        *span = span.mul_f64(if was_late { 0.8 } else { 1.12 });
        aim.kills += 1;
        aim.in_open_step += usize::from(is_open);

        trial.recover();
        let (now, context) = (trial.project.tree(), format!("round {round}, {act:?}"));
        let status = |task: &Option<Task>| task.as_ref().map(|task| (task.id, task.status));
        if status(&trial.task) == status(&earlier) {
            assert!(!finished, "{context}: it was acknowledged, and is lost");
            assert_eq!(now, before, "{context}");
        } else if act == Act::Rollback {
            assert_eq!(now, trial.start, "{context}");
            undone = before;
        } else if act == Act::Redo {
            assert_eq!(now, undone, "{context}");
        } else if act == Act::Approve {
            assert!(trial.project.read("test/a_test.dart").starts_with("new"), "{context}");
            assert!(!trial.project.path("test/b_test.dart").exists(), "{context}");
        } else {
            let tests =
                ["test/a_test.dart", "test/b_test.dart"].map(|path| trial.project.read(path));
            assert_eq!(tests, ["a", "b"], "{context}");
        }
    }
    println!("{aims:#?}");
    let edits = [Act::Tools, Act::Shell, Act::LeasedShell];
    for acts in [&edits[..], &[Act::Approve], &[Act::Rollback], &[Act::Redo]] {
        let hits = acts.iter().filter_map(|act| Some(aims.get(act)?.in_open_step));
        assert!(hits.sum::<usize>() >= 3, "{acts:?}: {aims:#?}");
    }
}
