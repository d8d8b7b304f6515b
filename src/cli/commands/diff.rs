//! `bugreplay diff`.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use serde_json::json;

use crate::cli::flags::Viewed;
use crate::cli::output::markdown;
use crate::cli::output::terminal::{cell, counted, heading, note, quoted, say, say_json, table, warn};
use crate::cli::{Context, Exit};
use crate::compare::{Comparison, Pair, Summary, differing_settings, differing_toolchains};
use crate::history::read_at_revision;
use crate::run::{ResultStore, Trust, View};
use crate::suite::decode;
use crate::suite::results::answers::{Origin, Run};
use crate::suite::results::label::RunName;
use crate::suite::results::{CaseKind, Results};

#[derive(Args)]
pub struct Flags {
    /// The old run: a label, LABEL~N for an earlier run, a results file, or REV:PATH for one in git
    a: String,
    /// The new run [default: compare the last two runs of the label A]
    b: Option<String>,
    /// Exit with status 1 if any case regressed
    #[arg(long)]
    fail_on_regression: bool,
    /// Print Markdown, for a pull request or a post
    #[arg(long)]
    markdown: bool,
    #[command(flatten)]
    viewed: Viewed,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let names = match flags.b {
        Some(b) => [flags.a, b],
        None if Path::new(&flags.a).is_file() => {
            bail!("{} is a file, so name a second side to compare it with.", flags.a)
        }
        None => {
            let name = RunName::parse(&flags.a);
            [RunName { back: name.back + 1, ..name.clone() }.to_string(), name.to_string()]
        }
    };
    let names = names.each_ref().map(String::as_str);
    let catalog = context.catalog_with(&flags.viewed.extra)?;
    let runs = names.map(RunName::parse);
    let labels: Vec<_> =
        context.suite.labels().into_iter().filter(|label| runs.iter().any(|run| run.label == *label)).collect();
    let mut store = context.viewing(&catalog, &flags.viewed.tags)?;
    store.prepare_to_view(&labels, |name| runs.contains(name));
    let newer = side(&store, names[1])?;
    let mut views = [side(&store, names[0])?, newer];
    if !differing_toolchains(&views[0].results, &views[1].results).is_empty() {
        store.trust = Trust::OfThisToolchain;
        views = views.map(|view| store.run_of(&view.results).and_then(|name| store.view(&name).ok()).unwrap_or(view));
        tell_of_toolchains(&views[0].results, &views[1].results);
    }
    let [old, new] = views.each_ref().map(|view| &view.results);
    let all = CaseKind::ALL.map(|kind| Comparison::new(old, new, kind, names));
    let [bugs, recall] = &all;
    if all.iter().all(|comparison| comparison.pairs.is_empty()) {
        let example = bugs
            .not_compared
            .iter()
            .chain(&recall.not_compared)
            .next()
            .map(|(case, why)| format!(" (`{case}`: {why})"));
        bail!(
            "no case can be compared between {} and {}{}. Run both on the same cases.",
            names[0],
            names[1],
            example.unwrap_or_default()
        );
    }
    match (old.grader, new.grader) {
        (Some(a), Some(b)) if a != b => {
            warn(format!("the sides were judged by different graders ({a} and {b}), which may explain a change."))
        }
        (a, b) if a.is_some() != b.is_some() => {
            warn("one side was graded by a home-made script, which may explain a change.")
        }
        _ => {}
    }
    let parts = [old, new].map(|results| catalog.by_repo(results));
    let both =
        parts[0].iter().filter_map(|(name, old)| Some((*name, old, &parts[1].iter().find(|(own, _)| own == name)?.1)));
    let by_repo: Vec<_> =
        both.map(|(name, old, new)| (name, Comparison::new(old, new, CaseKind::Bug, names))).collect();
    if context.json {
        let mut object = as_json(bugs);
        if !by_repo.is_empty() {
            object["repos"] =
                by_repo.iter().map(|(name, comparison)| ((*name).to_owned(), as_json(comparison))).collect();
        }
        if recall.has_cases() {
            object["recall"] = as_json(recall);
        }
        say_json(&object);
    } else {
        let mut differences = differing_settings(old, new);
        let releases = views.each_ref().map(|view| release(&view.run.origin));
        if let [Some(old), Some(new)] = &releases
            && old != new
        {
            differences.push(format!("release: {old} → {new}"));
        }
        if let [Some(old), Some(new)] = views.each_ref().map(|view| view.run.origin.endpoint.as_ref())
            && old != new
        {
            differences.push(if flags.markdown { "endpoint".into() } else { format!("endpoint: {old} → {new}") });
        }
        // Markdown is for sharing, so it names no path.
        let program = if flags.markdown { "bugreplay" } else { &context.program };
        let reviewable = runs.iter().zip(&views).filter(|(_, view)| view.run.has_answers);
        let reviewable: Vec<String> = reviewable.map(|(name, _)| quoted(&name.to_string())).collect();
        let show = if flags.markdown { markdown::print } else { print };
        for (index, comparison) in all.iter().filter(|comparison| comparison.has_cases()).enumerate() {
            if index > 0 {
                say("");
            }
            show(&Summary::new(comparison, names, &reviewable, &std::mem::take(&mut differences), program), names);
        }
        if !flags.markdown {
            print_by_repo(&by_repo, names);
        }
    }
    let gated = if bugs.has_cases() { bugs } else { recall };
    if flags.fail_on_regression && !gated.not_compared.is_empty() {
        let left_out = counted(gated.not_compared.len(), "case");
        warn(format!("the exit status says nothing of {left_out} that could not be compared."));
    }
    Ok(if flags.fail_on_regression && !gated.regressed().is_empty() { Exit::GateFailed } else { Exit::Done })
}

fn print_by_repo(by_repo: &[(&str, Comparison)], [old, new]: [&str; 2]) {
    let line = |(name, comparison): &(&str, Comparison)| {
        let [old, new] = comparison.scores().map(|score| format!("{}/{}", score.passed, score.counted));
        [name.to_string(), old, new, comparison.fixed().len().to_string(), comparison.regressed().len().to_string()]
            .map(cell)
            .into()
    };
    if !by_repo.is_empty() {
        say("");
        table(["repository", old, new, "fixed", "regressed"], by_repo.iter().map(line));
    }
}

fn as_json(comparison: &Comparison) -> serde_json::Value {
    let ids = |pairs: Vec<&Pair>| pairs.iter().map(|pair| pair.case.to_owned()).collect::<Vec<_>>();
    let mut object = json!({
        "fixed": ids(comparison.fixed()), "regressed": ids(comparison.regressed()),
        "not_compared": comparison.not_compared.iter().map(|(case, _)| case).collect::<Vec<_>>(),
        "p_value": comparison.p_value, "verdict": comparison.verdict,
    });
    // Recalled lines are counted exactly, so they have no doubts or estimates to tell.
    if comparison.kind == CaseKind::Bug {
        object["rests_on_doubt"] = comparison.rests_on_doubt().into();
        [object["old"], object["new"]] = comparison.scores().map(|score| json!(score.tally));
    }
    object
}

/// What tells two releases of an Ollama model apart.
fn release(origin: &Origin) -> Option<String> {
    let digest: String = origin.digest.as_ref()?.chars().take(12).collect();
    Some(origin.quantization.as_ref().map_or(digest.clone(), |level| format!("{digest} ({level})")))
}

fn tell_of_toolchains(old: &Results, new: &Results) {
    match differing_toolchains(old, new).join("; ") {
        same if same.is_empty() => {
            note("The sides were graded with different toolchains, so both were graded again with this machine's.")
        }
        differences => warn(format!(
            "the sides were graded with different toolchains ({differences}), and cannot be graded alike here. A case whose verdict changed is not compared."
        )),
    }
}

fn side(store: &ResultStore, text: &str) -> Result<View> {
    let name = RunName::parse(text);
    let is_file = !store.suite.labels().contains(&name.label) && !Path::new(text).is_dir();
    let results = match text.split_once(':') {
        _ if is_file && (text.ends_with(".answers.jsonl") || text.ends_with("my_cases.json")) => {
            bail!("{text} is not a results file. Give a label, or results/LABEL.json.")
        }
        _ if is_file && Path::new(text).exists() => Results::read(Path::new(text)),
        Some((revision, path)) if is_file && path.ends_with(".json") => {
            Results::parse(Path::new(text), &decode(&read_at_revision(revision, path)?))
        }
        _ if is_file && text.ends_with(".json") => bail!("{text}: there is no such file. Check the path."),
        _ => return store.view(&name),
    };
    Ok(View { results: store.narrowed(&results?), run: Run::default() })
}

fn print(summary: &Summary, [old, new]: [&str; 2]) {
    heading(&summary.lead);
    summary.caveats.iter().for_each(say);
    for (title, cases) in &summary.lists {
        heading(format!("\n{title}"));
        let width = cases.iter().map(|[case, _]| case.chars().count()).max().unwrap_or(0);
        cases.iter().for_each(|[case, what]| say(format!("  {case:width$}  {}", what.replace('\n', " "))));
    }
    if summary.figures.is_empty() {
        return;
    }
    say("");
    table(["on the compared cases", old, new], summary.figures.iter().map(|row| row.iter().map(cell).collect()));
    summary.notes.iter().for_each(say);
}
