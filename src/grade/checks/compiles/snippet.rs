//! Chooses what of an answer goes in a snippet's placeholder, for a case without `[[code]]`.

use crate::answer::blocks::Block;
use crate::suite::cases::case::Case;
use crate::suite::cases::spec::PLACEHOLDER;
use crate::syntax::lexer;
use crate::syntax::outline::{self, Item, ItemKind};

/// The readings to try, the likeliest first.
pub fn fillings(case: &Case, blocks: &[Block]) -> Vec<String> {
    let language = case.language();
    let joined = |text: &str| lexer::tokens(language, text).map(|token| token.text).collect::<String>();
    let squeezed_prompt: String = case.prompt.split_whitespace().collect();
    let is_quote = |text: &str| squeezed_prompt.contains(&joined(text).split_whitespace().collect::<String>());
    let mut texts: Vec<(String, bool)> =
        blocks.iter().map(|block| (without_repeats(case, &block.new_text()), block.illustrates())).collect();
    texts.retain(|(text, _)| lexer::tokens(language, text).next().is_some());
    if texts.iter().any(|(text, _)| !is_quote(text)) {
        texts.retain(|(text, _)| !is_quote(text));
    }
    let own: Vec<&str> = texts
        .iter()
        .enumerate()
        .filter(|(index, (_, illustrates))| *index == 0 || !illustrates)
        .map(|(_, (text, _))| text.as_str())
        .collect();
    let longest = own.iter().map(|text| text.len()).max().unwrap_or(0);
    // Of two versions of about one size, the later is the fix.
    let main = own.iter().rfind(|text| text.len() * 3 >= longest * 2).map(|text| text.to_string());
    main.into_iter().chain((own.len() > 1).then(|| own.join("\n\n"))).collect()
}

/// Without the functions and types that the snippet defines itself.
fn without_repeats(case: &Case, code: &str) -> String {
    let template = case.template.as_deref().unwrap_or_default();
    let placeholder = template.lines().position(|line| line.contains(PLACEHOLDER)).unwrap_or(0);
    let template = template.replace(PLACEHOLDER, "");
    let (own, known) = (outline::of_file(case.language(), code), outline::of_file(case.language(), &template));
    let text_of =
        |text: &str, item: &Item| text.lines().take(item.lines.end).skip(item.lines.start).collect::<String>();
    let mut lines: Vec<&str> = code.lines().collect();
    for item in own.iter().filter(|item| item.owner.is_none() && text_of(code, item).contains('{')) {
        let Some(namesake) =
            known.iter().find(|other| other.kind == item.kind && !item.names.is_empty() && other.name() == item.name())
        else {
            continue;
        };
        let end = item.lines.end.min(lines.len());
        if item.kind == ItemKind::Function && namesake.lines.contains(&placeholder) {
            // The snippet has the signature, and wants only the body.
            let whole = lines[item.lines.start..end].join("\n");
            return whole[whole.find('{').unwrap_or(0)..].to_owned();
        }
        if text_of(&template, namesake).contains('{') {
            lines[item.lines.start..end].fill("");
        }
    }
    lines.join("\n")
}
