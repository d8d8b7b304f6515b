//! Edits that quote the old lines: unified diffs and search-and-replace blocks.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, Default)]
pub struct QuotedHunk {
    pub old: Vec<String>,
    pub new: Vec<String>,
    /// Where it claims to start, counted from 0. Models often get it wrong.
    pub line: Option<usize>,
    pub path: Option<String>,
}

static HEADER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^@@(?: *-(\d+))?.*$").expect("valid"));
static SEARCH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?ms)^[ \t]*[<-]{4,} *(?:SEARCH|ORIGINAL)[^\n]*\n(.*?)^[ \t]*={4,}[ \t]*\n(.*?)(?:^[ \t]*[>+]{4,} *(?:REPLACE|UPDATED)|\z)")
        .expect("valid")
});
const BEGIN_PATCH: &str = "*** Begin Patch";

pub fn is_patch(text: &str) -> bool {
    text.contains(BEGIN_PATCH)
        || (text.contains("@@") && HEADER.is_match(text))
        || (text.contains("====") && SEARCH.is_match(text))
}

/// The hunks of a block, or none if it is plain code.
pub fn hunks(tag: &str, text: &str) -> Option<Vec<QuotedHunk>> {
    if text.contains("====") && SEARCH.is_match(text) {
        let lines = |text: &str| text.lines().map(str::to_owned).collect();
        return Some(
            SEARCH
                .captures_iter(text)
                .map(|found| QuotedHunk { old: lines(&found[1]), new: lines(&found[2]), ..QuotedHunk::default() })
                .collect(),
        );
    }
    let is_marked = |line: &str| line.starts_with(['+', '-']) && !line.starts_with("++") && !line.starts_with("--");
    let only_diff_lines = text.lines().all(|line| line.is_empty() || line.starts_with([' ', '\t', '+', '-']));
    let is_diff = is_patch(text) || matches!(tag, "diff" | "patch" | "udiff") || only_diff_lines;
    (is_diff && text.lines().any(is_marked)).then(|| unified(text))
}

fn unified(text: &str) -> Vec<QuotedHunk> {
    let has_headers = HEADER.is_match(text) || text.contains(BEGIN_PATCH);
    let mut hunks = vec![QuotedHunk::default()];
    let mut path = None;
    let mut is_inside = !has_headers;
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        if line.starts_with("--- ")
            && let Some(new_name) = lines.next_if(|next| next.starts_with("+++ "))
        {
            path =
                new_name[4..].split_whitespace().next().map(|name| name.strip_prefix("b/").unwrap_or(name).to_owned());
            hunks.push(QuotedHunk { path: path.clone(), ..QuotedHunk::default() });
        } else if let Some(name) = line.strip_prefix("*** Update File:") {
            (path, is_inside) = (Some(name.trim().to_owned()), true);
            hunks.push(QuotedHunk { path: path.clone(), ..QuotedHunk::default() });
        } else if line.starts_with("*** End Patch") {
            is_inside = false;
        } else if line.starts_with("@@") || super::lines::is_ellipsis(line.trim()) {
            let number = HEADER.captures(line).and_then(|found| found.get(1)?.as_str().parse::<usize>().ok());
            hunks.push(QuotedHunk {
                line: number.map(|number| number.saturating_sub(1)),
                path: path.clone(),
                ..QuotedHunk::default()
            });
            is_inside |= line.starts_with("@@");
        } else if let Some(hunk) = hunks.last_mut().filter(|_| is_inside) {
            match line.split_at_checked(1) {
                Some(("-", rest)) => hunk.old.push(rest.to_owned()),
                Some(("+", rest)) => hunk.new.push(rest.to_owned()),
                Some(("\\", _)) => {}
                _ if ["diff ", "index ", "*** "].iter().any(|header| line.starts_with(header)) => {}
                // Prose after a diff that has no fence.
                _ if has_headers && line.starts_with(char::is_uppercase) && line.ends_with(['.', ':']) => {
                    is_inside = false
                }
                _ => {
                    let kept = line.strip_prefix(' ').unwrap_or(line);
                    hunk.old.push(kept.to_owned());
                    hunk.new.push(kept.to_owned());
                }
            }
        }
    }
    hunks.retain(|hunk| hunk.old != hunk.new);
    hunks
}
