//! The nine states of a task, and the moves between them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Queued,
    Running,
    Verifying,
    AwaitingApproval(Approval),
    Completed,
    Failed,
    Stopped,
    Rejected,
    RolledBack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    Completion,
    TestChange,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Verifying => "verifying",
            Self::AwaitingApproval(_) => "awaiting_approval",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Stopped => "stopped",
            Self::Rejected => "rejected",
            Self::RolledBack => "rolled_back",
        }
    }

    /// Whether the engine has work to do on it.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Verifying)
    }

    pub(crate) fn can_become(self, next: Self) -> bool {
        use Approval::{Completion, TestChange};
        use Status::*;
        match self {
            Queued => matches!(next, Running | Stopped | Failed),
            Running => matches!(next, Verifying | AwaitingApproval(TestChange) | Failed | Stopped),
            Verifying => {
                matches!(
                    next,
                    Running | Completed | AwaitingApproval(Completion) | Failed | Stopped
                )
            }
            AwaitingApproval(TestChange) => {
                matches!(next, Verifying | Rejected | Queued | RolledBack)
            }
            AwaitingApproval(Completion) => {
                matches!(next, Completed | Rejected | Queued | Verifying | RolledBack)
            }
            Completed | Failed | Stopped | Rejected => next == RolledBack,
            RolledBack => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Approval::*;
    use super::Status::*;

    /// Rows are from and columns to, in the order of `states`. `x` is allowed, `.` refused; `t`
    /// and `c` are allowed only where the approval is of a test change or of completion.
    const TABLE: [&str; 9] = [
        ".x...xx..",
        "..xt.xx..",
        ".x.cxxx..",
        "x.x.c..xx",
        "........x",
        "........x",
        "........x",
        "........x",
        ".........",
    ];

    #[test]
    fn all_81_transitions() {
        for (kind, mark) in [(TestChange, 't'), (Completion, 'c')] {
            let awaiting = AwaitingApproval(kind);
            let states = [
                Queued, Running, Verifying, awaiting, Completed, Failed, Stopped, Rejected,
                RolledBack,
            ];
            for (from, row) in states.into_iter().zip(TABLE) {
                assert_eq!(row.len(), states.len());
                for (to, cell) in states.into_iter().zip(row.chars()) {
                    assert_eq!(
                        from.can_become(to),
                        cell == 'x' || cell == mark,
                        "{from:?} to {to:?}"
                    );
                }
            }
        }
        assert!(!AwaitingApproval(TestChange).can_become(AwaitingApproval(Completion)));
        assert!(!AwaitingApproval(Completion).can_become(AwaitingApproval(TestChange)));
    }
}
