//! `results/writer.jsonl`: every reply of a model that wrote tests or questions, so that none is paid for twice.
//!
//! A reply is found by its case and its round, and not by its prompt: a prompt quotes the output of tests, which
//! differs from run to run.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::answers::Reply;
use crate::suite::parse::Record;
use crate::suite::{FORMAT, NewerFormat, Suite, disk, read_text};

/// What a series of rounds is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Topic {
    pub model: String,
    pub case: String,
    /// `test` or `question`.
    pub task: String,
    /// Of what the model was told of the case. Once that changes, earlier replies no longer apply.
    pub case_hash: String,
}

#[derive(Clone, Default)]
pub struct Conversation {
    pub replies: Vec<Reply>,
    /// Those of earlier beginnings.
    pub superseded: Vec<Reply>,
    /// The limit on rounds under which it came to its end, if it has.
    pub ended_within: Option<usize>,
    costs_of_failures: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct WriterRecord {
    format: u32,
    #[serde(flatten)]
    topic: Topic,
    /// Counted from 1. A first round starts the conversation anew.
    #[serde(skip_serializing_if = "Option::is_none")]
    round: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reply: Option<Reply>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended_within: Option<usize>,
}

pub struct WriterJournal {
    path: PathBuf,
    conversations: Mutex<HashMap<Topic, Conversation>>,
    _lock: Option<File>,
}

impl WriterJournal {
    /// For a dry run.
    pub fn read(suite: &Suite) -> Result<Self> {
        let path = suite.path("results/writer.jsonl");
        let text = if path.exists() { read_text(&path)? } else { String::new() };
        let journal = Self { path, conversations: Mutex::default(), _lock: None };
        for (index, line) in text.lines().enumerate() {
            match Record::new(&journal.path, index + 1, line).generated_json() {
                Ok(line) => journal.take_in(line),
                Err(fault) if fault.is::<NewerFormat>() => return Err(fault),
                // A kill may have cut it short. Its request is made again.
                Err(_) => {}
            }
        }
        Ok(journal)
    }

    /// With the sole right to ask a model for this suite's tests.
    pub fn open(suite: &Suite) -> Result<Self> {
        let lock = File::open(suite.root()).with_context(|| format!("cannot open {}", suite.root().display()))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another bugreplay is having a model write for this suite. Wait for it to end.");
        }
        Ok(Self { _lock: Some(lock), ..Self::read(suite)? })
    }

    fn take_in(&self, line: WriterRecord) {
        let Ok(mut all) = self.conversations.lock() else { return };
        let conversation = all.entry(line.topic).or_default();
        conversation
            .costs_of_failures
            .extend(line.reply.iter().filter(|_| line.round.is_none()).flat_map(|it| it.cost));
        if let Some((round, reply)) = line.round.zip(line.reply) {
            let kept = round.saturating_sub(1).min(conversation.replies.len());
            conversation.superseded.extend(conversation.replies.drain(kept..));
            conversation.replies.push(reply);
        }
        conversation.ended_within = line.ended_within;
    }

    pub fn conversation(&self, topic: &Topic) -> Conversation {
        self.conversations.lock().ok().and_then(|all| all.get(topic).cloned()).unwrap_or_default()
    }

    /// What each of a model's replies about these cases has cost.
    pub fn costs(&self, model: &str, is_chosen: impl Fn(&str) -> bool) -> Vec<f64> {
        let Ok(all) = self.conversations.lock() else { return Vec::new() };
        let own = all.iter().filter(|(topic, _)| topic.model == model && is_chosen(&topic.case));
        own.flat_map(|(_, it)| it.replies.iter().filter_map(|reply| reply.cost).chain(it.costs_of_failures.clone()))
            .collect()
    }

    /// Whether the topic was taken up, and has not come to its end.
    pub fn is_open(&self, topic: &Topic) -> bool {
        self.conversations.lock().is_ok_and(|all| all.get(topic).is_some_and(|it| it.ended_within.is_none()))
    }

    /// Before any reply, so that a command that is cut short finds what it had set out to do.
    pub fn take_up(&self, topic: &Topic) -> Result<()> {
        self.append(WriterRecord { format: FORMAT, topic: topic.clone(), round: None, reply: None, ended_within: None })
    }

    pub fn add_reply(&self, topic: &Topic, round: usize, reply: &Reply) -> Result<()> {
        let (round, reply) = (Some(round), Some(reply.clone()));
        self.append(WriterRecord { format: FORMAT, topic: topic.clone(), round, reply, ended_within: None })
    }

    /// A request that got no answer, and was paid for all the same.
    pub fn add_failure(&self, topic: &Topic, reply: &Reply) -> Result<()> {
        self.append(WriterRecord {
            format: FORMAT,
            topic: topic.clone(),
            round: None,
            reply: Some(reply.clone()),
            ended_within: None,
        })
    }

    pub fn end(&self, topic: &Topic, most_rounds: usize) -> Result<()> {
        if !self.is_open(topic) && self.conversation(topic).ended_within.is_none_or(|rounds| rounds == most_rounds) {
            return Ok(());
        }
        let ended_within = Some(most_rounds);
        self.append(WriterRecord { format: FORMAT, topic: topic.clone(), round: None, reply: None, ended_within })
    }

    fn append(&self, line: WriterRecord) -> Result<()> {
        disk::append_line(&self.path, &serde_json::to_string(&line)?)?;
        self.take_in(line);
        Ok(())
    }
}
