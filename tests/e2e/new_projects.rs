//! `cocode new` and the wizard. `mason` is a stand-in that takes the real program's arguments.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use cocode_testkit::dart::Package;
use cocode_testkit::project::{Project, Ran, eventually};
use cocode_testkit::pty::keys;

use crate::project;

const MANIFEST: &str = "\u{feff}name: shop\r\nversion: 1.0.0\r\nvars:\r\n  \
    title:\r\n    type: string\r\n  \
    flavors:\r\n    type: array\r\n    values: [dev, stage, prod]\r\n    defaults: [dev, prod]\r\n  \
    ios:\r\n    type: boolean\r\n";

fn with_brick(files: &[(&str, &str)]) -> Project {
    let project = project();
    project.write("brick/brick.yaml", MANIFEST);
    for (path, text) in files {
        project.write(&format!("brick/__brick__/{path}"), text);
    }
    project
}

fn new(project: &Project, options: &[&str]) -> Ran {
    project.cocode(&[&["new", "made", "--brick", "brick"], options].concat())
}

#[track_caller]
fn assert_refused(project: &Project, options: &[&str], why: &str) {
    let before = project.tree();
    let ran = new(project, options).expect_code(1);
    assert!(ran.stderr.contains(why), "{}", ran.stderr);
    assert_eq!(project.tree(), before);
}

fn make_executable(project: &Project, path: &str) {
    fs::set_permissions(project.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}

/// A brick with a hook, and a `mason` that writes a file and then runs `hook`.
fn with_mason(hook: &str) -> Project {
    let mut project = with_brick(&[("a.txt", "")]);
    let script = format!(
        r#"#!/bin/sh
        grep -q '"shop":{{"path":' mason.yaml || exit 64
        [ "$1" = get ] && exit
        [ "$1 $2 $3 $7" = "make shop --config-path -o" ] || exit 64
        cp "$4" "$8/a.txt"
        {hook}"#
    );
    project.write("brick/hooks/post_gen.dart", "").write("tools/mason", script);
    make_executable(&project, "tools/mason");
    project
        .env
        .insert("PATH".into(), format!("{}:/usr/bin:/bin", project.path("tools").display()).into());
    project
}

#[test]
fn a_local_brick_renders_its_paths_partials_and_modes() {
    let project = with_brick(&[
        ("{{~ head }}", "// {{title.titleCase()}}"),
        (
            "lib/{{title.snakeCase()}}_{{#flavors}}{{{.}}}{{/flavors}}.dart",
            "{{> head}} {{flavors}}\r\n",
        ),
        ("{{#ios}}ios{{/ios}}/Podfile", ""),
        ("{{^ios}}gradlew{{/ios}}", "{{#unclosed}}"),
        ("{{% logo %}}", ""),
    ]);
    project.write("brick/__brick__/icon.png", b"\xff{{title}}").write("art/logo.svg", "<svg/>");
    project.write("values.json", "\u{feff}{\"title\": \"old\", \"logo\": \"art/logo.svg\"}\r\n");
    make_executable(&project, "brick/__brick__/{{^ios}}gradlew{{/ios}}");
    let ran = new(&project, &["--vars", "values.json", "--var", "title=my cart"]).expect_code(0);
    assert!(ran.stderr.contains("was copied as it is"), "{}", ran.stderr);
    let files = "./.cocode/workspace.json ./gradlew ./icon.png ./lib/my_cart_dev.dart ./lib/my_cart_prod.dart ./logo.svg\n";
    assert_eq!(
        project.shell("cd made; test -x gradlew; find . -type f | LC_ALL=C sort | xargs"),
        files
    );
    assert_eq!(project.read("made/lib/my_cart_prod.dart"), "// My Cart prod\r\n");
    assert_eq!(fs::read(project.path("made/icon.png")).unwrap(), b"\xff{{title}}");
}

#[test]
fn bad_values_and_paths_are_refused_and_leave_nothing() {
    let project = with_brick(&[("a.txt", ""), ("{{{title}}}/b.txt", "")]);
    let outside = format!("title={}", project.home.display());
    for (options, why) in [
        (&[][..], "title has no default; give it as `--var title=VALUE`"),
        (&["--var", "titel=a"], "no variable `titel`; it has: title, flavors, ios"),
        (&["--var", "title=a", "--var", "flavors=qa"], "takes dev or stage or prod, not `qa`"),
        (&["--var", "title=a/../.."], "is no path inside the new folder"),
        (&["--var", &outside], "is no path inside the new folder"),
        (&["--var", "title=.git/hooks"], "a brick may not write"),
    ] {
        assert_refused(&project, options, why);
    }
    project.write("secret", "");
    symlink(project.path("secret"), project.path("brick/__brick__/link")).unwrap();
    assert_refused(&project, &["--var", "title=a"], "no file or folder of the brick's own");
}

#[test]
fn hooks_need_mason_and_consent() {
    let mut project = with_mason("grep -q fail \"$4\" && echo 'the hook threw' && exit 70; true");
    assert_refused(&project, &["--var", "title=a"], "add `--allow-hooks`");
    assert_refused(&project, &["--var", "title=fail", "--allow-hooks"], "the hook threw");
    let path = project.env.insert("PATH".into(), project.home.clone().into()).unwrap();
    assert_refused(&project, &["--var", "title=a", "--allow-hooks"], "needs the `mason` program");
    project.env.insert("PATH".into(), path);
    new(&project, &["--var", "title=a", "--allow-hooks"]).expect_code(0);
    assert!(project.read("made/a.txt").contains(r#""flavors":["dev","prod"]"#));
    assert!(project.read("made/.cocode/workspace.json").contains("1.0.0"));
}

#[test]
fn a_file_that_the_brick_itself_picks_is_fetched_only_with_consent() {
    let project = with_mason("");
    fs::remove_dir_all(project.path("brick/hooks")).unwrap();
    project.write("brick/brick.yaml", "name: shop\nvars: {logo: {default: tools/mason}}");
    project.write("brick/__brick__/{{% logo %}}", "");
    assert_refused(&project, &[], "fetches tools/mason");
}

#[test]
fn a_kill_halfway_leaves_nothing() {
    let project = with_mason("kill -KILL $PPID");
    let before = project.shell("ls -A");
    new(&project, &["--var", "title=a", "--allow-hooks"]).expect_code(-1);
    eventually(|| (project.shell("ls -A") == before).then_some(()));
}

#[test]
fn a_shell_in_the_empty_folder_sees_the_project_and_its_test_passes() {
    let project = project();
    Package::new("runner").with_runner().write(&project.root);
    let cocode = project.binary().display();
    let printed = project.shell(&format!(
        "mkdir 가게; cd 가게
        {cocode} new . --brick dart_cli --var tests=yes --var 'description=A: \"b\" #c'
        echo 'dependency_overrides: {{test: {{path: ../.vendor/test}}}}' > pubspec_overrides.yaml
        dart test; dart format --set-exit-if-changed .; cat pubspec.yaml"
    ));
    assert!(printed.contains("+1: All tests passed!"), "{printed}");
    assert!(printed.contains("name: my_tool\ndescription: \"A: \\\"b\\\" #c\"\n"), "{printed}");
}

#[test]
fn the_flutter_app_is_formatted_dart() {
    let project = project();
    project.cocode(&["new", "shop", "--brick", "flutter_app"]).expect_code(0);
    project.shell("dart format --language-version=3.6 --set-exit-if-changed shop");
    assert!(project.read("shop/test/widget_test.dart").contains("package:shop/main.dart"));
}

#[test]
fn an_empty_folder_offers_the_wizard() {
    let project = project();
    let mut window = project.tui(&[]);
    window.wait_for("Enter: new project").send(keys::ENTER).wait_for("A Flutter app");
    window.send(keys::ENTER).wait_for("The package's name");
    window.send("class\r").wait_for("`class` is taken in Dart");
    window.send("My Shop\r장바구니\r").wait_for("Add a test?").send(keys::ENTER);
    window.wait_for("print(greeting(").wait_for("pubspec.yaml");
    assert!(project.read("pubspec.yaml").starts_with("name: my_shop\ndescription: \"장바구니\"\n"));
}

#[test]
fn the_wizard_asks_before_it_runs_hooks() {
    let project = with_mason("");
    let mut window = project.tui(&[]);
    window.wait_for("brick").command("New Dart or Flutter project").wait_for("../my_app");
    window.send("\rMason\rbrick\rcart\rstage\ryes\r").wait_for("runs its own Dart code");
    assert!(!project.path("../my_app").exists());
    window.send("1").wait_for("Made it.");
    assert!(project.read("../my_app/a.txt").contains(r#""ios":true"#));
}
