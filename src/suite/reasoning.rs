//! Tells a model's reasoning from its answer where a server leaves both in one text.

use std::sync::LazyLock;

use regex::Regex;

const TAGS: &str = "think|thinking|thought|reasoning";

/// A tag opens reasoning only at the start of a line; elsewhere it is something that the answer talks about.
static TAGGED: LazyLock<Regex> = LazyLock::new(|| {
    let opening = format!(r"(?m:^)[ \t]*(?:<(?:{TAGS})>|\[THINK\])");
    Regex::new(&format!(r"(?is){opening}(.*?)(?:</(?:{TAGS})>|\[/THINK\]|\z)")).expect("valid")
});
/// Some chat templates put the opening tag in the prompt.
static ONLY_CLOSED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r#"(?is)\A((?:.*?[^"'`])??)</(?:{TAGS})>"#)).expect("valid"));

/// The answer, and the reasoning that stood in tags.
pub fn split(text: &str) -> (String, Option<String>) {
    if !text.contains(['<', '[']) {
        return (text.to_owned(), None);
    }
    let mut thoughts: Vec<String> = Vec::new();
    let mut answer = (TAGGED.replace_all(text, |found: &regex::Captures| {
        thoughts.push(found[1].trim().to_owned());
        ""
    }))
    .into_owned();
    if thoughts.is_empty()
        && let Some(found) = ONLY_CLOSED.captures(text)
    {
        thoughts.push(found[1].trim().to_owned());
        answer = text[found[0].len()..].to_owned();
    }
    if thoughts.is_empty() {
        return (answer, None);
    }
    (answer.trim_start_matches(['\n', '\r']).to_owned(), Some(thoughts.join("\n\n")).filter(|all| !all.is_empty()))
}
