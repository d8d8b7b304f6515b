//! `bugreplay list`.

use anyhow::Result;
use serde_json::json;

use crate::answer::reference;
use crate::cli::output::terminal::{cell, counted, note, say_json, shortened, table};
use crate::cli::{Context, Exit, flags};
use crate::mine::draft::question;
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::{Selection, State};

pub fn run(context: &Context, cases: flags::Cases) -> Result<Exit> {
    let selection = Selection::from(cases);
    let (catalog, cases) = context.select(&selection)?;
    let is_draft = |case: &Case| catalog.get(&case.id).is_some_and(|listed| listed.state == State::Draft);
    if cases.is_empty() {
        note(format!("Nothing to list: {}", context.why_no_cases(&catalog, &selection)));
    } else if context.json {
        for case in &cases {
            say_json(&json!({
                "id": case.id, "question": case.question, "prompt": case.prompt, "reference": reference::of(case),
                "commit": case.commit(), "tags": case.tags, "draft": is_draft(case),
                "needs_question": question::is_needed(case), "no_bug": case.no_bug(),
            }));
        }
    } else {
        let row = |case: &Case| {
            let tags: Vec<&str> =
                is_draft(case).then_some("(draft)").into_iter().chain(case.tags.iter().map(String::as_str)).collect();
            let mark = match () {
                () if case.no_bug().is_some() => "(may be no bug) ",
                () if question::is_needed(case) => "(needs a question) ",
                () => "",
            };
            vec![
                cell(&case.id),
                cell(tags.join(" ")),
                cell(shortened(&format!("{mark}{}", question::in_short(case)), 100)),
            ]
        };
        table(["case", "tags", "question"], cases.iter().map(row));
        let hidden = if selection.drafts { 0 } else { catalog.in_state(State::Draft).count() };
        let more =
            if hidden > 0 { format!("; --drafts shows {} too", counted(hidden, "draft")) } else { String::new() };
        let noun = if cases.iter().all(is_draft) { "draft" } else { "case" };
        note(format!("{}{more}.", counted(cases.len(), noun)));
    }
    Ok(Exit::Done)
}
