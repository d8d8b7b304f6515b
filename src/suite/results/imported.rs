//! A file of answers that were obtained elsewhere.

use std::path::Path;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

use super::answers::LONGEST_REPLY;
use crate::suite::disk::{LARGEST_FILE, read_typed};
use crate::suite::parse::{Place, Record};
use crate::suite::{lenient, schema};

#[derive(Deserialize, JsonSchema)]
#[serde(expecting = "an object with `case` and `answer`")]
pub struct Imported {
    #[serde(deserialize_with = "lenient::id")]
    pub case: String,
    /// Must be there, though it may be null.
    #[serde(deserialize_with = "Option::deserialize")]
    pub answer: Option<String>,
    pub finish_reason: Option<String>,
    pub latency_s: Option<f64>,
    #[serde(rename = "format")]
    _format: Option<u32>,
}

/// Lines of objects, or an array of them. An unknown field is warned of once.
pub fn read(file: &Path, warnings: &mut Vec<String>) -> Result<Vec<(Place, Imported)>> {
    let text = read_typed(file, LARGEST_FILE)?;
    let mut all = Vec::new();
    for record in Record::json_array(file, &text)? {
        let mut own = Vec::new();
        let line: Imported = record.json(&schema::IMPORTED, &mut own)?;
        if line.answer.as_ref().is_some_and(|answer| answer.len() > LONGEST_REPLY) {
            bail!(
                "{}: the answer is over the limit of {} MiB. Shorten or remove it.",
                record.place(),
                LONGEST_REPLY >> 20
            );
        }
        let gist = |warning: &str| warning.split_once('`').map(|(_, rest)| rest.to_owned());
        own.retain(|warning| warnings.iter().all(|known| gist(known) != gist(warning)));
        warnings.append(&mut own);
        all.push((record.place().clone(), line));
    }
    Ok(all)
}
