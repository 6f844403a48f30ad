//! Runs an agent's own login. The agent keeps the result, and cocode never sees it.

use std::io::{self, Write};
use std::process::Stdio;

use agent_client_protocol::Client;
use agent_client_protocol::v1::schema::{
    AuthCapabilities, AuthMethod, AuthenticateRequest, ClientCapabilities,
};
use cocode_core::ports::AgentError;
use cocode_core::settings::{AgentKind, Environment};
use serde::Deserialize;
use tokio::process::Command;

use super::{Launch, describe, session, transport};
use crate::{Choice, child, validate};

/// An extension, older than terminal methods, that names a whole login command.
const TERMINAL_AUTH: &str = "terminal-auth";

pub struct LoginMethod {
    pub id: String,
    pub name: String,
}

#[derive(Deserialize)]
struct LoginCommand {
    command: String,
    #[serde(default)]
    args: Vec<String>,
}

/// Logs in by the method that `pick` chooses from those that the agent offers.
///
/// A login needs the terminal and a browser, so the agent runs with no boundary. It starts in
/// an empty folder, where no repository's hooks or settings can reach it.
pub async fn login(
    choice: &Choice,
    env: &Environment,
    pick: impl FnOnce(&[LoginMethod]) -> Result<usize, String> + Send,
) -> Result<LoginMethod, AgentError> {
    let failed =
        |why: String| AgentError::Failed(format!("cannot log in to {}: {why}", choice.name));
    if choice.settings.kind != AgentKind::Acp {
        return Err(failed(
            "the built-in agent has no login; it takes a key from a variable".into(),
        ));
    }
    validate(&choice.settings).map_err(|invalid| failed(invalid.to_string()))?;
    let launch = Launch::new(&choice.name, choice.settings.clone(), env).map_err(failed)?;
    let empty = tempfile::tempdir()?;
    let command = |program: &str, args: &[String]| {
        let mut command = Command::new(program);
        command.args(args).current_dir(&empty).kill_on_drop(true);
        command.env_clear().envs(&env.0).envs(&launch.settings.env);
        command
    };
    let (program, args) = (&launch.settings.command[0], &launch.settings.command[1..]);

    let agent = command(program, args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut agent = agent.map_err(|why| failed(format!("cannot run {program}: {why}")))?;
    let (stdin, stdout) = agent.stdin.take().zip(agent.stdout.take()).expect("both are piped");
    let transport = transport::lines(
        stdin,
        stdout,
        |noise| drop(io::stderr().write_all(noise)),
        Default::default(),
    );
    let chosen = Client.v1().connect_with(transport, async |connection| {
        let capabilities = ClientCapabilities::new()
            .auth(AuthCapabilities::new().terminal(true))
            .meta(serde_json::Map::from_iter([(TERMINAL_AUTH.to_owned(), true.into())]));
        let offered = connection.send_request(session::hello(capabilities)).block_task().await?;
        let methods = offered.auth_methods;
        let named = |method: &AuthMethod| LoginMethod {
            id: method.id().to_string(),
            name: method.name().into(),
        };
        let mut names: Vec<_> = methods.iter().map(named).collect();
        let picked = if names.is_empty() { Err("it offers no login".into()) } else { pick(&names) };
        let at = match picked {
            Ok(at) => at,
            Err(why) => return Ok(Err(why)),
        };
        let whole = methods[at]
            .meta()
            .and_then(|meta| LoginCommand::deserialize(meta.get(TERMINAL_AUTH)?).ok());
        let in_terminal = match (&methods[at], whole) {
            (AuthMethod::Terminal(method), _) => {
                let mut login = command(program, &[args, &method.args].concat());
                login.envs(&method.env);
                Some(login)
            }
            (_, Some(whole)) => Some(command(&whole.command, &whole.args)),
            (method, None) => {
                connection
                    .send_request(AuthenticateRequest::new(method.id().clone()))
                    .block_task()
                    .await?;
                None
            }
        };
        Ok(Ok((names.swap_remove(at), in_terminal)))
    });
    let chosen = chosen.await.map_err(|error| describe(&error)).flatten();
    tokio::time::timeout(super::GRACE, agent.wait()).await.ok();
    drop(agent);

    let (method, in_terminal) = chosen.map_err(failed)?;
    if let Some(mut login) = in_terminal {
        // Standard output is kept for cocode's own result.
        let status = login.stdout(io::stderr()).status().await?;
        if !status.success() {
            return Err(failed(format!("its login {}", child::ending(status))));
        }
    }
    Ok(method)
}
