//! A scripted HTTP server on loopback, which can misbehave in the ways that real ones do.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    /// How many chats came before it.
    pub number: usize,
    pub time: Instant,
}

impl Request {
    pub fn prompt(&self) -> &str {
        self.body["messages"].as_array().and_then(|all| all.last()?["content"].as_str()).unwrap_or_default()
    }

    fn is_chat(&self) -> bool {
        self.body.get("messages").is_some()
    }
}

#[derive(Default)]
pub struct Response {
    head: String,
    /// Each is sent after its pause.
    parts: Vec<(Duration, Vec<u8>)>,
}

/// An event of a stream, with a piece of the answer.
pub fn delta(text: &str) -> Value {
    json!({ "choices": [{ "delta": { "content": text } }] })
}

pub fn finish() -> Value {
    json!({ "choices": [{ "delta": {}, "finish_reason": "stop" }] })
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let head = format!("HTTP/1.1 {status} Status\r\nconnection: close\r\ncontent-type: {content_type}\r\n");
        Self { head, parts: vec![(Duration::ZERO, body.into())] }
    }

    /// The connection is closed without a byte.
    pub fn dropped() -> Self {
        Self::default()
    }

    pub fn events(events: &[Value]) -> Self {
        Self::new(200, "text/event-stream", events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>())
    }

    pub fn lines(lines: &[Value]) -> Self {
        Self::new(200, "application/x-ndjson", lines.iter().map(|line| format!("{line}\n")).collect::<String>())
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self { head: format!("{}{name}: {value}\r\n", self.head), ..self }
    }

    pub fn then(mut self, pause_ms: u64, bytes: impl Into<Vec<u8>>) -> Self {
        self.parts.push((Duration::from_millis(pause_ms), bytes.into()));
        self
    }

    pub fn then_event(self, pause_ms: u64, event: Value) -> Self {
        self.then(pause_ms, format!("data: {event}\n\n"))
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({ "error": { "message": message } }))
    }

    pub fn answer(text: &str) -> Self {
        Self::ending(text, "stop")
    }

    pub fn ending(text: &str, finish_reason: &str) -> Self {
        let choice = json!({ "message": { "role": "assistant", "content": text }, "finish_reason": finish_reason });
        Self::json(200, json!({ "choices": [choice], "usage": { "prompt_tokens": 100, "completion_tokens": 10 } }))
    }
}

type Script = dyn Fn(&Request) -> Response + Send + Sync;

pub struct Server {
    pub origin: String,
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// The script gets the chats; anything else is not found.
    pub fn new(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::for_every_path(move |request| if request.is_chat() { script(request) } else { Response::error(404, "") })
    }

    pub fn saying(answer: &'static str) -> Self {
        Self::new(move |_| Response::answer(answer))
    }

    pub fn for_every_path(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let (script, requests): (Arc<Script>, _) = (Arc::new(script), Arc::<Mutex<Vec<Request>>>::default());
        let log = requests.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (script, log) = (script.clone(), log.clone());
                std::thread::spawn(move || serve(stream, &*script, &log));
            }
        });
        Self { url: format!("{origin}/v1"), origin, requests }
    }

    /// Returns once that many chats have arrived.
    pub fn await_chats(&self, count: usize) {
        let start = Instant::now();
        while self.chats().len() < count {
            assert!(start.elapsed() < Duration::from_secs(60), "only {} chats came", self.chats().len());
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn chats(&self) -> Vec<Request> {
        self.requests.lock().unwrap().iter().filter(|request| request.is_chat()).cloned().collect()
    }
}

fn serve(mut stream: TcpStream, script: &Script, log: &Mutex<Vec<Request>>) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let fields = head.iter().filter_map(|line| line.split_once(": "));
    let headers: BTreeMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let request = {
        let mut log = log.lock().unwrap();
        let (path, body) = (head.first()?.split(' ').nth(1)?.into(), serde_json::from_slice(&body).unwrap_or_default());
        let number = log.iter().filter(|request| request.is_chat()).count();
        log.push(Request { path, headers, body, number, time: Instant::now() });
        log.last()?.clone()
    };
    let response = script(&request);
    response.parts.first()?;
    stream.write_all(format!("{}\r\n", response.head).as_bytes()).ok()?;
    response.parts.iter().try_for_each(|(pause, bytes)| {
        std::thread::sleep(*pause);
        stream.write_all(bytes).ok()
    })
}
