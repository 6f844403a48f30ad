//! The client of the Agent Client Protocol, version 1. No other module knows its crate.
//!
//! No guarantee rests on the protocol: most agents write straight to disk, and the boundary
//! catches that. An agent's process lasts one turn, and a later turn restores its session.

mod launch;
mod login;
mod presets;
mod proposals;
mod requests;
mod session;
mod transport;
mod updates;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::v1::schema::SessionNotification;
use agent_client_protocol::{Client, on_receive_notification, on_receive_request};
use async_trait::async_trait;
use cocode_core::ports::{Agent, AgentError, Child, Confined, Turn, TurnInput};
use futures_util::future::maybe_done;
use parking_lot::Mutex;

pub use self::launch::Launch;
pub use self::login::{LoginMethod, login};
pub use self::presets::on_path;
use self::proposals::Proposals;
use self::session::{Failure, Session};
use self::updates::Updates;
use crate::{child, text};

/// How long an agent has to save its session once its input is closed.
const GRACE: Duration = Duration::from_secs(1);
const LAST_WORDS: usize = 4_000;

#[async_trait]
impl Agent for Launch {
    fn can_retry(&self) -> bool {
        true
    }

    async fn turn(&mut self, input: TurnInput, turn: Arc<dyn Turn>) -> Result<(), AgentError> {
        let confined = turn.confine().await?;
        let proposals = Proposals::new(confined.temp());
        let outcome = self.run(&input, &turn, &*confined, &proposals).await;
        let proposed = proposals.read().await;
        confined.finish().await?;
        outcome?;
        Ok(proposals::stage(proposed?, turn).await?)
    }
}

impl Launch {
    async fn run(
        &self,
        input: &TurnInput,
        turn: &Arc<dyn Turn>,
        confined: &dyn Confined,
        proposals: &Proposals,
    ) -> Result<(), AgentError> {
        self.prepare_state();
        let mut command = self.command(turn.level(), confined.temp());
        command.env.push(proposals.variable());
        let Child { stdin, stdout, stderr, mut process } = confined.spawn(command)?;
        let stdin = stdin.expect("the command asks for a pipe");
        let secrets = self.secrets();

        let last_words = Mutex::new(Vec::new());
        let errors = child::drain(stderr, |bytes| {
            turn.output(bytes);
            let mut kept = last_words.lock();
            kept.extend(bytes);
            let excess = kept.len().saturating_sub(LAST_WORDS);
            kept.drain(..excess);
        });
        let mut exit = pin!(maybe_done(async { tokio::join!(process.wait(), errors).0 }));

        let updates = Updates::new(turn.clone(), secrets.clone());
        let pending = Arc::new(tokio::sync::Semaphore::new(requests::MOST_PENDING));
        let shown = turn.clone();
        let flow = Arc::<Mutex<transport::Flow>>::default();
        let transport =
            transport::lines(stdin, stdout, move |noise| shown.output(noise), flow.clone());
        let conversation = Client
            .v1()
            .on_receive_notification(
                async |notification: SessionNotification, _| {
                    updates.show(notification.update);
                    Ok(())
                },
                on_receive_notification!(),
            )
            .on_receive_request(
                async |request, responder, connection| {
                    let question = updates.question(&request);
                    let answer = requests::permission(request, question, turn.clone());
                    requests::answer_later(&connection, &pending, responder, answer)
                },
                on_receive_request!(),
            )
            .on_receive_request(
                async |request, responder, connection| {
                    let answer = requests::read(request, turn.clone());
                    requests::answer_later(&connection, &pending, responder, answer)
                },
                on_receive_request!(),
            )
            .on_receive_request(
                async |request, responder, connection| {
                    let answer = requests::write(request, turn.clone());
                    requests::answer_later(&connection, &pending, responder, answer)
                },
                on_receive_request!(),
            )
            .connect_with(transport, async |connection| {
                let session =
                    Session { connection, launch: self, turn: &**turn, updates: &updates };
                Ok(session.run(input, confined.root(), proposals.note(turn.level())).await)
            });

        // What an agent wrote just before it exited is still read, so the exit ends nothing.
        let outcome = tokio::select! {
            ended = conversation => ended.unwrap_or_else(|error| Err(Failure::Closed(error))),
            error = updates.over_limit() => Err(Failure::Agent(error)),
            never = async { exit.as_mut().await; std::future::pending().await } => never,
        };
        updates.flush();
        if !matches!(outcome, Err(Failure::Agent(_))) {
            tokio::time::timeout(GRACE, exit.as_mut()).await.ok();
        }

        let name = &self.name;
        let logged = |why: String| text::head(&secrets.hide(&why), 1_000).into_owned();
        outcome.map_err(|failure| match failure {
            Failure::Agent(error) => error,
            Failure::NeedsLogin => {
                AgentError::Unresponsive(format!("{name} needs a login; run `cocode login {name}`"))
            }
            Failure::Refused(error) => {
                AgentError::Failed(logged(format!("{name}: {}", describe(&error))))
            }
            Failure::Closed(error) => {
                if let Some(fault) = flow.lock().fault {
                    return AgentError::Failed(format!("{name} {fault}"));
                }
                let how = match exit.take_output() {
                    Some(Ok(status)) => child::ending(status),
                    _ => format!("closed its connection ({})", describe(&error)),
                };
                let words = secrets.hide(&text::plain(&last_words.lock()));
                let words = anstream::adapter::strip_str(&words).to_string();
                let said = telling_line(&words).map(|line| format!(": {line}")).unwrap_or_default();
                AgentError::Unresponsive(logged(format!("{name} {how}{said}")))
            }
        })
    }
}

/// Agents put the useful part of an error in its data.
fn describe(error: &agent_client_protocol::Error) -> String {
    let data = error.data.as_ref();
    let fields = ["", "/details", "/message"].into_iter();
    match fields.filter_map(|field| data?.pointer(field)?.as_str()).next() {
        Some(detail) => format!("{}: {detail}", error.message),
        None => error.message.clone(),
    }
}

/// A crash ends in a stack trace, and the cause stands above it.
fn telling_line(output: &str) -> Option<&str> {
    let mut lines = output.lines().map(str::trim).filter(|line| !line.is_empty());
    let names_error = |line: &&str| {
        // Node and Bun start the line of an OS error with its code, such as "EROFS:".
        let is_code =
            |word: &str| word.starts_with('E') && word.bytes().all(|c| c.is_ascii_uppercase());
        line.to_lowercase().contains("error:")
            || line.split_once(':').is_some_and(|(word, _)| is_code(word))
    };
    lines.clone().rfind(names_error).or_else(|| lines.next_back())
}
