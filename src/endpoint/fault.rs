//! What a failed request means, and so what to do about it.
//!
//! The rules of the known services are asked first. What none of them knows is read by its status and by the words that
//! many servers use.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::backoff;
use super::quota::Reset;
use super::services::{self, ErrorRule};
use crate::suite::results::answers::CONTENT_FILTER;

/// A longer wait than this is a spent quota.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

/// A daily window that slides is waited for no longer than this.
const LONGEST_SLIDE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    /// Worth another try. Whatever is not known to be something else is this.
    Transient,
    /// Worth many more tries, over a longer time.
    Overloaded,
    /// Worth another try, once the whole endpoint has rested.
    Throttled,
    /// The same, with fewer requests under way.
    TooManyAtOnce,
    /// This request is refused as it stands.
    Rejected,
    /// A content filter blocked this prompt or its reply.
    Filtered,
    /// The prompt does not fit the model's context.
    TooLong,
    /// The prompt and the output limit are more tokens than a whole minute allows.
    OverTokenLimit,
    /// The credit would not pay for as much output as is allowed.
    OutputUnaffordable,
    Unreachable,
    QuotaSpent(Reset),
    BadKey,
    BadModel,
    BadPath,
    /// A setting of the account rules the model out.
    Forbidden,
}

impl FaultKind {
    /// Whether the next request would meet it too, whatever its prompt.
    pub fn stops_the_run(self) -> bool {
        self.is_bad_setting() || matches!(self, Self::Unreachable | Self::QuotaSpent(_) | Self::OutputUnaffordable)
    }

    pub fn is_bad_setting(self) -> bool {
        matches!(self, Self::BadKey | Self::BadModel | Self::BadPath | Self::Forbidden)
    }
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub cause: String,
    /// The next step, where a service's rule knows one.
    pub advice: Option<&'static str>,
    /// How long the server asks us to wait.
    pub wait: Option<Duration>,
    /// All that the server said, where it may name a field.
    pub body: String,
    pub status: Option<u16>,
    /// Of a reply that ended badly.
    pub finish_reason: Option<String>,
}

impl Fault {
    pub fn new(kind: FaultKind, cause: String) -> Self {
        let finish_reason = (kind == FaultKind::Filtered).then(|| CONTENT_FILTER.to_owned());
        Self { kind, cause, advice: None, wait: None, body: String::new(), status: None, finish_reason }
    }

    /// Unlike a proxy's limit on the size of a body.
    pub fn is_about_the_context(&self) -> bool {
        self.kind == FaultKind::TooLong && TOO_LONG.is_match(&self.body)
    }

    pub fn transient(cause: String) -> Self {
        Self::new(FaultKind::Transient, cause)
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i){text}")).expect("valid")
}

static TOO_LONG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"context[ _](length|window|size)|input token count|prompt is too long|request too large|reduce the length|too large for model",
    )
});
static LIMIT_TOO_HIGH: LazyLock<Regex> = LazyLock::new(|| pattern(r"max_(completion_)?tokens\W* must be"));
static EXCEEDS: LazyLock<Regex> =
    LazyLock::new(|| pattern("exceed|maximum|longer than|too (long|large)|greater than|overflow"));
static NO_CREDIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"insufficient[_ ](quota|balance|credit)|credit balance"));
static BAD_KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"api[ _]key.{0,12}(not valid|invalid|expired)|(invalid|valid|incorrect)[ _]api[ _]key"));
static BAD_MODEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"model.{0,120}(not[ _]found|not exist|decommissioned)|(unknown|invalid|not a valid|no such)[ _]model|no endpoints found",
    )
});
static FILTERED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"content[_ ](filter|policy|management policy)|prohibited_content"));
static OVERLOADED: LazyLock<Regex> = LazyLock::new(|| pattern("overloaded_error|model is overloaded|high demand"));
static MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<(style|script)\b.*?</(style|script)>|<[^>]*>"));

pub fn of_status(status: u16, headers: &HeaderMap, body: &str) -> Fault {
    let wait = backoff::asked_for(headers, body);
    let rule = rule_for(status, body);
    let kind = match rule.map_or_else(|| usual_meaning(status, body, wait), |rule| rule.means) {
        FaultKind::QuotaSpent(Reset::Sliding) if wait.is_some_and(|wait| wait <= LONGEST_SLIDE) => FaultKind::Throttled,
        FaultKind::Transient | FaultKind::Overloaded | FaultKind::Throttled | FaultKind::TooManyAtOnce
            if wait.is_some_and(|wait| wait > LONGEST_WAIT) =>
        {
            FaultKind::QuotaSpent(Reset::Stated)
        }
        kind => kind,
    };
    let said =
        if (300..400).contains(&status) { "a redirect, which is never followed".to_owned() } else { message(body) };
    let cause = format!("HTTP {status}{}{said}", if said.is_empty() { "" } else { ": " });
    let advice = rule.and_then(|rule| rule.advice);
    Fault { advice, wait, body: body.to_owned(), status: Some(status), ..Fault::new(kind, cause) }
}

fn rule_for(status: u16, body: &str) -> Option<&'static ErrorRule> {
    static RULES: LazyLock<Vec<(Regex, &ErrorRule)>> = LazyLock::new(|| {
        services::ALL.iter().flat_map(|service| service.errors).map(|rule| (pattern(rule.words), rule)).collect()
    });
    RULES.iter().find(|(words, rule)| rule.statuses.contains(&status) && words.is_match(body)).map(|(_, rule)| *rule)
}

/// For an error that no service has a rule for. Status 200 stands for one that came without a status of its own.
fn usual_meaning(status: u16, body: &str, wait: Option<Duration>) -> FaultKind {
    let is_about_the_request = status == 200 || (400..500).contains(&status);
    match status {
        300..400 | 405 => FaultKind::BadPath,
        _ if is_about_the_request && FILTERED.is_match(body) => FaultKind::Filtered,
        401 | 403 | 407 => FaultKind::BadKey,
        402 if wait.is_some() => FaultKind::Throttled,
        402 => FaultKind::QuotaSpent(Reset::Never),
        200 | 400 | 429 if NO_CREDIT.is_match(body) => FaultKind::QuotaSpent(Reset::Never),
        413 => FaultKind::TooLong,
        429 => longer_quota(body).map_or(FaultKind::Throttled, FaultKind::QuotaSpent),
        400 | 422 if LIMIT_TOO_HIGH.is_match(body) => FaultKind::Rejected,
        _ if TOO_LONG.is_match(body) && ((400..500).contains(&status) || EXCEEDS.is_match(body)) => FaultKind::TooLong,
        _ if is_about_the_request && BAD_KEY.is_match(body) => FaultKind::BadKey,
        400..500 if BAD_MODEL.is_match(body) => FaultKind::BadModel,
        404 => FaultKind::BadPath,
        408 | 409 | 425 | 498 | 499 => FaultKind::Transient,
        400..500 => FaultKind::Rejected,
        _ if OVERLOADED.is_match(body) => FaultKind::Overloaded,
        _ => FaultKind::Transient,
    }
}

/// By the first window that is named: a complaint about the minute's limit may go on to advertise a daily one.
fn longer_quota(body: &str) -> Option<Reset> {
    static WINDOW: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(per[-_ ]?min|\([TR]PM\))|(per[-_ ]?day|daily)|(per[-_ ]?month|monthly)"));
    let first = WINDOW.captures(body)?;
    first.get(2).map(|_| Reset::Daily).or(first.get(3).map(|_| Reset::Stated))
}

/// An error that came under status 200.
pub fn of_late_error(error: &Value) -> Fault {
    let body = error.to_string();
    let code = [&error["code"], &error["status_code"]].into_iter().find_map(|code| u16::try_from(code.as_u64()?).ok());
    let status = code.filter(|code| (401..600).contains(code)).unwrap_or(200);
    let cause = format!("the server reported an error: {}", message(&body));
    Fault { cause, status: None, ..of_status(status, &HeaderMap::new(), &body) }
}

/// A finish reason that is not known to be good.
pub fn of_finish_reason(reason: &str, is_a_filter: bool) -> Fault {
    let fault = match is_a_filter {
        true => Fault::new(FaultKind::Filtered, format!("the service's content filter ended the reply ({reason})")),
        false => Fault::transient(format!("the server broke off the reply ({reason})")),
    };
    Fault { finish_reason: Some(reason.to_owned()), ..fault }
}

pub fn of_garbled(text: &str) -> Fault {
    match text.trim_start().starts_with(['{', '[']) {
        true => Fault::transient("the reply was cut short, or is broken JSON".into()),
        false => Fault::transient(format!("the reply is not JSON: {}", message(text))),
    }
}

pub fn of_transport(error: reqwest::Error) -> Fault {
    let kind = if error.is_connect() { FaultKind::Unreachable } else { FaultKind::Transient };
    let root = anyhow::Error::new(error.without_url()).root_cause().to_string();
    Fault::new(kind, if kind == FaultKind::Transient { format!("the connection was lost: {root}") } else { root })
}

/// The sentence in an error's body, on one line.
fn message(body: &str) -> String {
    fn within(value: &Value) -> Option<&str> {
        let inner = [&value[0], &value["error"], &value["message"], &value["detail"]];
        value.as_str().or_else(|| inner.into_iter().filter(|inner| !inner.is_null()).find_map(within))
    }
    let text = match serde_json::from_str(body) {
        Ok(value) => within(&value).unwrap_or(body).to_owned(),
        Err(_) => MARKUP.replace_all(body, " ").into_owned(),
    };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
