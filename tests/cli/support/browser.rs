//! Headless Chromium, driven through its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use wait_timeout::ChildExt;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --remote-debugging-pipe";

/// A browser that stops answering must fail its test, and not hold up all the others.
const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Browser {
    child: Child,
    replies: Receiver<Vec<u8>>,
    session: Value,
    pub events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    pub fn open(page: &Path) -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", r#"exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"]);
        command.args(FLAGS.split(' ')).arg(format!("--user-data-dir={}", profile.path().display()));
        // SAFETY: it has no preconditions. As root, Chromium starts only without its own sandbox.
        command.args((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (messages, (sender, replies)) = (BufReader::new(child.stdout.take().unwrap()).split(0), mpsc::channel());
        std::thread::spawn(move || messages.map_while(Result::ok).try_for_each(|message| sender.send(message)));
        let mut browser = Self { child, replies, session: Value::Null, events: Vec::new(), _profile: profile };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        browser.session =
            browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))["sessionId"].take();
        for domain in ["Network", "Runtime", "Page"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        browser.wait_until("document.URL.startsWith('file:') && document.readyState == 'complete'");
        browser
    }

    pub fn wait_until(&mut self, condition: &str) {
        let start = Instant::now();
        while self.value(condition) != true {
            assert!(start.elapsed() < TIMEOUT, "never true: {condition}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut message = json!({ "id": 1, "method": method, "params": params });
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        self.child.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes()).unwrap();
        loop {
            let bytes = self.replies.recv_timeout(TIMEOUT).unwrap_or_else(|error| {
                panic!("Chromium, which scripts/test.sh installs, did not answer {message}: {error}")
            });
            let mut reply: Value = serde_json::from_slice(&bytes).unwrap();
            if reply["id"] == 1 {
                return reply["result"].take();
            }
            self.events.push(reply);
        }
    }

    pub fn value(&mut self, expression: &str) -> Value {
        let params = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        self.call("Runtime.evaluate", params)["result"]["value"].take()
    }

    pub fn text(&mut self, selector: &str) -> String {
        self.value(&format!("document.querySelector({selector:?}).innerText")).as_str().unwrap().to_owned()
    }

    /// With the mouse, so that it must be in sight and uncovered.
    pub fn click(&mut self, selector: &str) {
        let find = format!("document.querySelector({selector:?})");
        self.value(&format!("{find}.scrollIntoView({{ block: 'center' }})"));
        self.settle();
        let at = self.value(&format!(
            "(box => [box.x + box.width / 2, box.y + box.height / 2])({find}.getBoundingClientRect())"
        ));
        let at = [0, 1].map(|axis| at[axis].as_f64().unwrap() as u32);
        self.drag(at, at);
    }

    /// Lets the page draw what has changed.
    pub fn settle(&mut self) {
        self.value("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
    }

    pub fn drag(&mut self, from: [u32; 2], to: [u32; 2]) {
        for (kind, [x, y]) in [("mousePressed", from), ("mouseMoved", to), ("mouseReleased", to)] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 }),
            );
        }
    }

    pub fn turn_wheel(&mut self, [x, y]: [u32; 2], pixels_down: u32) {
        let event = json!({ "type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": pixels_down });
        self.call("Input.dispatchMouseEvent", event);
        self.settle();
    }

    pub fn press(&mut self, key: &str, code: u8) {
        let text = if key == "Enter" { "\r" } else { "" };
        for kind in ["keyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text }),
            );
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends when its pipe does.
        drop(self.child.stdin.take());
        if !matches!(self.child.wait_timeout(TIMEOUT), Ok(Some(_))) {
            let _ = self.child.kill().and_then(|()| self.child.wait());
        }
    }
}
