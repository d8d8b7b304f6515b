//! The `results_MODEL.json` files of a home-made script.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::Value;

use super::{Outcome, Results, Row, Usage, fraction};
use crate::suite::parse::Record;
use crate::suite::{FORMAT, lenient};

#[derive(Deserialize)]
#[serde(expecting = "a result row, with `case` and `concepts`")]
struct ScriptRow {
    #[serde(deserialize_with = "lenient::id")]
    case: String,
    concepts: Option<String>,
    #[serde(default)]
    bad_claims: Value,
    #[serde(default)]
    compiles: Value,
    latency_s: Option<f64>,
    #[serde(default)]
    error: Value,
}

pub fn parse(file: &Path, text: &str) -> Result<Results> {
    let mut attempts = HashMap::new();
    let mut rows = Vec::new();
    for record in Record::json_array(file, text)? {
        let mut row = convert(&record, record.generated_json()?)?;
        row.attempt = *attempts.entry(row.case.clone()).and_modify(|attempt| *attempt += 1).or_insert(1);
        rows.push(row);
    }
    rows.sort_by(|a, b| a.case.cmp(&b.case));
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let model = name.strip_prefix("results_").unwrap_or(&name).to_owned();
    Ok(Results { format: FORMAT, grader: None, model, settings: Default::default(), rows, ..Results::default() })
}

fn convert(record: &Record, script: ScriptRow) -> Result<Row> {
    let mut row =
        Row { case: script.case, usage: Usage { latency_s: script.latency_s, ..Usage::default() }, ..Row::default() };
    if script.error.as_str().is_some_and(|cause| !cause.is_empty()) {
        return Ok(Row { why: Some("The script got no answer.".into()), ..row });
    }
    let Some((found, wanted)) = script.concepts.as_deref().and_then(fraction) else {
        bail!("{}: `concepts` must be a count such as \"3/4\". Correct that row.", record.place_of("concepts"));
    };
    let claims: Vec<String> = match script.bad_claims {
        Value::Null => Vec::new(),
        Value::Array(claims) => {
            claims.iter().map(|claim| claim.as_str().map_or_else(|| claim.to_string(), str::to_owned)).collect()
        }
        Value::Number(count) if let Some(count) = count.as_u64() => {
            vec!["(not recorded)".into(); count.min(1000) as usize]
        }
        _ => bail!("{}: `bad_claims` must be a list or a count. Correct that row.", record.place_of("bad_claims")),
    };
    row.compiles = match &script.compiles {
        Value::String(word) => word.to_lowercase().parse().ok(),
        other => other.as_bool(),
    };
    row.why = if row.compiles == Some(false) {
        Some("The code does not compile.".into())
    } else if !claims.is_empty() {
        Some(format!("It makes a forbidden claim: {}.", claims.join(", ")))
    } else {
        (found < wanted).then(|| format!("It mentions {found} of {wanted} concepts."))
    };
    let outcome = if row.why.is_none() { Outcome::Pass } else { Outcome::Fail };
    Ok(Row { outcome, concepts: script.concepts.filter(|_| wanted > 0), bad_claims: Some(claims), ..row })
}
