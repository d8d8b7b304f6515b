//! The model that writes tests and questions. Each reply is journalled before it is used, and is paid for once.
//!
//! A case's rounds are plain blocking code on a thread of its own, since most of their time goes to running tests.
//! They send their requests to the one thread that talks to the endpoint, where the pacing and the budget are.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};

use anyhow::{Result, anyhow};
use futures_util::StreamExt;
use futures_util::stream::poll_fn;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{Event, OnEvent};
use crate::endpoint::{Client, Dispatcher, Model, RateLimiter, Status, Stop};
use crate::suite::results::answers::Reply;
use crate::suite::results::writer_journal::{Topic, WriterJournal};

/// The bytes of a prompt, unless the model's context is smaller. Ollama's context costs the user's own memory.
const ROOM: usize = 48_000;
const ROOM_ON_OLLAMA: usize = 24_000;
const REPLY_TOKENS: u64 = 4096;

pub struct Writer<'a> {
    pub model: &'a Model,
    pub journal: &'a WriterJournal,
    at_once: usize,
    requests: UnboundedSender<Request>,
    room: AtomicUsize,
    has_stopped: AtomicBool,
    usage: Mutex<Usage>,
}

struct Request {
    case: String,
    prompt: String,
    /// Dropped unused once the model must stop.
    reply_to: mpsc::Sender<Reply>,
}

/// Of the replies that one command got.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub requests: usize,
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
}

pub enum NoReply {
    /// The model is asked no further.
    Stopped,
    /// Another try may work.
    Failed(String),
    /// Another try would end the same way.
    Impossible(String),
}

pub fn usual_room(model: &Model) -> usize {
    if model.address.is_ollama() { ROOM_ON_OLLAMA } else { ROOM }
}

/// Lends a writer to `work`, and returns why the model was stopped, if it was.
pub fn with_writer<T: Send>(
    model: &Model,
    journal: &WriterJournal,
    at_once: usize,
    costs: &[f64],
    on_event: OnEvent,
    work: impl FnOnce(&Writer) -> Result<T> + Send,
) -> Result<(T, Usage, Option<Stop>)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let client = Client::new(model, usual_room(model))?;
    runtime.block_on(client.identify())?;
    let in_context = runtime.block_on(client.context_size()).map(|tokens| {
        let for_reply = model.count("max_tokens").unwrap_or(REPLY_TOKENS).min(tokens / 2);
        (tokens - for_reply) as usize * 5 / 2
    });
    let (requests, mut waiting) = unbounded_channel();
    let room = AtomicUsize::new(usual_room(model).min(in_context.unwrap_or(usize::MAX)));
    let writer = Writer {
        model,
        journal,
        at_once,
        requests,
        room,
        has_stopped: AtomicBool::new(false),
        usage: Mutex::default(),
    };
    let (dispatcher, limiter) = (Dispatcher::new(Some(model), costs), RateLimiter::default());
    let serve = async |Request { case, prompt, reply_to }| {
        let on_status = |status: Status| on_event(Event::Status(&case, status));
        let ask = async || Ok(client.ask(&prompt, &limiter, &dispatcher, &on_status).await);
        if let Ok(Some(exchange)) = dispatcher.send(&on_status, ask).await {
            drop(reply_to.send(exchange.reply));
        }
    };
    let (outcome, usage) = std::thread::scope(|scope| {
        // The requests end when the writer is dropped.
        let worker = scope.spawn(move || (work(&writer), writer.usage.lock().map(|usage| *usage).unwrap_or_default()));
        runtime.block_on(
            poll_fn(|context| waiting.poll_recv(context)).for_each_concurrent(None, |request| serve(request)),
        );
        worker.join().map_err(|_| anyhow!("a thread that worked on a case failed"))
    })?;
    Ok((outcome?, usage, dispatcher.into_stop()))
}

impl Writer<'_> {
    /// Works on as many items at a time as requests may be under way. Items are left out once the writer has stopped.
    pub fn each<T: Sync>(&self, items: &[T], work: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
        let next = AtomicUsize::new(0);
        let worker = || {
            while let Some(item) = items.get(next.fetch_add(1, Relaxed)).filter(|_| !self.has_stopped.load(Relaxed)) {
                work(item).inspect_err(|_| self.stop())?;
            }
            anyhow::Ok(())
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..self.at_once.min(items.len())).map(|_| scope.spawn(worker)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().map_err(|_| anyhow!("a thread failed"))?)
        })
    }

    pub fn stop(&self) {
        self.has_stopped.store(true, Relaxed);
    }

    /// `prompt` gets the bytes that it should keep within. It is asked for a shorter one if the server refuses it.
    pub fn ask(&self, topic: &Topic, round: usize, prompt: impl Fn(usize) -> String) -> Result<Result<Reply, NoReply>> {
        let mut text = prompt(self.room.load(Relaxed));
        loop {
            let Some(reply) = self.send(&topic.case, &text) else { return Ok(Err(NoReply::Stopped)) };
            if reply.answer.is_none() && reply.cost.is_some() {
                self.journal.add_failure(topic, &reply)?;
                self.usage.lock().into_iter().for_each(|mut usage| usage.add(&reply));
            }
            if let Some(reason_skipped) = &reply.skipped {
                let (room, shorter) = (text.len() / 2, prompt(text.len() / 2));
                if shorter.len() >= text.len() {
                    return Ok(Err(NoReply::Impossible(reason_skipped.trim_end_matches('.').to_owned())));
                }
                self.room.fetch_min(room, Relaxed);
                text = shorter;
            } else if reply.answer.is_none() {
                return Ok(Err(NoReply::Failed(reply.error.unwrap_or_default())));
            } else {
                self.journal.add_reply(topic, round, &reply)?;
                self.usage.lock().into_iter().for_each(|mut usage| usage.add(&reply));
                return Ok(Ok(reply));
            }
        }
    }

    fn send(&self, case: &str, prompt: &str) -> Option<Reply> {
        let (reply_to, reply) = mpsc::channel();
        if !self.has_stopped.load(Relaxed) {
            self.requests.send(Request { case: case.to_owned(), prompt: prompt.to_owned(), reply_to }).ok()?;
            return reply.recv().inspect_err(|_| self.stop()).ok();
        }
        None
    }
}

impl Usage {
    fn add(&mut self, reply: &Reply) {
        self.requests += 1;
        self.tokens = [self.tokens, reply.prompt_tokens, reply.completion_tokens]
            .into_iter()
            .flatten()
            .reduce(u64::saturating_add);
        self.cost = self.cost.into_iter().chain(reply.cost).reduce(|a, b| a + b);
    }
}
