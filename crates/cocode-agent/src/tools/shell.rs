//! `run_command`.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;

use super::{Context, Outcome};
use crate::{child, text};

const USUAL_SECONDS: u64 = 300;
const MOST_SECONDS: u64 = 1200;

#[derive(Deserialize)]
pub struct Run {
    command: String,
    timeout_seconds: Option<u64>,
}

pub async fn run(Run { command, timeout_seconds }: Run, context: &Context) -> Outcome {
    let seconds = timeout_seconds.unwrap_or(USUAL_SECONDS).clamp(1, MOST_SECONDS);
    let turn = &context.turn;
    let confined = turn.confine().await.inspect_err(|why| turn.notice(&why.to_string()))?;
    let kept = Mutex::new(BothEnds::new(context.limit));
    let running = child::run_shell(&*confined, &command, |bytes| {
        turn.output(bytes);
        kept.lock().push(bytes);
    });
    let ended = tokio::time::timeout(Duration::from_secs(seconds), running).await;
    confined.finish().await?;
    let output = kept.into_inner().into_text();
    match ended {
        Ok(status) => Ok(format!("{output}\n[The command {}.]", child::ending(status?))),
        Err(_) => {
            Err(format!("{output}\n[The command timed out after {seconds} s, and was ended.]")
                .into())
        }
    }
}

/// The start and the end of output of any length, in bounded memory.
struct BothEnds {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: usize,
    limit: usize,
}

impl BothEnds {
    fn new(limit: usize) -> Self {
        Self { head: Vec::new(), tail: VecDeque::new(), left_out: 0, limit }
    }

    fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(self.limit / 3 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        let excess = (self.head.len() + self.tail.len()).saturating_sub(self.limit);
        self.tail.drain(..excess);
        self.left_out += excess;
    }

    fn into_text(mut self) -> String {
        if self.left_out == 0 {
            self.head.extend(self.tail);
            return text::plain(&self.head);
        }
        // A character that a cut went through decodes as replacement marks.
        let (head, tail) = (text::plain(&self.head), text::plain(self.tail.make_contiguous()));
        let (head, tail) = (head.trim_end_matches('\u{fffd}'), tail.trim_start_matches('\u{fffd}'));
        format!("{head}{}{tail}", text::gap(self.left_out))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_cut_between_characters_wherever_the_limit_falls() {
        let output = "한글😀".repeat(6);
        for limit in 30..70 {
            let mut kept = BothEnds::new(limit);
            output.as_bytes().chunks(7).for_each(|chunk| kept.push(chunk));
            let text = kept.into_text();
            assert!(text.starts_with("한글😀") && text.ends_with("한글😀"), "{text}");
            assert!(!text.contains('\u{fffd}'), "{text}");
            assert_eq!(text == output, limit >= output.len());
        }
    }
}
