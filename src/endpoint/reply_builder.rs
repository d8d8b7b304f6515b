//! Puts a reply together from the values of a body, in OpenAI's shape or Ollama's.
//!
//! A reply is whole only if it ended in a way that is known to be good. The first fault is kept and the reading goes on,
//! since the token counts come last and a failed reply is paid for too.

use std::time::Duration;

use serde_json::Value;

use super::fault::{self, Fault};
use super::framing::Frame;
use super::tool_calls::ToolCalls;
use super::{Status, seconds, tokens_in};
use crate::suite::results::answers::{Finish, LONGEST_REPLY, REPETITION, Reply, SIZE_LIMIT};
use crate::suite::results::reasoning;

/// Ollama stops a model after about 30 equal tokens.
const LOOP_LENGTH: usize = 25;
const LONGEST_FINISH_REASON: usize = 60;
const SHORTEST_STREAM: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct ReplyBuilder {
    text: String,
    reasoning: String,
    facts: Reply,
    /// By the server's own clock.
    writing_s: Option<f64>,
    pub tool_calls: ToolCalls,
    fault: Option<Fault>,
    /// The tokens that the server counted in its total and in neither part of it.
    pub hidden_tokens: u64,
    reasoning_tokens: u64,
    /// The text of the last delta, and how often it has come in a row.
    last_piece: (String, usize),
    is_from_ollamas_own_api: bool,
    has_choice: bool,
    is_whole: bool,
    /// A few servers never give one. From any other, a reply without one was cut.
    expects_finish_reason: bool,
    /// Nothing more will come.
    pub is_over: bool,
    pub is_from_ollamas_openai_api: bool,
}

impl ReplyBuilder {
    pub fn new(expects_finish_reason: bool) -> Self {
        Self { expects_finish_reason, ..Self::default() }
    }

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

    /// The facts, with a guess at the tokens if some text came and no count did.
    pub fn usage(&self, prompt_bytes: usize) -> Reply {
        let guess = |bytes: usize| (self.size() > 0).then_some(tokens_in(bytes) as u64);
        let Reply { prompt_tokens, completion_tokens, cost, .. } = self.facts;
        let (prompt_tokens, completion_tokens) =
            (prompt_tokens.or(guess(prompt_bytes)), completion_tokens.or(guess(self.size())));
        Reply { prompt_tokens, completion_tokens, cost, ..Reply::default() }
    }

    pub fn has_reasoned(&self) -> bool {
        let has_tagged = || reasoning::split(&self.text).1.is_some_and(|text| !text.trim().is_empty());
        self.reasoning_tokens > 0 || !self.reasoning.trim().is_empty() || has_tagged()
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.fault.as_ref()
    }

    /// No more of the answer will come, though the token counts may.
    pub fn has_finished(&self) -> bool {
        self.facts.finish_reason.is_some() || self.fault.is_some()
    }

    pub fn take(&mut self, frame: Frame) {
        let mut fault = None;
        match frame {
            _ if self.is_over => {}
            Frame::KeepAlive => {}
            Frame::Done => (self.is_whole, self.is_over) = (true, true),
            Frame::Garbled(_) if self.has_finished() => {}
            Frame::Garbled(text) => fault = Some(fault::of_garbled(&text)),
            Frame::Error(text) => {
                let value = serde_json::from_str(&text).unwrap_or(Value::String(text));
                fault = Some(fault::of_late_error(error_in(&value).unwrap_or(&value)));
            }
            Frame::Value(value) => fault = self.take_value(&value).err(),
        }
        self.fault = self.fault.take().or(fault);
        if self.size() > LONGEST_REPLY {
            self.text.truncate(self.text.floor_char_boundary(LONGEST_REPLY));
            self.reasoning.truncate(self.reasoning.floor_char_boundary(LONGEST_REPLY));
            (self.facts.finish_reason, self.is_over) = (Some(SIZE_LIMIT.into()), true);
        }
    }

    fn take_value(&mut self, value: &Value) -> Result<(), Fault> {
        let choice = &value["choices"][0];
        self.take_facts(value);
        if let Some(error) = error_in(value) {
            return Err(fault::of_late_error(error));
        }
        let Some(message) =
            [&choice["delta"], &choice["message"], &value["message"]].into_iter().find(|part| part.is_object())
        else {
            return self.take_finish_reason(choice);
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
        self.tool_calls.take(message);
        // Some servers send the same reasoning under two names.
        self.reasoning.extend(
            ["reasoning_content", "reasoning", "thinking"]
                .iter()
                .find_map(|name| message[name].as_str().filter(|text| !text.is_empty())),
        );
        self.is_whole |= choice["delta"].is_null() && choice["message"].is_object();
        if value["done"] == true {
            self.is_over = true;
            return self.finish(value["done_reason"].as_str().unwrap_or("stop"));
        }
        self.take_finish_reason(choice)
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

    fn take_finish_reason(&mut self, choice: &Value) -> Result<(), Fault> {
        // OpenRouter may pass a provider's error on as `stop`, with the provider's own word beside it.
        let native = choice["native_finish_reason"].as_str().filter(|reason| reason.to_lowercase().contains("error"));
        native
            .or(choice["finish_reason"].as_str())
            .filter(|reason| !reason.is_empty())
            .map_or(Ok(()), |it| self.finish(it))
    }

    fn finish(&mut self, reason: &str) -> Result<(), Fault> {
        let reason: String = reason.to_lowercase().chars().take(LONGEST_FINISH_REASON).collect();
        match Finish::of(&reason) {
            Finish::Whole | Finish::AtLimit => self.facts.finish_reason = Some(reason),
            bad => return Err(fault::of_finish_reason(&reason, bad == Finish::Filtered)),
        }
        Ok(())
    }

    fn take_facts(&mut self, value: &Value) {
        let usage = if value["usage"].is_object() { &value["usage"] } else { &value["x_groq"]["usage"] };
        let count = |name: &str, ollama_name: &str| usage[name].as_u64().or(value[ollama_name].as_u64());
        let facts = &mut self.facts;
        facts.prompt_tokens = count("prompt_tokens", "prompt_eval_count").or(facts.prompt_tokens);
        facts.completion_tokens = count("completion_tokens", "eval_count").or(facts.completion_tokens);
        if let (Some(total), Some(prompt)) = (usage["total_tokens"].as_u64(), facts.prompt_tokens) {
            let written = facts.completion_tokens.unwrap_or(0);
            self.hidden_tokens = total.saturating_sub(prompt).saturating_sub(written);
            facts.completion_tokens = Some(written + self.hidden_tokens);
        }
        let reasoning_tokens = usage["completion_tokens_details"]["reasoning_tokens"].as_u64();
        self.reasoning_tokens = self.reasoning_tokens.max(reasoning_tokens.unwrap_or(0)).max(self.hidden_tokens);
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
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        let has_content = self.text.len() + self.tool_calls.count() > 0;
        let is_void = !has_content
            && self.size() == 0
            && self.facts.completion_tokens.unwrap_or(0) == 0
            && !self.facts.hit_output_limit();
        match () {
            () if !self.has_choice => Err(Fault::transient("the reply holds no choices".into())),
            () if is_void => Err(Fault::transient("the reply is empty, and no token was written".into())),
            () if self.has_finished()
                || self.is_whole && has_content && !self.expects_finish_reason
                || self.is_looping() =>
            {
                Ok(())
            }
            () => Err(Fault::transient("the reply ended before it was finished".into())),
        }
    }

    pub fn reply(&self) -> Result<Reply, Fault> {
        self.check_whole()?;
        let finish_reason = self.facts.finish_reason.clone().or_else(|| self.is_looping().then(|| REPETITION.into()));
        let (answer, tagged) = reasoning::split(&self.text);
        let reasoning = Some(self.reasoning.clone() + &tagged.unwrap_or_default()).filter(|text| !text.is_empty());
        Ok(Reply { answer: Some(answer), reasoning, finish_reason, ..self.facts.clone() })
    }
}

/// In any of the places where servers put one.
fn error_in(value: &Value) -> Option<&Value> {
    let places = [&value["error"], &value[0]["error"], &value["choices"][0]["error"], &value["x_groq"]["error"]];
    let is_one_itself = value["object"] == "error" || value["type"] == "error";
    places.into_iter().find(|error| !error.is_null()).or(is_one_itself.then_some(value))
}

fn ends_in_a_loop(text: &str) -> bool {
    let repeats = |text: &[u8], period: usize| {
        let tail = text.len().checked_sub(period * LOOP_LENGTH).map(|start| &text[start..]);
        tail.is_some_and(|tail| tail[period..] == tail[..tail.len() - period])
    };
    let squeezed: String = text.split_whitespace().collect();
    (1..=32).any(|period| repeats(text.as_bytes(), period) || repeats(squeezed.as_bytes(), period))
}
