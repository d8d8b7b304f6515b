//! The name under which a model's answers and results are filed.

use std::fmt;
use std::str::FromStr;

const LONGEST: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(String);

fn is_allowed(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '.' | '_' | '-')
}

impl Label {
    /// The label of a name given to `-m`.
    pub fn of_model(name: &str) -> Self {
        Self(name.chars().map(|letter| if is_allowed(letter) { letter } else { '_' }).take(LONGEST).collect())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Label {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.chars().all(is_allowed) && text.chars().any(|letter| letter != '.') && text.len() <= LONGEST {
            return Ok(Self(text.to_owned()));
        }
        Err(format!("a label names a file, so use up to {LONGEST} letters, digits, `.`, `_` and `-`"))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&self.0)
    }
}

/// One run of a label: `LABEL`, or `LABEL~N` for the Nth before the latest.
#[derive(Clone, Debug, PartialEq)]
pub struct RunName {
    pub label: Label,
    pub back: usize,
}

impl RunName {
    /// A model's name stands for its label, so `control:fix` works as well as `control_fix`.
    pub fn parse(text: &str) -> Self {
        let numbered = text.rsplit_once('~').and_then(|(name, back)| Some((name, back.parse().ok()?)));
        let (name, back) = numbered.unwrap_or((text, 0));
        Self { label: Label::of_model(name), back }
    }
}

impl fmt::Display for RunName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.back {
            0 => write!(out, "{}", self.label),
            back => write!(out, "{}~{back}", self.label),
        }
    }
}
