//! Asks before a repository's code goes to a public host.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::output::terminal::{is_interactive, note};

/// `more` says what else could be sent.
pub fn get<'a>(hosts: BTreeSet<String>, paths: impl Iterator<Item = &'a str>, more: Option<&str>) -> Result<()> {
    let paths: BTreeSet<&str> = paths.collect();
    if hosts.is_empty() {
        return Ok(());
    }
    let files: String = paths.iter().map(|path| format!("\n  {path}")).collect();
    note(format!(
        "Parts of these files, and of commit messages, would go to {}:{files}",
        Vec::from_iter(hosts).join(" and ")
    ));
    more.into_iter().for_each(note);
    if !is_interactive() {
        bail!("nothing was sent, since there is no terminal to ask on. Add --yes to agree.");
    }
    eprint!("Send them? [y/N] ");
    let mut reply = String::new();
    std::io::stdin().read_line(&mut reply)?;
    if !matches!(reply.trim().to_lowercase().as_str(), "y" | "yes") {
        bail!("nothing was sent. A local server keeps the code on this machine: --endpoint ollama.");
    }
    Ok(())
}
