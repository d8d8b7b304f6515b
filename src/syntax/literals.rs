//! Where a string, a character or a regular expression ends.

use super::Language;
use super::languages::Backticks;
use super::lexer::is_word_letter;

const QUOTES: [&str; 6] = ["\"\"\"", "'''", "`", "\"", "'", "/"];
const DEEPEST_TEMPLATE: usize = 8;
/// After any other word, a slash divides.
const BEFORE_A_VALUE: [&str; 10] = ["return", "typeof", "case", "in", "of", "void", "delete", "else", "yield", "await"];

pub struct Literals {
    language: Language,
    /// For each quote, the length of the text that was left where a search for its partner last gave up.
    /// Not searching that stretch again keeps the time linear.
    searched: [usize; QUOTES.len()],
}

impl Literals {
    pub fn new(language: Language) -> Self {
        Self { language, searched: [usize::MAX; QUOTES.len()] }
    }

    /// Of the literal at the start of `rest`, which follows the token `previous`.
    pub fn length(&mut self, rest: &str, previous: &str) -> Option<usize> {
        let lexing = &self.language.lexing;
        let opens = |quote: &&str| {
            rest.starts_with(*quote)
                && match *quote {
                    "\"\"\"" | "'''" => lexing.long_quotes.contains(quote),
                    "`" => lexing.backticks.is_some(),
                    // In Rust, a quote that does not close after one character starts a lifetime.
                    "'" => !lexing.has_lifetimes || rest.starts_with("'\\") || rest.chars().nth(2) == Some('\''),
                    "/" => lexing.has_regex_literals && may_precede_a_value(previous) && !rest.starts_with("/>"),
                    _ => true,
                }
        };
        let index = QUOTES.iter().position(opens).filter(|index| rest.len() < self.searched[*index])?;
        self.closing(rest.as_bytes(), QUOTES[index]).map_err(|end| self.searched[index] = rest.len() - end).ok()
    }

    /// The end of the literal, or else where the search gave up.
    fn closing(&self, bytes: &[u8], quote: &str) -> Result<usize, usize> {
        let lexing = &self.language.lexing;
        let spans_lines = quote.len() == 3 || quote == "`" || quote == "\"" && lexing.strings_span_lines;
        let is_template = quote == "`" && lexing.backticks == Some(Backticks::Template);
        let is_raw = quote == "`" && lexing.backticks == Some(Backticks::RawString);
        // The closers of what is open inside it: a regular expression's `[…]`, or a template's `${…}`.
        let mut inner: Vec<u8> = Vec::new();
        let mut at = quote.len();
        while let Some(byte) = bytes.get(at).copied().filter(|_| inner.len() < DEEPEST_TEMPLATE) {
            match (byte, inner.last()) {
                (_, None) if bytes[at..].starts_with(quote.as_bytes()) => return Ok(at + quote.len()),
                (b'\n', _) if !spans_lines => break,
                (b'\\', _) if !is_raw => at += 1,
                (_, Some(closer)) if byte == *closer => drop(inner.pop()),
                (b'[', None) if quote == "/" => inner.push(b']'),
                (b'{', open) if is_template && (open == Some(&b'}') || bytes[at - 1] == b'$') => inner.push(b'}'),
                (b'`', Some(b'}')) => inner.push(b'`'),
                _ => {}
            }
            at += 1;
        }
        Err(at.min(bytes.len()))
    }

    /// Of Rust's `r#"…"#` or C++'s `R"x(…)x"`, where `rest` starts with a word of that length.
    pub fn raw_string(&self, rest: &str, word: usize) -> Option<usize> {
        let (prefix, body) = rest.split_at(word);
        let (opening, closer) = (self.language.lexing.raw_string)(prefix, body)?;
        Some(body[opening..].find(&closer).map_or(rest.len(), |at| word + opening + at + closer.len()))
    }
}

fn may_precede_a_value(token: &str) -> bool {
    let ends_a_value = token.ends_with(|last| is_word_letter(last) || ")]}\"'`<".contains(last));
    BEFORE_A_VALUE.contains(&token) || !ends_a_value && !matches!(token, "++" | "--")
}
