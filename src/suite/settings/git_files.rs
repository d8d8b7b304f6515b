//! What git must be told of a suite.

use anyhow::Result;

use super::repos::LOCAL_FILE;
use crate::suite::{Suite, disk, read_text};

const ATTRIBUTES: &str = "# Lines are only ever added to these, so a merge keeps those of both sides.
results/*.jsonl merge=union
# Tests and fingerprints depend on line ends, so a checkout must not change them.
cases/** -text
snippets/** -text
results/** -text";

/// Adds what `.gitattributes` and `.gitignore` lack, and leaves the rest of them as it is.
pub fn complete(suite: &Suite) -> Result<()> {
    for (name, wanted) in [(".gitattributes", ATTRIBUTES), (".gitignore", LOCAL_FILE)] {
        let file = suite.path(name);
        let text = if file.exists() { read_text(&file)? } else { String::new() };
        let has = |line: &str| text.lines().any(|own| own.split_whitespace().eq(line.split_whitespace()) || own == "*");
        let lacking: Vec<&str> = wanted.lines().filter(|line| !has(line)).collect();
        if lacking.iter().any(|line| !line.starts_with('#')) {
            disk::append_line(&file, &lacking.join("\n"))?;
        }
    }
    Ok(())
}
