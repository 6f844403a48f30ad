//! What shows beside the caret to be read: documentation, and the parameters of a call.

use std::ops::Range;

use cocode_dart::Answer;
use cocode_dart::lsp::{self, SignatureHelp};
use cocode_text::Text;
use serde_json::json;

use super::{Spot, redraw, server};
use crate::app::dialog::stepped;
use crate::app::{App, wrap};
use crate::ui::Role;

pub const WIDTH: u16 = 76;
const SCROLLED_ROWS: isize = 6;

#[derive(Default)]
pub struct Info {
    pub hover: Option<Hover>,
    pub signature: Option<Signature>,
    /// A bracket has just been typed.
    pub(super) may_be_in_call: bool,
    is_awaited: bool,
    is_dismissed: bool,
}

pub struct Hover {
    spot: Spot,
    pub lines: Vec<(String, Role)>,
    pub top: usize,
}

pub struct Signature {
    spot: Spot,
    pub label: String,
    /// The parameter that is being typed, within `label`.
    pub active: Range<usize>,
}

pub fn hover(app: &mut App) {
    let Some(spot) = Spot::needed(app) else { return };
    server::request(
        app,
        "textDocument/hover",
        spot.params(),
        |app, answer: Answer<Option<lsp::Hover>>| {
            if !spot.is_current(app) {
                return;
            }
            let line = spot.text.line_around(spot.cursor.head);
            let marks = app.language.marks(spot.document).into_iter();
            let problems = marks.flat_map(|marks| marks.problems.starting_in(line.clone()));
            let mut paragraphs: Vec<_> =
                problems.map(|(_, it)| (it.message.clone(), Role::Warning)).collect();
            paragraphs.extend(answer.iter().flatten().flat_map(|it| plain(&it.contents.value)));
            let width = WIDTH.min(app.panes.size.width.saturating_sub(4));
            let wrapped = |(text, role): (String, Role)| {
                wrap::lines(&text, width).into_iter().map(move |line| (line, role))
            };
            let lines: Vec<_> = paragraphs.into_iter().flat_map(wrapped).collect();
            match answer {
                _ if !lines.is_empty() => {
                    app.language.info.hover = Some(Hover { spot, lines, top: 0 })
                }
                Ok(_) => app.say("Nothing is known about this"),
                Err(reason) => app.complain(reason),
            }
        },
    );
}

/// Markdown without its signs.
fn plain(markdown: &str) -> Vec<(String, Role)> {
    let (mut lines, mut is_code) = (Vec::<(String, Role)>::new(), false);
    for line in markdown.lines().filter(|line| *line != "---") {
        if line.starts_with("```") {
            is_code ^= true;
        } else if is_code {
            lines.push((line.to_owned(), Role::Function));
        } else if line.starts_with("Declared in ") {
            lines.push((line.replace(['`', '*'], ""), Role::Muted));
        } else if !line.is_empty() || lines.last().is_some_and(|last| !last.0.is_empty()) {
            lines.push((line.replace('`', "").replace("**", ""), Role::Dialog));
        }
    }
    lines
}

pub fn scroll(app: &mut App, pages: isize) {
    if let Some(hover) = &mut app.language.info.hover {
        hover.top = stepped(hover.top, pages * SCROLLED_ROWS, hover.lines.len());
    }
}

pub fn dismiss(app: &mut App) {
    let info = &mut app.language.info;
    (info.hover, info.signature, info.is_dismissed) = (None, None, true);
}

pub fn keep_up(app: &mut App) {
    let info = &app.language.info;
    if info.hover.as_ref().is_some_and(|hover| !hover.spot.is_current(app))
        || info.signature.as_ref().is_some_and(|signature| signature.spot.now(app).is_none())
    {
        dismiss(app);
        redraw(app);
    }
}

pub fn on_typed(app: &mut App, c: char) {
    app.language.info.may_be_in_call |= c == '(';
}

pub fn ask_for_signature(app: &mut App) {
    app.language.info.may_be_in_call = Spot::needed(app).is_some();
}

pub fn follow_the_caret(app: &mut App) {
    let info = &app.language.info;
    let has_moved = info.signature.as_ref().is_some_and(|shown| !shown.spot.is_current(app));
    if info.is_awaited || !(info.may_be_in_call || has_moved) {
        return;
    }
    app.language.info.may_be_in_call = false;
    let Some(spot) = Spot::here(app) else { return };
    let mut params = spot.params();
    params["context"] = json!({"triggerKind": 1, "isRetrigger": has_moved});
    (app.language.info.is_awaited, app.language.info.is_dismissed) = (true, false);
    server::request(
        app,
        "textDocument/signatureHelp",
        params,
        |app, answer: Answer<Option<SignatureHelp>>| {
            let info = &mut app.language.info;
            info.is_awaited = false;
            info.signature =
                answer.ok().flatten().filter(|_| !info.is_dismissed).and_then(|help| {
                    let lsp::Signature { label, parameters } =
                        help.signatures.into_iter().next()?;
                    let mut from = label.find('(').unwrap_or(0);
                    let mut places = parameters.iter().map(|parameter| {
                        let start = from + label[from..].find(&parameter.label)?;
                        from = start + parameter.label.len();
                        Some(start..from)
                    });
                    let index = help.active_parameter.and_then(|index| index.try_into().ok());
                    let active = index.and_then(|index| places.nth(index)?).unwrap_or_default();
                    Some(Signature { spot, label, active })
                });
        },
    );
}
