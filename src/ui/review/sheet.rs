//! The lines of a diff.

use cocode_text::Text;
use ratatui::layout::Rect;

use crate::app::review::file::{File, Pair, Side};
use crate::app::review::sheet::{Kind, Shown};
use crate::app::review::words;
use crate::app::{App, shown, wrap};
use crate::ui::{Canvas, Role, glyphs};

pub fn draw(app: &App, canvas: &mut Canvas) {
    let (sheet, theme) = (&app.review.sheet, &app.theme);
    for (part, line) in sheet.shown.iter().zip(sheet.area.rows()) {
        let row = sheet.rows[part.row];
        let (file, indented) =
            (&sheet.files[row.file], Rect { x: line.x + 3, ..line }.intersection(line));
        match row.kind {
            Kind::Header => draw_header(app, file, line, canvas),
            Kind::Note(index) => {
                _ = canvas.text(indented, &file.notes[index], theme[Role::Warning])
            }
            Kind::HunkStart => {
                canvas.repeat(line, "┄", theme[Role::Border]);
                let place = format!(
                    " {} · hunk {} of {} ",
                    shown(file.path.name()),
                    row.hunk.unwrap_or(0) + 1,
                    file.hunks.len()
                );
                canvas.text(
                    indented,
                    &place,
                    theme[if file.is_staged { Role::Warning } else { Role::Muted }],
                );
            }
            Kind::Comment(index) => {
                let comment =
                    app.tasks.selected.and_then(|id| app.review.comments_on(id).get(index));
                canvas.fill(line, theme[Role::Dialog]);
                canvas.text(
                    indented,
                    &format!("» {}", comment.map_or("", |it| &it.text)),
                    theme[Role::Accent],
                );
            }
            Kind::Code(pair, only) => {
                for side in [Side::Old, Side::New]
                    .into_iter()
                    .filter(|side| only.is_none_or(|only| only == *side))
                {
                    draw_code(app, file, (pair, side), part, line, canvas);
                }
            }
        }
        if part.row == sheet.cursor {
            canvas.text(line, "▌", theme[Role::Accent]);
            if part.is_first {
                canvas.set_cursor(line.as_position());
            }
        }
    }
}

fn draw_header(app: &App, file: &File, line: Rect, canvas: &mut Canvas) {
    let (theme, [removed, added]) = (&app.theme, file.counts);
    canvas.fill(line, theme[if file.is_staged { Role::Banner } else { Role::Dialog }]);
    let room = canvas.text_right(line, &format!("−{removed} "), theme[Role::Error]);
    let room = canvas.text_right(room, &format!(" +{added} "), theme[Role::Success]);
    let room = canvas.text_right(
        room,
        if file.is_generated { " generated" } else { "" },
        theme[Role::Muted],
    );
    let author = file.author.as_ref().map(|author| format!(" by {author}")).unwrap_or_default();
    let room = canvas.text_right(room, &author, theme[Role::Warning]);
    let arrow = if app.review.sheet.is_folded(file) { '▸' } else { '▾' };
    let staged = if file.is_staged { "STAGED TEST " } else { "" };
    let room = canvas.text(room, &format!(" {arrow} {staged}{} ", file.mark), Default::default());
    canvas.text(room, &shown(file.path.as_str()), theme[Role::Title]);
}

fn draw_code(
    app: &App,
    file: &File,
    (pair, side): (Pair, Side),
    part: &Shown,
    line: Rect,
    canvas: &mut Canvas,
) {
    let (sheet, theme, index) = (&app.review.sheet, &app.theme, side as usize);
    let ([gutter, area], Some(number)) = (sheet.columns(file, side, line), pair.lines[index])
    else {
        return;
    };
    let (sign, sign_role, line_role, word_role) = match side {
        _ if !pair.is_changed => (" ", Role::Plain, Role::Plain, Role::Plain),
        Side::Old => ("−", Role::Error, Role::RemovedLine, Role::RemovedWord),
        Side::New => ("+", Role::Success, Role::AddedLine, Role::AddedWord),
    };
    canvas.tint(gutter.union(area), theme[line_role]);
    let Some(bytes) = &part.parts[index] else { return };
    // On a wrapped row, a second sign would read as an operator in the code.
    let sign = if part.is_first { sign } else { " " };
    let mut room = canvas.text_right(gutter, &format!("{sign} "), theme[sign_role]);
    let numbered: &[Side] = if sheet.is_side_by_side { &[side] } else { &[Side::New, Side::Old] };
    let width = usize::from(room.width.saturating_sub(1)) / numbered.len();
    for &of in numbered.iter().filter(|_| part.is_first) {
        let number = pair.lines[of as usize].filter(|_| of == side || !pair.is_changed);
        let number = number.map(|number| format!("{} ", number + 1)).unwrap_or_default();
        room = canvas.text_right(room, &format!("{number:>width$}"), theme[Role::LineNumber]);
    }

    let text = &file.texts[index];
    let strip = wrap::layout(area.width).strip(text, bytes, 0, area.width.into());
    glyphs::write(app, &strip, 0, &app.review.colours.spans(file, side, bytes), area, canvas);
    let (true, [Some(old), Some(new)]) = (pair.is_changed, pair.lines) else { return };
    let lines = [(0, old), (1, new)].map(|(side, line)| file.texts[side].line_range(line as usize));
    if lines.iter().all(|line| line.len() <= words::LONGEST) {
        let [old, new] = [0, 1].map(|side| file.texts[side].string(lines[side].clone()));
        let start = text.line_to_byte(number as usize);
        for word in &words::changed([&old, &new])[index] {
            canvas.tint(
                glyphs::cells(&strip, start + word.start..start + word.end, area),
                theme[word_role],
            );
        }
    }
}
