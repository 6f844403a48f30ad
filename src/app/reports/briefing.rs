//! Shows the briefing, and keeps it up to date while it is open.

use std::time::SystemTime;

use cocode_core::report::Brief;

use super::{Line, Listing};
use crate::app::App;
use crate::briefing::{self, Section};

pub fn open(app: &mut App) {
    Listing::open(app, "Briefing", None);
    refresh(app);
    let root = app.workspace.clone();
    app.sender.spawn(
        move || briefing::warnings(&root),
        |app, warnings| {
            app.reports.warnings = warnings;
            refresh(app);
        },
    );
}

pub fn on_changes(app: &mut App) {
    let now = SystemTime::now();
    let is_due = std::mem::take(&mut app.reports.may_brief) && app.dialog.is_none();
    let earlier = app.tasks.summaries.values().filter(|task| task.created < app.reports.opened);
    if is_due && Brief::of(earlier, now).has_news(now) {
        open(app);
    } else {
        refresh(app);
    }
}

fn refresh(app: &mut App) {
    if Listing::of(app).is_none_or(|listing| listing.field.is_some()) {
        return;
    }
    let now = SystemTime::now();
    let brief = Brief::of(app.tasks.summaries.values(), now);
    let mut lines = Vec::from_iter(app.reports.warnings.iter().cloned().map(Line::Warning));
    lines.extend(brief.needs_you.is_empty().then_some(Line::Heading(briefing::CALM)));
    for Section { heading, rows } in briefing::sections(&brief, now) {
        lines.push(Line::Heading(heading));
        lines.extend(rows.into_iter().flat_map(Line::pair));
    }
    if let Some(listing) = Listing::of(app) {
        listing.fill(lines);
    }
}
