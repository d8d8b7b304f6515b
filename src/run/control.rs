//! The two controls: fake models that answer with the real fix or with the unchanged code, as baselines.

use anyhow::{Result, bail};

use crate::answer::reference;
use crate::grade::{proof, unchanged_answer};
use crate::suite::cases::case::Case;
use crate::suite::cases::spec::Check;
use crate::suite::results::answers::Reply;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Control {
    Fix,
    Unchanged,
}

impl Control {
    pub const ALL: [Self; 2] = [Self::Fix, Self::Unchanged];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fix => "control:fix",
            Self::Unchanged => "control:unchanged",
        }
    }

    pub fn named(name: &str) -> Result<Option<Self>> {
        let control = Self::ALL.into_iter().find(|control| control.name() == name);
        if control.is_none() && name.starts_with("control:") {
            bail!("-m {name}: there is no such control. Use control:fix or control:unchanged.");
        }
        Ok(control)
    }

    pub fn reply(self, case: &Case) -> Reply {
        match (self, reference::of(case)) {
            (Self::Unchanged, _) => Reply::of(unchanged_answer(case)),
            (Self::Fix, None) => Reply::skipped("The case has no reference.".into()),
            // The real fix is code alone, so its explanation is taken as given.
            (Self::Fix, Some(code)) if case.reference.is_none() && case.needs(Check::Concepts) => {
                Reply::of(format!("{}\n\n{code}", proof::keywords(&case.must_mention)))
            }
            (Self::Fix, Some(reference)) => Reply::of(reference),
        }
    }
}
