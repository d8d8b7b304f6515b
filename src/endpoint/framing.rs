//! Cuts a body into JSON values, whether it is an event stream, JSON lines or one document.

use serde_json::Value;

#[derive(Debug)]
pub enum Frame {
    Value(Value),
    /// The `[DONE]` that ends an event stream.
    Done,
    /// An event that only holds the connection open.
    KeepAlive,
    /// The data of an event that is marked as an error.
    Error(String),
    Garbled(String),
}

#[derive(Default)]
pub struct Framer {
    pending: Vec<u8>,
    /// Told by the first byte, since servers mislabel their bodies.
    is_events: Option<bool>,
    has_begun: bool,
    /// The data lines of an event that does not parse yet.
    event: String,
    /// The type of that event, if it has one.
    event_type: String,
}

fn is_keep_alive(word: &str) -> bool {
    let word = word.trim_matches(['[', ']']).replace(['-', '_'], "").to_lowercase();
    word.starts_with(':') || ["ping", "keepalive", "heartbeat"].contains(&word.as_str())
}

/// Nothing, while what has come could still be the start of a byte-order mark.
fn without_padding(bytes: &[u8]) -> &[u8] {
    let (start, mark) = (bytes.trim_ascii_start(), "\u{feff}".as_bytes());
    if mark.starts_with(start) { &[] } else { start.strip_prefix(mark).unwrap_or(start).trim_ascii_start() }
}

impl Framer {
    pub fn is_events(&self) -> bool {
        self.is_events == Some(true)
    }

    pub fn held_bytes(&self) -> usize {
        self.pending.len() + self.event.len()
    }

    /// Tells the kind of body from its start, and takes nothing in.
    pub fn sniff(&mut self, start: &[u8]) {
        self.is_events = self.is_events.or(without_padding(start).first().map(|first| b":deir".contains(first)));
    }

    pub fn push(&mut self, bytes: &[u8]) -> Vec<Frame> {
        self.pending.extend_from_slice(bytes);
        if !self.has_begun {
            let start = without_padding(&self.pending).to_vec();
            if start.is_empty() {
                return Vec::new();
            }
            self.sniff(&start);
            (self.pending, self.has_begun) = (start, true);
        }
        match bytes.iter().rposition(|byte| *byte == b'\n') {
            Some(at) if self.is_events() => self.events(self.pending.len().saturating_sub(bytes.len() - at - 1)),
            Some(_) => self.documents(),
            None => Vec::new(),
        }
    }

    /// What is left when the body has ended.
    pub fn finish(&mut self) -> Vec<Frame> {
        let mut frames = if self.is_events() { self.events(self.pending.len()) } else { self.documents() };
        frames.extend(self.end_event());
        let rest = String::from_utf8_lossy(&self.pending).into_owned();
        frames.extend((!rest.trim().is_empty()).then_some(Frame::Garbled(rest)));
        frames
    }

    fn events(&mut self, end: usize) -> Vec<Frame> {
        let lines: Vec<u8> = self.pending.drain(..end).collect();
        let mut frames = Vec::new();
        for line in String::from_utf8_lossy(&lines).lines() {
            if let Some(data) = line.strip_prefix("data:") {
                self.event.push_str(data.trim());
                let frame = match serde_json::from_str(&self.event) {
                    _ if self.event == "[DONE]" && self.event_type != "error" => Some(Frame::Done),
                    Ok(_) if self.event_type == "error" => Some(Frame::Error(self.event.clone())),
                    Ok(value) => Some(Frame::Value(value)),
                    Err(_) => {
                        (is_keep_alive(&self.event) || is_keep_alive(&self.event_type)).then_some(Frame::KeepAlive)
                    }
                };
                if let Some(frame) = frame {
                    self.event.clear();
                    frames.push(frame);
                }
            } else if let Some(event_type) = line.strip_prefix("event:") {
                self.event_type = event_type.trim().to_lowercase();
            } else if let Some(cause) = line.strip_prefix("error:") {
                frames.push(Frame::Error(cause.to_owned()));
            } else if line.is_empty() {
                frames.extend(self.end_event());
            }
        }
        frames
    }

    /// What is left of an event at its end.
    fn end_event(&mut self) -> Option<Frame> {
        let (event_type, data) = (std::mem::take(&mut self.event_type), std::mem::take(&mut self.event));
        if event_type == "error" {
            Some(Frame::Error(data))
        } else {
            (!data.is_empty()).then_some(Frame::Garbled(data))
        }
    }

    fn documents(&mut self) -> Vec<Frame> {
        let end = self.pending.iter().rposition(|byte| b"}]".contains(byte)).map_or(0, |at| at + 1);
        let rest = self.pending.split_off(end);
        let text = String::from_utf8_lossy(&self.pending).into_owned();
        let mut values = serde_json::Deserializer::from_str(&text).into_iter();
        let frames = values.by_ref().map_while(Result::ok).map(Frame::Value).collect();
        self.pending = [&text.as_bytes()[values.byte_offset()..], &rest].concat();
        frames
    }
}
