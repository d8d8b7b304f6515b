//! How each agent is started without a terminal, and where its final message is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::bridge::{BASE_URL, KEY};
use crate::sandbox::{Ending, Finished, Task, find_program};
use crate::suite::Suite;

const PROMPT: &str = "{prompt}";
const AIDER_FLAGS: &str = "--yes-always --no-auto-commits --no-dirty-commits --no-gitignore --no-check-update --no-analytics \
    --no-show-model-warnings --no-show-release-notes --no-detect-urls --no-pretty --no-fancy-input";

#[derive(Clone, Copy, PartialEq)]
enum AgentKind {
    OpenCode,
    Aider,
    Custom,
}

pub struct Launch {
    kind: AgentKind,
    program: PathBuf,
    arguments: Vec<String>,
    /// The files that the arguments name, such as a script.
    files: Vec<PathBuf>,
}

/// In one pass, so that a question may itself hold such a word.
pub(super) fn filled(text: &str, question: &str, model: Option<&str>) -> String {
    let part = |part: &str| part.replace("{base_url}", BASE_URL).replace("{model}", model.unwrap_or_default());
    text.split(PROMPT).map(part).collect::<Vec<_>>().join(question)
}

impl Launch {
    /// `words` is a known name or a command.
    pub fn new(words: &[String], suite: &Suite) -> Result<Self> {
        let file =
            |word: &str| std::path::absolute(suite.named_path(Path::new(word))).ok().filter(|file| file.is_file());
        let words = match words {
            [line] if line.contains(' ') && file(line).is_none() => {
                shlex::split(line).context("a quote in the command is not closed")?
            }
            _ => words.to_vec(),
        };
        let Some((name, arguments)) = words.split_first() else { bail!("the command is empty") };
        let (kind, install) = match (name.as_str(), arguments) {
            ("opencode", []) => (AgentKind::OpenCode, "Install it with `npm install -g opencode-ai`"),
            ("aider", []) => (AgentKind::Aider, "Install it with `pipx install aider-chat`"),
            _ => (AgentKind::Custom, "Install it or give its path; the agents known by name are opencode and aider"),
        };
        let program = if name.contains('/') { file(name) } else { find_program(name).or_else(|| file(name)) };
        let program = program.with_context(|| format!("there is no program `{name}`. {install}"))?;
        // Only what looks like a path: a word such as `run` must not turn into a file of that name.
        let named = |word: &String| file(word).filter(|_| word.contains(['/', '.']));
        let files = arguments.iter().filter_map(named).collect();
        let arguments =
            arguments.iter().map(|word| named(word).map_or(word.clone(), |file| file.to_string_lossy().into_owned()));
        Ok(Self { kind, program, arguments: arguments.collect(), files })
    }

    pub fn name(&self) -> String {
        self.program.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn needs_an_endpoint(&self) -> bool {
        self.kind != AgentKind::Custom
    }

    pub(super) fn task(&self, question: &str, model: Option<&str>) -> Task {
        let name = model.unwrap_or_default();
        let words = |line: &str| line.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let (arguments, variables, has_prompt) = match self.kind {
            AgentKind::OpenCode => {
                let options = json!({ "baseURL": BASE_URL, "apiKey": KEY });
                let provider =
                    json!({ "npm": "@ai-sdk/openai-compatible", "options": options, "models": { name: {} } });
                let settings = json!({ "provider": { "relay": provider }, "autoupdate": false, "share": "disabled", "snapshot": false });
                let offline = ["MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"]
                    .map(|part| (format!("OPENCODE_DISABLE_{part}"), "1".to_owned()));
                let variables =
                    offline.into_iter().chain([("OPENCODE_CONFIG_CONTENT".to_owned(), settings.to_string())]);
                // With a title given, no request is spent on inventing one.
                (
                    [words("run --format json --title task -m"), vec![format!("relay/{name}")]].concat(),
                    variables.collect(),
                    false,
                )
            }
            AgentKind::Aider => {
                let own = vec![format!("--model=openai/{name}"), format!("--message={question}")];
                (
                    [own, words(AIDER_FLAGS)].concat(),
                    vec![("LITELLM_LOCAL_MODEL_COST_MAP".to_owned(), "True".to_owned())],
                    true,
                )
            }
            AgentKind::Custom => {
                let arguments = self.arguments.iter().map(|word| filled(word, question, model)).collect();
                (arguments, Vec::new(), self.arguments.iter().any(|word| word.contains(PROMPT)))
            }
        };
        Task {
            command: [self.program.clone().into()].into_iter().chain(arguments.into_iter().map(Into::into)).collect(),
            input: if has_prompt { String::new() } else { question.to_owned() },
            variables,
            read_only: self.files.clone(),
            programs: vec![self.program.clone()],
            ..Task::default()
        }
    }

    /// For a run in which it neither asked the model nor changed a file.
    pub(super) fn failed_to_start(&self, finished: &Finished) -> bool {
        let lacks_a_library = ["ModuleNotFoundError", "Cannot find module", "ERR_MODULE_NOT_FOUND"]
            .iter()
            .any(|it| finished.messages.contains(it));
        let lacks_a_part = matches!(finished.ending, Ending::Status(126 | 127))
            || lacks_a_library && finished.ending != Ending::Status(0);
        self.kind != AgentKind::Custom || lacks_a_part && finished.output.trim().is_empty()
    }

    /// `last_text` is the last that the model said.
    pub(super) fn final_message(&self, finished: &Finished, last_text: &str) -> String {
        let event = |line| serde_json::from_str::<Value>(line).ok().filter(|event| event["type"] == "text");
        match self.kind {
            AgentKind::OpenCode => {
                let said = finished.output.lines().rev().find_map(event);
                said.as_ref().and_then(|event| event["part"]["text"].as_str()).unwrap_or(last_text).to_owned()
            }
            AgentKind::Aider => last_text.to_owned(),
            AgentKind::Custom => finished.output.clone(),
        }
    }

    /// What OpenCode ended on, as when it could not read a reply. The model's own mistakes come back to it as tool results.
    pub(super) fn last_error(&self, finished: &Finished) -> Option<String> {
        let last = finished.output.lines().rev().find_map(|line| serde_json::from_str::<Value>(line).ok())?;
        let error = Some(&last["error"]).filter(|_| self.kind == AgentKind::OpenCode && last["type"] == "error")?;
        Some(error["data"]["message"].as_str().map_or_else(|| error.to_string(), str::to_owned))
    }

    pub(super) fn permission_requests(&self, finished: &Finished) -> Option<usize> {
        let notices = finished.messages.lines().chain(finished.output.lines().filter(|line| !line.starts_with('{')));
        (self.kind == AgentKind::OpenCode).then(|| notices.filter(|line| line.contains("permission requested")).count())
    }
}
