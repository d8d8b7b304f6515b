//! Flags that several commands share.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;

use crate::project_tests::{TestCommand, Testing};
use crate::run::model_choice::{DEFAULT_RETRIES, ModelChoice};
use crate::suite::cases::catalog::Selection;
use crate::suite::cases::spec::stays_inside;
use crate::suite::results::label::Label;
use crate::suite::settings::ModelEntry;

const TEST_TIMEOUT_S: u64 = 300;
const TEST_BUDGET_S: u64 = 60;

#[derive(Args, Clone)]
#[command(next_help_heading = "Which cases")]
pub struct Cases {
    /// Include drafts
    #[arg(long)]
    drafts: bool,
    /// Only the cases in this TOML or JSON file (repeatable)
    #[arg(long = "cases", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Only this case (repeatable)
    #[arg(long, value_name = "ID")]
    only: Vec<String>,
    /// Only cases with this tag (repeatable)
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
}

impl From<Cases> for Selection {
    fn from(Cases { drafts, files, only, tags }: Cases) -> Self {
        Self { drafts, files, only, tags, spares_recall: false }
    }
}

#[derive(Args, Clone, Default)]
pub struct ExtraCases {
    /// Also read this file of cases, if the run was made with --cases (repeatable)
    #[arg(long = "cases", value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

/// For a command that reads results.
#[derive(Args, Clone, Default)]
pub struct Viewed {
    /// Only cases with this tag, such as a repository's name (repeatable)
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    #[command(flatten)]
    pub extra: ExtraCases,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "The project's tests")]
pub struct Tests {
    /// The command that runs them. {tests} stands for the test files that a fix touched [default: detected for
    /// each fix]
    #[arg(long, value_name = "CMD")]
    pub test_command: Option<String>,
    /// The JUnit report that the command writes, or a folder of them [default: an .xml file that it names]
    #[arg(long, value_name = "PATH", requires = "test_command")]
    test_junit: Option<String>,
    /// Give up on a fix whose tests take longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = TEST_TIMEOUT_S, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    test_timeout: u64,
    /// Spend about this long measuring each test's strength, by running it on broken copies of the fix
    #[arg(long, value_name = "SECONDS", default_value_t = TEST_BUDGET_S)]
    test_budget: u64,
}

impl Default for Tests {
    fn default() -> Self {
        Self { test_command: None, test_junit: None, test_timeout: TEST_TIMEOUT_S, test_budget: TEST_BUDGET_S }
    }
}

impl Tests {
    pub fn testing(&self) -> Result<Testing> {
        let (command, junit) = (self.test_command.as_deref(), self.test_junit.as_deref());
        if command.is_some_and(|it| it.trim().is_empty()) || junit.is_some_and(|path| !stays_inside(path)) {
            bail!("--test-command needs a shell command, and --test-junit a path inside the repository. Correct them.");
        }
        Ok(Testing {
            given: command.map(|command| TestCommand::new(command, junit)),
            timeout: Duration::from_secs(self.test_timeout),
            budget: Duration::from_secs(self.test_budget),
        })
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Which models")]
pub struct Models {
    /// A [models.NAME] entry, a model id, control:fix or control:unchanged (repeatable) [default: EVAL_MODEL]
    #[arg(short = 'm', long = "model", value_name = "NAME")]
    names: Vec<String>,
    /// A base URL, or a preset such as ollama, llamacpp, lmstudio, openrouter or groq [default: EVAL_ENDPOINT]
    #[arg(long, value_name = "URL|PRESET")]
    endpoint: Option<String>,
    /// Run each model inside this coding agent
    #[arg(long, value_name = "NAME", value_parser = ["opencode", "aider"])]
    agent: Option<String>,
    /// The name under which answers and verdicts are stored in results/ [default: the name given to -m]
    #[arg(long)]
    label: Option<Label>,
    /// The most tokens that a reply may have [default: the server's limit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    /// The sampling temperature [default: 0]
    #[arg(long, value_name = "T")]
    temperature: Option<f64>,
    /// The sampling seed, for servers that take one
    #[arg(long, value_name = "N")]
    seed: Option<i64>,
    /// Give up on a request when nothing arrives for this long. For an agent, the time allowed for each case
    /// [default: 180, or 600 for an agent]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// How many times to retry after a temporary error, such as a dropped connection
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RETRIES)]
    retries: u32,
    /// Ask for structured output: JSON with the explanation and the code
    #[arg(long)]
    structured: bool,
    /// Switch the model's reasoning off
    #[arg(long)]
    no_thinking: bool,
    /// A system prompt
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// Ollama's context size, in tokens [default: sized to fit the cases]
    #[arg(long, value_name = "N")]
    num_ctx: Option<u32>,
    /// Have Ollama unload the model first, and time the load
    #[arg(long)]
    cold_start: bool,
    /// Start no more requests than this in a minute
    #[arg(long, value_name = "N")]
    requests_per_minute: Option<f64>,
    /// Send and receive no more tokens than this in a minute [default: the limit that the server states]
    #[arg(long, value_name = "N")]
    tokens_per_minute: Option<NonZeroU64>,
    /// When the daily quota is used up, wait until it resets and then continue
    #[arg(long)]
    wait: bool,
    /// Stop before a model's run costs more than this
    #[arg(long, value_name = "DOLLARS")]
    max_cost: Option<f64>,
}

impl From<Models> for ModelChoice {
    fn from(models: Models) -> Self {
        let flags = ModelEntry {
            endpoint: models.endpoint,
            agent: models.agent.into_iter().collect(),
            max_tokens: models.max_tokens,
            temperature: models.temperature,
            seed: models.seed,
            timeout: models.timeout,
            structured: models.structured.then_some(true),
            thinking: models.no_thinking.then_some(false),
            system: models.system,
            num_ctx: models.num_ctx,
            cold_start: models.cold_start.then_some(true),
            requests_per_minute: models.requests_per_minute,
            tokens_per_minute: models.tokens_per_minute,
            max_cost: models.max_cost,
            ..ModelEntry::default()
        };
        Self { names: models.names, label: models.label, flags, retries: models.retries, waits_for_quota: models.wait }
    }
}
