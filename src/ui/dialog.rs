//! Dialogs, and the parts that they share with panes.

use cocode_text::visible_line;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::widgets::{Block, BorderType};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::{Canvas, Role};
use crate::app::App;
use crate::app::dialog::{self, Choice, Dialog, Field, Item, Picker};
use crate::app::editor::find::Query;

pub fn draw(app: &App, dialog: &Dialog, canvas: &mut Canvas) {
    match dialog {
        Dialog::Picker(picker) => draw_picker(app, picker, canvas),
        Dialog::Task => super::compose::draw(app, canvas),
        Dialog::Listing(listing) => super::listing::draw(app, listing, canvas),
        Dialog::Choice(choice) => draw_choice(app, choice, canvas),
        Dialog::Prompt(prompt) => {
            let inside = draw_frame(app, dialog::frame(app.panes.size, 1), &prompt.title, canvas);
            draw_field(app, &prompt.field, padded(inside), true, canvas);
        }
        Dialog::Search(search) => super::search::draw(app, search, canvas),
        Dialog::Find(find) => {
            let (pane, rows) = (app.panes.area(find.pane), find.query.rows());
            draw_query(
                app,
                &find.query,
                Rect { y: pane.bottom().saturating_sub(rows), height: rows, ..pane },
                canvas,
            );
        }
    }
}

/// Blanks the place of a box that lies over text.
pub fn clear(app: &App, frame: Rect, canvas: &mut Canvas) {
    // A wide character that reaches into the box would hide its border.
    for row in frame.rows().filter(|row| row.x > 0) {
        for cell in canvas
            .row(Rect { x: row.x - 1, width: 1, ..row })
            .iter_mut()
            .filter(|cell| cell.symbol().width() > 1)
        {
            cell.set_symbol(" ");
        }
    }
    canvas.fill(frame, app.theme[Role::Dialog]);
}

/// Draws a titled box over whatever is there, and returns its inside.
pub fn draw_frame(app: &App, frame: Rect, title: &str, canvas: &mut Canvas) -> Rect {
    clear(app, frame, canvas);
    canvas.render(
        Block::bordered().border_type(BorderType::Rounded).border_style(app.theme[Role::Muted]),
        frame,
    );
    if !title.is_empty() {
        canvas.text(
            frame.inner(Margin::new(1, 0)),
            &format!(" {title} "),
            app.theme[Role::FocusedTitle],
        );
    }
    dialog::inside(frame)
}

pub fn padded(area: Rect) -> Rect {
    area.inner(Margin::new(1, 0))
}

pub fn draw_field(app: &App, field: &Field, area: Rect, has_caret: bool, canvas: &mut Canvas) {
    let (text, cursor) = (field.text(), field.cursor);
    // Shows as much before the caret as fits.
    let mut before = 0;
    let fits = |(_, grapheme): &(usize, &str)| {
        before += visible_line(grapheme).width();
        before < usize::from(area.width)
    };
    let start = text[..cursor.head]
        .grapheme_indices(true)
        .rev()
        .take_while(fits)
        .last()
        .map_or(cursor.head, |first| first.0);
    let selection = if has_caret { app.theme[Role::Selection] } else { Default::default() };
    let room = canvas.text(area, &text[start..cursor.start().max(start)], Default::default());
    let room = canvas.text(room, &text[cursor.start().max(start)..cursor.end()], selection);
    canvas.text(room, &text[cursor.end()..], Default::default());
    if has_caret {
        canvas.set_cursor(Position::new(
            area.x + visible_line(&text[start..cursor.head]).width() as u16,
            area.y,
        ));
    }
}

fn draw_item(app: &App, item: &Item, area: Rect, matched: &[u32], canvas: &mut Canvas) {
    let has_room = item.label.width() + item.detail.width() < usize::from(area.width);
    let mut room =
        if has_room { canvas.text_right(area, &item.detail, app.theme[Role::Muted]) } else { area };
    for (index, grapheme) in (0..).zip(item.label.graphemes(true)).take(area.width.into()) {
        let style = if matched.contains(&index) {
            app.theme[Role::FocusedTitle]
        } else {
            Default::default()
        };
        room = canvas.text(room, grapheme, style);
    }
}

fn draw_picker(app: &App, picker: &Picker, canvas: &mut Canvas) {
    let theme = &app.theme;
    let mut rows = draw_frame(app, picker.frame(app.panes.size), &picker.title, canvas).rows();
    let (Some(head), Some(rule)) = (rows.next(), rows.next()) else { return };
    let tally = format!(" {}", picker.tally());
    let room = canvas.text_right(padded(head), &tally, theme[Role::Muted]);
    let room = canvas.text(room, "> ", theme[Role::Accent]);
    draw_field(app, &picker.field, room, true, canvas);
    canvas.repeat(rule, "─", theme[Role::Border]);
    let entries = (picker.top..).zip(picker.rows().zip(&picker.highlights));
    for (row, (index, (item, matched))) in rows.zip(entries) {
        draw_item(app, item, padded(row), matched, canvas);
        if index == picker.selected {
            canvas.tint(row, theme[Role::Selected]);
        }
    }
}

fn draw_choice(app: &App, choice: &Choice, canvas: &mut Canvas) {
    let inside = draw_frame(app, choice.frame(app.panes.size), "", canvas);
    let mut rows = inside.rows();
    for (line, row) in choice.head(app.panes.size).iter().zip(&mut rows) {
        canvas.text(padded(row), line, Default::default());
    }
    for (row, (index, option)) in rows.zip(choice.options.iter().enumerate()) {
        let room = canvas.text(padded(row), &format!("{}  ", index + 1), app.theme[Role::Accent]);
        draw_item(app, option, room, &[], canvas);
        if index == choice.selected {
            canvas.tint(row, app.theme[Role::Selected]);
            canvas.set_cursor(row.as_position());
        }
    }
}

/// A search's fields, its switches with their keys, and how it went.
pub fn draw_query(app: &App, query: &Query, area: Rect, canvas: &mut Canvas) {
    let (theme, options) = (&app.theme, query.options);
    canvas.fill(area, theme[Role::Dialog]);
    let mut rows = area.rows();
    let Some(first) = rows.next() else { return };
    let mut room = canvas.text(first, " Find     ", theme[Role::Accent]);
    let switches = [
        ("query.regex", "regex", options.regex),
        ("query.word", "word", options.whole_word),
        ("query.case", "case", options.match_case),
    ];
    for (action, label, is_on) in switches {
        let key = app
            .keymap
            .key(&["query"], action)
            .filter(|_| area.width >= 70)
            .map(|key| format!("{key} "));
        let text = format!(" {}{label} ", key.unwrap_or_default());
        room = canvas.text_right(room, &text, theme[if is_on { Role::Badge } else { Role::Muted }]);
    }
    room = canvas.text_right(room, &format!(" {} ", query.outcome), theme[Role::Warning]);
    draw_field(app, &query.text, room, !query.is_in_replacement, canvas);
    if let Some((replacement, row)) = query.replacement.as_ref().zip(rows.next()) {
        let room = canvas.text(row, " Replace  ", theme[Role::Accent]);
        draw_field(app, replacement, room, query.is_in_replacement, canvas);
    }
}
