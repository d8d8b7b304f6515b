//! When a spent quota comes back, and what a server says of its limit on tokens.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use regex::Regex;
use reqwest::header::HeaderMap;

/// As a POSIX rule, which needs no database of time zones.
const PACIFIC: &str = "PST8PDT,M3.2.0,M11.1.0";

/// When a quota comes back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reset {
    /// When the server says, if it does.
    Stated,
    /// The same, and a short wait is only a throttling.
    Sliding,
    /// Within a day, and when the server says, if it does.
    Daily,
    StatedOrMidnightUtc,
    MidnightPacific,
    /// Not without the user, as when the credit is gone.
    Never,
}

impl Reset {
    /// `wait` is what the server asked for.
    pub fn time(self, wait: Option<Duration>, body: &str) -> Option<Timestamp> {
        let stated = || wait.and_then(|wait| Timestamp::now().checked_add(wait).ok()).or_else(|| date_in(body));
        match self {
            Self::Stated | Self::Sliding | Self::Daily => stated(),
            Self::StatedOrMidnightUtc => stated().or_else(|| next_midnight(TimeZone::UTC)),
            Self::MidnightPacific => next_midnight(TimeZone::posix(PACIFIC).ok()?),
            Self::Never => None,
        }
    }
}

fn next_midnight(zone: TimeZone) -> Option<Timestamp> {
    Some(Timestamp::now().to_zoned_datetime(zone).tomorrow().ok()?.start_of_day().ok()?.timestamp())
}

fn date_in(body: &str) -> Option<Timestamp> {
    static DATE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC").expect("valid"));
    let found = DATE.captures(body)?;
    let time: civil::DateTime = format!("{}T{}", &found[1], &found[2]).parse().ok()?;
    Some(time.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp())
}

/// The first number that a pattern captures.
pub fn number(pattern: &Regex, text: &str) -> Option<u64> {
    pattern.captures(text)?[1].parse().ok()
}

pub fn tokens_per_minute(headers: &HeaderMap, body: &str) -> Option<u64> {
    static IN_BODY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\(TPM\): Limit (\d+)").expect("valid"));
    let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    // The plain name is known to count a minute only where the reset is written as OpenAI and Groq write it.
    let is_per_minute = header("x-ratelimit-reset-tokens").is_some_and(|span| span.ends_with('s'));
    let in_headers =
        header("x-ratelimit-limit-tokens-minute").or(header("x-ratelimit-limit-tokens").filter(|_| is_per_minute));
    in_headers.and_then(|text| text.parse().ok()).or_else(|| number(&IN_BODY, body)).filter(|limit| *limit > 0)
}

/// The largest output limit that a refusal leaves room for, where `sent` was too much.
pub fn room_for_output(body: &str, sent: u64) -> Option<u64> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [r"afford (\d+)", r"Limit (\d+)", r"Requested (\d+)"].map(|it| Regex::new(it).expect("valid"))
    });
    let [afforded, limit, requested] = PATTERNS.each_ref().map(|pattern| number(pattern, body));
    afforded.or_else(|| sent.checked_sub(requested?.checked_sub(limit?)?))
}
