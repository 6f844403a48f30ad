//! Shows a task's progress until it ends or needs a person.

use std::process::ExitCode;

use anyhow::Result;
use cocode_core::engine::{Activity, Command, Cursor, Failure};
use cocode_core::ports::LogEntry;
use cocode_core::task::Status;
use cocode_core::verification::Outcome;

use super::{Subject, text};

/// A check's output beyond this many lines is for the Problems tab.
const MAX_CHECK_LINES: usize = 40;

impl Subject<'_> {
    /// Gives the command, if any, and follows what comes of it.
    pub(super) fn resume(&mut self, command: Option<Command>, detach: bool) -> Result<ExitCode> {
        let before = self.client.follow(self.id, Cursor::default())?;
        match command {
            Some(command) => self.client.command(self.id, command)?,
            None if before.settled => return self.conclude(),
            None => self.show_activity(&Activity::default(), &before.activity),
        }
        self.follow_from(before.cursor, detach)
    }

    pub(super) fn follow_from(&mut self, cursor: Cursor, detach: bool) -> Result<ExitCode> {
        if !detach {
            self.settle(cursor)?;
            self.show_failed_checks()?;
        }
        self.conclude()
    }

    pub(super) fn order_and_settle(&mut self, command: Command) -> Result<()> {
        let before = self.client.follow(self.id, Cursor::default())?;
        self.client.command(self.id, command)?;
        self.settle(before.cursor)?;
        self.print()
    }

    fn conclude(&mut self) -> Result<ExitCode> {
        self.print()?;
        let status = self.client.show(self.id, false)?.task.status;
        let ended_badly = matches!(status, Status::Failed | Status::Stopped | Status::Rejected);
        Ok(if ended_badly { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    pub(super) fn settle(&mut self, mut cursor: Cursor) -> Result<()> {
        let (output, mut activity) = (self.context.output, Activity::default());
        loop {
            let progress = match self.client.follow(self.id, cursor) {
                // A new engine has nothing running, and knows what became of the task.
                Err(Failure::Disconnected(_) | Failure::Stopped) => {
                    self.client = self.context.workspace.connect()?;
                    return Ok(());
                }
                other => other?,
            };
            let news = progress.log.iter().filter(|line| !matches!(line.entry, LogEntry::User(_)));
            output.progress(&news.map(text::log_line).collect::<String>());
            output.progress(&progress.output);
            self.show_activity(&activity, &progress.activity);
            if progress.settled {
                return Ok(());
            }
            (cursor, activity) = (progress.cursor, progress.activity);
        }
    }

    fn show_activity(&self, before: &Activity, now: &Activity) {
        let lines = |activity| text::activity(self.id, activity);
        for line in lines(now).iter().filter(|line| !lines(before).contains(line)) {
            self.context.output.progress(line);
        }
    }

    /// The engine keeps this output only while it runs, so now is the time to show it.
    pub(super) fn show_failed_checks(&mut self) -> Result<()> {
        let task = self.client.show(self.id, false)?.task;
        let outputs = self.client.check_output(self.id)?;
        let Some(round) = task.current_checks() else { return Ok(()) };
        let methods = round.results.iter().map(|result| (result.method.name(), result.outcome));
        let criteria = round.proofs.iter().map(|(id, proof)| (id.as_str(), proof.outcome));
        let mut shown = Vec::new();
        for (check, outcome) in methods.chain(criteria) {
            let output = outputs.iter().rfind(|output| {
                output.check == check && output.round + 1 == task.check_rounds.len()
            });
            if let (Outcome::Failed(_), Some(output)) = (outcome, output)
                && !shown.contains(&&output.text)
            {
                shown.push(&output.text);
                let lines: Vec<_> = output.text.lines().take(MAX_CHECK_LINES).collect();
                self.context.output.progress(&format!("{check}:\n  {}", lines.join("\n  ")));
            }
        }
        Ok(())
    }
}
