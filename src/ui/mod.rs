//! Draws the state in [`crate::app`], and changes none of it.

mod canvas;
mod compose;
mod debug;
pub mod dialog;
mod editor;
mod glyphs;
mod language;
mod listing;
mod problems;
mod review;
mod run;
mod screen;
mod search;
mod status;
mod tasks;
mod terminal;
pub mod theme;
mod tree;

use ratatui::layout::Rect;

pub use self::canvas::Canvas;
pub use self::screen::Screen;
pub use self::theme::{Role, Theme};
use crate::app::App;
use crate::app::panes::{self, Pane, Slot};

pub fn draw(app: &App, canvas: &mut Canvas) {
    let whole = canvas.cells.area;
    for (pane, area) in app.panes.areas() {
        let is_side = matches!(pane.slot(), Slot::Left | Slot::Right);
        canvas.fill(area, app.theme[if is_side { Role::Panel } else { Role::Text }]);
        draw_title(app, pane, area, canvas);
        // The real cursor is where an input method composes, so only the focused pane places it.
        canvas.takes_cursor = app.dialog.is_none() && pane == app.panes.focused();
        match pane {
            Pane::Tree => tree::draw(app, area, canvas),
            Pane::Editor => editor::draw(app, area, canvas),
            Pane::Review => review::draw(app, area, canvas),
            Pane::Tasks => tasks::draw(app, area, canvas),
            Pane::Terminal => terminal::draw(app, area, canvas),
            Pane::Problems => problems::draw(app, area, canvas),
            Pane::Run => run::draw(app, area, canvas),
            Pane::Debug => debug::draw(app, area, canvas),
        }
    }
    language::draw_boxes(app, canvas);
    status::draw(app, Rect { y: whole.height.saturating_sub(1), height: 1, ..whole }, canvas);
    canvas.takes_cursor = true;
    if let Some(dialog) = &app.dialog {
        dialog::draw(app, dialog, canvas);
    }
}

fn draw_title(app: &App, pane: Pane, body: Rect, canvas: &mut Canvas) {
    let (theme, edge) = (&app.theme, app.panes.edge(pane, body));
    canvas.fill(panes::title_row(pane, body), theme[Role::Panel]);
    canvas.fill(edge, theme[Role::Panel]);
    canvas.repeat(edge, if pane.slot() == Slot::Bottom { "─" } else { "│" }, theme[Role::Border]);
    for (titled, title, area) in panes::titles(app, pane, body) {
        let role = match titled {
            _ if titled != pane => Role::Muted,
            _ if pane == app.panes.focused() => Role::FocusedTitle,
            _ => Role::Title,
        };
        canvas.text(area, &title, theme[role]);
    }
}
