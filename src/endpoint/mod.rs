//! Gets an answer from a model server, through whatever faults can be outlasted.

mod address;
mod assembly;
mod budget;
mod dispatch;
mod fault;
mod framing;
#[cfg(test)]
mod fuzz;
mod http;
mod listing;
mod model;
mod ollama;
mod pace;
mod presets;
mod relay;
mod request;
mod secrets;
mod stop;
mod waiting;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::Result;

pub use self::address::{Address, Reach};
pub use self::dispatch::Dispatch;
use self::fault::{Fault, Kind};
use self::http::Connection;
pub use self::listing::Offer;
pub use self::model::{Model, tokens_in};
pub use self::pace::Pace;
pub use self::relay::{Relay, Traffic};
use self::request::{Refused, Request};
use self::secrets::Secrets;
pub use self::stop::Stop;
use crate::suite::answers::{Reply, Sampling};

/// A reply, or an error in its place.
pub struct Exchange {
    pub reply: Reply,
    /// The settings as they were sent.
    pub settings: Sampling,
    pub stop: Option<Stop>,
}

/// What a request is waiting for.
#[derive(Clone, Copy)]
pub enum Status<'a> {
    /// Its turn, for the named limit.
    Paced(Duration, &'a str),
    Sent,
    /// The reply to an agent's request of this number.
    Relayed(usize),
    /// With the bytes so far.
    Thinking(usize),
    Writing(usize),
    /// Another try, after the named fault.
    Retrying(Duration, &'a str),
    /// The endpoint refused this part, so the run goes on without it or with another in its place.
    Adapted(&'a str),
}

pub struct Client<'a> {
    model: &'a Model,
    connection: Connection<'a>,
    secrets: Secrets,
    refused: RefCell<Refused>,
    /// Ollama's `num_ctx`, and how far it may grow for a prompt that is denser than was guessed.
    context: Cell<u64>,
    largest_context: Cell<u64>,
    has_answered: Cell<bool>,
}

pub fn seconds(span: Duration) -> f64 {
    span.as_millis() as f64 / 1000.0
}

impl<'a> Client<'a> {
    pub fn new(model: &'a Model, longest_prompt_bytes: usize) -> Result<Self> {
        let context = model
            .count("num_ctx")
            .unwrap_or_else(|| ollama::context_for(longest_prompt_bytes, model.count("max_tokens")));
        Ok(Self {
            model,
            connection: Connection::new(model)?,
            secrets: Secrets::of(model),
            refused: RefCell::new(model.address.service().iter().flat_map(|it| it.refuses).copied().collect()),
            context: Cell::new(context),
            largest_context: Cell::new(context),
            has_answered: Cell::new(false),
        })
    }

    pub async fn ask(&self, prompt: &str, pace: &Pace, on_status: &dyn Fn(Status)) -> Exchange {
        let (mut failures, mut adapted) = (0, Vec::new());
        loop {
            pace.take_turn(self.model.spacing(), |wait, limit| on_status(Status::Paced(wait, limit))).await;
            let (refused, context) = (self.refused.borrow().clone(), self.context.get());
            let request = Request::new(self.model, prompt, &refused, context);
            on_status(Status::Sent);
            let fault = match self.try_once(&request, on_status).await {
                Ok(reply) => {
                    pace.ease();
                    self.settle_adaptations(&adapted, true, on_status);
                    return Exchange { reply, settings: request.sent, stop: None };
                }
                Err(fault) => fault,
            };
            if self.adapt(&request, &fault, &mut adapted) {
                continue;
            }
            if fault.kind == Kind::TooLong && context < self.largest_context.get() {
                self.context.set((context * 2).min(self.largest_context.get()));
                continue;
            }
            failures += 1;
            if !self.outlast(&fault, failures, pace, on_status).await {
                self.settle_adaptations(&adapted, fault.kind != Kind::Rejected, on_status);
                let skipped = if fault.kind == Kind::TooLong { Some(self.misfit(prompt, &fault).await) } else { None };
                let reply = Reply { skipped, ..Reply::error(self.secrets.in_message(&fault.cause)) };
                return Exchange { reply, settings: request.sent, stop: self.stop_for(&fault).await };
            }
        }
    }

    async fn try_once(&self, request: &Request<'_>, on_status: &dyn Fn(Status)) -> Result<Reply, Fault> {
        let assembly = self.connection.chat(&request.body, on_status).await?;
        let may_have_cut = assembly.is_from_ollamas_openai_api;
        let mut reply = assembly.into_reply()?;
        self.has_answered.set(true);
        if may_have_cut
            && let Some(tokens) = reply.prompt_tokens
            && let Some(fault) = self.cut_by_ollama(&request.body["messages"], tokens).await
        {
            return Err(fault);
        }
        reply.cost = self.model.cost_of(&reply);
        let texts = [&mut reply.answer, &mut reply.reasoning, &mut reply.served_model, &mut reply.finish_reason];
        texts.into_iter().flatten().for_each(|text| *text = self.secrets.in_answer(text));
        Ok(reply)
    }

    /// Whether the fault was a refusal of something that can give way. What newly does is added to `adapted`.
    fn adapt(&self, request: &Request, fault: &Fault, adapted: &mut Vec<&'static str>) -> bool {
        let blamed = request.blamed(&fault.body).filter(|_| fault.kind == Kind::Rejected);
        adapted.extend(blamed.filter(|part| self.refused.borrow_mut().insert(part)));
        blamed.is_some()
    }

    /// What gave way stays so only if that helped: a complaint may name a field by chance.
    fn settle_adaptations(&self, adapted: &[&'static str], has_helped: bool, on_status: &dyn Fn(Status)) {
        for part in adapted {
            if has_helped { on_status(Status::Adapted(part)) } else { _ = self.refused.borrow_mut().remove(part) }
        }
    }

    /// Waits, if the fault is worth another try.
    async fn outlast(&self, fault: &Fault, failures: u32, pace: &Pace, on_status: &dyn Fn(Status)) -> bool {
        let is_throttled = fault.kind == Kind::Throttled;
        let wait = waiting::backoff(failures, is_throttled && fault.wait.is_none()).max(fault.wait.unwrap_or_default());
        if is_throttled || fault.kind == Kind::Passing && fault.wait.is_some() {
            pace.rest(wait);
        }
        // A server that has answered may only be restarting.
        let is_restarting = fault.kind == Kind::Unreachable && self.has_answered.get();
        let is_worth_it =
            (is_throttled || is_restarting || fault.kind == Kind::Passing) && failures <= self.model.retries;
        if is_worth_it {
            on_status(Status::Retrying(wait, &self.secrets.in_message(&fault.cause)));
            tokio::time::sleep(wait).await;
        }
        is_worth_it
    }
}
