use super::trial::Tally;
use crate::grade::finding::Finding;
use crate::suite::spec::Check;
pub fn of(tallies: &[Tally]) -> Option<Finding> {
    let all: Vec<Vec<_>> = tallies
        .iter()
        .map(|t| {
            t.0.iter()
                .map(|((c, o), (n, e))| {
                    serde_json::json!([
                        format!("{c:?}"),
                        o,
                        n,
                        e.as_ref().map(|e| e.strangeness),
                        e.as_ref().map(|e| e.sentence.clone())
                    ])
                })
                .collect()
        })
        .collect();
    Some(Finding::fails(Check::Fix, &format!("SIM{}", serde_json::json!(all))))
}
