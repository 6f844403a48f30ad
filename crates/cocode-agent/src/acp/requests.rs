//! What an agent asks of cocode.

use std::sync::Arc;

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    PermissionOptionKind, ReadTextFileRequest, ReadTextFileResponse, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome,
    WriteTextFileRequest, WriteTextFileResponse,
};
use agent_client_protocol::{Agent, Error, ErrorCode, JsonRpcResponse, Responder, Result, V1};
use cocode_core::ports::{GateError, Level, Turn};
use futures_util::FutureExt;
use tokio::sync::Semaphore;

use crate::place::{Place, blocking};
use crate::tools;

/// How many of an agent's requests may wait for their answers at once.
pub const MOST_PENDING: usize = 256;

/// A handler holds up every later message, and an answer may wait for a lock or a person.
pub fn answer_later<T: JsonRpcResponse>(
    connection: &ConnectionTo<Agent>,
    pending: &Arc<Semaphore>,
    responder: Responder<T, V1>,
    answer: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<()> {
    let Ok(place) = pending.clone().try_acquire_owned() else {
        let why = format!("over {MOST_PENDING} requests await an answer; send fewer at once");
        return responder.respond_with_result(Err(Error::new(ErrorCode::INTERNAL_ERROR, why)));
    };
    connection.spawn(async move {
        let _place = place;
        responder.respond_with_result(answer.await)
    })
}

pub async fn permission(
    request: RequestPermissionRequest,
    question: String,
    turn: Arc<dyn Turn>,
) -> Result<RequestPermissionResponse> {
    use PermissionOptionKind::{AllowAlways, AllowOnce, RejectOnce};
    // An agent saves "always" in its settings, where it would outlast the task and the boundary.
    let kinds: &[_] = match turn.level() {
        _ if turn.cancelled().now_or_never().is_some() => &[],
        Level::Gated | Level::Leased => &[AllowOnce, AllowAlways],
        Level::Open => tokio::select! {
            () = turn.cancelled() => &[],
            allowed = turn.ask(&question) => if allowed { &[AllowOnce, AllowAlways] } else { &[RejectOnce] },
        },
    };
    let option = kinds.iter().find_map(|kind| request.options.iter().find(|o| o.kind == *kind));
    Ok(RequestPermissionResponse::new(option.map_or(
        RequestPermissionOutcome::Cancelled,
        |option| {
            RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(
                option.option_id.clone(),
            ))
        },
    )))
}

pub async fn read(
    request: ReadTextFileRequest,
    turn: Arc<dyn Turn>,
) -> Result<ReadTextFileResponse> {
    let ReadTextFileRequest { path, line, limit, .. } = request;
    let read = blocking(move || Place::find(&*turn, &path)?.read(&*turn)).await;
    let bytes = read.map_err(Error::into_internal_error)?.map_err(|error| match error {
        GateError::NotFound(_) => Error::new(ErrorCode::RESOURCE_NOT_FOUND, error.to_string()),
        _ => Error::new(ErrorCode::INTERNAL_ERROR, error.to_string()),
    })?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.split_inclusive('\n').skip(line.unwrap_or(1).saturating_sub(1) as usize);
    let lines = lines.take(limit.map_or(usize::MAX, |limit| limit as usize));
    Ok(ReadTextFileResponse::new(lines.collect::<String>()))
}

pub async fn write(
    request: WriteTextFileRequest,
    turn: Arc<dyn Turn>,
) -> Result<WriteTextFileResponse> {
    let written =
        blocking(move || tools::write_text(&request.path, &request.content, &*turn)).await;
    match written.map_err(Error::into_internal_error)? {
        Ok(_) => Ok(WriteTextFileResponse::new()),
        Err(why) => Err(Error::new(ErrorCode::INTERNAL_ERROR, why.to_string())),
    }
}
