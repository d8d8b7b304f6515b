//! `bugreplay check`.

use anyhow::Result;
use console::Style;
use rayon::prelude::*;
use serde_json::json;

use super::terminal::{counted, progress_bar, say, say_json, say_styled};
use super::{Context, Exit, answer_view, flags, test_view};
use crate::grade::Tools;
use crate::grade::proof::{Proof, prove_and_reveal};
use crate::suite::case::Case;
use crate::suite::catalog::Selection;

pub fn run(context: &Context, cases: flags::Cases) -> Result<Exit> {
    let selection = Selection::from(cases);
    let ((_, cases), is_named) = (context.require_cases(&selection)?, !selection.only.is_empty());
    context.tools.test_runs.distrust_cache();
    let proofs = prove_all(context, &cases, prove_and_reveal);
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
        proof.reveals.iter().for_each(|world| say(format!("         {world}")));
        proof.warnings.iter().for_each(|warning| say(format!("         warning: {warning}")));
        test_view::summary(case).iter().for_each(|(_, line)| say(format!("         {line}")));
        if cases.len() == 1 || is_named {
            test_view::in_full(case, &context.tools).iter().for_each(answer_view::print_line);
        }
    }
    if !context.json {
        say(format!("\nSound: {} of {}.", cases.len() - unsound, counted(cases.len(), "case")));
        if cases.len() > 1 && !is_named && cases.iter().any(|case| case.test.is_some()) {
            say("With --only ID, a case's test is shown whole.");
        }
    }
    Ok(if unsound == 0 { Exit::Done } else { Exit::GateFailed })
}

pub fn prove_all(context: &Context, cases: &[Case], prove: fn(&Case, &Tools) -> Proof) -> Vec<Proof> {
    let bar = progress_bar("proving", cases.len());
    cases.par_iter().with_max_len(1).map(|case| prove(case, &context.tools)).inspect(|_| bar.inc(1)).collect()
}
