//! `bugreplay doctor`.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};
use clap::Args;
use console::Style;
use serde_json::json;

use crate::cli::output::terminal::{counted, quoted, say_json, say_styled};
use crate::cli::{Context, Exit};
use crate::endpoint::{Client, Model, PROBE_TOKENS, PROBE_TOKENS_FOR_THINKING};
use crate::grade::compiler_language;
use crate::machine;
use crate::run::model_choice::ModelChoice;
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::{Selection, State};
use crate::suite::results::Results;
use crate::suite::results::answers::Runs;
use crate::suite::results::overrules::Overrules;
use crate::suite::settings::repos::LOCAL_FILE;
use crate::syntax::Language;

#[derive(Args)]
pub struct Flags {
    /// Send this model one tiny request, and report refused settings and wrong token counts (repeatable)
    /// [default: EVAL_MODEL]
    #[arg(short = 'm', long = "model", value_name = "NAME")]
    names: Vec<String>,
    /// A base URL or a preset. Without -m, it is only asked for its list of models [default: EVAL_ENDPOINT]
    #[arg(long, value_name = "URL|PRESET")]
    endpoint: Option<String>,
}

/// `settings_fault` is why the settings could not be read, if so.
pub fn run(context: &Context, flags: Flags, settings_fault: Option<anyhow::Error>) -> Result<Exit> {
    let mut is_well = true;
    let mut tell = |check: &str, outcome: Result<String>| {
        is_well &= outcome.is_ok();
        let (is_ok, detail) = (outcome.is_ok(), outcome.unwrap_or_else(|fault| format!("{fault:#}")));
        let word = if is_ok {
            (Style::new().green(), "ok       ".to_owned())
        } else {
            (Style::new().red(), "problem  ".to_owned())
        };
        match context.json {
            true => say_json(&json!({ "check": check, "ok": is_ok, "detail": detail })),
            false => say_styled([word, (Style::new(), format!("{check}: {}", detail.replace('\n', "\n         ")))]),
        }
    };
    tell("settings", settings_fault.map_or_else(|| Ok(counted(context.settings.models.len(), "named model")), Err));
    let mut cases = Vec::new();
    tell("suite", suite(context, &mut cases));
    if let Some(shortage) = machine::shortage() {
        tell("machine", Err(anyhow!("tests may not run, since {shortage}.")));
    }
    tell("compiler", compilers(context, &cases));
    tell("sandbox", sandbox(context));
    let mut by_repo: BTreeMap<Option<&str>, Vec<&Case>> = BTreeMap::new();
    for case in cases.iter().filter(|case| case.repo().is_some() || needs_its_tree(case)) {
        by_repo.entry(case.repo()).or_default().push(case);
    }
    by_repo.iter().for_each(|(name, own)| tell("repository", repository(context, *name, own)));
    let mut choice = ModelChoice { names: flags.names, ..ModelChoice::of_endpoint(flags.endpoint) };
    let thinks = |name: &String| context.settings.models.get(name).is_some_and(|entry| entry.thinking == Some(true));
    let limit = if choice.chosen_names().iter().any(thinks) { PROBE_TOKENS_FOR_THINKING } else { PROBE_TOKENS };
    (choice.retries, choice.flags.max_tokens) = (0, Some(limit));
    if !choice.has_names() {
        tell("endpoint", listing(context, &choice));
    } else {
        match choice.answerers(&context.settings, &context.suite) {
            Ok(all) => {
                all.iter().for_each(|who| tell(&who.name, who.model().map_or(Ok("needs no endpoint".into()), answers)))
            }
            Err(fault) => tell("endpoint", Err(fault)),
        }
    }
    Ok(if is_well { Exit::Done } else { Exit::GateFailed })
}

fn suite(context: &Context, cases: &mut Vec<Case>) -> Result<String> {
    let (catalog, loaded) = context.select(&Selection { drafts: true, ..Selection::default() })?;
    *cases = loaded;
    catalog.require(&State::ALL)?;
    Overrules::read(&context.suite, &mut Vec::new())?;
    let labels = context.suite.labels();
    for label in &labels {
        Runs::read(&context.suite, label)?;
        Results::of_label(&context.suite, label)?;
    }
    let [accepted, drafts] = [State::Accepted, State::Draft].map(|state| catalog.in_state(state).count());
    let next = if accepted == 0 {
        format!("`{} mine REPO` drafts cases", context.program)
    } else {
        format!("`{} check` proves them", context.program)
    };
    Ok(format!(
        "{}, {} and {}. {next}.",
        counted(accepted, "case"),
        counted(drafts, "draft"),
        counted(labels.len(), "label")
    ))
}

fn compilers(context: &Context, cases: &[Case]) -> Result<String> {
    let needs_cpp = cases.iter().any(|case| compiler_language(case) == Some(Language::Cpp));
    for language in [Language::C].into_iter().chain(needs_cpp.then_some(Language::Cpp)) {
        context.tools.toolchain.compiler(language).map_err(|cause| anyhow!("{cause}."))?;
    }
    Ok(if needs_cpp { "C and C++ compile" } else { "C compiles" }.into())
}

fn sandbox(context: &Context) -> Result<String> {
    match context.tools.sandbox.trouble() {
        Some(trouble) => bail!("{trouble}."),
        None if context.tools.sandbox.is_waived() => Ok("waived by --unsandboxed".into()),
        None => Ok("it keeps code from your files and from the network".into()),
    }
}

fn needs_its_tree(case: &Case) -> bool {
    case.tests().any(|test| test.tree)
}

fn repository(context: &Context, name: Option<&str>, cases: &[&Case]) -> Result<String> {
    let lacking: Vec<&&Case> =
        cases.iter().filter(|case| case.origin().is_some() && context.tools.tree_before(case).is_none()).collect();
    let title = name.map_or("that of the setting `repo`".to_owned(), |name| format!("`{name}`"));
    let Some(first) = lacking.first() else { return Ok(format!("{title} has the commit of every case")) };
    let entry = name.and_then(|name| context.settings.repos.get(name)).cloned().unwrap_or_default();
    let path = if name.is_some() { entry.path.as_ref() } else { context.settings.repo.as_ref() };
    let path = path.map(|path| context.suite.named_path(path));
    let shown = quoted(&path.as_ref().map_or(name.unwrap_or("PATH").into(), |path| path.to_string_lossy()));
    let get_it = match entry.url {
        _ if path.as_ref().is_some_and(|path| path.exists()) => format!("Fetch it there:\n  git -C {shown} fetch"),
        Some(url) => format!("Clone it:\n  git clone -- {} {shown}", quoted(&url)),
        None => format!("There is no folder {shown}. Correct the path, or clone the project that was mined to there."),
    };
    let setting = name.map_or("repo = \"PATH\"".to_owned(), |name| {
        format!("[repos.{}]\n  path = \"PATH\"", toml_edit::Key::new(name))
    });
    let next = format!("{get_it}\nOr name a clone of your own in {LOCAL_FILE}, which git ignores:\n  {setting}");
    match lacking.iter().find(|case| needs_its_tree(case)) {
        Some(case) => bail!("the tests of `{}` need its commit, which {title} does not have here. {next}", case.id),
        None => {
            Ok(format!("{title} lacks the commit of `{}` here, which only agents and new tests need. {next}", first.id))
        }
    }
}

fn listing(context: &Context, choice: &ModelChoice) -> Result<String> {
    if !choice.has_endpoint() {
        return Ok("none is chosen, so none was contacted. Add -m NAME or --endpoint to try one.".into());
    }
    let model = choice.model_without_key_check("", &context.settings)?;
    let offers =
        crate::cli::runtime()?.block_on(Client::new(&model, 0)?.offers()).map_err(|stop| anyhow!(stop.cause))?;
    Ok(format!("{} offers {}. Add -m NAME to try one.", model.address.shown(), counted(offers.len(), "model")))
}

/// A list of models may be open to all, so only a request shows that the key works.
fn answers(model: &Model) -> Result<String> {
    let (client, runtime) = (Client::new(model, 0)?, crate::cli::runtime()?);
    runtime.block_on(client.identify())?;
    let (seconds, findings) = runtime.block_on(client.probe()).map_err(|stop| anyhow!(stop.cause))?;
    let findings =
        if findings.is_empty() { "Nothing was refused, adapted or miscounted.".into() } else { findings.join("\n") };
    Ok(format!("{} answered in {seconds:.1} s.\n{findings}", model.address.shown()))
}
