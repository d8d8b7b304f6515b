//! Passes one reply from the endpoint on to the agent.
//!
//! A stream is forwarded in whole lines, so that a key which the server echoes is redacted even if the network splits
//! it between two chunks. A reply that is not a stream is read completely first, so that a fault in it can still be
//! retried. On the way, events that agents cannot read are dropped, and a missing finish reason is supplied.

use std::cell::Cell;
use std::io;
use std::rc::Rc;

use futures_util::{StreamExt, stream};
use hyper::Response;
use hyper::body::Frame as BodyFrame;
use serde_json::json;

use super::traffic::PendingRequest;
use super::{Body, whole};
use crate::endpoint::Client;
use crate::endpoint::fault::{self, Fault, FaultKind};
use crate::endpoint::framing::{Frame, Framer};
use crate::endpoint::http::LONGEST_FRAME;
use crate::endpoint::reply_builder::ReplyBuilder;
use crate::endpoint::secrets::Secrets;

pub struct ForwardedReply {
    source: reqwest::Response,
    secrets: Secrets,
    /// The relay asked for the token counts, and the agent may not expect an event without choices.
    hides_usage: bool,
    gives_finish_reasons: Rc<Cell<bool>>,
    framer: Framer,
    builder: ReplyBuilder,
    /// What has arrived and is not yet passed on.
    held: Vec<u8>,
    fault: Option<Fault>,
    has_ended: bool,
}

impl ForwardedReply {
    /// A reply that is no stream is read whole here, so that a fault in it can still be tried again.
    pub async fn open(
        source: reqwest::Response,
        client: &Client<'_>,
        hides_usage: bool,
        waiting: &PendingRequest,
    ) -> Result<Self, Fault> {
        let (framer, builder, secrets) =
            (Framer::default(), ReplyBuilder::new(client.gives_finish_reasons.get()), client.secrets.clone());
        let mut forwarded = Self {
            source,
            secrets,
            hides_usage,
            gives_finish_reasons: client.gives_finish_reasons.clone(),
            framer,
            builder,
            held: Vec::new(),
            fault: None,
            has_ended: false,
        };
        while !forwarded.has_ended && !forwarded.framer.is_events() {
            forwarded.receive().await?;
        }
        if !forwarded.framer.is_events() {
            forwarded
                .builder
                .check_whole()
                .inspect_err(|fault| waiting.settle(&forwarded.builder, Some(fault.clone())))?;
        }
        Ok(forwarded)
    }

    async fn receive(&mut self) -> Result<(), Fault> {
        match self.source.chunk().await.map_err(fault::of_transport)? {
            Some(bytes) => self.held.extend_from_slice(&bytes),
            None => self.has_ended = true,
        }
        if self.held.len() > LONGEST_FRAME {
            return Err(Fault::new(FaultKind::Rejected, "the reply went on without end".into()));
        }
        if self.has_ended && !self.framer.is_events() {
            let frames = self.framer.push(&self.held).into_iter().chain(self.framer.finish());
            frames.for_each(|frame| self.builder.take(frame));
            return Ok(());
        }
        self.framer.sniff(&self.held);
        Ok(())
    }

    /// The whole lines that are held; at the end, all.
    fn take_lines(&mut self) -> String {
        let end = if self.has_ended {
            self.held.len()
        } else {
            self.held.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1)
        };
        let (lines, mut passed): (Vec<u8>, _) = (self.held.drain(..end).collect(), String::new());
        for line in String::from_utf8_lossy(&lines).split_inclusive('\n') {
            let frames = self.framer.push(format!("{}\n", line.trim_end()).as_bytes());
            let is_usage = |frame: &Frame| matches!(frame, Frame::Value(value) if value["usage"].is_object() && value["choices"][0].is_null());
            // Without a finish reason, an agent would ask again and again.
            if matches!(frames[..], [Frame::Done]) && !self.builder.has_finished() && !self.gives_finish_reasons.get() {
                let reason = if self.builder.tool_calls.count() > 0 { "tool_calls" } else { "stop" };
                passed += &format!(
                    "data: {}\n\n",
                    json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] })
                );
            }
            // Few agents can read a keep-alive that comes as data.
            if !frames.iter().any(|frame| matches!(frame, Frame::KeepAlive) || self.hides_usage && is_usage(frame)) {
                passed += line;
            }
            frames.into_iter().for_each(|frame| self.builder.take(frame));
        }
        self.gives_finish_reasons.update(|has| has || self.builder.facts().finish_reason.is_some());
        self.secrets.in_answer(&passed)
    }

    pub fn into_response(self, waiting: PendingRequest) -> Response<Body> {
        if !self.framer.is_events() {
            waiting.note_progress();
            waiting.settle(&self.builder, None);
            return whole(200, self.secrets.in_answer(&String::from_utf8_lossy(&self.held)));
        }
        let pieces =
            stream::unfold(Some(Streaming { forwarded: self, waiting }), async |streaming| streaming?.next().await);
        let response = Response::builder().header("content-type", "text/event-stream");
        response
            .body(Body::new(pieces.map(|text| text.map(|text| BodyFrame::data(text.into()))).boxed_local()))
            .expect("valid")
    }
}

struct Streaming {
    forwarded: ForwardedReply,
    waiting: PendingRequest,
}

impl Streaming {
    async fn next(mut self) -> Option<(io::Result<String>, Option<Self>)> {
        loop {
            let size = self.forwarded.builder.size() + self.forwarded.builder.tool_calls.count();
            let lines = self.forwarded.take_lines();
            if self.forwarded.builder.size() + self.forwarded.builder.tool_calls.count() > size {
                self.waiting.note_progress();
            }
            if self.forwarded.has_ended || self.forwarded.builder.is_over {
                self.forwarded.fault = self.forwarded.fault.take().or(self.forwarded.builder.check_whole().err());
                // The blank line that ends the last event may not have come yet.
                return Some((Ok(lines + "\n"), None));
            } else if !lines.is_empty() {
                return Some((Ok(lines), Some(self)));
            } else if let Err(fault) = self.forwarded.receive().await {
                self.forwarded.fault = Some(fault).filter(|_| !self.forwarded.builder.has_finished());
                return Some((Err(io::Error::other("the endpoint broke off")), None));
            }
        }
    }
}

/// Also when the agent hangs up, as many do at the finish reason.
impl Drop for Streaming {
    fn drop(&mut self) {
        self.waiting
            .settle(&self.forwarded.builder, self.forwarded.builder.fault().cloned().or(self.forwarded.fault.take()));
    }
}
