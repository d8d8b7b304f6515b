//! Lets the user accept, reject or edit drafts, one at a time.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, bail};

use super::screen::{Page, Screen, with_screen};
use crate::cli::output::answer_view::{StyledLine, Tone, edit, lines};
use crate::cli::output::terminal::{counted, note, quoted, say};
use crate::cli::output::test_view;
use crate::cli::{Context, Exit};
use crate::grade::Tools;
use crate::grade::proof::{Proof, prove_and_reveal};
use crate::history::Commit;
use crate::mine::draft::question;
use crate::suite::cases::case::Case;
use crate::suite::cases::case_writer::set_advisory;
use crate::suite::cases::catalog::{Catalog, CatalogEntry, State};
use crate::suite::cases::spec::Check;
use crate::syntax::layout::Indentation;

const MOST_LATER_COMMITS: usize = 4;
const KEYS: &str = " a accept  r reject  s skip  u undo  c concepts  e edit  q quit";

pub fn run(context: &Context, has_terminal: bool) -> Result<Exit> {
    let catalog = context.catalog()?;
    catalog.require(&[State::Draft])?;
    let (program, drafts): (_, Vec<&CatalogEntry>) = (&context.program, catalog.in_state(State::Draft).collect());
    if drafts.is_empty() {
        note(format!("There are no drafts. `{program} mine REPO` writes some."));
        return Ok(Exit::Done);
    }
    if !has_terminal {
        note(format!("There is no terminal. `{program} check --drafts` proves the drafts, and these commands decide:"));
        for CatalogEntry { spec, place, .. } in drafts {
            let (file, id) = (quoted(&place.file.to_string_lossy()), quoted(&spec.id));
            say(format!("$EDITOR {file}\n{program} accept {id}\n{program} reject {id}\n"));
        }
        return Ok(Exit::Done);
    }
    let queue = drafts.iter().map(|listed| (listed.spec.id.clone(), listed.place.file.clone())).collect();
    let mut review = Review { context, queue, decided: Vec::new() };
    let exit = with_screen(KEYS, |screen| review.go_through(screen))?;
    let count = |state| review.decided.iter().filter(|decided| **decided == state).count();
    let (accepted, rejected) = (count(State::Accepted), count(State::Rejected));
    let left = counted(drafts.len() - accepted - rejected, "draft");
    say(format!("Accepted {accepted} and rejected {rejected}; {left} left."));
    if accepted > 0 {
        note(context.how_to_run());
    }
    Ok(exit)
}

struct Review<'a> {
    context: &'a Context,
    /// Each draft's id and file.
    queue: Vec<(String, PathBuf)>,
    /// Where each draft before the present one went.
    decided: Vec<State>,
}

impl Review<'_> {
    fn go_through(&mut self, screen: &mut Screen) -> Result<()> {
        loop {
            let at = self.decided.len();
            let proved = (at < self.queue.len()).then(|| self.load(at));
            let page = match &proved {
                None => Page { title: " Done".into(), body: lines(Tone::Plain, "That was the last draft. q quits.") },
                Some(proved) => self.page(at, proved),
            };
            loop {
                let Some(key) = screen.ask(&page)? else { return Ok(()) };
                match self.act(key, proved.as_ref(), screen) {
                    Ok(()) => break,
                    Err(fault) => screen.message = format!("{fault:#}"),
                }
            }
        }
    }

    /// From the disk, so that an edit shows at once, even one of the id.
    fn load(&mut self, at: usize) -> Result<(Case, Proof)> {
        let catalog = Catalog::read(&self.context.suite);
        let (id, file) = &mut self.queue[at];
        let in_file = || catalog.in_state(State::Draft).filter(|listed| listed.place.file == *file);
        let Some(listed) = in_file().find(|listed| listed.spec.id == *id).or_else(|| in_file().next()) else {
            catalog.require(&State::ALL)?;
            bail!("{} is gone.", file.display());
        };
        id.clone_from(&listed.spec.id);
        let case = catalog.load(listed)?;
        let proof = prove_and_reveal(&case, &self.context.tools);
        Ok((case, proof))
    }

    fn page(&self, at: usize, proved: &Result<(Case, Proof)>) -> Page {
        let body = match proved {
            Ok((case, proof)) => describe(case, proof, &self.context.tools),
            Err(fault) => lines(Tone::Bad, &format!("{fault:#}\n\ne opens it again.")),
        };
        Page { title: format!(" Draft {} of {}: {}", at + 1, self.queue.len(), self.queue[at].0), body }
    }

    fn act(&mut self, key: char, proved: Option<&Result<(Case, Proof)>>, screen: &mut Screen) -> Result<()> {
        let at = self.decided.len();
        match (key, proved) {
            ('u', _) => {
                let last = at.checked_sub(1).context("There is nothing to undo.")?;
                if self.decided[last] != State::Draft {
                    self.move_to(last, State::Draft)?;
                }
                self.decided.pop();
            }
            ('s', Some(_)) => self.decided.push(State::Draft),
            ('e', Some(_)) => screen.lend(|| open_editor(&self.queue[at].1))??,
            ('a', Some(Ok((_, proof)))) if !proof.is_sound() => {
                bail!("It is unsound. e edits it; A accepts it anyway.")
            }
            ('a' | 'A' | 'r', Some(Ok(_))) => {
                let state = if key == 'r' { State::Rejected } else { State::Accepted };
                self.move_to(at, state)?;
                self.decided.push(state);
                screen.message = format!("{state:?} {}.", self.queue[at].0);
            }
            ('c', Some(Ok((case, _)))) => {
                let is_needed = case.needs(Check::Concepts);
                if !case.has(Check::Concepts) {
                    bail!("It has no concepts. e lets you add `must_mention`.");
                } else if is_needed && Check::ALL.iter().filter(|check| case.needs(**check)).count() == 1 {
                    bail!("The concepts are its only check, so they stay required.");
                }
                set_advisory(&self.queue[at].1, case, Check::Concepts, is_needed)?;
                screen.message = format!("The concepts are now {}.", if is_needed { "advisory" } else { "required" });
            }
            (_, Some(Err(_))) => bail!("It cannot be read. e edits it; s skips it."),
            _ => bail!("`{key}` does nothing here."),
        }
        Ok(())
    }

    fn move_to(&self, at: usize, state: State) -> Result<()> {
        let catalog = Catalog::read(&self.context.suite);
        catalog.move_to(&[catalog.find(&self.queue[at].0)?], state)
    }
}

fn open_editor(file: &Path) -> Result<()> {
    let chosen = ["EDITOR", "VISUAL"].iter().find_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty()));
    let editor = chosen.as_deref().unwrap_or("vi");
    // The variable may hold flags, so a shell reads it; the file stays an argument.
    let status = Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file).status()?;
    if matches!(status.code(), Some(126 | 127)) {
        bail!("`{editor}` could not be started. Set EDITOR.");
    }
    Ok(())
}

/// The first few, the oldest first.
fn later_commits(case: &Case, tools: &Tools) -> Option<Vec<Commit>> {
    let history = tools.history_of(case)?;
    let commit = history.commit(history.resolve(case.commit()?).ok()?).ok()?;
    let places = case.code.iter().zip(&case.spans).map(|(code, lines)| (code.path.as_str(), lines.clone()));
    history.later_changes(&commit, &places.collect::<Vec<_>>(), MOST_LATER_COMMITS).ok()
}

fn describe(case: &Case, proof: &Proof, tools: &Tools) -> Vec<StyledLine> {
    let mut all = lines(Tone::Plain, case.question.trim());
    let mut add = |tone, text: String| all.extend(lines(tone, &text));
    question::warning(case).into_iter().for_each(|warning| add(Tone::Unsure, warning));
    let names = |is_needed| {
        let checks = Check::ALL.iter().filter(|check| case.has(**check) && case.needs(**check) == is_needed);
        Some(checks.map(Check::to_string).collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty())
    };
    let advisory = names(false).map(|names| format!("; advisory: {names}")).unwrap_or_default();
    add(Tone::Faint, format!("Decided by: {}{advisory}", names(true).unwrap_or_default()));
    let demand = if case.needs(Check::Concepts) { "Must mention" } else { "May mention" };
    case.must_mention.iter().for_each(|term| add(Tone::Faint, format!("{demand}: {term}")));
    match proof.is_sound() {
        true => add(Tone::Good, "Sound".into()),
        false => proof.problems.iter().for_each(|problem| add(Tone::Bad, format!("Unsound: {problem}"))),
    }
    proof.reveals.iter().for_each(|scenario| add(Tone::Plain, scenario.clone()));
    proof.warnings.iter().for_each(|warning| add(Tone::Unsure, format!("Warning: {warning}")));
    test_view::summary(case).into_iter().for_each(|(tone, line)| add(tone, line));
    let later = later_commits(case, tools).unwrap_or_default();
    if !later.is_empty() {
        add(Tone::Unsure, "Later commits changed the same code. If one corrects this fix, reject the draft.".into());
        later.iter().for_each(|it| {
            add(Tone::Plain, format!("  {:.7} {} {}", it.id.to_string(), it.date().unwrap_or_default(), it.subject()))
        });
    }
    for code in &case.code {
        all.extend(lines(Tone::Title, &format!("\nThe real fix, in {}", code.path)));
        all.extend(edit(&code.before, &code.after, Indentation::Counts));
    }
    for change in case.other_change.iter().filter(|it| it.before.trim() != it.after.trim()) {
        all.extend(lines(
            Tone::Title,
            &format!("\nAnd at {}:{}, which the prompt does not show", change.path, change.line),
        ));
        all.extend(edit(change.before.trim_matches('\n'), change.after.trim_matches('\n'), Indentation::Counts));
    }
    all.extend(test_view::in_full(case, tools));
    let source = case.source.clone().unwrap_or_default();
    let bullets = |items: Vec<String>| Some(items.join("\n")).filter(|text| !text.is_empty());
    for (title, text) in [
        ("Reference", case.reference.clone()),
        ("Commit message (never sent)", source.message),
        ("Question and concepts drafted by", source.assisted_by),
        ("Must not say", bullets(case.must_not_say.iter().map(ToString::to_string).collect())),
        ("Proofs", bullets(proof.passed.iter().map(|passed| format!("✓ {passed}")).collect())),
        ("The prompt, as it is sent", Some(case.prompt.clone())),
    ] {
        if let Some(text) = text {
            all.extend([lines(Tone::Title, &format!("\n{title}")), lines(Tone::Plain, text.trim())].concat());
        }
    }
    all
}
