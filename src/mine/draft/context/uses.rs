//! The names that some code takes from elsewhere, and how it uses each.

use std::collections::HashMap;

use crate::mine::patch::Patch;
use crate::suite::cases::spec::Code;
use crate::syntax::Language;
use crate::syntax::lexer::{self, Token, TokenKind};

const KEYWORDS: &str = "if else elif for while do return break continue goto switch case default sizeof struct union enum const \
    static unsigned signed int char void long short double float bool let mut var def fn func function not and or in is true \
    false True False TRUE FALSE None NULL null nil new delete try except catch finally raise throw as match Some Ok Err pub use \
    import from define include endif ifdef ifndef defined with ref impl type class typeof await async yield range defer go \
    self this Self super cls extends template typename constexpr auto string number boolean str final public private protected size_t";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Only the fix has it, so it must not stand out.
    ByTheFix,
    OnChangedLines,
    Elsewhere,
}

#[derive(Clone, Copy)]
pub struct Use<'a> {
    pub name: &'a str,
    /// The `a` of `a.name`, `a->name` or `a::name`.
    pub qualifier: Option<&'a str>,
    /// It follows `::`.
    pub is_in_path: bool,
    pub is_called: bool,
    pub need: Need,
}

pub struct Uses<'a> {
    /// In the order of the code, so that `a.b` comes before `a.b.c`.
    pub all: Vec<Use<'a>>,
    /// For each variable, the other words of its declaration. Its type is among them, if it is given.
    pub locals: HashMap<&'a str, Vec<&'a str>>,
}

pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}

impl<'a> Uses<'a> {
    pub fn of(code: &'a Code, language: Language, patch: &Patch) -> Self {
        let mut uses = Self { all: Vec::new(), locals: HashMap::new() };
        let is_changed = |name: &str| patch.added().chain(patch.removed()).flatten().any(|token| token == name);
        for (text, is_fixed) in [(&code.before, false), (&code.after, true)] {
            // The mark of a private member is no part of its name.
            let tokens: Vec<Token> = lexer::tokens(language, text)
                .filter(|it| it.text != "#" || !language.lexing.hash_marks_private_names)
                .collect();
            let body = tokens.windows(2).position(|it| matches!(it[0].text, "{" | ":") && it[0].line < it[1].line);
            for (at, token) in tokens.iter().enumerate().filter(|(_, it)| it.kind == TokenKind::Word) {
                let near =
                    |step: isize| at.checked_add_signed(step).and_then(|at| tokens.get(at)).map_or("", |it| it.text);
                let qualifier =
                    matches!(near(-1), "." | "->" | "::").then(|| near(if near(-2) == "?" { -3 } else { -2 }));
                // In Rust and Python, an arrow leads to the type of the result.
                let qualifier = qualifier.filter(|_| near(-1) != "->" || language.is_c_family());
                // A member may be named like another language's keyword, as in `item->type`.
                if is_keyword(token.text) && (qualifier.is_none() || near(-1) == "::") {
                    continue;
                }
                let is_in_signature = code.symbol.is_some() && body.is_some_and(|body| at < body);
                if qualifier.is_none() && declares(language, [-2, -1, 0, 1].map(near), is_in_signature) {
                    uses.locals.entry(token.text).or_insert_with(|| words_of_declaration(&tokens, at));
                }
                let is_known = |other: &Use| other.name == token.text && other.qualifier == qualifier;
                if (qualifier.is_some() || !uses.locals.contains_key(token.text)) && !uses.all.iter().any(is_known) {
                    let need = match () {
                        () if is_fixed => Need::ByTheFix,
                        () if is_changed(token.text) => Need::OnChangedLines,
                        () => Need::Elsewhere,
                    };
                    uses.all.push(Use {
                        name: token.text,
                        qualifier,
                        is_in_path: near(-1) == "::",
                        is_called: near(1) == "(",
                        need,
                    });
                }
            }
        }
        uses
    }
}

fn declares(language: Language, [earlier, previous, name, next]: [&str; 4], is_in_signature: bool) -> bool {
    let is_type =
        |word: &str| word.ends_with(lexer::is_word_letter) && !matches!(word, "return" | "case" | "else" | "new");
    if language.syntax.type_precedes_name {
        let follows_type = is_type(previous)
            || matches!(previous, "*" | "&" | ">" | "]") && (is_type(earlier) || earlier == "*" || earlier == "[");
        return follows_type && matches!(next, "=" | ";" | "," | ")" | "[" | ":") && name.contains(char::is_lowercase);
    }
    is_in_signature && matches!(previous, "(" | "," | "*") && name.starts_with(|first: char| !first.is_uppercase())
        || matches!(previous, "let" | "var" | "const" | "mut" | "for")
        || next == ":="
        || language.syntax.assignment_declares && (next == "=" || previous == "as")
}

/// Up to the commas around it, which part one parameter from the next.
fn words_of_declaration<'a>(tokens: &[Token<'a>], at: usize) -> Vec<&'a str> {
    let belongs = |token: &&Token| token.line == tokens[at].line && !matches!(token.text, "," | "(" | ")" | ";");
    let around = tokens[..at].iter().rev().take_while(belongs).chain(tokens[at + 1..].iter().take_while(belongs));
    around.filter(|token| token.kind == TokenKind::Word && !is_keyword(token.text)).map(|token| token.text).collect()
}
