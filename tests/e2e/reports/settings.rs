//! `cocode config set`, and what `cocode doctor` says of the settings.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{assert_has, json};

const FILE: &str = "../home/.config/cocode/config.toml";
const SAVED: &str = "\u{feff}# Mine\r\nTheme = 'dark'\r\n\r\n[Limits] # how long\r\n# Slow CI\r\nIdle   = \"1m\" # for now\r\n";

#[test]
fn a_change_keeps_comments_line_ends_and_a_backup() {
    let project = crate::project();
    project.write(FILE, SAVED);
    let pairs =
        ["limits.idle", "9m", "editor.theme", "light", "sandbox.allowed_hosts", "['a.example']"];
    let set = json(&project, &[&["config", "set"], &pairs[..]].concat());
    let expected = SAVED.replace("1m", "9m").replace("'dark'", "\"light\"");
    assert_eq!(project.read(FILE), expected + "\r\n[sandbox]\r\nallowed_hosts = ['a.example']\r\n");
    assert_eq!(fs::read_to_string(set["backup"].as_str().unwrap()).unwrap(), SAVED);
    assert_eq!(json(&project, &["doctor"])["limits"]["idle"], "9m");
    assert!(json(&project, &["config", "set", "limits.idle", "9m"])["backup"].is_null());
}

#[test]
fn a_change_that_would_not_load_is_refused() {
    let project = crate::project();
    project.write(FILE, SAVED);
    for (key, value, cure) in [
        ("limits.idel", "1m", "did you mean `idle`?"),
        ("limits.idle", "5", "with its unit"),
        ("limits", "5", "name one of its keys"),
        ("limits.idle.more", "5", "is no table"),
        ("hotspots.share", "30", "from 0 to 1"),
        ("agents.x.kind", "acp", "`command`"),
        ("theme", "nope", "not one of dark"),
        ("editor.soft_wrap", "yes", "a boolean"),
        ("a b", "1", "is not a key"),
    ] {
        assert_has(&project.cocode(&["config", "set", key, value]).expect_code(1).stderr, cure);
    }
    assert_eq!(project.read(FILE), SAVED);
    assert_eq!(project.shell("ls ~/.config/cocode"), "config.toml\n");
}

#[test]
fn a_linked_file_stays_linked_and_a_workspace_file_needs_trust() {
    let project = crate::project();
    project.shell("mkdir -p ~/.config/cocode; : > ~/real; chmod 640 ~/real; ln -s ~/real ~/.config/cocode/config.toml");
    json(&project, &["config", "set", "keymap", "default"]);
    assert!(project.path(FILE).is_symlink());
    assert_eq!(project.read("../home/real"), "[editor]\nkeymap = \"default\"\n");
    assert_eq!(project.home.join("real").metadata().unwrap().permissions().mode() & 0o777, 0o640);

    let set = ["config", "set", "--workspace", "limits.retries", "1"];
    assert_has(&project.cocode(&set).expect_code(1).stderr, "`cocode trust`");
    json(&project, &["trust"]);
    json(&project, &set);
    assert_eq!(json(&project, &["doctor"])["limits"]["retries"], 1);
}

#[test]
fn doctor_names_a_theme_keymap_or_default_agent_that_is_not_there() {
    let project = crate::project();
    let agent = "[agents.local]\nkind = 'openai'";
    for (settings, advice) in [
        ("theme = 'nope'", "`nope` is not one of dark"),
        ("[editor]\nkeymap = 'nope'", "`nope` is not one of default"),
        ("[editor]\nthem = 'dark'", "did you mean `theme`?"),
        ("default_agent = 'nope'", "no agent named `nope` (`default_agent`). No agent is set up"),
        (&format!("default_agent = 'nope'\n{agent}"), "(`default_agent`); these are set up: local"),
    ] {
        project.write(FILE, settings);
        assert_has(&json(&project, &["doctor"])["advice"].to_string(), advice);
    }
    project.write(FILE, format!("default_agent = 'LOCAL'\n{agent}\n[agents.a]\nkind = 'openai'"));
    assert_eq!(json(&project, &["doctor"])["agents"][0]["name"], "local");
}
