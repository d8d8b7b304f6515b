//! The model behind `mine --assist`.

use std::cell::Cell;

use anyhow::{Result, bail};
use tokio::runtime::Runtime;

use super::terminal::{note, warn};
use crate::endpoint::{Client, Model, Pace};
use crate::mine::{Draft, Miner, assist, testing};
use crate::suite::case::Case;

/// Room for the longest draft's diff, in bytes.
const LONGEST_PROMPT: usize = 16_000;

pub struct Assistant<'a> {
    model: &'a Model,
    client: Client<'a>,
    pace: Pace,
    runtime: Runtime,
    has_stopped: Cell<bool>,
}

impl<'a> Assistant<'a> {
    pub fn new(model: &'a Model) -> Result<Self> {
        note(format!("Each fix and its commit message go to `{}` at {}.", model.name, model.address.shown()));
        let runtime = super::runtime()?;
        let client = Client::new(model, LONGEST_PROMPT)?;
        runtime.block_on(client.identify())?;
        Ok(Self { model, client, pace: Pace::default(), runtime, has_stopped: Cell::new(false) })
    }

    /// The draft's case, in the model's words and with the model's test, as far as those are good.
    pub fn improve(&self, draft: Draft, miner: &Miner) -> Result<Case> {
        let (model, tools, id) = (&self.model.name, miner.tools, &draft.case.id.clone());
        let reworded = self
            .ask(id, "wording", &assist::prompt(&draft.case), |reply| assist::reworded(&draft, reply, model, tools))?;
        let case = reworded.unwrap_or(draft.case);
        if case.test.is_some() || tools.sandbox.trouble().is_some() {
            return Ok(case);
        }
        let prompt = testing::prompt(&case, miner.history, miner.recipe);
        Ok(self
            .ask(id, "test", &prompt, |reply| testing::with_written_test(&case, reply, model, tools))?
            .unwrap_or(case))
    }

    /// What `take` makes of the reply. If nothing, the user is told why.
    fn ask(
        &self,
        id: &str,
        what: &str,
        prompt: &str,
        take: impl Fn(&str) -> Result<Case, String>,
    ) -> Result<Option<Case>> {
        if self.has_stopped.get() {
            return Ok(None);
        }
        let exchange = self.runtime.block_on(self.client.ask(prompt, &self.pace, &|_| {}));
        let outcome = match (exchange.stop, exchange.reply.answer) {
            (Some(stop), _) if stop.is_bad_setting => bail!("--assist: {}", stop.cause),
            (Some(stop), _) => {
                self.has_stopped.set(true);
                warn(format!("--assist: {} The remaining drafts stay as the miner made them.", stop.cause));
                return Ok(None);
            }
            (None, Some(reply)) => take(&reply),
            (None, None) => Err(exchange.reply.error.unwrap_or_default()),
        };
        Ok(outcome
            .inspect_err(|cause| {
                note(format!("{id}: the model's {what} was dropped: {}.", cause.trim_end_matches('.')))
            })
            .ok())
    }
}
