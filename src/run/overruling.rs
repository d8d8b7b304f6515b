//! Records a person's verdicts, and brings the results that they touch up to date.

use anyhow::Result;

use super::result_store::{ResultStore, Scope};
use crate::suite::cases::case::Case;
use crate::suite::results::agent_work::Answer;
use crate::suite::results::answers::Runs;
use crate::suite::results::label::Label;
use crate::suite::results::overrules::{self, Overrule, Overrules};

impl ResultStore<'_> {
    /// A decision holds for an answer's text, so every label that has one of these answers is graded again.
    pub fn overrule(mut self, case: &Case, decisions: Vec<(Answer, Overrule)>) -> Result<()> {
        let hashes: Vec<String> = decisions.iter().map(|(answer, _)| answer.hash()).collect();
        for (answer, overrule) in decisions {
            overrules::record(self.suite, &case.id, answer, overrule)?;
        }
        self.overrules = Overrules::read(self.suite, &mut Vec::new())?;
        for label in self.suite.labels() {
            if let Err(fault) = self.regrade_if_it_has(&label, case, &hashes) {
                (self.on_warning)(format!("the results of `{label}` were not updated: {fault:#}"));
            }
        }
        Ok(())
    }

    fn regrade_if_it_has(&self, label: &Label, case: &Case, hashes: &[String]) -> Result<()> {
        let Some(run) = Runs::read(self.suite, label)?.list.into_iter().next() else { return Ok(()) };
        let mut entries =
            (1..=run.attempts(&case.id)).filter_map(|attempt| run.entry(&case.id, attempt, Some(&case.prompt_hash)));
        if entries.any(|entry| entry.reply.as_answer().is_some_and(|other| hashes.contains(&other.hash()))) {
            self.regrade(label, Scope { cases: std::slice::from_ref(case), is_narrowed: true })?;
        }
        Ok(())
    }
}
