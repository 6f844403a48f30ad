//! Searches the tasks as the user types.

use cocode_core::report::{Hit, Query};

use super::{Line, Listing};
use crate::app::App;
use crate::app::dialog::Field;
use crate::app::tasks::link;
use crate::briefing::Row;
use crate::{filters, phrases};

const NOTHING: &str = "No task matches. Filters: status:failed agent:NAME since:3d until:today";

pub fn open(app: &mut App) {
    Listing::open(app, "Search the tasks", Some(Field::default()));
    update(app);
}

/// One search runs at a time, and the next takes in all that was typed meanwhile.
pub fn update(app: &mut App) {
    let has_tasks = !app.tasks.summaries.is_empty();
    let Some(listing) = Listing::of(app).filter(|listing| !listing.is_searching) else { return };
    let Some(typed) = listing.field.as_ref().map(|field| field.text().to_owned()) else { return };
    let query = match query(&typed) {
        Err(why) => return listing.fill(vec![Line::Warning(why)]),
        // Asking would start an engine, and that makes `.cocode/`.
        Ok(_) if !has_tasks => return listing.fill(lines(Vec::new())),
        Ok(query) => query,
    };
    listing.is_searching = true;
    link::request(
        app,
        move |client, _| client.search(query).map(lines),
        move |app, found| {
            let Some(listing) = Listing::of(app) else { return };
            listing.is_searching = false;
            if listing.field.as_ref().is_none_or(|field| field.text() != typed) {
                return update(app);
            }
            listing.lines.clear();
            listing.fill(found.unwrap_or_else(|why| vec![Line::Warning(why.to_string())]));
        },
    );
}

fn query(typed: &str) -> Result<Query, String> {
    let (mut query, mut words) = (Query::default(), Vec::new());
    for word in typed.split_whitespace() {
        match word.split_once(':') {
            Some(("status" | "agent" | "since" | "until", "")) => {}
            Some(("status", list)) => {
                query.statuses = list.split(',').map(filters::status).collect::<Result<_, _>>()?;
            }
            Some(("agent", list)) => query.agents.extend(list.split(',').map(str::to_owned)),
            Some(("since", when)) => query.since = Some(filters::since(when)?),
            Some(("until", when)) => query.until = Some(filters::until(when)?),
            _ => words.push(word),
        }
    }
    Ok(Query { text: words.join(" "), ..query })
}

fn lines(hits: Vec<Hit>) -> Vec<Line> {
    if hits.is_empty() {
        return vec![Line::Detail(NOTHING.into())];
    }
    let row = |hit: Hit| {
        let (day, status) = (phrases::day(hit.created), phrases::status(hit.status));
        let more = if hit.excerpt == hit.title { &hit.agent } else { &hit.excerpt };
        let label = format!("{} {}", hit.id, phrases::shortened(&hit.title, 80));
        Row { task: hit.id, label, detail: format!("{day}, {status}, {more}") }
    };
    hits.into_iter().map(row).flat_map(Line::pair).collect()
}
