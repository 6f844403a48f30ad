//! What goes to the agent with a prompt, besides its words.

use cocode_text::Text;

use crate::app::App;

/// Of a longer selection the agent gets the place, and reads it for itself.
const LONGEST_SELECTION: usize = 32 << 10;

pub struct Attachment {
    pub label: String,
    pub text: String,
}

/// What the editor has to offer, the likeliest first.
pub fn from_editor(app: &App) -> Vec<Attachment> {
    selection(app).into_iter().chain(problems(app)).collect()
}

/// Those on the caret's line.
fn problems(app: &App) -> Option<Attachment> {
    let (view, document) = app.editor.view().zip(app.editor.document())?;
    let (text, caret) = (document.text(), view.selection.primary().head);
    let found = app.language.marks(document.id)?.problems.starting_in(text.line_around(caret));
    let messages: Vec<_> = found.map(|(_, problem)| problem.message.as_str()).collect();
    let place = format!("{}:{}", app.relative(&document.path), text.byte_to_line(caret) + 1);
    Some(Attachment {
        label: format!("{place}: {}", messages.first()?.lines().next()?),
        text: format!("The analyzer says of {place}:\n{}", messages.join("\n")),
    })
}

fn selection(app: &App) -> Option<Attachment> {
    let (view, document) = app.editor.view().zip(app.editor.document())?;
    let (text, range) = (document.text(), view.selection.primary().range());
    let last = text.byte_to_line(range.end.checked_sub(1).filter(|_| !range.is_empty())?);
    let label = format!(
        "{}:{}-{}",
        app.relative(&document.path),
        text.byte_to_line(range.start) + 1,
        last + 1
    );
    if range.len() > LONGEST_SELECTION {
        return Some(Attachment { text: format!("This is about {label}."), label });
    }
    let selected = text.string(range);
    let ticks = selected.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(ticks.max(2) + 1);
    Some(Attachment {
        text: format!("Selected in {label}:\n{fence}\n{}\n{fence}", selected.trim_end()),
        label,
    })
}
