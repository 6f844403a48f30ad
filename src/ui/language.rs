//! What the language server adds to the editor: marks in the text, and boxes beside the caret.

use cocode_dart::lsp::CompletionItem;
use cocode_text::Rope;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Modifier;
use unicode_width::UnicodeWidthStr;

use super::dialog::{clear, draw_frame};
use super::problems::look_of;
use super::{Canvas, Role};
use crate::app::editor::View;
use crate::app::language::completion::{self, List};
use crate::app::language::info::{self, Hover, Signature};
use crate::app::{App, wrap};

const HOVER_ROWS: usize = 14;
const SIGNATURE_ROWS: usize = 4;

/// Underlines problems, and writes the gravest one or else the closing labels after each line.
pub fn draw_marks(app: &App, view: &View, canvas: &mut Canvas) {
    let Some(marks) = app.language.marks(view.document) else { return };
    let (Some(first), Some(last)) = (view.rows.first(), view.rows.last()) else { return };
    let (theme, text) = (&app.theme, app.editor.document_of(view).text());
    let problems: Vec<_> = marks.problems.starting_in(first.start..last.end).collect();
    let labels: Vec<_> = marks.labels.starting_in(first.start..last.end).collect();
    let mut line_start = first.start;
    for (index, (area, row)) in view.area.rows().zip(&view.rows).enumerate() {
        let wraps = view.rows.get(index + 1).is_some_and(|next| next.start == row.end);
        let on_line = line_start..=row.end;
        line_start =
            view.rows.get(index + 1).filter(|_| !wraps).map_or(line_start, |next| next.start);
        let touching =
            problems.iter().filter(|(at, _)| at.start <= row.end && at.end >= *on_line.start());
        let closed: Vec<_> = labels.iter().filter(|(at, _)| on_line.contains(&at.start)).collect();
        if touching.clone().next().is_none() && closed.is_empty() {
            continue;
        }
        let strip = view.layout.strip(text, row, view.left, area.width.into());
        let cells = |start: usize, end: usize| {
            let x = |offset| {
                strip.column_of(offset).saturating_sub(view.left).min(area.width.into()) as u16
            };
            Rect { x: area.x + x(start), width: x(end) - x(start), ..area }
        };
        for (at, _) in touching.clone() {
            canvas.tint(cells(at.start, at.end), Modifier::UNDERLINED.into());
        }
        let starting =
            touching.filter(|(at, _)| on_line.contains(&at.start)).map(|(_, problem)| problem);
        let (note, role) = match starting.min_by_key(|problem| problem.severity) {
            Some(problem) => {
                let (sign, role) = look_of(problem.severity);
                canvas.text(Rect { x: area.x - 2, width: 1, ..area }, sign, theme[role]);
                (format!("  {}", problem.message.lines().next().unwrap_or_default()), role)
            }
            None => {
                (closed.iter().map(|(_, label)| format!(" // {label}")).collect(), Role::LineNumber)
            }
        };
        if !wraps && strip.range().end == row.end {
            let x = cells(row.start, row.end).right();
            canvas.text(Rect { x, width: area.right() - x, ..area }, &note, theme[role]);
        }
    }
}

pub fn draw_boxes(app: &App, canvas: &mut Canvas) {
    let (Some((caret, _)), language) = (canvas.cursor, &app.language) else { return };
    if let Some(signature) = &language.info.signature {
        draw_signature(app, signature, caret, canvas);
    }
    if let Some(hover) = &language.info.hover {
        draw_hover(app, hover, caret, canvas);
    }
    if let Some(list) = language.completion.shown() {
        draw_completions(app, list, caret, canvas);
    }
}

/// A box that starts at `at`'s column, on the side of its row that is preferred or has more room.
fn beside(app: &App, at: Position, width: usize, height: usize, prefers_above: bool) -> Rect {
    let screen = app.panes.size;
    let (above, below) = (usize::from(at.y), usize::from(screen.height.saturating_sub(at.y + 2)));
    let is_above =
        if prefers_above { above >= height.min(below) } else { below < height.min(above) };
    let width = width.min(screen.width.into()) as u16;
    let height = height.min(if is_above { above } else { below }) as u16;
    let y = if is_above { at.y - height } else { at.y + 1 };
    Rect::new(at.x.min(screen.width - width), y, width, height)
}

fn draw_hover(app: &App, hover: &Hover, caret: Position, canvas: &mut Canvas) {
    let width = hover.lines.iter().map(|line| line.0.width()).max().unwrap_or(0);
    let frame = beside(app, caret, width + 4, hover.lines.len().min(HOVER_ROWS) + 2, false);
    let inside = draw_frame(app, frame, "", canvas).inner(Margin::new(1, 0));
    for (row, (text, role)) in inside.rows().zip(&hover.lines[hover.top..]) {
        canvas.text(row, text, app.theme[*role]);
    }
    if let Some(border) = frame
        .rows()
        .next_back()
        .filter(|_| hover.lines.len() - hover.top > usize::from(inside.height))
    {
        canvas.text_right(border.inner(Margin::new(1, 0)), " more ▾ ", app.theme[Role::Muted]);
    }
}

fn draw_signature(
    app: &App,
    Signature { label, active, .. }: &Signature,
    caret: Position,
    canvas: &mut Canvas,
) {
    let width = info::WIDTH.min(app.panes.size.width.saturating_sub(2));
    let rows: Vec<_> = wrap::layout(width).rows_from(&Rope::from(&**label), 0).collect();
    let area = beside(
        app,
        caret,
        label.width().min(width.into()) + 2,
        rows.len().min(SIGNATURE_ROWS),
        true,
    );
    clear(app, area, canvas);
    // A widget's constructor has dozens of parameters.
    let skipped =
        rows.partition_point(|row| row.start <= active.start).saturating_sub(area.height.into());
    for (mut room, row) in area.inner(Margin::new(1, 0)).rows().zip(&rows[skipped..]) {
        let (start, end) =
            (active.start.clamp(row.start, row.end), active.end.clamp(row.start, row.end));
        for (part, role) in [
            (row.start..start, Role::Dialog),
            (start..end, Role::FocusedTitle),
            (end..row.end, Role::Dialog),
        ] {
            room = canvas.text(room, &label[part], app.theme[role]);
        }
    }
}

fn draw_completions(app: &App, list: &List, caret: Position, canvas: &mut Canvas) {
    let theme = &app.theme;
    let word = Position { x: caret.x.saturating_sub(list.typed.width() as u16 + 3), ..caret };
    let area = beside(app, word, 60, list.matches.len().min(completion::ROWS), false);
    clear(app, area, canvas);
    let top = list.top.max((list.selected + 1).saturating_sub(area.height.into()));
    for (row, (index, &found)) in area.rows().zip(list.matches.iter().enumerate().skip(top)) {
        let item = &list.items[found];
        let (sign, role) = kind_of(item);
        let room = canvas.text(row, &format!(" {sign} "), theme[role]);
        let room = canvas.text(room, &item.label, theme[Role::Dialog]);
        let room = canvas.text(room, &item.label_details.detail, theme[Role::Muted]);
        canvas.text_right(
            room,
            &format!(" {} ", item.label_details.description),
            theme[Role::Muted],
        );
        if index == list.selected {
            canvas.tint(row, theme[Role::Selected]);
        }
    }
}

/// The numbers are the protocol's `CompletionItemKind`.
fn kind_of(item: &CompletionItem) -> (char, Role) {
    match item.kind {
        2..=4 => ('ƒ', Role::Function),
        5 | 10 => ('p', Role::Property),
        6 => ('v', Role::Parameter),
        7 | 8 | 13 | 25 => ('T', Role::Type),
        14 => ('k', Role::Keyword),
        15 => ('…', Role::String),
        20 | 21 => ('c', Role::Constant),
        _ => (' ', Role::Muted),
    }
}
