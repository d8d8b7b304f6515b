//! Who is asked: the models and controls that `-m` names.

use anyhow::{Result, anyhow, bail};

use super::control::Control;
use super::model_choice::ModelChoice;
use crate::agent::Agent;
use crate::endpoint::Model;
use crate::suite::Suite;
use crate::suite::results::Outcome;
use crate::suite::results::answers::Origin;
use crate::suite::results::label::Label;
use crate::suite::settings::Settings;

pub enum Backend {
    Control(Control),
    Model(Box<Model>),
    Agent(Box<Agent>),
}

pub struct Answerer {
    /// As the user named it.
    pub name: String,
    pub label: Label,
    pub source: Backend,
}

impl Answerer {
    pub fn control(control: Control) -> Self {
        Self {
            name: control.name().to_owned(),
            label: Label::of_model(control.name()),
            source: Backend::Control(control),
        }
    }

    pub fn model(&self) -> Option<&Model> {
        match &self.source {
            Backend::Model(model) => Some(model),
            Backend::Agent(agent) => agent.model.as_ref(),
            Backend::Control(_) => None,
        }
    }

    pub fn agent(&self) -> Option<&Agent> {
        if let Backend::Agent(agent) = &self.source { Some(agent) } else { None }
    }

    pub fn is_control(&self) -> bool {
        matches!(self.source, Backend::Control(_))
    }

    /// What a control gets on a sound case.
    pub fn expected_outcome(&self) -> Option<Outcome> {
        match self.source {
            Backend::Control(Control::Fix) => Some(Outcome::Pass),
            Backend::Control(Control::Unchanged) => Some(Outcome::Fail),
            Backend::Model(_) | Backend::Agent(_) => None,
        }
    }

    pub fn origin(&self) -> Origin {
        Origin {
            model: self.model().map_or(&self.name, |model| &model.name).clone(),
            endpoint: self.model().map(|model| model.address.shown()),
            settings: self.model().map(|model| model.settings.clone()).unwrap_or_default(),
            ..Origin::default()
        }
    }
}

impl ModelChoice {
    pub fn answerers(&self, settings: &Settings, suite: &Suite) -> Result<Vec<Answerer>> {
        let names = self.chosen_names();
        if names.is_empty() {
            let entries: String = settings.models.keys().map(|name| format!("`-m {name}`, ")).collect();
            bail!(
                "no model is chosen. Give {entries}`-m MODEL --endpoint URL` or `-m control:fix`, or set EVAL_MODEL and EVAL_ENDPOINT."
            );
        }
        if names.len() > 1 && self.label.is_some() {
            bail!(
                "--label names the results of one model, and several are given. Run them one at a time, or drop --label."
            );
        }
        let mut all: Vec<Answerer> = Vec::new();
        for name in names {
            let (control, agent) = (Control::named(&name)?, self.flags.agent.first());
            let title = agent.filter(|_| control.is_none()).map_or(name.clone(), |agent| format!("{agent}-{name}"));
            let label = self.label.clone().map_or_else(|| Label::of_model(&title).as_str().parse(), Ok);
            let label = label.map_err(|cause| anyhow!("-m `{name}` cannot serve as a label: {cause}."))?;
            match all.iter().find(|other| other.label == label) {
                Some(other) if other.name == name => continue,
                Some(other) => bail!(
                    "`{}` and `{name}` would share the label `{label}`. Run one of them apart, with --label.",
                    other.name
                ),
                None => {}
            }
            let source = match control {
                Some(control) => Backend::Control(control),
                None if let Some(agent) = self.agent(&name, settings, suite)? => Backend::Agent(Box::new(agent)),
                None => Backend::Model(Box::new(self.model(&name, settings)?)),
            };
            all.push(Answerer { name, label, source });
        }
        Ok(all)
    }
}
