//! The user's last word on doubtful verdicts, one at a time.

use anyhow::Result;
use indicatif::ProgressBar;

use super::screen::{Page, Screen, with_screen};
use crate::cli::answer_view::{Tone, explanation, lines};
use crate::cli::overrule::decide;
use crate::cli::terminal::{counted, note, quoted, say};
use crate::cli::{Context, Exit};
use crate::grade::with_judge;
use crate::suite::catalog::Catalog;
use crate::suite::label::RunName;
use crate::suite::overrules::{Decision, Overrule};
use crate::suite::results::Row;
use crate::suite::work::Answer;

const KEYS: &str = " p pass  f fail  s skip  u undo  q quit";

pub fn run(context: &Context, label: &str, has_terminal: bool) -> Result<Exit> {
    let (name, catalog) = (RunName::parse(label), context.catalog()?);
    let ledger = context.ledger(&catalog, &ProgressBar::hidden())?;
    let view = ledger.view(&name)?;
    let mut queue: Vec<(&Row, Answer)> = Vec::new();
    for row in view.results.rows.iter().filter(|row| row.doubtful && catalog.get(&row.case).is_some()) {
        let answer = ledger.catalog.entry_of(&view.run, row).and_then(|entry| entry.reply.as_answer());
        // One decision holds for every attempt with the same text.
        let is_new = |answer: &Answer| !queue.iter().any(|(other, text)| other.case == row.case && text == answer);
        queue.extend(answer.filter(is_new).map(|answer| (row, answer)));
    }
    if queue.is_empty() {
        note(format!("`{name}` has no doubtful verdict with a stored answer."));
        return Ok(Exit::Done);
    }
    if !has_terminal {
        note("There is no terminal. These commands show each doubtful verdict, and decide it:");
        for (row, _) in queue {
            let program = &context.program;
            let which = format!("{} {} --attempt {}", quoted(&name.to_string()), quoted(&row.case), row.attempt);
            say(format!("{program} show {which}\n{program} overrule {which} pass\n{program} overrule {which} fail\n"));
        }
        return Ok(Exit::Done);
    }
    let mut decisions = Vec::new();
    let exit = with_screen(KEYS, |screen| go_through(context, &catalog, &queue, &mut decisions, screen))?;
    let decided = decisions.iter().flatten().count();
    say(format!("Decided {}; {} left in doubt.", counted(decided, "verdict"), queue.len() - decided));
    Ok(exit)
}

fn go_through(
    context: &Context,
    catalog: &Catalog,
    queue: &[(&Row, Answer)],
    decisions: &mut Vec<Option<Decision>>,
    screen: &mut Screen,
) -> Result<()> {
    let case_of = |at: usize| catalog.load(catalog.find(&queue[at].0.case)?);
    let record = |at: usize, outcome| {
        let overrule = Overrule { outcome, corrections: queue[at].0.corrections, note: None };
        decide(context, catalog, &case_of(at)?, queue[at].1, overrule)
    };
    loop {
        let at = decisions.len();
        let page = match queue.get(at) {
            None => Page { title: " Done".into(), body: lines(Tone::Plain, "That was the last verdict. q quits.") },
            Some((row, answer)) => Page {
                title: format!(
                    " Verdict {} of {}: {}? for {} #{}",
                    at + 1,
                    queue.len(),
                    row.outcome,
                    row.case,
                    row.attempt
                ),
                body: with_judge(&case_of(at)?, &context.tools, |judge| explanation(judge, *answer, screen.width())),
            },
        };
        match screen.ask(&page)? {
            None => return Ok(()),
            Some('u') if decisions.pop().flatten().is_some() => record(at - 1, None)?,
            Some('s') if at < queue.len() => decisions.push(None),
            Some(key @ ('p' | 'f')) if at < queue.len() => {
                let decision = Some(if key == 'p' { Decision::Pass } else { Decision::Fail });
                record(at, decision)?;
                decisions.push(decision);
            }
            Some(_) => {}
        }
    }
}
