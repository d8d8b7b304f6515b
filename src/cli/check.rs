//! `bugreplay check`.

use anyhow::Result;
use console::Style;
use rayon::prelude::*;
use serde_json::json;

use super::terminal::{counted, progress_bar, say, say_json, say_styled};
use super::{Context, Exit, flags};
use crate::grade::Tools;
use crate::grade::proof::{Proof, prove_and_reveal};
use crate::suite::case::Case;

pub fn run(context: &Context, cases: flags::Cases) -> Result<Exit> {
    let (_, cases) = context.require_cases(&cases.into())?;
    let proofs = prove_all(context, &cases, prove_and_reveal);
    let unsound = proofs.iter().filter(|proof| !proof.is_sound()).count();
    for (case, proof) in cases.iter().zip(&proofs) {
        if context.json {
            say_json(
                &json!({ "id": case.id, "sound": proof.is_sound(), "problems": proof.problems, "warnings": proof.warnings, "reveals": proof.reveals }),
            );
            continue;
        }
        let word =
            if proof.is_sound() { (Style::new().green(), "sound    ") } else { (Style::new().red(), "unsound  ") };
        say_styled([word, (Style::new(), &case.id)]);
        proof.problems.iter().for_each(|problem| say(format!("         {problem}")));
        proof.reveals.iter().for_each(|world| say(format!("         {world}")));
        proof.warnings.iter().for_each(|warning| say(format!("         warning: {warning}")));
    }
    if !context.json {
        say(format!("\nSound: {} of {}.", cases.len() - unsound, counted(cases.len(), "case")));
    }
    Ok(if unsound == 0 { Exit::Done } else { Exit::GateFailed })
}

pub fn prove_all(context: &Context, cases: &[Case], prove: fn(&Case, &Tools) -> Proof) -> Vec<Proof> {
    let bar = progress_bar("proving", cases.len());
    cases.par_iter().with_max_len(1).map(|case| prove(case, &context.tools)).inspect(|_| bar.inc(1)).collect()
}
