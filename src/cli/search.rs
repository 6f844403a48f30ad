//! `cocode search`

use std::time::SystemTime;

use anyhow::Result;
use clap::Args;
use cocode_core::history::skim;
use cocode_core::report::json::timestamp;
use cocode_core::report::{Field, Hit, Query};
use cocode_core::task::TaskId;
use cocode_text::visible_line;
use serde::Serialize;

use super::Context;
use crate::{filters, phrases};

#[derive(Args)]
pub struct Arguments {
    /// Taken literally, in any letter case; without it, the filters alone choose
    text: Vec<String>,
    /// Only tasks started then or later: 2027-01-31, today, yesterday, or an age such as 3d
    #[arg(long, value_name = "WHEN", value_parser = filters::since)]
    since: Option<SystemTime>,
    /// Only tasks started then or earlier
    #[arg(long, value_name = "WHEN", value_parser = filters::until)]
    until: Option<SystemTime>,
    /// Only tasks in one of these states
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = filters::status)]
    status: Vec<String>,
    /// Only tasks of one of these agents; `command` means --exec
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    agent: Vec<String>,
}

#[derive(Serialize)]
struct Found<'a> {
    id: TaskId,
    title: &'a str,
    status: &'static str,
    agent: &'a str,
    created: String,
    field: Field,
    excerpt: &'a str,
}

pub fn run(context: &Context, arguments: Arguments) -> Result<()> {
    let Arguments { text, since, until, status: statuses, agent: agents } = arguments;
    let query = Query { text: text.join(" "), since, until, statuses, agents };
    let hits = match context.skimmed(|root| skim::search(root, &query)) {
        None => context.engine()?.map(|mut client| client.search(query)).transpose()?,
        found => found,
    };
    let hits = hits.unwrap_or_default();
    let found = hits.iter().map(|hit| Found {
        id: hit.id,
        title: &hit.title,
        status: hit.status.name(),
        agent: &hit.agent,
        created: timestamp(hit.created),
        field: hit.field,
        excerpt: &hit.excerpt,
    });
    context.output.result(&Vec::from_iter(found), || match hits.is_empty() {
        true => "No task matches.\n".into(),
        false => hits.iter().map(rows).collect(),
    })
}

fn rows(hit: &Hit) -> String {
    let (title, status) = (phrases::shortened(&hit.title, 60), phrases::status(hit.status));
    let row = format!("{:>4}  {}  {status:16}  {title}\n", hit.id, phrases::day(hit.created));
    match hit.excerpt == title {
        true => row,
        false => format!("{row}      {}\n", visible_line(&hit.excerpt)),
    }
}
