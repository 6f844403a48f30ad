//! Reads the dates and statuses that narrow a search, for the command line and the TUI.

use std::time::SystemTime;

use chrono::{DateTime, Days, Local, NaiveDate, NaiveTime};
use cocode_core::task::{Approval, Status};

const STATUSES: [Status; 9] = [
    Status::Queued,
    Status::Running,
    Status::Verifying,
    Status::AwaitingApproval(Approval::Completion),
    Status::Completed,
    Status::Failed,
    Status::Stopped,
    Status::Rejected,
    Status::RolledBack,
];

/// The start of a status's name is enough, if only one has it.
pub fn status(text: &str) -> Result<String, String> {
    let wanted = text.trim().to_lowercase().replace(['-', ' '], "_");
    let names = STATUSES.map(Status::name);
    match names.iter().filter(|name| name.starts_with(&wanted)).collect::<Vec<_>>()[..] {
        [only] => Ok(only.to_string()),
        _ => Err(format!("a status is one of {}", names.join(", "))),
    }
}

/// A day counts from its start.
pub fn since(text: &str) -> Result<SystemTime, String> {
    moment(text, Days::new(0))
}

/// A day counts to its end.
pub fn until(text: &str) -> Result<SystemTime, String> {
    moment(text, Days::new(1))
}

fn moment(text: &str, days_on: Days) -> Result<SystemTime, String> {
    let (text, today) = (text.trim(), Local::now().date_naive());
    let day = match text.to_lowercase().as_str() {
        "today" => Some(today),
        "yesterday" => today.pred_opt(),
        // Only the year first says which number is the month.
        other if other.find(['-', '/', '.']) == Some(4) => {
            NaiveDate::parse_from_str(&other.replace(['/', '.'], "-"), "%Y-%m-%d").ok()
        }
        _ => None,
    };
    let start = |day: NaiveDate| {
        // Where summer time skips midnight, the day starts an hour later.
        let hours = [0, 1].into_iter().filter_map(|hour| NaiveTime::from_hms_opt(hour, 0, 0));
        hours.filter_map(|time| day.and_time(time).and_local_timezone(Local).earliest()).next()
    };
    let moment = match day {
        Some(day) => day.checked_add_days(days_on).and_then(start).map(SystemTime::from),
        None => DateTime::parse_from_rfc3339(text)
            .map(SystemTime::from)
            .ok()
            .or_else(|| SystemTime::now().checked_sub(humantime::parse_duration(text).ok()?)),
    };
    let moment = moment.ok_or("write a day as 2027-01-31, today or yesterday, or an age as 3d")?;
    Ok(moment.max(SystemTime::UNIX_EPOCH))
}
