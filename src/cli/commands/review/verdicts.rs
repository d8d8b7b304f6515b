//! Lets the user confirm or overrule verdicts, one decision at a time.

use anyhow::Result;
use indicatif::ProgressBar;

use super::screen::{Page, Screen, with_screen};
use crate::cli::output::answer_view::{Tone, explanation, lines};
use crate::cli::output::terminal::{counted, note, quoted, say};
use crate::cli::{Context, Exit};
use crate::compare::review_queue::{Group, Member, ReviewedRun, queue};
use crate::compare::{Entrant, Ranking};
use crate::grade::with_grader;
use crate::run::View;
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::Catalog;
use crate::suite::results::label::RunName;
use crate::suite::results::overrules::{Decision, Overrule, Overrules};

const KEYS: &str = " p pass  f fail  s skip  u undo  q quit";

pub fn run(context: &Context, labels: &[String], with_sure: bool, has_terminal: bool) -> Result<Exit> {
    let catalog = context.catalog()?;
    let sides = read_sides(context, &catalog, labels)?;
    let queue = queue(&sides, &catalog, &context.tools, with_sure)?;
    if queue.is_empty() {
        let names = sides.iter().map(|side| format!("`{}`", side.name)).collect::<Vec<_>>().join(" and ");
        let verb = if sides.len() == 1 { "has" } else { "have" };
        note(match with_sure {
            true => format!("{names} {verb} no undecided verdict with a stored answer."),
            false => format!("{names} {verb} no doubtful verdict with a stored answer. --all shows the sure ones."),
        });
        return Ok(Exit::Done);
    }
    if !has_terminal {
        let which = if with_sure { "verdict" } else { "doubtful verdict" };
        note(format!("There is no terminal. These commands show each {which}, and decide it:"));
        queue.iter().for_each(|group| print_commands(&context.program, group));
        return Ok(Exit::Done);
    }
    let earlier = Overrules::read(&context.suite, &mut Vec::new())?;
    let mut review = Review { context, catalog: &catalog, queue: &queue, earlier, decisions: Vec::new() };
    let exit = with_screen(KEYS, |screen| review.go_through(screen))?;
    let (decided, in_doubt) = review.counts();
    say(format!("Decided {}; {in_doubt} left in doubt.", counted(decided, "verdict")));
    if sides.len() > 1 && exit == Exit::Done {
        let sides = read_sides(context, &catalog, labels)?;
        let entrants =
            sides.iter().map(|side| Entrant { name: side.name.clone(), results: &side.results, competes: true });
        Ranking::new(entrants.collect(), |id| catalog.get(id).is_some())
            .headline(&context.program)
            .into_iter()
            .for_each(say);
    }
    Ok(exit)
}

fn read_sides(context: &Context, catalog: &Catalog, labels: &[String]) -> Result<Vec<ReviewedRun>> {
    let store = context.store(catalog, &ProgressBar::hidden())?;
    let mut sides: Vec<ReviewedRun> = Vec::new();
    for name in labels.iter().map(|label| RunName::parse(label)) {
        if sides.iter().all(|side| side.name != name.to_string()) {
            let View { results, run } = store.view(&name)?;
            sides.push(ReviewedRun { name: name.to_string(), results, run });
        }
    }
    Ok(sides)
}

fn print_commands(program: &str, group: &Group) {
    let which =
        |Member { side, row, .. }: Member| format!("{} {} --attempt {}", quoted(side), quoted(&row.case), row.attempt);
    if let Some(reach) = reach(group) {
        say(format!("# {reach}"));
    }
    say(format!("{program} show {}", which(group.first())));
    for word in ["pass", "fail"] {
        group.distinct().into_iter().for_each(|member| say(format!("{program} overrule {} {word}", which(member))));
    }
    say("");
}

/// The answers for which a decision holds, if there are several.
fn reach(group: &Group) -> Option<String> {
    let shared = if group.distinct().len() == 1 { "text" } else { "edit" };
    let names: Vec<String> = group.members.iter().map(|it| format!("{} #{}", it.side, it.row.attempt)).collect();
    (names.len() > 1).then(|| {
        format!("The decision holds for {} answers with the same {shared}: {}.", names.len(), names.join(", "))
    })
}

struct Review<'a> {
    context: &'a Context,
    catalog: &'a Catalog,
    queue: &'a [Group<'a>],
    /// As they were at the start, which is what undo goes back to.
    earlier: Overrules,
    /// For each group before the present one; None if it was skipped.
    decisions: Vec<Option<Decision>>,
}

impl Review<'_> {
    fn go_through(&mut self, screen: &mut Screen) -> Result<()> {
        loop {
            let at = self.decisions.len();
            let answers = |at: usize| counted(self.queue[at].members.len(), "answer");
            match screen.ask(&self.page(at, screen.width())?)? {
                None => return Ok(()),
                Some('u') if self.decisions.pop().flatten().is_some() => {
                    self.record(at - 1, None)?;
                    screen.message = format!("Undid the decision on {}.", answers(at - 1));
                }
                Some('s') if at < self.queue.len() => self.decisions.push(None),
                Some(key @ ('p' | 'f')) if at < self.queue.len() => {
                    let (decision, verb) =
                        if key == 'p' { (Decision::Pass, "Passed") } else { (Decision::Fail, "Failed") };
                    self.record(at, Some(decision))?;
                    screen.message = format!("{verb} {}.", answers(at));
                    self.decisions.push(Some(decision));
                }
                Some(_) => {}
            }
        }
    }

    fn case(&self, at: usize) -> Result<Case> {
        self.catalog.load(self.catalog.find(&self.queue[at].first().row.case)?)
    }

    fn page(&self, at: usize, width: usize) -> Result<Page> {
        let Some(group) = self.queue.get(at) else {
            return Ok(Page { title: " Done".into(), body: lines(Tone::Plain, "That was the last verdict. q quits.") });
        };
        let Member { side, row, answer } = group.first();
        let (number, count) = (at + 1, self.queue.len());
        let title =
            format!(" Verdict {number} of {count}: {} for {} #{} in {side}", row.verdict(), row.case, row.attempt);
        let mut body = reach(group).map(|reach| lines(Tone::Plain, &reach)).unwrap_or_default();
        if group.could_change_the_comparison() {
            body.extend(lines(Tone::Unsure, "It could change the comparison."));
        }
        body.extend(with_grader(&self.case(at)?, &self.context.tools, |grader| explanation(grader, answer, width)));
        Ok(Page { title, body })
    }

    /// None takes the decision back.
    fn record(&self, at: usize, outcome: Option<Decision>) -> Result<()> {
        let overrule = |Member { row, answer, .. }| {
            let earlier = self.earlier.get(&row.case, answer);
            (answer, if outcome.is_some() { Overrule { outcome, note: None, ..earlier } } else { earlier })
        };
        self.context
            .store(self.catalog, &ProgressBar::hidden())?
            .overrule(&self.case(at)?, self.queue[at].distinct().into_iter().map(overrule).collect())
    }

    /// The rows that were decided, and the doubtful ones that were not.
    fn counts(&self) -> (usize, usize) {
        let (mut decided, mut in_doubt) = (0, 0);
        for (at, group) in self.queue.iter().enumerate() {
            match self.decisions.get(at) {
                Some(Some(_)) => decided += group.members.len(),
                _ => in_doubt += group.members.iter().filter(|member| member.row.doubtful).count(),
            }
        }
        (decided, in_doubt)
    }
}
