//! An HTTP proxy on a Unix socket, through which a sandboxed agent reaches the model.
//!
//! The relay adds the API key, so the agent never has it. It forwards only chat completions, since with the key other
//! paths could delete a model or read an account. Requests get the same rate limits, budget and retries as direct ones,
//! and the agent's timeout is paused while the relay makes it wait.
//!
//! Since it sees every request, the relay can count tokens and tool calls in the same way for every agent (`traffic`),
//! and can tell an outage of the endpoint from a failure of the agent.

mod forwarding;
mod signatures;
mod traffic;

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{self, FuturesUnordered, LocalBoxStream};
use http_body_util::{BodyExt, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::{Method, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::Notify;

use self::forwarding::ForwardedReply;
pub use self::traffic::Traffic;
use self::traffic::{Accounting, PendingRequest};
use super::fault::{Fault, FaultKind};
use super::{Client, Dispatcher, Notice, RateLimiter, Request, Status, quota, request, tokens_in};
use crate::sandbox::Pause;

const LONGEST_REQUEST: usize = 32 << 20;
/// An agent could not write an edit in less.
const LEAST_OUTPUT: u64 = 512;

type Body = StreamBody<LocalBoxStream<'static, io::Result<Frame<Bytes>>>>;

pub struct Relay<'a> {
    client: &'a Client<'a>,
    limiter: &'a RateLimiter,
    dispatcher: &'a Dispatcher,
    /// The agent's clock, which stands still while the relay makes it wait.
    pause: Pause,
    names_the_model: bool,
    on_status: &'a dyn Fn(Status),
    accounting: Rc<RefCell<Accounting>>,
    fatal_fault: Notify,
    /// What goes out in place of the agent's own output limit, once that was too much.
    lowered_limit: Cell<Option<Option<u64>>>,
}

fn whole(status: u16, json: String) -> Response<Body> {
    let (length, body) = (json.len(), stream::iter([Ok(Frame::data(json.into()))]).boxed_local());
    let response = Response::builder().status(status).header("content-type", "application/json");
    response.header("content-length", length).body(Body::new(body)).expect("valid")
}

fn refusal(status: u16, message: &str) -> Response<Body> {
    whole(status, json!({ "error": { "message": message } }).to_string())
}

impl<'a> Relay<'a> {
    pub fn new(
        client: &'a Client<'a>,
        limiter: &'a RateLimiter,
        dispatcher: &'a Dispatcher,
        pause: Pause,
        names_the_model: bool,
        on_status: &'a dyn Fn(Status),
    ) -> Self {
        Self {
            client,
            limiter,
            dispatcher,
            pause,
            names_the_model,
            on_status,
            accounting: Rc::default(),
            fatal_fault: Notify::new(),
            lowered_limit: Cell::new(None),
        }
    }

    /// Returns only when no further request can succeed, as with a bad key.
    pub async fn serve(&self, socket: UnixListener) {
        let mut connections = FuturesUnordered::new();
        loop {
            tokio::select! {
                Ok((stream, _)) = socket.accept() => connections.push(self.serve_connection(stream)),
                Some(()) = connections.next() => {}
                () = self.fatal_fault.notified() => return,
            }
        }
    }

    async fn serve_connection(&self, stream: UnixStream) {
        let service = hyper::service::service_fn(|request| async { Ok::<_, Infallible>(self.answer(request).await) });
        // An agent that hangs up is no fault of ours.
        let _ = hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
    }

    /// Nothing else is passed on: with the key, other paths could delete a model or read an account.
    async fn answer(&self, request: hyper::Request<Incoming>) -> Response<Body> {
        match (request.method(), request.uri().path().trim_start_matches("/v1").trim_matches('/')) {
            (&Method::GET, "models") => whole(
                200,
                json!({ "object": "list", "data": [{ "id": self.client.model.name, "object": "model" }] }).to_string(),
            ),
            (&Method::POST, "chat/completions") => {
                let bytes =
                    Limited::new(request.into_body(), LONGEST_REQUEST).collect().await.map(|body| body.to_bytes());
                match bytes.ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok()).filter(Value::is_object)
                {
                    Some(body) => self.pass_on(body).await,
                    None => refusal(400, "bugreplay's relay wants one JSON object of at most 32 MiB"),
                }
            }
            (method, path) => {
                self.accounting.borrow_mut().unknown_path.get_or_insert(format!("{method} /{path}"));
                refusal(404, "bugreplay's relay serves only POST /v1/chat/completions and GET /v1/models")
            }
        }
    }

    async fn pass_on(&self, mut body: Value) -> Response<Body> {
        let (client, model) = (self.client, self.client.model);
        if self.names_the_model || body["model"].is_null() {
            body["model"] = model.name.as_str().into();
        }
        self.accounting.borrow_mut().begin(&body);
        self.accounting.borrow().signatures.restore(&mut body);
        if let Some(refusal) = self.reason_not_to_ask().await {
            return refusal;
        }
        let (mut failures, mut adapted, tokens) =
            (0, Vec::new(), tokens_in(self.accounting.borrow().request_bytes) as u64);
        loop {
            let turn = self.pause.during(client.take_turn(self.limiter, tokens, self.on_status)).await;
            let waiting = PendingRequest::new(&self.accounting);
            let (refused, own_limit) = (client.refused.borrow().clone(), request::own_limit(&body));
            let limit = self.lowered_limit.get().map_or(own_limit, |lowered| lowered.min(own_limit.or(lowered)));
            let request = Request::relayed(model, body.clone(), limit, &refused);
            (self.on_status)(Status::Relayed(self.accounting.borrow().requests));
            let hides_usage = body["stream_options"]["include_usage"] != true;
            let forwarded = async {
                ForwardedReply::open(client.connection.relay(&request.body).await?, client, hides_usage, &waiting).await
            };
            let outcome = forwarded.await;
            // A refused request uses no tokens.
            turn.end(if outcome.is_ok() { tokens } else { 0 });
            let fault = match outcome {
                Ok(forwarded) => {
                    self.limiter.speed_up();
                    client.settle_adaptations(&adapted, true, self.on_status);
                    client.has_answered.set(true);
                    self.accounting.borrow_mut().note_sent(model, &request.sent);
                    return forwarded.into_response(waiting);
                }
                Err(fault) if client.adapt(&request, &fault, &mut adapted) || self.lower_limit(&request, &fault) => {
                    continue;
                }
                Err(fault) => fault,
            };
            failures += 1;
            self.accounting.borrow_mut().last_fault = Some(fault.clone());
            if !self.pause.during(client.wait_to_retry(&fault, failures, self.limiter, self.on_status)).await {
                client.settle_adaptations(&adapted, fault.kind != FaultKind::Rejected, self.on_status);
                return self.give_up(fault);
            }
        }
    }

    /// A stream that breaks has reached the agent already, which then asks again at once and without end.
    async fn reason_not_to_ask(&self) -> Option<Response<Body>> {
        let cost = self.accounting.borrow().cost(self.client.model);
        if let Some(stop) = cost.and_then(|cost| self.dispatcher.check_unfinished(cost)) {
            self.accounting.borrow_mut().over_budget = Some(stop);
            self.fatal_fault.notify_one();
            return Some(refusal(402, "the run has reached `max_cost`"));
        }
        let (fault, failures) = (self.accounting.borrow().last_fault.clone()?, self.accounting.borrow().broken_replies);
        if failures == 0
            || self.pause.during(self.client.wait_to_retry(&fault, failures, self.limiter, self.on_status)).await
        {
            return None;
        }
        self.fatal_fault.notify_one();
        Some(self.give_up(fault))
    }

    /// Agents ask for tens of thousands of tokens whatever the model. Says whether a lower limit is worth a try.
    fn lower_limit(&self, request: &Request, fault: &Fault) -> bool {
        let sent = request::own_limit(&request.body);
        let lowered = match fault.kind {
            _ if self.client.model.settings.contains_key("max_tokens") => None,
            // Without a limit, the server gives the reply what room is left.
            FaultKind::TooLong => sent.map(|_| None),
            FaultKind::OverTokenLimit | FaultKind::OutputUnaffordable => {
                let room = quota::room_for_output(&fault.body, sent.unwrap_or(0)).map(|room| room / 2);
                let is_new = |room: &u64| self.lowered_limit.get().flatten().or(sent).is_none_or(|last| *room < last);
                room.filter(|room| *room >= LEAST_OUTPUT).filter(is_new).map(Some)
            }
            _ => None,
        };
        // A limit in `extra_body` goes out whatever is decided here.
        let lowered = lowered
            .filter(|lowered| self.lowered_limit.get() != Some(*lowered) && self.lowered_limit.get() != Some(None));
        if let Some(limit) = lowered {
            self.lowered_limit.set(lowered);
            self.accounting.borrow_mut().cause_of_lower_limit = limit.map(|_| fault.clone());
            self.client.tell_once(Notice::LoweredLimit, self.on_status);
        }
        lowered.is_some()
    }

    fn give_up(&self, fault: Fault) -> Response<Body> {
        let response = match fault.status {
            Some(status @ 400..) => whole(status, self.client.secrets.in_error(&fault.body)),
            _ => refusal(502, &self.client.secrets.in_message(&fault.cause)),
        };
        if fault.kind.stops_the_run() {
            self.fatal_fault.notify_one();
        }
        self.accounting.borrow_mut().last_fault = Some(fault);
        response
    }

    /// A last request that has gone unanswered for `patience`, and for longer than replies took before, is an outage.
    pub async fn close(self, patience: Option<Duration>) -> Traffic {
        let (client, mut accounting) = (self.client, self.accounting.take());
        let is_too_long =
            |waited: &Duration| patience.is_some_and(|patience| *waited >= patience.max(accounting.longest_wait * 2));
        let silence = accounting
            .unanswered_for()
            .filter(is_too_long)
            .or(accounting.unanswered_for().filter(|_| !accounting.has_received));
        let silence = silence
            .map(|waited| Fault::transient(format!("nothing arrived from the endpoint for {} s", waited.as_secs())));
        let unknown_path = accounting.unknown_path.take().filter(|_| accounting.answers == 0).map(|path| {
            Fault::new(
                FaultKind::Rejected,
                format!("the agent asked for {path}, and the relay serves only chat completions"),
            )
        });
        // The one refusal that is known to be the agent's own doing: it let its conversation outgrow the context.
        let has_overflowed =
            accounting.answers > 0 && accounting.last_fault.take_if(|it| it.is_about_the_context()).is_some();
        let mut fault = accounting.last_fault.take().or(silence).or(unknown_path).filter(|_| !has_overflowed);
        if let Some(tokens) = accounting.largest_prompt_at_ollama
            && let Some(cut) = client.cut_by_ollama(&accounting.messages, tokens).await
        {
            fault = Some(cut);
        }
        let (over_budget, has_answers) = (accounting.over_budget.take(), accounting.answers > 0);
        let mut traffic = Traffic { has_overflowed, ..accounting.into_traffic(client) };
        if over_budget.is_some() {
            traffic.outage = Some(("the run reached `max_cost` during this case".into(), over_budget));
        } else if let Some(fault) = fault {
            traffic.usage.finish_reason = fault.finish_reason.as_ref().map(|reason| client.secrets.in_error(reason));
            traffic.usage.skipped = (fault.is_about_the_context() || fault.kind == FaultKind::TooLong && !has_answers)
                .then(|| "The agent's prompt does not fit the model's context.".into());
            traffic.outage = Some((client.secrets.in_message(&fault.cause), client.stop_for(&fault).await));
        }
        traffic
    }
}
