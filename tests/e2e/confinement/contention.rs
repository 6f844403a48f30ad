//! Several tasks and a person on the same files.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::fs::MetadataExt;

use cocode_core::history::Blobs;
use cocode_testkit::project::Project;
use serde_json::Value;

use super::{at_levels, let_go, pause, project_at, start, until_paused};

at_levels!(gated leased open: [a_killed_agent_frees_its_locks, four_tasks_lose_no_update]);

fn until_waiting(project: &Project, id: &str) {
    project.task_when(id, |task| !task["waiting_for"].is_null());
}

fn a_killed_agent_frees_its_locks(level: &str) {
    let project = project_at(level);
    project.write("a", "0\n");
    let first = start(&project, &format!("echo 1 >>a; {}; kill -KILL $$", pause("first")));
    until_paused(&project, "first");
    let second = start(&project, "echo 2 >>a");
    until_waiting(&project, &second);
    let_go(&project, "first");
    project.try_task(&["wait", &first]).expect_code(1);
    project.task(&["wait", &second]);
    assert_eq!(project.read("a"), "0\n1\n2\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_task_that_waits_for_a_lock_can_be_stopped_and_others_carry_on() {
    let project = project_at("gated");
    start(project.write("a", "0\n"), &format!("echo 1 >a; {}", pause("first")));
    until_paused(&project, "first");
    let second = start(&project, "echo 2 >a");
    until_waiting(&project, &second);
    project.exec("timeout -s KILL 0.2 sh -c 'echo 3 >a'; echo 3 >b");
    project.task(&["stop", &second]);
    let_go(&project, "first");
    project.task(&["wait", "1"]);
    assert_eq!([project.read("a"), project.read("b")], ["1\n", "3\n"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_persons_save_wins_over_a_write_from_an_older_read() {
    for (existing, line) in [
        ("a", "old=$(cat a); PAUSE; echo $old agent >a"),
        ("a", "exec 3<>a; PAUSE; echo agent >&3"),
        ("a", "exec 3>a; PAUSE; echo agent >&3"),
        ("other", "exec 3>>a; PAUSE; echo agent >&3"),
    ] {
        let project = project_at("gated");
        let task = start(project.write(existing, "old"), &line.replace("PAUSE", &pause("read")));
        until_paused(&project, "read");
        let_go(project.write("a", "person"), "read");
        project.try_task(&["wait", &task]).expect_code(1);
        assert_eq!(project.read("a"), "person");
    }
}

const FILES: [&str; 5] = ["a", "b", "c", "d", "e"];
const ROUNDS_A_WAVE: usize = 40;

/// In a round, each of four tasks adds a line of its own to one of five files, by appending, by
/// rewriting or by renaming a temp file. Only at `gated` can the person's line be told apart.
fn four_tasks_lose_no_update(level: &str) {
    let rounds = if level == "gated" { 1000 } else { ROUNDS_A_WAVE };
    let (project, mut random) = (project_at(level), fastrand::Rng::with_seed(14));
    for file in FILES {
        project.write(file, "start\n");
    }
    project.write(".dart_tool/acknowledged", "");
    let (mut persons, mut tasks) = (Vec::new(), Vec::new());
    for wave in 0..rounds / ROUNDS_A_WAVE {
        let ids = [1, 2, 3, 4].map(|n| start(&project, &script(wave * 4 + n, &mut random)));
        for round in (0..ROUNDS_A_WAVE).filter(|_| level == "gated") {
            let (file, line) = (random.choice(FILES).unwrap(), format!("person-{wave}-{round}"));
            persons.extend(append(&project, file, &line).then_some(line));
        }
        tasks.extend(ids.map(|id| project.try_task(&["wait", &id]).json()));
    }

    let text = FILES.map(|file| project.read(file)).concat();
    let kept: BTreeSet<_> = text.lines().collect();
    assert_eq!(persons.iter().find(|line| !kept.contains(line.as_str())), None);
    for entry in project.read(".dart_tool/acknowledged").lines() {
        let [task, file, line] = entry.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{entry}")
        };
        let reason = tasks[task.parse::<usize>().unwrap() - 1]["reason"].to_string();
        assert!(kept.contains(line) || reason.contains(&format!("({file} ")), "{entry}: {reason}");
    }
    let by_tasks = kept.iter().filter(|line| line.starts_with("task")).count();
    assert!(by_tasks > rounds * 2, "only {by_tasks} writes got through");
    tasks.iter().for_each(|task| only_adds_its_own_lines(&project, task));
}

fn script(task: usize, random: &mut fastrand::Rng) -> String {
    let step = |round| {
        let (file, line) = (random.choice(FILES).unwrap(), format!("task-{task}-{round}"));
        let write = match random.u8(..8) {
            0 => format!("old=$(cat {file}) && printf '%s\\n' \"$old\" {line} >{file}"),
            1 => format!("{{ cat {file} && echo {line}; }} >tmp{task} && mv tmp{task} {file}"),
            _ => format!("echo {line} >>{file}"),
        };
        // A refused task reads the file again, as it is told to.
        format!(
            "{write} && echo {task} {file} {line} >>.dart_tool/acknowledged || read x <{file}\n"
        )
    };
    (0..ROUNDS_A_WAVE).map(step).collect::<String>() + &format!("rm -f tmp{task}")
}

/// `false` if the file was replaced under the person's hands, which no editor would count as saved.
fn append(project: &Project, name: &str, line: &str) -> bool {
    let mut file = std::fs::File::options().append(true).open(project.path(name)).unwrap();
    file.write_all(format!("{line}\n").as_bytes()).unwrap();
    // This spreads the person's writes over the tasks' time.
    std::thread::sleep(std::time::Duration::from_millis(3));
    file.metadata().unwrap().ino() == project.path(name).metadata().unwrap().ino()
}

fn only_adds_its_own_lines(project: &Project, task: &Value) {
    let blobs = Blobs::reader(&project.root).unwrap();
    let text = |hash: &Value| {
        let bytes = blobs.read(serde_json::from_value(hash.clone()).unwrap()).unwrap();
        String::from_utf8(bytes).unwrap()
    };
    let snapshots = task["snapshots"].as_array().unwrap().iter();
    for snapshot in snapshots.filter(|it| FILES.iter().any(|file| it["path"] == *file)) {
        let (base, result) =
            (text(&snapshot["base_content_hash"]), text(&snapshot["result_content_hash"]));
        let added = result.strip_prefix(&base).unwrap_or_else(|| panic!("{snapshot} lost lines"));
        let own = format!("task-{}-", task["id"]);
        assert!(added.lines().all(|line| line.starts_with(&own)), "{own} wrote {added}");
    }
}
