//! A diff as Markdown, for a pull request or a post.

use super::terminal::say;
use crate::compare::Summary;

/// Breaks what a site would turn into a link or a mention, and shows as nothing.
const JOINER: &str = "&#8288;";

/// One line that shows as this very text.
fn plain(text: &str) -> String {
    let letters: Vec<char> = text.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
    let is_word = |at: Option<usize>| at.and_then(|at| letters.get(at)).is_some_and(|letter| letter.is_alphanumeric());
    let spelled = |(at, letter): (usize, &char)| match letter {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '_' if is_word(at.checked_sub(1)) && is_word(Some(at + 1)) => "_".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => format!("\\{letter}"),
        '@' | '#' => format!("{letter}{JOINER}"),
        ':' if letters.get(at + 1) == Some(&'/') => format!(":{JOINER}"),
        _ => letter.to_string(),
    };
    letters.iter().enumerate().map(spelled).collect::<String>().replace("www.", &format!("www{JOINER}."))
}

pub fn print(summary: &Summary, [old, new]: [&str; 2]) {
    say(format!("**{}**", plain(&summary.lead)));
    // These are our own words, whose backticks are meant.
    summary.caveats.iter().for_each(|caveat| say(format!("\n{caveat}")));
    for (title, cases) in &summary.lists {
        say(format!("\n### {title}\n"));
        cases.iter().for_each(|[case, what]| say(format!("- **{}**: {}", plain(case), plain(what))));
    }
    if summary.figures.is_empty() {
        return;
    }
    say(format!("\n| On the compared cases | {} | {} |\n|---|---|---|", plain(old), plain(new)));
    summary.figures.iter().for_each(|row| say(format!("| {} |", row.each_ref().map(|text| plain(text)).join(" | "))));
    summary.notes.iter().for_each(|note| say(format!("\n{}", plain(note))));
}
