//! Tells a model's reasoning from its answer where a server leaves both in one text.

use std::sync::LazyLock;

use regex::Regex;

/// The marks around the reasoning of each family of models, as regular expressions.
const MARKS: [(&str, &str); 11] = [
    // DeepSeek, Qwen, GLM and many more; Seed, MiniMax and LongCat put their name first.
    (r"<(?:\w+[:_])?(?:think|thinking|thought|reasoning)>", r"</(?:\w+[:_])?(?:think|thinking|thought|reasoning)>"),
    // Mistral
    (r"\[THINK\]", r"\[/THINK\]"),
    // gpt-oss, with its special tokens and without
    (
        r"(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>|(?-i:\Aanalysis\B)",
        r"(?:<\|end\|>\s*)?(?:<\|start\|>assistant)?<\|channel\|>final(?: *<\|constrain\|>\w+)?<\|message\|>|(?-i:assistantfinal)",
    ),
    // Kimi
    ("◁think▷", "◁/think▷"),
    // Cohere
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>(?:\s*<\|START_(?:RESPONSE|TEXT)\|>)?"),
    // Sky-T1, OpenThinker
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>(?:\s*<\|begin_of_solution\|>)?"),
    // Gemma
    (r"<\|channel>thought", r"<channel\|>"),
    // Apertus
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),
    // Granite
    (r"\AHere(?: is|'s) my thought process:", r"^Here(?: is|'s) my response:"),
    // Apriel
    (r"\AHere are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),
    // Solar
    (r"<\|think\|>", r"<\|content\|>"),
];

/// A fence at the start of a line, or one of the marks.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    let (opening, closing) = (MARKS.map(|marks| marks.0).join("|"), MARKS.map(|marks| marks.1).join("|"));
    let marks = format!(r"(?<fence>^[ \t]*(?:```|~~~))|(?<opens>{opening})|{closing}");
    Regex::new(&format!("(?im-u){}", marks.replace('◁', "(?u:◁)").replace('▷', "(?u:▷)"))).expect("valid")
});

/// What some of those families put after the answer.
const ENDS: [&str; 6] =
    ["<|return|>", "<|end|>", "<|END_RESPONSE|>", "<|END_TEXT|>", "<|end_of_solution|>", "[END FINAL RESPONSE]"];

/// The answer, and the reasoning that stood between marks.
pub fn split(text: &str) -> (String, Option<String>) {
    let (mut answer, mut thoughts) = (String::new(), Vec::new());
    let (mut done, mut is_thinking, mut is_fenced, mut has_seen_tag) = (0, false, false, false);
    for found in MARK.captures_iter(text) {
        let mark = found.get_match();
        let before = text[done..mark.start()].trim_end_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with('\n');
        if found.name("fence").is_some() {
            is_fenced ^= !is_thinking;
            continue;
        } else if found.name("opens").is_some() {
            // Anywhere else, a tag is something that the answer talks about.
            let is_a_name = mark.as_str() == "analysis" && !text[mark.end()..].starts_with(char::is_uppercase);
            if starts_line && !is_a_name && !is_fenced && !is_thinking {
                answer.push_str(before);
                (done, is_thinking) = (mark.end(), true);
            }
        } else {
            // Some chat templates put the opening tag in the prompt.
            let after = &text[mark.end()..];
            let is_quoted = before.ends_with(['"', '\'', '`']) && after.starts_with(['"', '\'', '`']);
            let is_in_a_sentence = !starts_line
                && !before.ends_with(['.', '!', '?'])
                && text[..mark.start()].ends_with(' ')
                && after.strip_prefix(' ').is_some_and(|it| it.starts_with(char::is_lowercase));
            let is_code = || is_fenced && (!starts_line || after.matches("\n```").count() % 2 == 1);
            let ends_unopened = !has_seen_tag && !is_quoted && !is_in_a_sentence && !is_code();
            if is_thinking || ends_unopened {
                thoughts.push(before.trim());
                (done, is_thinking, is_fenced) = (mark.end(), false, false);
            }
        }
        has_seen_tag = true;
    }
    match is_thinking {
        true => thoughts.push(text[done..].trim()),
        false => answer.push_str(&text[done..]),
    }
    if thoughts.is_empty() {
        return (answer, None);
    }
    let answer = ENDS.iter().find_map(|end| answer.trim_end().strip_suffix(end)).unwrap_or(&answer);
    (answer.trim_start_matches(['\n', '\r']).to_owned(), Some(thoughts.join("\n\n")).filter(|all| !all.is_empty()))
}
