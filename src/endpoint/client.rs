//! Asks one model for one answer, with retries.
//!
//! After a failed request, the kind of fault decides what happens. If the server refused an optional field, the request
//! is sent again without it. If the fault may pass, the client backs off and retries. Otherwise it returns an error,
//! with a `Stop` if further requests would fail too. The client remembers refused fields for the rest of the run, and
//! returns the settings as they were really sent.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};
use std::rc::Rc;

use anyhow::Result;

use super::fault::{Fault, FaultKind};
use super::http::Connection;
use super::rate_limiter::{RateLimits, Turn};
use super::reply_builder::ReplyBuilder;
use super::request::{Refused, Request};
use super::secrets::Secrets;
use super::{Dispatcher, Exchange, Model, Notice, RateLimiter, Status, add_costs, backoff, ollama, tokens_in};
use crate::suite::results::answers::Reply;

/// An overloaded service gets this many times the usual retries: with the default, about half an hour.
const PATIENCE_WITH_OVERLOAD: u32 = 4;

pub struct Client<'a> {
    pub(super) model: &'a Model,
    pub(super) connection: Connection<'a>,
    pub(super) secrets: Secrets,
    pub(super) refused: RefCell<Refused>,
    /// Ollama's `num_ctx`, and how far it may grow for a prompt that is denser than was guessed.
    pub(super) context: Cell<u64>,
    pub(super) largest_context: Cell<u64>,
    pub(super) has_answered: Cell<bool>,
    pub(super) gives_finish_reasons: Rc<Cell<bool>>,
    /// The length of the last reply, as a guess at the next one's.
    reply_tokens: Cell<u64>,
    told: RefCell<HashSet<Discriminant<Notice<'static>>>>,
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
            gives_finish_reasons: Rc::default(),
            reply_tokens: Cell::new(0),
            told: RefCell::default(),
        })
    }

    pub async fn ask(
        &self,
        prompt: &str,
        limiter: &RateLimiter,
        dispatcher: &Dispatcher,
        on_status: &dyn Fn(Status),
    ) -> Exchange {
        let (mut failures, mut adapted, mut wasted) = (0, Vec::new(), None);
        let (reply, settings, stop) = loop {
            let output = self.model.count("max_tokens").unwrap_or(self.reply_tokens.get());
            let turn = self.take_turn(limiter, tokens_in(prompt.len()) as u64 + output, on_status).await;
            let (refused, context) = (self.refused.borrow().clone(), self.context.get());
            let (mut request, mut builder) = (
                Request::new(self.model, prompt, &refused, context),
                ReplyBuilder::new(self.gives_finish_reasons.get()),
            );
            on_status(Status::Sent);
            let outcome = self.try_once(&request, &mut builder, on_status).await;
            let usage = builder.usage(prompt.len());
            turn.end(usage.prompt_tokens.unwrap_or(0).saturating_add(usage.completion_tokens.unwrap_or(0)));
            let fault = match outcome {
                Ok(reply) => {
                    limiter.speed_up();
                    self.reply_tokens.set(usage.completion_tokens.unwrap_or(0));
                    self.settle_adaptations(&adapted, true, on_status);
                    self.note_quirks(&builder, &mut request, on_status);
                    self.gives_finish_reasons.update(|has| has || builder.has_finished());
                    break (Reply { cost: self.model.cost_of(&usage), ..reply }, request.sent, None);
                }
                Err(fault) => fault,
            };
            let cost = self.model.cost_of(&usage).filter(|cost| *cost > 0.0);
            wasted = add_costs(wasted, cost);
            let over_budget = cost.and_then(|cost| dispatcher.pay_for_failed_try(cost));
            if over_budget.is_none() {
                if self.adapt(&request, &fault, &mut adapted) || self.enlarge_context(&fault, context) {
                    continue;
                }
                failures += 1;
                if self.wait_to_retry(&fault, failures, limiter, on_status).await {
                    continue;
                }
            }
            self.settle_adaptations(&adapted, fault.kind != FaultKind::Rejected, on_status);
            let stop = self.stop_for(&fault).await.or(over_budget);
            let skipped = self.why_skipped(prompt, &fault).await.filter(|_| stop.is_none());
            let finish_reason = fault.finish_reason.map(|reason| self.secrets.in_error(&reason));
            break (
                Reply { skipped, finish_reason, ..Reply::error(self.secrets.in_message(&fault.cause)) },
                request.sent,
                stop,
            );
        };
        let reply = Reply { cost: add_costs(reply.cost, wasted), ..reply };
        Exchange { reply, settings, stop, cost_of_failed_tries: wasted.unwrap_or(0.0) }
    }

    pub(super) async fn take_turn<'p>(
        &self,
        limiter: &'p RateLimiter,
        tokens: u64,
        on_status: &dyn Fn(Status),
    ) -> Turn<'p> {
        let stated = || self.connection.tokens_per_minute.get().filter(|_| self.model.tokens_per_minute.is_none());
        let limits = || RateLimits {
            spacing: self.model.spacing(),
            tokens_per_minute: self.model.tokens_per_minute.or(stated()),
        };
        let on_wait = |wait: std::time::Duration, limit| {
            if let Some(tokens) = stated().filter(|_| limit == "tokens_per_minute" && wait.as_secs() > 0) {
                self.tell_once(Notice::TokensPerMinute(tokens), on_status);
            }
            on_status(Status::Paced(wait, limit))
        };
        limiter.take_turn(limits, tokens, on_wait).await
    }

    async fn try_once(
        &self,
        request: &Request<'_>,
        builder: &mut ReplyBuilder,
        on_status: &dyn Fn(Status),
    ) -> Result<Reply, Fault> {
        self.connection.chat(&request.body, builder, on_status).await?;
        let mut reply = builder.reply()?;
        self.has_answered.set(true);
        if builder.is_from_ollamas_openai_api
            && let Some(tokens) = reply.prompt_tokens
            && let Some(fault) = self.cut_by_ollama(&request.body["messages"], tokens).await
        {
            return Err(fault);
        }
        let texts = [&mut reply.answer, &mut reply.reasoning, &mut reply.served_model, &mut reply.finish_reason];
        texts.into_iter().flatten().for_each(|text| *text = self.secrets.in_answer(text));
        Ok(reply)
    }

    /// Records what the server did, where that is not what it was asked to do.
    fn note_quirks(&self, builder: &ReplyBuilder, request: &mut Request, on_status: &dyn Fn(Status)) {
        if request.sent.get("thinking") == Some(&false.into()) && builder.has_reasoned() {
            request.sent.insert("thinking".into(), true.into());
            self.tell_once(Notice::ReasonsAnyway, on_status);
        }
        if builder.hidden_tokens > 0 {
            self.tell_once(Notice::HiddenTokens(builder.hidden_tokens), on_status);
        }
    }

    pub(super) fn tell_once(&self, notice: Notice<'static>, on_status: &dyn Fn(Status)) {
        if self.told.borrow_mut().insert(discriminant(&notice)) {
            on_status(Status::Notice(notice));
        }
    }

    /// Whether a prompt that did not fit a context of `tried` can be given a larger one.
    fn enlarge_context(&self, fault: &Fault, tried: u64) -> bool {
        let can_grow = fault.kind == FaultKind::TooLong && tried < self.largest_context.get();
        if can_grow {
            self.context.set((tried * 2).min(self.largest_context.get()));
        }
        can_grow
    }

    /// Whether the server refused an optional part of the request. A part not refused before is added to `adapted`.
    pub(super) fn adapt(&self, request: &Request, fault: &Fault, adapted: &mut Vec<&'static str>) -> bool {
        let blamed = request.blamed(&fault.body).filter(|_| fault.kind == FaultKind::Rejected);
        adapted.extend(blamed.filter(|part| self.refused.borrow_mut().insert(part)));
        blamed.is_some()
    }

    /// A part stays left out only if that helped, since an error message may name a field by chance.
    pub(super) fn settle_adaptations(&self, adapted: &[&'static str], has_helped: bool, on_status: &dyn Fn(Status)) {
        for part in adapted {
            match has_helped {
                true => on_status(Status::Notice(Notice::Adapted(part))),
                false => _ = self.refused.borrow_mut().remove(part),
            }
        }
    }

    /// Returns whether the fault is worth another try, and if so waits first.
    pub(super) async fn wait_to_retry(
        &self,
        fault: &Fault,
        failures: u32,
        limiter: &RateLimiter,
        on_status: &dyn Fn(Status),
    ) -> bool {
        let (wait, retries) = (backoff::backoff(failures, fault), self.model.retries);
        let (most_failures, holds_others_back) = match fault.kind {
            FaultKind::Transient => (retries, fault.wait.is_some()),
            FaultKind::Throttled | FaultKind::TooManyAtOnce => (retries, true),
            FaultKind::Overloaded if self.model.waits_for_quota => (u32::MAX, true),
            FaultKind::Overloaded => (retries.saturating_mul(PATIENCE_WITH_OVERLOAD), true),
            // A server that has answered may only be restarting.
            FaultKind::Unreachable if self.has_answered.get() => (retries, false),
            _ => return false,
        };
        if fault.kind == FaultKind::TooManyAtOnce {
            self.tell_once(Notice::FewerAtOnce(limiter.allow_fewer_at_once()), on_status);
        }
        if holds_others_back {
            limiter.slow_down(wait);
        }
        if failures <= most_failures {
            on_status(Status::Retrying(wait, &self.secrets.in_message(&fault.cause)));
            tokio::time::sleep(wait).await;
        }
        failures <= most_failures
    }
}
