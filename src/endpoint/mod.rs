//! Gets an answer from a model server, and recovers from the faults that waiting or retrying can cure.
//!
//! [`Client`] asks one model: it builds a request, reads the reply, and decides what to do about each fault.
//! [`RateLimiter`] and [`Dispatcher`] decide when a request may be sent, and [`Relay`] does the same work for the
//! requests of an agent. What is particular to one service is in `services/`.
//!
//! A server's fault must never count against the model. So anything that is not known to be a complete reply is
//! recorded as an error, and is asked for again.

mod address;
mod backoff;
mod budget;
mod client;
mod dispatcher;
mod fault;
mod framing;
#[cfg(test)]
mod fuzz;
mod http;
mod listing;
mod model;
mod ollama;
mod probe;
mod quota;
mod rate_limiter;
mod relay;
mod reply_builder;
mod request;
mod secrets;
mod services;
mod stop;
mod tool_calls;

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;

pub use self::address::{Address, Reach};
pub use self::client::Client;
pub use self::dispatcher::Dispatcher;
pub use self::listing::ListedModel;
pub use self::model::{Model, tokens_in};
pub use self::probe::{PROBE_TOKENS, PROBE_TOKENS_FOR_THINKING};
pub use self::rate_limiter::RateLimiter;
pub use self::relay::{Relay, Traffic};
use self::request::Request;
pub use self::request::system_prompt;
pub use self::stop::Stop;
use crate::suite::results::answers::{Reply, Sampling};

/// A reply, or an error in its place.
pub struct Exchange {
    pub reply: Reply,
    /// The settings as they were sent.
    pub settings: Sampling,
    pub stop: Option<Stop>,
    /// The part of the reply's cost that the budget has been told of already.
    cost_of_failed_tries: f64,
}

impl Exchange {
    pub fn new(reply: Reply, settings: Sampling, stop: Option<Stop>) -> Self {
        Self { reply, settings, stop, cost_of_failed_tries: 0.0 }
    }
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
    Notice(Notice<'a>),
}

/// What the user should know of the whole run.
#[derive(Clone, Copy)]
pub enum Notice<'a> {
    /// The endpoint refused this part, so the run goes on without it or with another in its place.
    Adapted(&'a str),
    ReasonsAnyway,
    /// So many tokens were in the total and in neither of its parts.
    HiddenTokens(u64),
    TokensPerMinute(u64),
    FewerAtOnce(usize),
    /// The agent's own output limit was refused.
    LoweredLimit,
    /// Until then, for this cause.
    Asleep(Timestamp, &'a str),
}

impl fmt::Display for Notice<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Adapted(part) => {
                write!(
                    out,
                    "the endpoint refused `{part}`, so the run goes on without it; the results say what was sent"
                )
            }
            Self::ReasonsAnyway => {
                write!(out, "the model reasons although thinking is off, so the results say that it was on")
            }
            Self::HiddenTokens(count) => {
                write!(out, "the endpoint counted {count} tokens only in its total; such tokens are paid for as output")
            }
            Self::TokensPerMinute(limit) => {
                write!(out, "the endpoint allows {limit} tokens a minute, and the run keeps to that")
            }
            Self::FewerAtOnce(most) => {
                write!(out, "the credit does not cover so many requests at once, so the run sends {most} at a time")
            }
            Self::LoweredLimit => {
                write!(out, "the endpoint has no room for the agent's output limit, so the relay lowers it")
            }
            Self::Asleep(time, cause) => {
                write!(out, "the quota is spent ({cause}). Sleeping until {}", stop::as_utc(time))
            }
        }
    }
}

pub fn seconds(span: Duration) -> f64 {
    span.as_millis() as f64 / 1000.0
}

fn add_costs(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.into_iter().chain(b).reduce(|a, b| a + b)
}
