//! `bugreplay accept` and `bugreplay reject`.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::check::prove_all;
use crate::cli::output::terminal::{counted, note, say, say_json, warn};
use crate::cli::{Context, Exit};
use crate::grade::Tools;
use crate::grade::cache::{self, Depth};
use crate::grade::proof::{Proof, prove, screen};
use crate::mine::draft::question;
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::{Catalog, CatalogEntry, State};
use crate::suite::cases::spec::Check;

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Which {
    /// The cases to move
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Every draft
    #[arg(long)]
    all: bool,
}

#[derive(Args)]
pub struct AcceptFlags {
    #[command(flatten)]
    which: Which,
    /// Accept even drafts that fail `check`
    #[arg(long)]
    force: bool,
}

impl Which {
    /// Those that are not in the state `to` yet.
    fn find<'a>(&self, catalog: &'a Catalog, to: State) -> Result<Vec<&'a CatalogEntry>> {
        if self.all || self.ids.iter().any(|id| catalog.get(id).is_none()) {
            catalog.require(&[State::Accepted, State::Draft])?;
        }
        let mut chosen: Vec<&CatalogEntry> = catalog.in_state(State::Draft).filter(|_| self.all).collect();
        for id in &self.ids {
            let listed = catalog.find(id)?;
            if listed.state == to {
                note(format!("`{id}` is there already."));
            } else if !chosen.iter().any(|other| other.spec.id == *id) {
                chosen.push(listed);
            }
        }
        Ok(chosen)
    }
}

pub fn accept(context: &Context, flags: AcceptFlags) -> Result<Exit> {
    let catalog = context.catalog()?;
    let chosen = flags.which.find(&catalog, State::Accepted)?;
    let cases = catalog.load_all(&chosen)?;
    context.warn_of_missing_tools(&cases);
    let mut taken = Vec::new();
    for (listed, proof) in chosen.iter().zip(prove_all(context, &cases, prove_soundness)) {
        proof.problems.iter().for_each(|problem| warn(format!("{}: {problem}", listed.place)));
        question::warning(&listed.spec).iter().for_each(|warning| warn(format!("{}: {warning}", listed.place)));
        if proof.is_sound() || flags.force {
            taken.push(*listed);
        }
    }
    move_and_tell(context, &catalog, &taken, State::Accepted)?;
    if taken.len() < chosen.len() {
        note(format!(
            "Not accepted: {}. Edit or reject them, or accept them with --force.",
            counted(chosen.len() - taken.len(), "unsound draft")
        ));
        return Ok(Exit::GateFailed);
    }
    if !taken.is_empty() {
        note(context.how_to_run());
    }
    Ok(Exit::Done)
}

/// Where the real fix or a test decides, a compile could add only warnings.
fn prove_soundness(case: &Case, tools: &Tools) -> Proof {
    match case.template.is_none() && (case.needs(Check::Fix) || case.needs(Check::Tests) && case.has(Check::Fix)) {
        true => cache::proof(case, tools, Depth::Screened, || screen(case, tools)),
        false => cache::proof(case, tools, Depth::Proved, || prove(case, tools)),
    }
}

pub fn reject(context: &Context, which: Which) -> Result<Exit> {
    let catalog = context.catalog()?;
    move_and_tell(context, &catalog, &which.find(&catalog, State::Rejected)?, State::Rejected)?;
    Ok(Exit::Done)
}

fn move_and_tell(context: &Context, catalog: &Catalog, chosen: &[&CatalogEntry], to: State) -> Result<()> {
    catalog.move_to(chosen, to)?;
    let verb = if to == State::Accepted { "Accepted" } else { "Rejected" };
    if context.json {
        chosen.iter().for_each(|listed| say_json(&json!({ "id": listed.spec.id, "state": verb.to_lowercase() })));
    } else {
        say(format!("{verb} {}, into {}/.", counted(chosen.len(), "case"), to.folder(&context.suite).display()));
    }
    Ok(())
}
