//! A reviewer's remarks on lines, which go back to the agent with the next revision.

use cocode_core::path::WsPath;
use cocode_core::task::Backend;
use cocode_text::Text;
use serde::{Deserialize, Serialize};

use super::file::Side;
use super::sheet::Kind;
use crate::app::App;
use crate::app::dialog::{self, Field};

const LONGEST_QUOTE: usize = 200;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub path: WsPath,
    /// Nothing if it is about the whole file.
    pub line: Option<(Side, u32)>,
    quote: String,
    pub text: String,
}

/// The comments as the agent gets them.
pub fn message(comments: &[Comment]) -> String {
    let one = |Comment { path, line, quote, text }: &Comment| match line {
        Some((Side::New, line)) => format!("{path}:{}\n> {quote}\n{text}", line + 1),
        Some((Side::Old, line)) => format!("{path}, removed line {}\n> {quote}\n{text}", line + 1),
        None => format!("{path}\n{text}"),
    };
    comments.iter().map(one).collect::<Vec<_>>().join("\n\n")
}

/// Adds a comment at the cursor, or changes the one there. An emptied comment is removed.
pub fn write(app: &mut App) {
    let (Some(id), Some((file, row))) = (app.tasks.selected, app.review.sheet.current()) else {
        return;
    };
    if app.tasks.summaries.get(&id).is_some_and(|task| matches!(task.backend, Backend::Command(_)))
    {
        return app.say("A shell command takes no comments; Enter edits the line.");
    }
    let existing = if let Kind::Comment(index) = row.kind { Some(index) } else { None };
    let quote = row.line().map(|(side, line)| {
        let text = &file.texts[side as usize];
        text.string(text.line_range(line as usize)).trim().chars().take(LONGEST_QUOTE).collect()
    });
    let fresh = Comment {
        path: file.path.clone(),
        line: row.line(),
        quote: quote.unwrap_or_default(),
        text: String::new(),
    };
    let comment =
        existing.and_then(|index| app.review.comments_on(id).get(index).cloned()).unwrap_or(fresh);
    dialog::prompt(app, "Comment for the agent", Field::new(&comment.text), move |app, text| {
        let comments = app.review.comments.entry(id).or_default();
        let written =
            (!text.trim().is_empty()).then(|| Comment { text: text.trim().to_owned(), ..comment });
        comments.splice(
            existing.map_or(comments.len()..comments.len(), |index| index..index + 1),
            written,
        );
        super::lay_out(app);
    });
}
