//! Has a model write a case's question as a bug report. A wording that is refused goes back once, with the reason.

use anyhow::Result;

use super::bug_report::{self, Reworded};
use super::project::Project;
use super::related_code::RelatedCode;
use super::test_prompt::the_fix;
use super::writer::{NoReply, Writer};
use super::{AssistJob, Event, refuse_secrets, rounds};
use crate::grade::Tools;
use crate::project_tests::new_test_lines;
use crate::suite::cases::case::Case;
use crate::suite::cases::case_editor;
use crate::suite::cases::catalog::Catalog;
use crate::suite::cases::prompt::fenced;
use crate::suite::decode;
use crate::suite::results::writer_journal::Topic;
use crate::syntax::secrets::{is_kept_for_secrets, redacted};

pub const ROUNDS: usize = 2;
const TASK: &str = include_str!("wording_task.md");
/// In bytes. A report needs far less than a test does.
const MOST_ROOM: usize = 24_000;
const LONGEST_TESTS: usize = 4000;
const LONGEST_QUOTED_REPLY: usize = 3000;

pub fn topic(model: &str, case: &Case) -> Topic {
    Topic { task: "question".into(), ..rounds::topic(model, case) }
}

/// Takes up the questions of the `new` cases, and returns those of `ids` that are open, from this command or an
/// earlier one. A question that the user has edited since is another topic, and so is left alone.
pub fn take_up(work: &AssistJob, writer: &Writer, ids: &[String], new: &[String]) -> Result<Vec<String>> {
    let (catalog, model) = (Catalog::read(work.suite), &writer.model.name);
    let mut open = Vec::new();
    for id in ids {
        let case = catalog.load(catalog.find(id)?)?;
        if new.contains(id) {
            writer.journal.take_up(&topic(model, &case))?;
            writer.journal.take_up(&rounds::topic(model, &case))?;
        }
        open.extend(writer.journal.is_open(&topic(model, &case)).then(|| id.clone()));
    }
    Ok(open)
}

/// Returns how many cases are still owed a reply.
pub fn reword(work: &AssistJob, writer: &Writer, ids: &[String]) -> Result<usize> {
    let (catalog, model) = (Catalog::read(work.suite), &writer.model.name);
    let finished = std::sync::atomic::AtomicUsize::new(0);
    (work.on_event)(Event::Stage("questions", ids.len()));
    writer.each(ids, |id| {
        let listed = catalog.find(id)?;
        let case = catalog.load(listed)?;
        let (said, is_owed) = match ask(work, writer, &case)? {
            Ok(Reworded { case: worded, remarks }) => {
                if writer.journal.is_open(&rounds::topic(model, &case)) {
                    writer.journal.take_up(&rounds::topic(model, &worded))?;
                }
                case_editor::set_wording(work.suite, listed, &worded)?;
                (Some(remarks.join(". ")).filter(|said| !said.is_empty()), false)
            }
            Err(NoReply::Stopped) => return Ok(()),
            Err(NoReply::Failed(cause)) => {
                (Some(format!("The model gave no wording: {}", cause.trim_end_matches('.'))), true)
            }
            Err(NoReply::Impossible(cause)) => {
                (Some(format!("The question stays as it was. {}", cause.trim_end_matches('.'))), false)
            }
        };
        if !is_owed {
            finished.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            writer.journal.end(&topic(model, &case), ROUNDS)?;
        }
        work.done(id, said);
        Ok(())
    })?;
    Ok(ids.len() - finished.into_inner())
}

fn ask(work: &AssistJob, writer: &Writer, case: &Case) -> Result<Result<Reworded, NoReply>> {
    if let Err(cause) = refuse_secrets(case) {
        return Ok(Err(NoReply::Impossible(cause)));
    }
    let (topic, project) = (topic(&writer.model.name, case), Project::or_own_files(case, work.tools));
    let around = work.on_a_core(|| RelatedCode::new(&project));
    let mut earlier = writer.journal.conversation(&topic).replies.into_iter().filter(|_| !work.options.is_fresh);
    let (mut feedback, mut refusal) = (String::new(), String::new());
    for round in 1..=ROUNDS {
        let asked =
            || writer.ask(&topic, round, |room| work.on_a_core(|| prompt(case, &around, work.tools, room)) + &feedback);
        let reply = match earlier.next().map_or_else(asked, |reply| Ok(Ok(reply)))? {
            Ok(reply) => reply.answer.unwrap_or_default(),
            Err(no_reply) => return Ok(Err(no_reply)),
        };
        match work.on_a_core(|| bug_report::apply(case, &reply, &writer.model.name, &around, work.tools)) {
            Ok(reworded) => return Ok(Ok(reworded)),
            Err(cause) => refusal = cause,
        }
        let quoted =
            fenced("text", &reply[reply.ceil_char_boundary(reply.len().saturating_sub(LONGEST_QUOTED_REPLY))..]);
        feedback = format!(
            "\n\n# Your last reply\n\n{quoted}\n\nIt was refused: {refusal}. Reply again, with the whole JSON object."
        );
    }
    Ok(Err(NoReply::Impossible(format!("The model's wording was refused twice: {refusal}"))))
}

/// The task and the fix, then as much else as there is room for.
pub fn prompt(case: &Case, around: &RelatedCode, tools: &Tools, room: usize) -> String {
    let shown = case
        .context
        .iter()
        .map(|it| format!("{}\n{}", it.path, fenced(case.language_of(&it.path).fence_tag(), &it.text)));
    let tests = tests_of(case, tools);
    let tests = (!tests.trim().is_empty())
        .then(|| fenced("text", tests[..tests.floor_char_boundary(LONGEST_TESTS)].trim_end()));
    let mut text = format!("{TASK}\n# The fix\n\n{}", the_fix(case));
    for (title, parts) in [
        ("The tests, which they are not shown", Vec::from_iter(tests)),
        ("What they are shown besides the code that the fix changes", shown.collect()),
        ("Callers, which they are not shown unless they stand above", around.callers()),
    ] {
        let mut heading = Some(format!("\n\n# {title}"));
        for part in parts {
            if text.len() + part.len() < room.min(MOST_ROOM) {
                text.extend([heading.take().unwrap_or_default(), format!("\n\n{part}")]);
            }
        }
    }
    redacted(&text)
}

/// A test may demand only what the question allows, so the writer sees those that may come to judge the answers.
fn tests_of(case: &Case, tools: &Tools) -> String {
    let own = || {
        let history = tools.history_of(case)?;
        let commit = history.commit(history.resolve(case.commit()?).ok()?).ok()?;
        Some(new_test_lines(&history, &history.changes(&commit).ok()?))
    };
    let others = case.hidden_tests.iter().filter(|test| test.spec.written_by.is_some() || case.commit().is_none());
    let files = others.flat_map(|test| &test.files).filter(|(path, _)| !is_kept_for_secrets(path));
    own().into_iter().chain(files.map(|(_, file)| redacted(&decode(&file.bytes)))).collect()
}
