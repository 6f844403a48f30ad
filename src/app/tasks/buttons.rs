//! What can be done with a task now. Each button runs an action of the table.

use cocode_core::engine::TaskView;
use cocode_core::task::{Approval, Backend, CompletionMode, Status};
use cocode_core::verification::Outcome;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use crate::app::{App, actions};

pub const NO_EDITS: &str = "This task has no edits to roll back.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Button {
    pub label: &'static str,
    pub action: &'static str,
    /// Why it does nothing.
    pub disabled: Option<&'static str>,
}

impl Button {
    pub const fn new(label: &'static str, action: &'static str) -> Self {
        Self { label, action, disabled: None }
    }

    /// What its label leaves open.
    pub fn note(self) -> &'static str {
        self.disabled.unwrap_or(match self.action {
            "task.reject" | "task.stop" => "the edits stay",
            "task.roll_back" => "undoes the edits",
            "task.revise" => "gives the agent another turn",
            _ => "",
        })
    }

    pub fn press(self, app: &mut App) {
        match (self.disabled, actions::named(self.action)) {
            (None, Some(action)) => (action.run)(app),
            (why, _) => app.say(why.unwrap_or_default()),
        }
    }
}

/// The decisions that the task's state allows.
pub fn decisions(view: &TaskView) -> Vec<Button> {
    let task = &view.task;
    let (status, is_asking) = (task.status, view.activity.question.is_some());
    let awaits = matches!(status, Status::AwaitingApproval(_));
    let has_tests = status == Status::AwaitingApproval(Approval::TestChange);
    let has_files = task.in_effect().next().is_some();
    let can_skip = status == Status::Verifying && task.spec.mode == CompletionMode::Approve;
    let is_agent = matches!(task.spec.backend, Backend::Agent { .. });
    let results = task.current_checks().map_or(&[][..], |round| &round.results);
    let has_failed = results.iter().any(|result| matches!(result.outcome, Outcome::Failed(_)));
    let roll_back = Button {
        disabled: (!task.has_edits() && !has_tests).then_some(NO_EDITS),
        ..Button::new("Roll back", "task.roll_back")
    };
    let all = [
        (is_asking, Button::new("Allow", "task.answer_yes")),
        (is_asking, Button::new("Deny", "task.answer_no")),
        (awaits, Button::new(if has_tests { "Approve tests" } else { "Approve" }, "task.approve")),
        (awaits && is_agent, Button::new("Revise", "task.revise")),
        (awaits, Button::new("Reject", "task.reject")),
        (status == Status::Completed && has_files, Button::new("Commit", "task.commit")),
        (status.is_live(), Button::new("Stop", "task.stop")),
        (can_skip, Button::new("Skip checks", "task.skip")),
        (!status.is_live() && status != Status::RolledBack, roll_back),
        (view.can_redo && !status.is_live(), Button::new("Redo", "task.redo")),
        (awaits && !has_tests, Button::new("Check again", "task.verify")),
        (!task.denials.is_empty(), Button::new("Allow access", "task.allow")),
        (has_failed, Button::new("Failures", "pane.problems")),
    ];
    all.into_iter().filter_map(|(applies, button)| applies.then_some(button)).collect()
}

/// From the top left of `area`, on as many rows as they need.
pub fn place(buttons: Vec<Button>, area: Rect) -> Vec<(Button, Rect)> {
    let (mut x, mut y) = (area.x, area.y);
    let put = |button: Button| {
        let width = button.label.width() as u16 + 2;
        if x > area.x && x + width > area.right() {
            (x, y) = (area.x, y + 1);
        }
        x += width + 1;
        (button, Rect::new(x - width - 1, y, width, 1).intersection(area))
    };
    buttons.into_iter().map(put).collect()
}
