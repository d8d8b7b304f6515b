//! `results/LABEL.answers.jsonl`: every reply ever received under a label, one on each line.
//!
//! Replies cost money, so lines are only added, and each says which run, case, prompt and model it belongs to. The file
//! may have been merged by git from several clones. So [`Runs::read`] groups the lines into runs by their contents, and
//! the order of runs and the reply that counts are decided by numbers and times, not by position in the file.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::agent_work::{Answer, Work};
use super::label::Label;
use super::{Usage, journal};
use crate::suite::cases::case::Case;
use crate::suite::parse::Record;
use crate::suite::{Suite, read_text, stable_hash};

/// A reply is cut at this many bytes, far beyond any model's output limit.
pub const LONGEST_REPLY: usize = 2 << 20;
/// The finish reason of a reply that this program stopped reading.
pub const SIZE_LIMIT: &str = "size_limit";

/// The finish reason of a reply that the server stopped because the model went round in a loop.
pub const REPETITION: &str = "repetition";

pub const CONTENT_FILTER: &str = "content_filter";

/// What a finish reason says of a reply.
#[derive(Clone, Copy, PartialEq)]
pub enum Finish {
    /// The model ended it, or was stopped for what it did itself.
    Whole,
    AtLimit,
    Filtered,
    /// Any reason that is not known to be one of the others.
    BrokenOff,
}

impl Finish {
    pub fn of(reason: &str) -> Self {
        match reason.split(':').next().unwrap_or_default() {
            "stop" | "end_turn" | "stop_sequence" | "eos" | "eos_token" | "complete" | "completed" | "tool_calls"
            | "tool_use" | "function_call" | REPETITION => Self::Whole,
            "length"
            | "model_length"
            | "max_tokens"
            | "max_output_tokens"
            | "model_context_window_exceeded"
            | SIZE_LIMIT => Self::AtLimit,
            CONTENT_FILTER | "safety" | "recitation" | "prohibited_content" | "blocklist" | "sensitive" | "refusal" => {
                Self::Filtered
            }
            _ => Self::BrokenOff,
        }
    }
}

/// Request settings by name, as they are recorded.
pub type Sampling = BTreeMap<String, serde_json::Value>;

/// The settings that only make room, and so may change within a run.
pub const LIMITS: [&str; 2] = ["max_tokens", "num_ctx"];

/// Who answered. A change in it, other than of the limits, starts a new run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    pub model: String,
    pub endpoint: Option<String>,
    /// As they were sent.
    #[serde(default)]
    pub settings: Sampling,
    /// As the user set them, where the endpoint refused some.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wanted_settings: Option<Sampling>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantization: Option<String>,
}

impl Origin {
    pub fn wanted(&self) -> &Sampling {
        self.wanted_settings.as_ref().unwrap_or(&self.settings)
    }

    /// What differs, other than the limits, if `new` cannot go on with a run that began with this one.
    pub fn change_to(&self, new: &Self) -> Option<String> {
        if self.model != new.model {
            return Some(format!("the model was `{}`", self.model));
        }
        if self.endpoint != new.endpoint {
            return Some(format!("the endpoint was {}", self.endpoint.as_deref().unwrap_or("none")));
        }
        let mut names = self.wanted().keys().chain(new.wanted().keys()).filter(|name| !LIMITS.contains(&name.as_str()));
        if let Some(name) = names.find(|name| self.wanted().get(*name) != new.wanted().get(*name)) {
            return Some(format!(
                "`{name}` was {}",
                self.wanted().get(name).map_or("not set".into(), ToString::to_string)
            ));
        }
        let has_new_digest = self.digest.as_ref().zip(new.digest.as_ref()).is_some_and(|(old, new)| old != new);
        has_new_digest.then(|| "the model had another digest".to_owned())
    }

    /// One of the [`LIMITS`].
    pub fn limit(&self, name: &str) -> Option<u64> {
        self.wanted().get(name)?.as_u64()
    }
}

/// What came back for one request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub latency_s: Option<f64>,
    pub answer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completion_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_token_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_per_s: Option<f64>,
    /// How long Ollama took to load the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_s: Option<f64>,
    /// In US dollars.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub served_model: Option<String>,
    /// Why no answer was obtained.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Why the case cannot be put to this model, as the row says it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    #[serde(flatten)]
    pub work: Option<Work>,
}

impl Reply {
    pub fn of(answer: String) -> Self {
        Self { answer: Some(answer), ..Self::default() }
    }

    pub fn error(cause: String) -> Self {
        Self { error: Some(cause), ..Self::default() }
    }

    pub fn skipped(cause: String) -> Self {
        Self { skipped: Some(cause), ..Self::default() }
    }

    pub fn as_answer(&self) -> Option<Answer<'_>> {
        Some(Answer { text: self.answer.as_deref().or(self.work.as_ref().map(|_| ""))?, work: self.work.as_ref() })
    }

    /// What an agent had done when its endpoint failed it. It counts only if it passes.
    pub fn is_cut_off_work(&self) -> bool {
        self.work.is_some() && self.answer.is_none()
    }

    pub fn usage(&self) -> Usage {
        let tool_calls = self.work.as_ref().and_then(|work| work.activity.tool_calls);
        Usage { latency_s: self.latency_s, tokens_per_s: self.tokens_per_s, cost: self.cost, tool_calls }
    }

    pub fn hit_output_limit(&self) -> bool {
        self.finish() == Finish::AtLimit
    }

    pub fn finish(&self) -> Finish {
        self.finish_reason.as_deref().map_or(Finish::Whole, Finish::of)
    }
}

/// One line of the file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub format: u32,
    pub run: u32,
    /// Tells apart two runs that were given the same number in different clones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    pub case: String,
    pub attempt: u32,
    pub prompt_hash: String,
    #[serde(flatten)]
    pub origin: Origin,
    pub time: String,
    #[serde(flatten)]
    pub reply: Reply,
}

impl Entry {
    /// Format 1 stored such a reply as an answer, though the server and not the model had ended it.
    pub fn was_ended_by_the_server(&self) -> bool {
        self.origin.endpoint.is_some() && matches!(self.reply.finish(), Finish::Filtered | Finish::BrokenOff)
    }

    pub fn new(run: &Run, case: &Case, attempt: u32, origin: Origin, reply: Reply) -> Self {
        let time = format!("{:.0}", jiff::Timestamp::now());
        Self {
            format: crate::suite::FORMAT,
            run: run.number,
            run_id: run.id.clone(),
            case: case.id.clone(),
            attempt,
            prompt_hash: case.prompt_hash.clone(),
            origin,
            time,
            reply,
        }
    }
}

/// The entries of one run, by case, in the order of their arrival.
#[derive(Debug, Default)]
pub struct Run {
    number: u32,
    /// None in a run that an earlier release began.
    pub id: Option<String>,
    /// The time of its first entry.
    began: String,
    by_case: BTreeMap<String, Vec<Entry>>,
    /// From the last answer, else from the last entry.
    pub origin: Origin,
    pub time: String,
    pub has_answers: bool,
}

impl Run {
    pub fn begin(number: u32) -> Self {
        let id = format!("{:016x}", RandomState::new().hash_one(std::time::SystemTime::now()));
        Self { number, id: Some(id), ..Self::default() }
    }

    /// An earlier release writes no id, also when it goes on with a run that has one. Then only who answered, and
    /// whether the run has that answer already, can tell two runs of one number apart.
    fn takes(&self, entry: &Entry) -> bool {
        let is_lacking = || {
            self.entry(&entry.case, entry.attempt, Some(&entry.prompt_hash)).is_none_or(|it| it.reply.answer.is_none())
        };
        self.number == entry.run
            && match entry.run_id {
                Some(_) => self.id == entry.run_id,
                None => self.origin.change_to(&entry.origin).is_none() && (self.id.is_none() || is_lacking()),
            }
    }

    /// Of its answers and all else of them that a verdict depends on, but not of when or from where they came.
    pub fn hash_of_answers(&self) -> String {
        let mut counted = BTreeMap::new();
        for Entry { case, attempt, prompt_hash, reply, .. } in self.entries() {
            let hash = reply.as_answer().map(|answer| answer.hash());
            counted.extend(hash.map(|hash| ((case, attempt, prompt_hash), (hash, reply.hit_output_limit()))));
        }
        let texts = counted.iter().map(|answer| serde_json::json!(answer).to_string());
        stable_hash(texts.chain([self.origin.model.clone()]))
    }

    pub fn push(&mut self, entry: Entry) {
        let is_answer = entry.reply.as_answer().is_some();
        if self.began.is_empty() || entry.time < self.began {
            self.began.clone_from(&entry.time);
        }
        if is_answer || !self.has_answers {
            self.origin.clone_from(&entry.origin);
            self.time.clone_from(&entry.time);
            self.has_answers = is_answer;
        }
        self.by_case.entry(entry.case.clone()).or_default().push(entry);
    }

    /// Every entry, also those that a later one has replaced.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.by_case.values().flatten()
    }

    pub fn date(&self) -> &str {
        self.time.get(..10).unwrap_or(&self.time)
    }

    pub fn cases(&self) -> impl Iterator<Item = &str> {
        self.by_case.keys().map(String::as_str)
    }

    /// The highest attempt made at a case, in any wording.
    pub fn attempts(&self, case: &str) -> u32 {
        self.by_case.get(case).into_iter().flatten().map(|entry| entry.attempt).max().unwrap_or(0)
    }

    /// The entry that counts: the last answer, else the last failure. `None` for a hash takes any prompt.
    pub fn entry(&self, case: &str, attempt: u32, prompt_hash: Option<&str>) -> Option<&Entry> {
        (self.by_case.get(case)?.iter())
            .filter(|entry| entry.attempt == attempt && prompt_hash.is_none_or(|hash| entry.prompt_hash == hash))
            // A failed request takes no answer back, but a control that has lost its reference does.
            // By the time, since the order of lines depends on who merged whose.
            .max_by_key(|entry| (entry.reply.answer.is_some() || entry.origin.endpoint.is_none(), &entry.time))
    }
}

/// A label's runs.
#[derive(Debug, Default)]
pub struct Runs {
    /// Latest first. A run begins with its first answer, so one without any is here only if it is alone.
    pub list: Vec<Run>,
    pub next_number: u32,
}

impl Runs {
    pub fn read(suite: &Suite, label: &Label) -> Result<Self> {
        let file = suite.answers_path(label);
        let text = if file.exists() { read_text(&file)? } else { String::new() };
        let pending = journal::pending_lines(suite, label, &text);
        let (mut list, mut paid): (Vec<Run>, _) = (Vec::new(), HashSet::new());
        for (index, line) in text.lines().chain(pending.iter().map(String::as_str)).enumerate() {
            let entry = match serde_json::from_str::<Entry>(line) {
                Ok(entry) if entry.format <= crate::suite::FORMAT => Some(entry),
                _ => Record::new(&file, index + 1, line).whole_line()?,
            };
            // A merge may have a line twice, and it was paid for once.
            let Some(entry) = entry.filter(|it| it.reply.cost.is_none() || paid.insert(line)) else { continue };
            let at = list.iter().rposition(|run| run.takes(&entry)).unwrap_or_else(|| {
                list.push(Run { number: entry.run, id: entry.run_id.clone(), ..Run::default() });
                list.len() - 1
            });
            list[at].push(entry);
        }
        // Not by their order in the file, which depends on who merged whose.
        list.sort_by_cached_key(|run| {
            Reverse((run.number, run.began.clone(), run.id.clone(), run.origin.model.clone()))
        });
        let next_number = list.first().map_or(1, |last| last.number.saturating_add(1));
        if list.iter().any(|run| run.has_answers) {
            list.retain(|run| run.has_answers);
        } else {
            list.truncate(1);
        }
        Ok(Self { list, next_number })
    }
}
