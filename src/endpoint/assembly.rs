//! Puts a reply together from the values of a body, in OpenAI's shape or Ollama's.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::Value;

use super::fault::{self, Fault};
use super::framing::Frame;
use super::{Status, seconds};
use crate::suite::answers::{LONGEST_REPLY, REPETITION, Reply, SIZE_LIMIT};
use crate::suite::reasoning;

/// Ollama stops a model after about 30 equal tokens.
const LOOP_LENGTH: usize = 25;
const SHORTEST_STREAM: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Assembly {
    text: String,
    reasoning: String,
    facts: Reply,
    /// By the server's own clock.
    writing_s: Option<f64>,
    /// The index and the id of each. In a stream, only the first piece of a call has its name.
    tool_calls: HashSet<String>,
    /// The text of the last delta, and how often it has come in a row.
    last_piece: (String, usize),
    is_from_ollamas_own_api: bool,
    has_choice: bool,
    is_whole: bool,
    /// Nothing more will come.
    pub is_over: bool,
    pub is_from_ollamas_openai_api: bool,
}

impl Assembly {
    pub fn status(&self) -> Status<'static> {
        if self.text.is_empty() { Status::Thinking(self.size()) } else { Status::Writing(self.size()) }
    }

    /// `first` is when some text first arrived ahead of the rest, and `last` when the reply ended.
    pub fn set_times(&mut self, first: Option<Duration>, last: Duration) {
        let facts = &mut self.facts;
        (facts.first_token_s, facts.latency_s) = (first.map(seconds), Some(seconds(last)));
        // A reply that comes in one burst says nothing of when it was written.
        let writing = first.map(|first| last - first).filter(|span| *span >= SHORTEST_STREAM).unwrap_or(last);
        let speed = facts.completion_tokens.map(|count| count as f64 / self.writing_s.unwrap_or(writing.as_secs_f64()));
        facts.tokens_per_s = speed.filter(|speed| speed.is_normal()).map(|speed| (speed * 10.0).round() / 10.0);
    }

    /// Grows whenever some of the reply arrives.
    pub fn size(&self) -> usize {
        self.text.len() + self.reasoning.len()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn facts(&self) -> &Reply {
        &self.facts
    }

    pub fn tool_calls(&self) -> usize {
        self.tool_calls.len()
    }

    pub fn has_finished(&self) -> bool {
        self.facts.finish_reason.is_some()
    }

    pub fn take(&mut self, frame: Frame) -> Result<(), Fault> {
        match frame {
            _ if self.is_over => {}
            Frame::Done => (self.is_whole, self.is_over) = (true, true),
            Frame::Garbled(_) if self.has_finished() => {}
            Frame::Garbled(text) => return Err(fault::of_garbled(&text)),
            Frame::Value(value) => self.take_value(&value)?,
        }
        if self.size() > LONGEST_REPLY {
            self.text.truncate(self.text.floor_char_boundary(LONGEST_REPLY));
            self.reasoning.truncate(self.reasoning.floor_char_boundary(LONGEST_REPLY));
            (self.facts.finish_reason, self.is_over) = (Some(SIZE_LIMIT.into()), true);
        }
        Ok(())
    }

    fn take_value(&mut self, value: &Value) -> Result<(), Fault> {
        let choice = &value["choices"][0];
        let errors = [&value["error"], &value[0]["error"], &choice["error"], &value["x_groq"]["error"]];
        if let Some(error) = errors.into_iter().find(|error| !error.is_null()) {
            return Err(fault::of_late_error(error));
        }
        self.take_facts(value);
        let Some(message) =
            [&choice["delta"], &choice["message"], &value["message"]].into_iter().find(|part| part.is_object())
        else {
            return self.take_finish_reason(&choice["finish_reason"]);
        };
        self.has_choice = true;
        self.is_from_ollamas_own_api |= value["done"].is_boolean();
        match message["content"].as_str().map(str::trim).filter(|piece| !piece.is_empty()) {
            Some(piece) if piece == self.last_piece.0 => self.last_piece.1 += 1,
            Some(piece) => self.last_piece = (piece.to_owned(), 1),
            None => {}
        }
        self.take_content(&message["content"]);
        self.take_content(&message["refusal"]);
        let calls = message["tool_calls"].as_array().into_iter().flatten().enumerate();
        let named = calls.filter(|(_, call)| call["function"]["name"].as_str().is_some_and(|name| !name.is_empty()));
        self.tool_calls.extend(named.map(|(place, call)| format!("{place} {} {}", call["index"], call["id"])));
        // Some servers send the same reasoning under two names.
        self.reasoning.extend(
            ["reasoning_content", "reasoning", "thinking"]
                .iter()
                .find_map(|name| message[name].as_str().filter(|text| !text.is_empty())),
        );
        self.is_whole |= choice["delta"].is_null() && choice["message"].is_object();
        if value["done"] == true {
            self.is_over = true;
            self.facts.finish_reason = Some(value["done_reason"].as_str().unwrap_or("stop").to_owned());
        }
        self.take_finish_reason(&choice["finish_reason"])
    }

    fn take_content(&mut self, content: &Value) {
        self.text.extend(content.as_str());
        for part in content.as_array().into_iter().flatten() {
            if matches!(part["type"].as_str(), Some("thinking" | "reasoning")) {
                let inner = part["thinking"].as_array().into_iter().flatten().map(|inner| &inner["text"]);
                self.reasoning.extend(inner.chain([&part["thinking"], &part["text"]]).filter_map(Value::as_str));
            } else {
                self.text.extend(part["text"].as_str().or(part.as_str()));
            }
        }
    }

    fn take_finish_reason(&mut self, reason: &Value) -> Result<(), Fault> {
        match reason.as_str().map(str::to_lowercase).as_deref() {
            None | Some("") => {}
            Some(reason @ ("error" | "aborted" | "abort" | "insufficient_system_resource")) => {
                return Err(Fault::passing(format!("the server broke off the reply ({reason})")));
            }
            Some(reason) => self.facts.finish_reason = Some(reason.to_owned()),
        }
        Ok(())
    }

    fn take_facts(&mut self, value: &Value) {
        let usage = if value["usage"].is_object() { &value["usage"] } else { &value["x_groq"]["usage"] };
        let count = |name: &str, ollama_name: &str| usage[name].as_u64().or(value[ollama_name].as_u64());
        let facts = &mut self.facts;
        facts.prompt_tokens = count("prompt_tokens", "prompt_eval_count").or(facts.prompt_tokens);
        facts.completion_tokens = count("completion_tokens", "eval_count").or(facts.completion_tokens);
        facts.cost = usage["cost"].as_f64().or(facts.cost);
        facts.load_s = value["load_duration"].as_u64().map(|span| seconds(Duration::from_nanos(span))).or(facts.load_s);
        let clocks = [
            (&value["eval_duration"], 1e9),
            (&value["timings"]["predicted_ms"], 1e3),
            (&usage["completion_time"], 1.0),
            (&value["time_info"]["completion_time"], 1.0),
        ];
        self.writing_s =
            clocks.iter().find_map(|(span, per_second)| Some(span.as_f64()? / per_second)).or(self.writing_s);
        self.is_from_ollamas_openai_api |= value["system_fingerprint"] == "fp_ollama";
        if facts.served_model.is_none() {
            facts.served_model = value["model"].as_str().filter(|name| !name.is_empty()).map(str::to_owned);
        }
    }

    /// Indentation and rules of dashes repeat too, so the text alone decides only where Ollama may have stopped it.
    fn is_looping(&self) -> bool {
        let may_be_stopped = self.is_whole || self.is_from_ollamas_openai_api || self.is_from_ollamas_own_api;
        may_be_stopped && ends_in_a_loop(if self.text.is_empty() { &self.reasoning } else { &self.text })
            || self.last_piece.1 >= LOOP_LENGTH && self.last_piece.0.contains(char::is_alphanumeric)
    }

    /// For a body that has ended.
    pub fn check_whole(&self) -> Result<(), Fault> {
        let has_content = self.text.len() + self.tool_calls() > 0;
        let is_void = !has_content
            && self.size() == 0
            && self.facts.completion_tokens == Some(0)
            && !self.facts.hit_output_limit();
        match () {
            () if !self.has_choice => Err(Fault::passing("the reply holds no choices".into())),
            () if is_void => Err(Fault::passing("the reply is empty, and no token was written".into())),
            () if self.has_finished() || self.is_whole && has_content || self.is_looping() => Ok(()),
            () => Err(Fault::passing("the reply ended before it was finished".into())),
        }
    }

    pub fn into_reply(mut self) -> Result<Reply, Fault> {
        self.check_whole()?;
        if !self.has_finished() && self.is_looping() {
            self.facts.finish_reason = Some(REPETITION.into());
        }
        let (answer, tagged) = reasoning::split(&self.text);
        let reasoning = Some(self.reasoning + &tagged.unwrap_or_default()).filter(|text| !text.is_empty());
        Ok(Reply { answer: Some(answer), reasoning, ..self.facts })
    }
}

fn ends_in_a_loop(text: &str) -> bool {
    let repeats = |text: &[u8], period: usize| {
        let tail = text.len().checked_sub(period * LOOP_LENGTH).map(|start| &text[start..]);
        tail.is_some_and(|tail| tail[period..] == tail[..tail.len() - period])
    };
    let squeezed: String = text.split_whitespace().collect();
    (1..=32).any(|period| repeats(text.as_bytes(), period) || repeats(squeezed.as_bytes(), period))
}
