//! An agent's only way to the model. It holds the key, outlasts the faults that it can, and counts what passes.

mod passage;
mod traffic;

use std::cell::RefCell;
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

use self::passage::Passage;
pub use self::traffic::Traffic;
use self::traffic::{Books, Waiting};
use super::fault::{Fault, Kind};
use super::{Client, Pace, Request, Status};

const LONGEST_REQUEST: usize = 32 << 20;

type Body = StreamBody<LocalBoxStream<'static, io::Result<Frame<Bytes>>>>;

pub struct Relay<'a> {
    client: &'a Client<'a>,
    pace: &'a Pace,
    names_the_model: bool,
    on_status: &'a dyn Fn(Status),
    books: Rc<RefCell<Books>>,
    is_hopeless: Notify,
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
    pub fn new(client: &'a Client<'a>, pace: &'a Pace, names_the_model: bool, on_status: &'a dyn Fn(Status)) -> Self {
        Self { client, pace, names_the_model, on_status, books: Rc::default(), is_hopeless: Notify::new() }
    }

    /// Returns only when no further request can succeed, as with a bad key.
    pub async fn serve(&self, socket: UnixListener) {
        let mut connections = FuturesUnordered::new();
        loop {
            tokio::select! {
                Ok((stream, _)) = socket.accept() => connections.push(self.talk(stream)),
                Some(()) = connections.next() => {}
                () = self.is_hopeless.notified() => return,
            }
        }
    }

    async fn talk(&self, stream: UnixStream) {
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
            _ => refusal(404, "bugreplay's relay serves only POST /v1/chat/completions and GET /v1/models"),
        }
    }

    async fn pass_on(&self, mut body: Value) -> Response<Body> {
        let (client, model) = (self.client, self.client.model);
        if self.names_the_model || body["model"].is_null() {
            body["model"] = model.name.as_str().into();
        }
        self.books.borrow_mut().begin(&body);
        if model.max_cost.is_some_and(|most| self.books.borrow().cost(model) > Some(most)) {
            return self.give_up(Fault::new(Kind::QuotaSpent, "this one case has cost more than `max_cost`".into()));
        }
        let waiting = Waiting::new(&self.books);
        let (mut failures, mut adapted) = (0, Vec::new());
        loop {
            self.pace.take_turn(model.spacing(), |wait, limit| (self.on_status)(Status::Paced(wait, limit))).await;
            let refused = client.refused.borrow().clone();
            let request = Request::relayed(model, body.clone(), &refused);
            (self.on_status)(Status::Relayed(self.books.borrow().requests));
            let hides_usage = body["stream_options"]["include_usage"] != true;
            let passage =
                async { Passage::open(client.connection.relay(&request.body).await?, client, hides_usage).await };
            let fault = match passage.await {
                Ok(passage) => {
                    self.pace.ease();
                    client.settle_adaptations(&adapted, true, self.on_status);
                    client.has_answered.set(true);
                    self.books.borrow_mut().note_sent(model, &request.sent);
                    return passage.into_response(waiting);
                }
                Err(fault) if client.adapt(&request, &fault, &mut adapted) => continue,
                Err(fault) => fault,
            };
            failures += 1;
            self.books.borrow_mut().trouble = Some(fault.clone());
            if !client.outlast(&fault, failures, self.pace, self.on_status).await {
                client.settle_adaptations(&adapted, fault.kind != Kind::Rejected, self.on_status);
                return self.give_up(fault);
            }
        }
    }

    fn give_up(&self, fault: Fault) -> Response<Body> {
        let response = match fault.status {
            Some(status @ 400..) => whole(status, self.client.secrets.in_error(&fault.body)),
            _ => refusal(502, &self.client.secrets.in_message(&fault.cause)),
        };
        if !matches!(fault.kind, Kind::Passing | Kind::Throttled | Kind::Rejected | Kind::TooLong) {
            self.is_hopeless.notify_one();
        }
        self.books.borrow_mut().trouble = Some(fault);
        response
    }

    /// A last request that has gone unanswered for `patience`, and for longer than replies took before, is an outage.
    pub async fn close(self, patience: Option<Duration>) -> Traffic {
        let (client, mut books) = (self.client, self.books.take());
        let is_too_long =
            |waited: &Duration| patience.is_some_and(|patience| *waited >= patience.max(books.longest_wait * 2));
        let silence =
            books.unanswered_for().filter(is_too_long).or(books.unanswered_for().filter(|_| !books.has_heard));
        let silence = silence
            .map(|waited| Fault::passing(format!("nothing arrived from the endpoint for {} s", waited.as_secs())));
        // A request that the endpoint refuses is the agent's own doing, unless none was ever taken.
        let is_outage = |fault: &Fault| books.answers == 0 || !matches!(fault.kind, Kind::Rejected | Kind::TooLong);
        let mut fault = books.trouble.take().or(silence).filter(is_outage);
        if let Some(tokens) = books.largest_prompt_at_ollama
            && let Some(cut) = client.cut_by_ollama(&books.messages, tokens).await
        {
            fault = Some(cut);
        }
        let mut traffic = books.into_traffic(client);
        if let Some(fault) = fault {
            traffic.usage.skipped =
                (fault.kind == Kind::TooLong).then(|| "The agent's prompt does not fit the model's context.".into());
            traffic.outage = Some((client.secrets.in_message(&fault.cause), client.stop_for(&fault).await));
        }
        traffic
    }
}
