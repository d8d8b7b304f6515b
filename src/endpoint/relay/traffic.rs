//! Counts what passes through the relay: requests, tool calls, tokens and cost.
//!
//! The counts are taken from the HTTP traffic and not from an agent's own output, so they mean the same for every
//! agent. `Accounting` is the running state, which also tracks the last fault and how long the endpoint has been
//! silent. [`Traffic`] is the summary that is returned when the agent has ended.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::signatures::Signatures;
use crate::endpoint::fault::Fault;
use crate::endpoint::reply_builder::ReplyBuilder;
use crate::endpoint::{Client, Model, Stop};
use crate::suite::results::answers::{Reply, Sampling};
use crate::suite::results::reasoning;

#[derive(Default)]
pub struct Traffic {
    pub requests: usize,
    pub tool_calls: usize,
    /// The tokens and the cost of all requests together.
    pub usage: Reply,
    pub last_text: String,
    pub conversation: String,
    /// The settings that the endpoint refused.
    pub left_out: Vec<String>,
    pub has_reasoned: bool,
    /// The conversation grew past the model's context.
    pub has_overflowed: bool,
    /// The cause, if the endpoint failed the agent in the end.
    pub outage: Option<(String, Option<Stop>)>,
}

#[derive(Default)]
pub(super) struct Accounting {
    pub requests: usize,
    pub answers: usize,
    /// The last fault, unless an answer has come since.
    pub last_fault: Option<Fault>,
    /// The first path that the agent asked for and the relay does not serve.
    pub unknown_path: Option<String>,
    pub signatures: Signatures,
    /// The replies in a row that began and did not end well.
    pub broken_replies: u32,
    pub cause_of_lower_limit: Option<Fault>,
    pub over_budget: Option<Stop>,
    /// The tokens that are paid for, with guesses where the server gave no counts.
    spent: Reply,
    /// Of the last request.
    pub request_bytes: usize,
    pub messages: Value,
    pub largest_prompt_at_ollama: Option<u64>,
    /// Whether any part of any reply has come, and the longest wait for one.
    pub has_received: bool,
    pub longest_wait: Duration,
    traffic: Traffic,
    /// When the endpoint was last asked or heard, unless it has answered in full since.
    waiting_since: Option<Instant>,
}

fn sum<T: std::iter::Sum>(a: Option<T>, b: Option<T>) -> Option<T> {
    (a.is_some() || b.is_some()).then(|| a.into_iter().chain(b).sum())
}

impl Accounting {
    pub fn begin(&mut self, body: &Value) {
        self.requests += 1;
        (self.messages, self.request_bytes) = (body["messages"].clone(), body.to_string().len());
    }

    pub fn note_sent(&mut self, model: &Model, sent: &Sampling) {
        self.traffic.left_out = model.settings.keys().filter(|name| !sent.contains_key(*name)).cloned().collect();
    }

    pub fn cost(&self, model: &Model) -> Option<f64> {
        model.cost_of(&self.spent)
    }

    pub fn unanswered_for(&self) -> Option<Duration> {
        self.waiting_since.map(|start| start.elapsed())
    }

    pub fn into_traffic(self, client: &Client) -> Traffic {
        let said = |message: &Value| {
            let text = message["content"].as_str().map_or_else(|| message["content"].to_string(), str::to_owned);
            let calls = message["tool_calls"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|call| format!("\ncalls {}", call["function"]));
            format!("[{}]\n{text}{}\n", message["role"].as_str().unwrap_or_default(), calls.collect::<String>())
        };
        let last_text = client.secrets.in_answer(&self.traffic.last_text);
        let messages = self.messages.as_array().into_iter().flatten().filter(|message| message["role"] != "system");
        let conversation =
            messages.map(said).chain((self.answers > 0).then(|| format!("[assistant]\n{last_text}"))).collect();
        let served_model = self.traffic.usage.served_model.as_ref().map(|name| client.secrets.in_answer(name));
        let usage = Reply { cost: self.cost(client.model), served_model, ..self.traffic.usage };
        Traffic { requests: self.requests, usage, last_text, conversation, ..self.traffic }
    }
}

/// A request that the endpoint has yet to answer in full.
pub(super) struct PendingRequest(Rc<RefCell<Accounting>>);

impl PendingRequest {
    pub fn new(accounting: &Rc<RefCell<Accounting>>) -> Self {
        accounting.borrow_mut().waiting_since = Some(Instant::now());
        Self(accounting.clone())
    }

    pub fn note_progress(&self) {
        let accounting = &mut *self.0.borrow_mut();
        accounting.longest_wait = accounting.longest_wait.max(accounting.unanswered_for().unwrap_or_default());
        (accounting.has_received, accounting.waiting_since) = (true, Some(Instant::now()));
    }

    pub fn settle(&self, builder: &ReplyBuilder, fault: Option<Fault>) {
        let accounting = &mut *self.0.borrow_mut();
        let (usage, facts, used) =
            (&mut accounting.traffic.usage, builder.facts(), builder.usage(accounting.request_bytes));
        let spent = &mut accounting.spent;
        for (total, counted) in [(&mut *usage, facts), (spent, &used)] {
            total.prompt_tokens = sum(total.prompt_tokens, counted.prompt_tokens);
            total.completion_tokens = sum(total.completion_tokens, counted.completion_tokens);
            total.cost = sum(total.cost, counted.cost);
        }
        usage.served_model = usage.served_model.take().or(facts.served_model.clone());
        accounting.traffic.tool_calls += builder.tool_calls.count();
        accounting.traffic.has_reasoned |= builder.has_reasoned();
        accounting.signatures.remember(&builder.tool_calls);
        if builder.is_from_ollamas_openai_api {
            accounting.largest_prompt_at_ollama = accounting.largest_prompt_at_ollama.max(facts.prompt_tokens);
        }
        if fault.is_some() {
            (accounting.last_fault, accounting.broken_replies) = (fault, accounting.broken_replies + 1);
        } else if builder.check_whole().is_ok() {
            // An answer that the relay's own limit cut short is no fault of the agent's.
            accounting.last_fault = accounting.cause_of_lower_limit.clone().filter(|_| facts.hit_output_limit());
            (accounting.waiting_since, accounting.broken_replies, accounting.answers) =
                (None, 0, accounting.answers + 1);
            accounting.traffic.last_text = reasoning::split(builder.text()).0;
        }
    }
}
