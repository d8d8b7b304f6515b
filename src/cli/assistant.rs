//! The model behind `mine --assist`.

use std::cell::Cell;

use anyhow::{Result, bail};
use tokio::runtime::Runtime;

use super::terminal::{note, warn};
use crate::compiler::Toolchain;
use crate::endpoint::{Client, Model, Pace};
use crate::mine::{Draft, assist};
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

    /// The draft's case, in the model's words if those are good.
    pub fn reword(&self, draft: Draft, toolchain: &Toolchain) -> Result<Case> {
        if self.has_stopped.get() {
            return Ok(draft.case);
        }
        let exchange = self.runtime.block_on(self.client.ask(&assist::prompt(&draft.case), &self.pace, &|_| {}));
        let outcome = match (exchange.stop, exchange.reply.answer) {
            (Some(stop), _) if stop.is_bad_setting => bail!("--assist: {}", stop.cause),
            (Some(stop), _) => {
                self.has_stopped.set(true);
                warn(format!("--assist: {} The remaining drafts keep the miner's words.", stop.cause));
                return Ok(draft.case);
            }
            (None, Some(reply)) => assist::reworded(&draft, &reply, &self.model.name, toolchain),
            (None, None) => Err(exchange.reply.error.unwrap_or_default()),
        };
        Ok(outcome.unwrap_or_else(|cause| {
            note(format!("{}: the model's wording was dropped: {}.", draft.case.id, cause.trim_end_matches('.')));
            draft.case
        }))
    }
}
