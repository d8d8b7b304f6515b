//! `results/LABEL.answers.jsonl`: every reply ever received under a label.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::case::Case;
use super::label::Label;
use super::parse::Record;
use super::results::Usage;
use super::work::{Answer, Work};
use super::{Suite, read_text};

/// A reply is cut at this many bytes, far beyond any model's output limit.
pub const LONGEST_REPLY: usize = 2 << 20;
/// The finish reason of a reply that this program stopped reading.
pub const SIZE_LIMIT: &str = "size_limit";

/// The finish reason of a reply that the server stopped because the model went round in a loop.
pub const REPETITION: &str = "repetition";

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
        let tool_calls = self.work.as_ref().and_then(|work| work.conduct.tool_calls);
        Usage { latency_s: self.latency_s, tokens_per_s: self.tokens_per_s, cost: self.cost, tool_calls }
    }

    pub fn hit_output_limit(&self) -> bool {
        matches!(self.finish_reason.as_deref(), Some("length" | "model_length" | "max_tokens" | SIZE_LIMIT))
    }
}

/// One line of the file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub format: u32,
    pub run: u32,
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
    pub fn new(run: u32, case: &Case, attempt: u32, origin: Origin, reply: Reply) -> Self {
        let time = format!("{:.0}", jiff::Timestamp::now());
        Self {
            format: super::FORMAT,
            run,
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
    pub number: u32,
    by_case: BTreeMap<String, Vec<Entry>>,
    /// From the last answer, else from the last entry.
    pub origin: Origin,
    pub time: String,
    pub has_answers: bool,
}

impl Run {
    pub fn numbered(number: u32) -> Self {
        Self { number, ..Self::default() }
    }

    pub fn push(&mut self, entry: Entry) {
        let is_answer = entry.reply.as_answer().is_some();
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
            .max_by_key(|entry| entry.reply.answer.is_some() || entry.origin.endpoint.is_none())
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
        let mut runs = BTreeMap::new();
        for (index, line) in text.lines().enumerate() {
            // A power cut can leave zeros in place of the last bytes.
            let line = line.trim_end_matches('\0');
            let entry = match serde_json::from_str::<Entry>(line) {
                Ok(entry) if entry.format <= super::FORMAT => entry,
                // A blank line, or one that a crash cut short.
                Err(error) if error.is_eof() => continue,
                _ => Record::new(&file, index + 1, line).generated_json()?,
            };
            runs.entry(entry.run).or_insert_with(|| Run::numbered(entry.run)).push(entry);
        }
        let next_number = runs.keys().last().map_or(1, |last| last.saturating_add(1));
        let mut list: Vec<Run> = runs.into_values().rev().collect();
        if list.iter().any(|run| run.has_answers) {
            list.retain(|run| run.has_answers);
        } else {
            list.truncate(1);
        }
        Ok(Self { list, next_number })
    }
}
