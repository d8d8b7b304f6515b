//! `bugreplay check`.

use anyhow::{Result, bail};
use clap::Args;
use console::Style;
use rayon::prelude::*;
use serde_json::json;

use crate::cli::output::terminal::{counted, note, progress_bar, say, say_json, say_styled, warn};
use crate::cli::output::{answer_view, test_view};
use crate::cli::{Context, Exit, flags};
use crate::grade::Tools;
use crate::grade::cache::{self, Depth};
use crate::grade::proof::{Proof, prove_and_reveal};
use crate::mine::draft::question;
use crate::mine::reference::Mismatch;
use crate::suite::cases::case::Case;
use crate::suite::cases::case_editor;
use crate::suite::cases::catalog::Selection;

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    cases: flags::Cases,
    /// Correct each case's stored fix to match its commit. Prompts do not change, so stored answers stay valid
    #[arg(long)]
    mend: bool,
    /// Check each case again, ignoring the cache
    #[arg(long)]
    fresh: bool,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let selection = Selection::from(flags.cases);
    if flags.mend {
        mend(context, &selection)?;
    }
    let ((_, cases), is_named) = (context.require_cases(&selection)?, !selection.only.is_empty());
    context.tools.test_runs.distrust_cache();
    if flags.fresh {
        context.tools.cache.distrust();
    }
    let proofs = prove_all(context, &cases, |case, tools| {
        let mut proof = cache::proof(case, tools, Depth::Checked, || prove_against_its_commit(case, tools));
        proof.warnings.extend(question::warning(case));
        proof
    });
    let unsound = proofs.iter().filter(|proof| !proof.is_sound()).count();
    for (case, proof) in cases.iter().zip(&proofs) {
        if context.json {
            let test = case.test.as_ref();
            say_json(&json!({
                "id": case.id, "sound": proof.is_sound(), "problems": proof.problems, "warnings": proof.warnings,
                "reveals": proof.reveals, "strength": test.and_then(|test| test.strength.as_ref()),
                "survivors": test.map_or(&[][..], |test| &test.survivors), "tests": test_view::as_json(case),
            }));
            continue;
        }
        let word =
            if proof.is_sound() { (Style::new().green(), "sound    ") } else { (Style::new().red(), "unsound  ") };
        say_styled([word, (Style::new(), &case.id)]);
        proof.problems.iter().for_each(|problem| say(format!("         {problem}")));
        proof.reveals.iter().for_each(|scenario| say(format!("         {scenario}")));
        proof.warnings.iter().for_each(|warning| say(format!("         warning: {warning}")));
        test_view::summary(case).iter().for_each(|(_, line)| say(format!("         {line}")));
        if cases.len() == 1 || is_named {
            test_view::in_full(case, &context.tools).iter().for_each(answer_view::print_line);
        }
    }
    if !context.json {
        say(format!("\nSound: {} of {}.", cases.len() - unsound, counted(cases.len(), "case")));
        if let untried @ 1.. = proofs.iter().filter(|proof| proof.is_untried).count() {
            say(format!(
                "The tests of {} could not be run here, so nothing is proved of those.",
                counted(untried, "case")
            ));
        }
        if cases.len() > 1 && !is_named && cases.iter().any(|case| case.test.is_some()) {
            say("With --only ID, a case's test is shown too.");
        }
    }
    Ok(if unsound == 0 { Exit::Done } else { Exit::GateFailed })
}

fn prove_against_its_commit(case: &Case, tools: &Tools) -> Proof {
    let mut proof = prove_and_reveal(case, tools);
    if let Some(Mismatch { path, is_in_code, .. }) =
        tools.history_of(case).and_then(|history| Mismatch::of(case, &history))
    {
        let next = "`check --mend` corrects it and keeps the prompt. If you changed it on purpose, add `edited = true` to `[source]`.";
        match is_in_code {
            true => proof
                .problems
                .push(format!("The case's stored fix does not reproduce {path} as the commit has it. {next}")),
            false => proof.warnings.push(format!(
                "The case's stored fix differs from the commit in the comments, layout or tests of {path}. {next}"
            )),
        }
    }
    proof
}

fn mend(context: &Context, selection: &Selection) -> Result<()> {
    let (catalog, cases) = context.require_cases(selection)?;
    if cases.iter().all(|case| context.tools.history_of(case).is_none()) {
        bail!("--mend needs the repository. `{} doctor` says how to name it.", context.program);
    }
    let mismatch = |case: &Case| Mismatch::of(case, &*context.tools.history_of(case)?);
    for (case, mismatch) in cases.iter().filter_map(|case| Some((case, mismatch(case)?))) {
        match mismatch.mend(case) {
            Ok(mended) => {
                case_editor::set_reference(&context.suite, catalog.find(&case.id)?, &mended)?;
                note(format!("Mended the reference of {}.", case.id));
            }
            Err(fault) => {
                warn(format!("{} cannot be mended: {fault:#}. Mine its commit again with --commit.", case.id))
            }
        }
    }
    Ok(())
}

pub fn prove_all(context: &Context, cases: &[Case], prove: fn(&Case, &Tools) -> Proof) -> Vec<Proof> {
    let bar = progress_bar("proving", cases.len());
    cases.par_iter().with_max_len(1).map(|case| prove(case, &context.tools)).inspect(|_| bar.inc(1)).collect()
}
