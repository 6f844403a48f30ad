use std::sync::Arc;

use async_trait::async_trait;
use cocode_core::ports::{Agent, AgentError, Turn, TurnInput};

use crate::{child, text};

/// The back end of `--exec`. Every turn runs the same `line`, whatever its message says.
pub fn command(line: &str) -> Box<dyn Agent> {
    Box::new(ShellLine(line.to_owned()))
}

struct ShellLine(String);

#[async_trait]
impl Agent for ShellLine {
    fn can_retry(&self) -> bool {
        false
    }

    async fn turn(&mut self, _: TurnInput, turn: Arc<dyn Turn>) -> Result<(), AgentError> {
        let _working = turn.tool(&text::summary(&self.0))?;
        let confined = turn.confine().await?;
        let status = child::run_shell(&*confined, &self.0, |bytes| turn.output(bytes)).await;
        confined.finish().await?;
        match status? {
            status if status.success() => Ok(()),
            status => Err(AgentError::Failed(format!("the command {}", child::ending(status)))),
        }
    }
}
