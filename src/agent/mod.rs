//! Runs a coding agent, such as OpenCode or Aider, on one case.
//!
//! The agent gets the question and a folder with the buggy code (`folder`), and is started in the sandbox without a
//! terminal (`launch`). Its answer is the diff of that folder, together with its final message. It reaches the model
//! through `endpoint::Relay`, by way of `bridge`, so it needs neither the API key nor a network.
//!
//! An agent that fails because its endpoint did has not given a wrong answer. This module tells the two apart, and
//! records an outage as an error, which the next run asks again.

pub mod bridge;
mod folder;
mod launch;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::UnixListener;
use tokio::task::spawn_blocking;

use self::folder::Folder;
pub use self::folder::Start;
pub use self::launch::Launch;
use crate::endpoint::{Client, Dispatcher, Exchange, Model, RateLimiter, Relay, Status, Stop, Traffic, seconds};
use crate::sandbox::{Ending, Finished, Network, Sandbox, Task};
use crate::suite::results::agent_work::{AgentActivity, Work};
use crate::suite::results::answers::{Reply, Sampling};

const LONGEST_SILENCE: Duration = Duration::from_secs(180);
const LONGEST_MESSAGE: usize = 64 << 10;
const LONGEST_TRANSCRIPT_PART: usize = 256 << 10;

pub struct Agent {
    pub launch: Launch,
    /// None for one that needs no endpoint, or brings its own.
    pub model: Option<Model>,
    /// If so, every request goes out under the model's name, whichever the agent gives.
    pub names_the_model: bool,
    pub timeout: Duration,
    pub read_only: Vec<PathBuf>,
    pub has_network: bool,
    pub variables: Vec<(String, String)>,
    /// As they are recorded, with the model's.
    pub settings: Sampling,
}

/// Ends the agent when the run is interrupted.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

impl Agent {
    pub async fn ask(
        &self,
        start: Start,
        sandbox: &Arc<Sandbox>,
        client: Option<&Client<'_>>,
        limiter: &RateLimiter,
        dispatcher: &Dispatcher,
        on_status: &dyn Fn(Status),
    ) -> Result<Exchange> {
        let (task, settings) = (self.task(&start.question)?, self.settings_in(sandbox));
        let scratch = sandbox.scratch()?;
        let folder = Arc::new(
            spawn_blocking(|| Folder::prepare(scratch, start)).await?.context("cannot prepare the agent's folder")?,
        );
        let socket = UnixListener::bind(folder.scratch.temporary().join(bridge::SOCKET));
        let socket = socket.context("cannot open the relay's socket. Set TMPDIR to a short path")?;
        let relay = client
            .map(|client| Relay::new(client, limiter, dispatcher, task.pause.clone(), self.names_the_model, on_status));
        let cancel_on_drop = CancelOnDrop(task.is_cancelled.clone());
        let (sandbox, own_folder) = (sandbox.clone(), folder.clone());
        let running = spawn_blocking(move || sandbox.run(&own_folder.scratch, &task));
        let relaying = async {
            if let Some(relay) = &relay {
                relay.serve(socket).await;
                cancel_on_drop.0.store(true, Relaxed);
            }
            std::future::pending().await
        };
        let finished = tokio::select! {
            finished = running => finished?.context("cannot start the agent")?,
            never = relaying => never,
        };
        let traffic = match relay {
            Some(relay) => Some(relay.close(self.patience(finished.ending)).await),
            None => None,
        };
        let changes = spawn_blocking(move || folder.changes()).await?;
        Ok(self.exchange(settings, &finished, traffic, changes))
    }

    /// As they are recorded.
    pub fn settings_in(&self, sandbox: &Sandbox) -> Sampling {
        let waiver = sandbox.is_waived().then(|| ("unsandboxed".into(), true.into()));
        self.settings.clone().into_iter().chain(waiver).collect()
    }

    /// How long a last request may have gone unanswered before the endpoint is to blame for this ending.
    fn patience(&self, ending: Ending) -> Option<Duration> {
        match ending {
            Ending::Timeout => Some(LONGEST_SILENCE.min(self.timeout / 2)),
            // It gave up waiting.
            Ending::Status(1..) => Some(Duration::from_secs(1)),
            _ => None,
        }
    }

    fn task(&self, question: &str) -> Result<Task> {
        let own_program = std::env::current_exe().context("cannot find this program's own file")?;
        let model = self.model.as_ref().map(|model| model.name.as_str());
        let mut task = self.launch.task(question, model);
        let port = model.map(|_| bridge::port()).transpose().context("cannot find a free port for the relay")?;
        if let Some(port) = port {
            task.command.splice(
                ..0,
                [own_program.clone().into(), bridge::COMMAND.into(), format!("--port={port}").into(), "--".into()],
            );
            task.variables.extend(bridge::variables());
        }
        task.variables
            .extend(self.variables.iter().map(|(name, value)| (name.clone(), launch::filled(value, question, model))));
        task.read_only.extend(self.read_only.iter().cloned().chain([own_program]));
        let network = if self.has_network { Network::Open } else { Network::RelayOnly(port) };
        Ok(Task { timeout: self.timeout, network, is_an_agent: true, ..task })
    }

    fn exchange(
        &self,
        mut settings: Sampling,
        finished: &Finished,
        traffic: Option<Traffic>,
        (diff, files_changed): (String, Vec<String>),
    ) -> Exchange {
        let is_counted = traffic.as_ref().is_some_and(|traffic| !self.has_network || traffic.requests > 0);
        let traffic = traffic.unwrap_or_default();
        settings.retain(|name, _| !traffic.left_out.contains(name));
        if traffic.has_reasoned {
            settings.entry("thinking".into()).and_modify(|is_on| *is_on = true.into());
        }
        let exchange = |reply, stop| Exchange::new(reply, settings.clone(), stop);
        let usage = Reply { latency_s: Some(seconds(finished.time)), ..traffic.usage };
        let was_idle = traffic.requests == 0 && files_changed.is_empty();
        if was_idle && self.launch.failed_to_start(finished) {
            let said = [&finished.messages, &finished.output]
                .into_iter()
                .find_map(|text| text.lines().rfind(|line| !line.trim().is_empty()));
            let error = format!(
                "the agent did not start ({})",
                self.without_secrets(end_of(said.unwrap_or("it printed nothing"), 400))
            );
            let cause =
                format!("{error}. Check `agent`, and name what it needs beyond its own program in `read_only`.");
            return exchange(Reply::error(error), Some(Stop::bad_setting(cause)));
        }
        let activity = AgentActivity {
            files_changed,
            requests: is_counted.then_some(traffic.requests),
            tool_calls: is_counted.then_some(traffic.tool_calls),
            permission_requests: self.launch.permission_requests(finished),
            exit_status: if let Ending::Status(status) = finished.ending { Some(status) } else { None },
            stopped_by: match finished.ending {
                Ending::Status(_) => None,
                Ending::Timeout => Some("timeout".into()),
                Ending::Limit(limit) => Some(limit.to_string()),
            },
        };
        let parts =
            [("output", &finished.output), ("errors", &finished.messages), ("conversation", &traffic.conversation)];
        let part = |(title, text): &(&str, &String)| {
            format!("=== {title}\n{}\n", end_of(text.trim_end(), LONGEST_TRANSCRIPT_PART))
        };
        let transcript: String = parts.iter().filter(|(_, text)| !text.trim().is_empty()).map(part).collect();
        let message = self.launch.final_message(finished, &traffic.last_text);
        let work = Work { diff: self.without_secrets(&diff), activity, transcript: self.without_secrets(&transcript) };
        let own_error = self.launch.last_error(finished).filter(|_| !traffic.has_overflowed);
        let own_error =
            own_error.map(|error| (format!("the agent ended with an error: {}", end_of(&error, 400)), None));
        if let Some((error, stop)) = traffic.outage.or(own_error) {
            let work = Some(work).filter(|work| !work.diff.is_empty());
            return exchange(Reply { error: Some(self.without_secrets(&error)), work, ..usage }, stop);
        }
        exchange(
            Reply {
                answer: Some(self.without_secrets(end_of(message.trim(), LONGEST_MESSAGE))),
                work: Some(work),
                ..usage
            },
            None,
        )
    }

    /// An agent with a login of its own may print it.
    fn without_secrets(&self, text: &str) -> String {
        let is_secret = |(name, value): &&(String, String)| {
            value.len() >= 8 && ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|it| name.contains(it))
        };
        self.variables.iter().filter(is_secret).fold(text.to_owned(), |text, (_, value)| text.replace(value, "[key]"))
    }
}

fn end_of(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}
