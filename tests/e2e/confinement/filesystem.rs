//! The `gated` mount against the real filesystem: one script must do the same on both.

use cocode_testkit::ordinary_user;
use cocode_testkit::project::{Project, paths};

use super::{id, let_go, output_of, pause, project_at, start, until_paused};

const SEED: &str =
    "mkdir -p a/x b test/x; for f in a/f a/x/g b/f f test/f test/x/g; do echo $f >$f; done";
const SHOW: &str = "find . -name '.[cd]*' -prune -o ! -type d -printf '%p %y %m %s %l\\n' | sort";

/// Runs `script` natively and as a task, and compares what it prints and leaves.
#[track_caller]
fn behaves_like_a_disk(gated: &Project, script: &str) {
    let native = crate::project();
    native.shell(SEED);
    let before = gated.tree();
    let expected = native.shell(&format!("set +e; ({script}\n{SHOW}) 2>&1"));
    let (task, seen) = output_of(gated, &format!("{script}\n{SHOW}"));
    assert_eq!(seen, expected, "{script}");
    if task["pending_approval_kind"] == "test_change" {
        gated.task(&["approve", &id(&task)]);
        // Folders are not staged, so empty ones may differ.
        let files = format!("{SHOW}; grep -r --exclude-dir='.[cd]*' '' | sort");
        assert_eq!(gated.shell(&files), native.shell(&files), "{script}");
    } else {
        assert!(gated.tree() == native.tree(), "{script}");
    }
    gated.task(&["rollback", &id(&task)]);
    assert_eq!(gated.tree(), before, "{script}");
}

fn seeded() -> Project {
    let project = project_at("gated");
    project.shell(SEED);
    project
}

#[test]
fn files_behave_as_on_a_disk() {
    let project = seeded();
    for script in [
        "echo 1 >>f; echo 2 >>f; truncate -s 4 f; cat f; truncate -s 9 f; od -c f",
        "printf X | dd of=a/f bs=1 seek=1 conv=notrunc status=none; cat a/f",
        "exec 3<f 4>>f; echo late >&4; cat <&3; rm f; echo unseen >&4; ls",
        "exec 3<f; echo new >t; mv t f; cat - f <&3",
        "exec 3>>a/f; echo 1 >&3; mv a c; echo 2 >&3; exec 3>&-; cat c/f",
        "ln -s ../f a/l; readlink a/l; echo via >a/l; cat f; ln -sf g a/l; ln b/f hard; cat hard",
        "printf '#!/bin/sh\\necho ran\\n' >s; ./s 2>/dev/null; chmod +x s; ./s; cp /bin/true t; ./t",
        "umask 077; echo >private; mkdir own; chmod 750 b; stat -c %a private own b",
        "exec 3>lock; flock 3; flock -n lock echo taken || echo held; exec 3>&-; flock lock echo free",
        "mkdir -p c/d/e; echo >c/d/e/f; rmdir c; mv -n f a/f; mv -T a b; rm -r c; mkdir f; mv b a/x",
        "echo 1 >n; touch -d 2001-01-01 n; stat -c %y n; mv n f; echo 2 >f; touch -d 2002-02-02 f; stat -c %y f",
        "tar c a | tar x -C b; mkdir -p .dart_tool/o; cp -r a .dart_tool/o; mv .dart_tool/o/a out; mv b .dart_tool/o; rm -r .dart_tool/o",
        "seq 400000 >big; cp big big2; sed -i 1d big2; cksum big big2",
        "for n in $(seq 700); do echo $n >a/$n; done; ls a | wc -l; rm a/1*",
        r#"python3 -c "
import mmap, sqlite3
with open('a/x/g', 'r+b') as f: m = mmap.mmap(f.fileno(), 0)
m[:1] = b'Z'; m.close()
db = sqlite3.connect('db'); db.execute('create table t(a)'); db.execute('insert into t values (7)')
db.commit(); print(sqlite3.connect('db').execute('select a from t').fetchall())"; rm db; cat a/x/g"#,
    ] {
        behaves_like_a_disk(&project, script);
    }
}

#[test]
fn random_scripts_behave_as_on_a_disk() {
    let project = seeded();
    for seed in 0..24 {
        let mut random = fastrand::Rng::with_seed(seed);
        let tops = if seed % 2 == 0 { ["a", "b", "c"] } else { ["a", "test", "test"] };
        let step = |n| {
            let [p, q] = [(); 2].map(|()| {
                let top = random.choice(tops).unwrap();
                top.to_owned() + random.choice(["", "/f", "/f", "/g", "/x", "/x/g"]).unwrap()
            });
            let line = match random.u8(..12) {
                0 | 1 => format!("echo {n} >{p}"),
                2 => format!("echo {n} >>{p}"),
                3 => format!("sed -i s/^/{n}/ {p}"),
                4 | 5 => format!("mv -T {p} {q}"),
                6 => format!("cp -rT {p} {q}"),
                7 => format!("rm -r {p}"),
                8 => format!("mkdir -p {p}"),
                9 => format!("test -f {p} && chmod 755 {p}"),
                10 => "sleep 0.03".to_owned(),
                _ => format!("cat {p}"),
            };
            format!("{{ {line}; }} 2>/dev/null; echo {n} $?\n")
        };
        behaves_like_a_disk(&project, &(0..25).map(step).collect::<String>());
    }
}

#[test]
fn a_temp_file_renamed_over_its_target_is_one_snapshot_of_it() {
    let task =
        seeded().exec("sed -i s/f/1/ f; sed -i s/1/2/ f; echo 3 >a/f; t=$(mktemp -p .); rm $t");
    assert_eq!(paths(&task, "snapshots"), ["f", "f", "a/f"]);
}

#[test]
fn the_persons_edits_show_inside_and_make_no_snapshot() {
    let project = seeded();
    let script =
        format!("cat f new; {}; cat f new >.dart_tool/seen; ls b >>.dart_tool/seen", pause("read"));
    let task = start(&project, &script);
    until_paused(&project, "read");
    project.shell("echo a longer text >t; mv t f; echo new >new; mv b/f b/g");
    let_go(&project, "read");
    assert_eq!(paths(&project.task(&["wait", &task]), "snapshots"), [""; 0]);
    assert_eq!(project.read(".dart_tool/seen"), "a longer text\nnew\ng\n");
}

/// Each change comes just after the command has listed and read the files, which the kernel keeps.
#[test]
fn what_the_kernel_keeps_never_hides_the_persons_edit() {
    let look =
        "for f in f a/f a/x/g b/f; do stat -c '%n %s %a' $f; head -c 3 $f; cat $f; done; ls a";
    for change in [
        "echo a longer text >f; : >a/f; printf . >a/x/g; echo more >>b/f",
        "echo F >t; touch -r f t; mv t f; chmod 600 a/f; rm a/x/g",
        "touch -r f t; echo F >f; touch -r t f",
        "mv a c; mkdir -p a/x; echo another >a/x/g",
        "rm f; ln -s a/x/g f; rm -r b; echo a file >b",
    ] {
        let project = seeded();
        let (before, after) = (format!("ls . a/x b; {look}"), format!("{{ {look}; }} 2>/dev/null"));
        let script = format!("{before}; {}; {after} >.dart_tool/seen; :", pause("read"));
        let task = start(&project, &script);
        until_paused(&project, "read");
        project.shell(change);
        let on_disk = project.shell(&format!("set +e; {after}; :"));
        let_go(&project, "read");
        project.task(&["wait", &task]);
        assert_eq!(project.read(".dart_tool/seen"), on_disk, "{change}");
    }
}

#[test]
fn it_works_for_an_ordinary_user() {
    let project = seeded();
    std::fs::copy(project.binary(), project.path("../cocode")).unwrap();
    let script = r#"chmod 444 a/f
        ../cocode task run --checks none --json --exec 'sed -i s/f/g/ f test/f; ! echo >a/f'
        pid=$(../cocode engine status --json | tr -dc 0-9)
        ../cocode task run --detach --exec ': >started; sleep 600' >&2
        until [ -e started ]; do sleep 0.02; done; grep -q /mount-$pid- /proc/mounts; kill -KILL $pid
        for n in $(seq 3000); do grep -q /mount-$pid- /proc/mounts || exit 0; sleep 0.02; done; exit 1"#;
    let task = ordinary_user::shell(&project, script).expect_code(0).json();
    assert_eq!(task["confinement"], "gated");
    assert_eq!((paths(&task, "snapshots"), paths(&task, "staged")), (vec!["f"], vec!["test/f"]));
}
