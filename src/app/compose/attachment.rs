//! What goes to the agent with a prompt, besides its words.

use cocode_text::Text;

use crate::app::App;

/// Of a longer selection the agent gets the place, and reads it for itself.
const LONGEST_SELECTION: usize = 32 << 10;

pub struct Attachment {
    pub label: String,
    pub text: String,
}

pub fn selection(app: &App) -> Option<Attachment> {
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
