//! How long to wait before another try.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use reqwest::header::HeaderMap;

use super::fault::{Fault, FaultKind};

static SPAN_IN_BODY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?i)(?:"retryDelay"\s*:\s*"|(?:try again|retry) in )([\d.]+ (?:second|minute)s?|(?:[\d.]+(?:ms|h|m|s))+)"#,
    )
    .expect("valid")
});
static RETRY_AFTER_IN_BODY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i)"retry-after"\s*:\s*"?([\d.]+)"#).expect("valid"));
static RESET_IN_BODY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i)"x-ratelimit-reset"\s*:\s*"?(\d+)"#).expect("valid"));

/// The wait that a server asks for, in any of the ways in which services spell it.
pub fn asked_for(headers: &HeaderMap, body: &str) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    let in_body = |pattern: &Regex| Some(pattern.captures(body)?.get(1)?.as_str());
    let spent_window = |window: &str| {
        header(&format!("x-ratelimit-remaining-{window}")).filter(|left| *left == "0")?;
        span(header(&format!("x-ratelimit-reset-{window}"))?)
    };
    (header("retry-after-ms").and_then(span).map(|wait| wait / 1000))
        .or_else(|| header("retry-after").and_then(|text| span(text).or_else(|| until_date(text))))
        .or_else(|| in_body(&SPAN_IN_BODY).or(in_body(&RETRY_AFTER_IN_BODY)).and_then(span))
        .or_else(|| header("x-ratelimit-reset").or(in_body(&RESET_IN_BODY)).and_then(until_reset))
        .or_else(|| ["requests", "tokens", "requests-day", "tokens-minute"].into_iter().filter_map(spent_window).max())
}

/// Seconds, or a span such as `2m59.56s`.
fn span(text: &str) -> Option<Duration> {
    match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.parse::<SignedDuration>().ok()?.try_into().ok(),
    }
}

fn until(time: Timestamp) -> Duration {
    time.duration_since(Timestamp::now()).try_into().unwrap_or_default()
}

fn until_date(text: &str) -> Option<Duration> {
    let as_http = || httpdate::parse_http_date(text).ok()?.try_into().ok();
    jiff::fmt::rfc2822::DateTimeParser::new()
        .parse_timestamp(text)
        .ok()
        .or_else(as_http)
        .or(text.parse().ok())
        .map(until)
}

/// Milliseconds or seconds since 1970, or seconds from now.
fn until_reset(text: &str) -> Option<Duration> {
    match text.parse::<i64>() {
        Ok(number @ 100_000_000_000..) => Timestamp::from_millisecond(number).ok().map(until),
        Ok(number @ 1_000_000_000..) => Timestamp::from_second(number).ok().map(until),
        _ => span(text),
    }
}

/// Our own wait after some failed tries. Four throttled ones add up to the minute that most limits count in.
pub fn backoff(failures: u32, fault: &Fault) -> Duration {
    let (first, factor, longest): (f64, f64, f64) = match fault.kind {
        FaultKind::Overloaded => (1.0, 2.0, 180.0),
        FaultKind::Throttled | FaultKind::TooManyAtOnce if fault.wait.is_none() => (1.5, 3.0, 60.0),
        _ => (0.4, 2.0, 60.0),
    };
    let seconds = (first * factor.powf(f64::from(failures - 1))).min(longest);
    Duration::from_secs_f64(seconds * (1.0 + fastrand::f64() / 4.0)).max(fault.wait.unwrap_or_default())
}

/// By the wall clock, which unlike a timer goes on while a laptop sleeps.
pub async fn sleep_until(time: Timestamp) {
    while !until(time).is_zero() {
        tokio::time::sleep(until(time).min(Duration::from_secs(30))).await;
    }
}
