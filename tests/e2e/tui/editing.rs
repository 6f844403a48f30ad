use cocode_testkit::pty::keys::*;

use super::*;

#[test]
fn typing_pairs_indents_and_undoes_by_the_word() {
    let (project, mut pty) = editing("a.dart", "");
    save(pty.send("void main() {\rprint('hi"));
    assert_eq!(project.read("a.dart"), "void main() {\n  print('hi')\n}");
    pty.send([CTRL_END, " one two", &ctrl('z')].concat()).wait_for(" 3:6 ");
    pty.send(ctrl('y')).wait_for("} one two");
}

#[test]
fn every_cursor_types_and_lines_are_commented_and_moved() {
    let (project, mut pty) = editing("a.dart", "old(1);\nold(2);\nolder();\n");
    let alt_down = "\x1b[1;3B";
    pty.send([&ctrl('d'), &ctrl('d'), "new"].concat()).wait_for("2 cursors");
    save(pty.send([ESC, "\x1f", alt_down].concat()));
    assert_eq!(project.read("a.dart"), "new(1);\nolder();\n// new(2);\n");
}

#[test]
fn a_regex_replaces_throughout_the_file() {
    let (project, mut pty) = editing("a.dart", "f(a);\r\nf(b);\r\n");
    pty.send([&ctrl('h'), F9, r"f\((.)\)"].concat()).wait_for("1 of 2");
    save(pty.send([TAB, "$1.f('$x')", F5].concat()));
    assert_eq!(project.read("a.dart"), "a.f('$x');\r\nb.f('$x');\r\n");
}

#[test]
fn a_copy_reaches_the_host_terminal_and_a_paste_is_taken_literally() {
    let (project, mut pty) = editing("a.dart", "abc\n");
    save(pty.send([&ctrl('c'), &ctrl('v'), CTRL_END, &paste("f(\r  {")].concat()));
    assert_eq!(project.read("a.dart"), "abc\nabc\nf(\n  {");
    assert!(String::from_utf8_lossy(pty.received()).contains("\x1b]52;c;YWJjCg=="));
}

#[test]
fn a_click_places_the_caret_among_wide_characters() {
    let (project, mut pty) = editing("a.txt", "first\n한글\tx\n");
    let at = place(&mut pty, "글");
    save(pty.send(click(at) + "!"));
    assert_eq!(project.read("a.txt"), "first\n한!글\tx\n");
}

#[test]
fn splits_show_one_document_and_soft_wrap_shows_all_of_a_line() {
    let (_project, mut pty) = editing("a.txt", "word ".repeat(40) + "END");
    pty.command("Split the editor side").send("twice");
    pty.wait_until("both splits", |screen| screen.contents().matches("twiceword").count() == 2);
    assert!(!pty.text().contains("END"));
    pty.command("Toggle soft wrap").wait_for("END");
}

#[test]
fn editorconfig_decides_indentation_and_tidying() {
    let project = project();
    let rules = "\u{feff}root = true\r\n[*]\r\nindent_style = Tab\r\ntrim_trailing_whitespace = true\r\ninsert_final_newline = true\r\n";
    project.write(".editorconfig", rules);
    save(project.tui(&["new.txt"]).send("\ta  "));
    assert_eq!(project.read("new.txt"), "\ta\n");
}

#[test]
fn opening_a_place_creates_no_state_in_the_workspace() {
    let project = project();
    project.write("a.txt", crate::numbered_lines(500));
    let mut pty = project.tui(&["a.txt:400:3"]);
    pty.wait_for(" 400:1 ").wait_for("line 400");
    quit(pty);
    assert_eq!(project.shell("ls -A"), "a.txt\n");
}

#[test]
fn the_users_keymap_and_the_engines_settings_apply_side_by_side() {
    let project = project();
    project.configure("[limits]\nidle = '1m'\n[Editor]\nAuto_Pairs = false");
    project.write(
        "../home/.config/cocode/keymaps/default.toml",
        "\u{feff}[global]\r\n'file.save' = 'Ctrl + U'\r\n",
    );
    project.tui(&["a.dart"]).send(["(", &ctrl('u')].concat()).wait_for("Saved");
    assert_eq!(project.read("a.dart"), "(");
    project.cocode(&["doctor"]).expect_code(0);

    project.configure("sof_wrap = true");
    project.tui(&["a.dart"]).wait_for("config.toml:5: unknown field `sof_wrap`");
}

#[test]
fn help_and_the_key_reference_come_from_the_keymap() {
    let (project, mut pty) = editing("a.txt", "");
    let is_entry = |row: &str| row.contains("Save the file") && row.contains("Ctrl+S");
    pty.command("Help").send("save the file");
    pty.wait_until("the entry for saving", |screen| screen.contents().lines().any(is_entry));
    let page = project.cocode(&["keys"]).expect_code(0).text();
    assert!(
        page == std::fs::read_to_string("docs/keys.md").unwrap(),
        "run `cocode keys > docs/keys.md`"
    );
}

#[test]
fn whatever_is_pressed_undo_leads_back_to_the_same_bytes() {
    let text = [
        "a", " ", "(", "{", "}", "'", "/*", "\r", "\t", "한", "😀", "\u{301}", BACKSPACE, DELETE,
        ESC,
    ];
    let mut keys = text.map(str::to_owned).to_vec();
    keys.extend("zydklxv_]".chars().map(ctrl));
    keys.extend(
        (1..=6).flat_map(|held| "ABHF".chars().map(move |key| format!("\x1b[1;{held}{key}"))),
    );
    keys.extend(
        [LEFT, RIGHT, "\x1b[1;6C", "\x1b[1;6D", "\x1bz", "\x1b[<0;40;4M", "\x1b[<32;60;9M"]
            .map(str::to_owned),
    );
    let original = "\u{feff}class A {\r\n\tint 한글 = f('👩‍👩‍👧');\n\n  /* a\r b */ }\n".repeat(4);
    let (project, mut pty) = editing("a.dart", &original);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..6 {
        for _ in 0..200 {
            pty.send(random.choice(&keys).unwrap());
        }
        save(&mut pty);
        assert_ne!(project.read("a.dart"), original);
        pty.send([&ctrl('z').repeat(200), ESC, ESC, CTRL_HOME].concat()).wait_for_no("Saved");
        save(&mut pty);
        assert_eq!(project.read("a.dart"), original);
        pty.send(ESC).wait_for_no("Saved");
    }
}
