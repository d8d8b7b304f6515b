//! The text that a model is sent. Stored answers are tied to its hash, so its layout never changes.

use super::spec::{Code, Spec};

pub fn render(spec: &Spec) -> String {
    let context = spec.context.iter().map(|context| under_path(spec, &context.path, &context.text));
    let code = spec.code.iter().map(|code| under_path(spec, &code.path, &code.before));
    let parts: Vec<String> = context.chain(code).chain(spec.instructions.clone()).collect();
    if parts.is_empty() {
        return spec.question.clone();
    }
    format!("{}\n\n{}", spec.question.trim_end(), parts.join("\n\n").trim_end())
}

/// A reply that gives one text for each `[[code]]`.
pub fn each_code(spec: &Spec, text: impl Fn(&Code) -> String) -> String {
    spec.code.iter().map(|code| under_path(spec, &code.path, &text(code))).collect::<Vec<_>>().join("\n\n")
}

fn under_path(spec: &Spec, path: &str, text: &str) -> String {
    format!("{path}\n{}", fenced(spec.language_of(path).fence_tag(), text))
}

pub fn fenced(tag: &str, text: &str) -> String {
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{tag}\n{text}\n{fence}")
}
