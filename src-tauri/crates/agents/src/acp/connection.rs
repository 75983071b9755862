//! The JSON-RPC connection to one agent process.

use agent_client_protocol::v1::schema::{
    PermissionOption, RequestPermissionOutcome, RequestPermissionRequest, RequestPermissionResponse,
    SelectedPermissionOutcome, SessionNotification,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{
    Agent, Client, Error, ErrorCode, JsonRpcNotification, JsonRpcRequest, Lines, RequestCancellation,
    is_incoming_transport_closed, on_receive_notification, on_receive_request,
};
use futures::StreamExt;
use futures::future::{BoxFuture, FutureExt, Shared};
use tokio::io::AsyncWriteExt;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use crate::error::AgentError;
use crate::failure::{self, Cause};
use crate::process::AgentProcess;

const QUEUED_MESSAGES: usize = 16;

/// A message that the agent sent of its own accord.
pub(super) enum Incoming {
    Update(Box<SessionNotification>),
    Permission(Box<RequestPermissionRequest>, PendingAnswer),
}

/// ACP wants an answer to every question, so dropping this answers "cancelled".
pub(super) struct PendingAnswer {
    responder: Option<Box<Responder<RequestPermissionResponse>>>,
    /// Fires when the agent takes its question back.
    pub withdrawn: RequestCancellation,
}

impl PendingAnswer {
    pub fn send(&mut self, option: Option<&PermissionOption>) {
        let outcome = option.map_or(RequestPermissionOutcome::Cancelled, |option| {
            RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
        });
        if let Some(responder) = self.responder.take() {
            let _ = responder.respond(RequestPermissionResponse::new(outcome));
        }
    }
}

impl Drop for PendingAnswer {
    fn drop(&mut self) {
        self.send(None);
    }
}

/// A process, and the messages to and from it.
pub(super) struct Connection {
    pub process: AgentProcess,
    pub incoming: mpsc::Receiver<Incoming>,
    /// The last answer was ACP's "authentication required".
    pub wants_login: bool,
    peer: Shared<oneshot::Receiver<ConnectionTo<Agent>>>,
    driver: AbortOnDropHandle<()>,
}

impl Connection {
    pub fn new(mut process: AgentProcess) -> Self {
        // A failed write must not end the connection: what the agent printed before it left says why.
        let outgoing = futures::sink::unfold(process.stdin(), |mut stdin, line: String| async move {
            let _ = stdin.write_all((line + "\n").as_bytes()).await;
            Ok::<_, std::io::Error>(stdin)
        });
        let (updates, incoming) = mpsc::channel(QUEUED_MESSAGES);
        let (questions, room) = (updates.clone(), updates.clone());
        // The library's own queue has no bound, so an agent that is ahead of us is held up here.
        let lines = process.json_lines("jsonrpc").then(move |line| {
            let room = room.clone().reserve_owned();
            async move {
                drop(room.await);
                tokio::task::yield_now().await;
                Ok(line)
            }
        });
        let transport = Lines::new(Box::pin(outgoing), lines.boxed());
        let (connected, peer) = oneshot::channel();
        // The handlers hold up the dispatch loop, so they only pass messages on.
        let client = Client
            .v1()
            .on_receive_notification(
                async move |notification: SessionNotification, _| {
                    let _ = updates.send(Incoming::Update(Box::new(notification))).await;
                    Ok(())
                },
                on_receive_notification!(),
            )
            .on_receive_request(
                async move |request: RequestPermissionRequest, responder, _| {
                    let respond = PendingAnswer {
                        withdrawn: responder.cancellation(),
                        responder: Some(Box::new(responder)),
                    };
                    let _ = questions.send(Incoming::Permission(Box::new(request), respond)).await;
                    Ok(())
                },
                on_receive_request!(),
            );
        let driver = tokio::spawn(async move {
            let run = client.connect_with(transport, async |connection: ConnectionTo<Agent>| {
                let _ = connected.send(connection.clone());
                connection.incoming_closed().await;
                Ok(())
            });
            if let Err(error) = run.await {
                tracing::debug!(%error, "the ACP connection ended");
            }
        });
        Self {
            process,
            incoming,
            wants_login: false,
            peer: peer.shared(),
            driver: AbortOnDropHandle::new(driver),
        }
    }

    pub fn is_open(&self) -> bool {
        !self.driver.is_finished() && self.process.is_running()
    }

    /// The inner error is the agent's answer; `None` means that the connection has ended.
    pub fn request<R: JsonRpcRequest + 'static>(
        &self,
        request: R,
    ) -> BoxFuture<'static, Option<Result<R::Response, Error>>> {
        let connection = self.peer.clone();
        Box::pin(async move {
            let connection = connection.await.ok()?;
            match connection.send_request(request).block_task().await {
                Err(error) if is_incoming_transport_closed(&error) || connection.termination().is_some() => {
                    None
                }
                answer => Some(answer),
            }
        })
    }

    pub fn notify(&self, notification: impl JsonRpcNotification) {
        if let Some(Ok(connection)) = self.peer.peek() {
            let _ = connection.send_notification(notification);
        }
    }

    pub async fn result_of<T>(&mut self, answer: Option<Result<T, Error>>) -> Result<T, AgentError> {
        self.wants_login = matches!(&answer, Some(Err(error)) if error.code == ErrorCode::AUTH_REQUIRED);
        match answer {
            Some(answer) => answer.map_err(|error| self.reported(&error)),
            None => Err(self.process.why_it_ended().await),
        }
    }

    fn reported(&self, error: &Error) -> AgentError {
        let text = match &error.data {
            Some(data) => format!("{}: {data}", error.message),
            None => error.message.clone(),
        };
        // Gemini CLI passes the provider's HTTP status on as the error's code.
        let by_code = match i32::from(error.code) {
            _ if failure::is_local(&text) => None,
            _ if error.code == ErrorCode::AUTH_REQUIRED => Some(Cause::NotLoggedIn),
            code => failure::cause_of(&format!("HTTP {code}")),
        };
        failure::with_cause(self.process.agent(), failure::cause_of(&text).or(by_code), &text)
    }
}
