//! `bugreplay diff`.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use indicatif::ProgressBar;
use serde_json::json;

use super::flags::ExtraCases;
use super::terminal::{counted, heading, say, say_json, warn};
use super::{Context, Exit, tables};
use crate::compare::{Comparison, Pair, Verdict, differing_settings};
use crate::history::read_at_revision;
use crate::suite::decode;
use crate::suite::label::RunName;
use crate::suite::results::{Outcome, Results, Row};

#[derive(Args)]
pub struct Flags {
    /// The old side: a label, LABEL~N, a results file, or REV:PATH in git
    a: String,
    /// The new side [default: A is a label, and its last two runs are compared]
    b: Option<String>,
    /// Exit with status 1 if any case regressed
    #[arg(long)]
    fail_on_regression: bool,
    #[command(flatten)]
    extra: ExtraCases,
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
    let (new, old) = (side(context, &names[1], &flags.extra)?, side(context, &names[0], &flags.extra)?);
    let comparison = Comparison::new(&old, &new, [&names[0], &names[1]]);
    if comparison.pairs.is_empty() {
        let example = comparison.not_compared.first().map(|(case, reason)| format!(" (`{case}`: {reason})"));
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
    if context.json {
        let ids = |pairs: Vec<&Pair>| pairs.iter().map(|pair| pair.case.to_owned()).collect::<Vec<_>>();
        say_json(&json!({
            "fixed": ids(comparison.fixed()), "regressed": ids(comparison.regressed()),
            "not_compared": comparison.not_compared.iter().map(|(case, _)| case).collect::<Vec<_>>(),
            "p_value": comparison.p_value, "verdict": comparison.verdict,
        }));
    } else {
        print(&comparison, &names, [&old, &new]);
    }
    Ok(if flags.fail_on_regression && !comparison.regressed().is_empty() { Exit::GateFailed } else { Exit::Done })
}

fn side(context: &Context, text: &str, extra: &ExtraCases) -> Result<Results> {
    let name = RunName::parse(text);
    let is_file = !context.suite.labels().contains(&name.label) && !Path::new(text).is_dir();
    match text.split_once(':') {
        _ if is_file && (text.ends_with(".answers.jsonl") || text.ends_with("my_cases.json")) => {
            bail!("{text} is not a results file. Give a label, or results/LABEL.json.")
        }
        _ if is_file && Path::new(text).exists() => Results::read(Path::new(text)),
        Some((revision, path)) if is_file && path.ends_with(".json") => {
            Results::parse(Path::new(text), &decode(&read_at_revision(revision, path)?))
        }
        _ if is_file && text.ends_with(".json") => bail!("{text}: there is no such file. Check the path."),
        _ => Ok(context.ledger(&context.catalog_with(extra)?, &ProgressBar::hidden())?.view(&name)?.results),
    }
}
fn print(comparison: &Comparison, [old_name, new_name]: &[String; 2], [old, new]: [&Results; 2]) {
    let (fixed, regressed) = (comparison.fixed(), comparison.regressed());
    let cases = counted(comparison.pairs.len(), "case");
    let figures =
        format!("{} fixed and {} regressed of {cases} (p = {:.3})", fixed.len(), regressed.len(), comparison.p_value);
    heading(match comparison.verdict {
        Verdict::Better => format!("{new_name} is better than {old_name}: {figures}."),
        Verdict::Worse => format!("{new_name} is worse than {old_name}: {figures}."),
        Verdict::Unclear if fixed.is_empty() && regressed.is_empty() => {
            format!("No verdict changed from {old_name} to {new_name}, in {cases}.")
        }
        Verdict::Unclear => {
            format!("It is unclear whether {new_name} differs from {old_name}: {figures}, which chance could give.")
        }
    });
    for (title, pairs, lead) in [("Fixed", &fixed, "before"), ("Regressed", &regressed, "now")] {
        if !pairs.is_empty() {
            heading(format!("\n{title}"));
        }
        for pair in pairs {
            let doubt = if pair.is_doubtful() { ", doubtful" } else { "" };
            say(format!(
                "  {}  ({} → {}{doubt})  {lead}: {}",
                pair.case,
                passes(pair.old),
                passes(pair.new),
                pair.reason()
            ));
        }
    }
    if !comparison.not_compared.is_empty() {
        heading("\nNot compared");
        comparison.not_compared.iter().for_each(|(case, reason)| say(format!("  {case}  {reason}")));
    }
    say("");
    let compared = |results: &Results, rows: for<'a> fn(&Pair<'a>) -> &'a [Row]| Results {
        rows: comparison.pairs.iter().flat_map(rows).cloned().collect(),
        ..results.clone()
    };
    tables::print_scores(&[
        (old_name.clone(), &compared(old, |pair| pair.old)),
        (new_name.clone(), &compared(new, |pair| pair.new)),
    ]);
    let settings = differing_settings(old, new);
    if !settings.is_empty() {
        say(format!("The settings differ. {}.", settings.join("; ")));
    }
    if comparison.verdict == Verdict::Unclear && fixed.len() + regressed.len() > 0 {
        say("More cases would help to tell; so would --repeat, where answers vary from try to try.");
    }
}

fn passes(rows: &[Row]) -> String {
    match rows {
        [row] => row.outcome.to_string(),
        _ => format!(
            "{}/{}",
            rows.iter().filter(|row| row.outcome == Outcome::Pass).count(),
            rows.iter().filter(|row| row.outcome.counts()).count()
        ),
    }
}
