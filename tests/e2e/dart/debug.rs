use cocode_testkit::dart::Package;
use cocode_testkit::pty::keys::{self, DOWN, ENTER, TAB, ctrl};

use super::{Pointing, WIDE, f, without_analysis};

#[test]
fn a_program_is_stopped_stepped_and_inspected() {
    let main = format!(
        "int twice(int n) {{
  return n * 2;
}}

Future<void> main() async {{
  final words = ['한😀', 'b'];
  for (var i = 0; i < 5; i++) {{
    {WIDE} print(twice(i));
  }}
  try {{
    throw StateError('caught one');
  }} catch (_) {{}}
  for (var turns = 0; !isDone(); turns++) {{
    await Future<void>.delayed(const Duration(milliseconds: 5));
  }}
  throw ArgumentError('last ${{words.length}}');
}}

bool isDone() => false;
"
    );
    let project = without_analysis(Package::new("shop").file("bin/shop.dart", &main));
    let mut tui = project.tui_program(&["bin/shop.dart"]).size(140, 50).start();
    tui.click("print(twice").command("with a condition").send("i == 3").send(ENTER);
    // The breakpoint moves with its line.
    tui.send(keys::CTRL_HOME).send(ENTER).wait_for("◆  9").send(f(5));
    tui.wait_for("Paused: breakpoint")
        .wait_for("i = 3")
        .wait_for("►  9")
        .wait_for_caret_at("twice(i)");

    tui.click("▸ words").wait_for("[0] = \"한😀\"");
    tui.command("evaluate")
        .send("twice(i) + words.length")
        .send(ENTER)
        .wait_for("words.length = 8");
    tui.command("evaluate")
        .send("nope")
        .send(ENTER)
        .wait_for("Cannot evaluate: Undefined name 'nope'");

    tui.send(f(11)).wait_for("n = 3").wait_for_no("▸ words");
    tui.send(TAB).send(DOWN).wait_for("▸ words").send(keys::ESC);
    tui.send(f(10)).wait_for("►  3").command("step out").wait_for_caret_at("print(twice");

    tui.command("which exceptions").send("All").send(ENTER).send(f(5));
    tui.wait_for("Paused: StateError (Bad state: caught one)").wait_for("► 12");
    tui.command("which exceptions").send("Uncaught").send(ENTER).send(f(5)).wait_for_no("Paused");
    tui.click("isDone() =>")
        .command("evaluate")
        .send("twice(21)")
        .send(ENTER)
        .wait_for("twice(21) = 42");
    tui.command("Debug: pause").wait_for("Paused").send(f(5)).wait_for_no("Paused");

    // A breakpoint holds in reloaded code.
    tui.command("Go to an open file").send("shop").send(ENTER);
    tui.go_to_line(20).send(f(9)).wait_for("► 20");
    tui.click("false;").send(ctrl('d')).send("1 > 2").send(ctrl('s')).wait_for("Hot reload took");
    tui.send(f(5)).wait_for_caret_at("() => 1 > 2;");
    tui.send(keys::END)
        .send(keys::LEFT)
        .send(keys::LEFT)
        .send("-")
        .send(f(9))
        .send(ctrl('s'))
        .wait_for("Hot reload took");
    tui.send(f(5)).wait_for("Paused: ArgumentError (Invalid argument(s): last 2)").wait_for("► 17");
    tui.command("which exceptions").send("None").send(ENTER);
    tui.send(f(5)).wait_for("has ended").wait_for("Exited (255)");
}

#[test]
fn a_breakpoint_outlasts_the_window_and_a_large_state_comes_in_parts() {
    let main = "void descend(int depth, Map<int, int> map) {
  if (depth > 0) return descend(depth - 1, map);
  print(map.length);
}

void main() => descend(90, {for (var i = 0; i < 20000; i++) i: -i});
";
    let project = without_analysis(Package::new("shop").file("bin/shop.dart", main));
    let mut tui = project.tui(&["bin/shop.dart"]);
    tui.click("print(map").send(f(9)).send(keys::CTRL_HOME).send(ENTER).wait_for("●  4");
    assert_eq!(tui.send(ctrl('s')).wait_for("Saved").send(ctrl('q')).wait_for_exit(), 0);

    let mut tui = project.tui(&["bin/shop.dart"]);
    tui.wait_for("●  4").send(f(5)).wait_for("►  4").click("▸ map").wait_for("1 -> -1");
    tui.send(DOWN.repeat(510)).wait_for("499 -> -499").wait_for("… more").send(TAB);
    for depth in 1..=90 {
        tui.send(DOWN).wait_for(&format!("depth = {depth} "));
    }
    tui.send(DOWN).wait_for("►  7");
}
