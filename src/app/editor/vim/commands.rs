//! The `:` commands that work on files, tabs and splits, or run one of the palette's actions.

use std::path::{Path, PathBuf};

use cocode_text::vim::is_spelled;

use crate::app::editor::{open, saving, tabs};
use crate::app::input::{self, Input};
use crate::app::{App, actions, watch};

/// Commands that are an action under another name.
const ACTIONS: &[(&[&str], &str)] = &[
    (&["wa[ll]"], "file.save_all"),
    (&["bn[ext]", "tabn[ext]"], "tab.next"),
    (&["bp[revious]", "tabp[revious]"], "tab.previous"),
    (&["ls", "b[uffer]", "buffers"], "tab.list"),
    (&["fin[d]"], "file.open"),
    (&["gr[ep]"], "search.open"),
    (&["E[xplore]"], "tree.reveal"),
    (&["ter[minal]"], "pane.terminal"),
    (&["h[elp]"], "app.keys"),
    (&["wrap"], "settings.wrap"),
    (&["review"], "review.open"),
    (&["tasks"], "pane.tasks"),
    (&["definition"], "code.definition"),
    (&["references"], "code.references"),
    (&["hover"], "code.hover"),
    (&["po[p]"], "code.back"),
    (&["cn[ext]"], "problems.next"),
    (&["cp[revious]"], "problems.previous"),
];

pub fn run(app: &mut App, name: &str, is_forced: bool, argument: &str) {
    let is = |spellings: &[&str]| spellings.iter().any(|spelling| is_spelled(name, spelling));
    let current = app.editor.document().map(|document| (document.id, document.is_unsaved()));
    let file = Some(argument).filter(|file| !file.is_empty() && *file != "%").map(at_home);
    if is(&["w[rite]", "up[date]", "sav[eas]", "wq", "x[it]"]) && !argument.starts_with(['!', '>'])
    {
        let Some((id, is_unsaved)) = current else { return };
        match file {
            Some(file) => saving::save_under(app, id, &file),
            None if is_unsaved || !is(&["up[date]", "x[it]"]) => saving::save(app, id),
            None => {}
        }
        if is(&["wq", "x[it]"]) {
            // A new name is checked first, so its save is asked for one turn later.
            app.wait_for(
                || (),
                move |app, ()| saving::when_saved(app, vec![id], |app| quit(app, false)),
            );
        }
    } else if is(&["q[uit]"]) {
        quit(app, is_forced);
    } else if is(&["qa[ll]", "wqa[ll]", "xa[ll]"]) {
        quit_all(app, !is(&["qa[ll]"]), is_forced);
    } else if is(&["clo[se]", "bd[elete]", "tabc[lose]"]) {
        close(app, is_forced);
    } else if is(&["e[dit]", "tabe[dit]", "tabnew"]) {
        match file {
            Some(file) => open(app, &file, None),
            None => act(app, if is_forced { "file.revert" } else { "file.open" }),
        }
    } else if is(&["sp[lit]", "vs[plit]"]) {
        split(app, if is(&["sp[lit]"]) { "split.down" } else { "split.right" }, file.as_deref());
    } else if is(&["on[ly]"]) {
        only(app);
    } else if is(&["winc[md]"]) {
        let (count, back) = (app.editor.groups.len(), matches!(argument, "W" | "h" | "k" | "p"));
        app.editor.active = (app.editor.active + if back { count - 1 } else { 1 }) % count;
    } else if let Some((_, action)) = ACTIONS.iter().find(|known| is(known.0)) {
        act(app, action);
        if app.dialog.is_some() && !argument.is_empty() {
            input::give(app, Input::Paste(argument.to_owned()));
        }
    } else {
        // An action's name reads as a command and an argument that starts with its dot.
        let rest = if argument.starts_with('.') {
            argument
        } else if is_forced {
            "!"
        } else {
            ""
        };
        act(app, &format!("{name}{rest}"));
    }
}

fn at_home(file: &str) -> PathBuf {
    let inside = file.strip_prefix("~/").zip(std::env::home_dir());
    inside.map_or_else(|| file.into(), |(rest, home)| home.join(rest))
}

fn act(app: &mut App, name: &str) {
    match actions::named(name).filter(|action| action.is_in_palette) {
        Some(action) => (action.run)(app),
        None => {
            app.complain(format!("`:{name}` is not a command here; the palette lists them all"))
        }
    }
}

fn close(app: &mut App, discards: bool) {
    if discards { tabs::close_unasked(app) } else { tabs::close(app) }
}

/// Closes the tab, and cocode with the last one.
fn quit(app: &mut App, discards: bool) {
    if app.editor.views_mut().count() > 1 {
        close(app, discards)
    } else {
        quit_all(app, false, discards)
    }
}

fn quit_all(app: &mut App, saves: bool, discards: bool) {
    if saves {
        act(app, "file.save_all");
    } else if discards {
        let unsaved = saving::unsaved(app);
        app.editor.close_views(|_, view| unsaved.contains(&view.document));
        watch::update(app);
    }
    act(app, "app.quit");
}

/// The new split shows `file` alone.
fn split(app: &mut App, action: &str, file: Option<&Path>) {
    let (splits, shown) = (app.editor.groups.len(), app.editor.view().map(|view| view.document));
    act(app, action);
    let Some(file) = file else { return };
    open(app, file, None);
    let new = app.editor.active;
    if app.editor.groups.len() > splits && app.editor.groups[new].views.len() > 1 {
        app.editor.close_views(|index, view| index == new && Some(view.document) == shown);
    }
}

/// The other splits' tabs move to this one, so that nothing unsaved is closed.
fn only(app: &mut App) {
    let editor = &mut app.editor;
    let mut kept = editor.groups.remove(std::mem::take(&mut editor.active));
    for view in editor.groups.drain(..).flat_map(|group| group.views) {
        if kept.views.iter().all(|known| known.document != view.document) {
            kept.views.push(view);
        }
    }
    editor.groups.push(kept);
}
