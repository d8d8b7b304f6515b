//! The tokens of preprocessed C, without the decorations that do not change what it does.

pub struct Tokens<'t> {
    pub all: Vec<&'t str>,
    /// Where a `noreturn` mark was dropped.
    pub never_returns: Vec<usize>,
}

const SYMBOLS: [&str; 22] = [
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=",
    "%=", "&=", "|=", "^=",
];

pub fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

pub fn split(text: &str) -> Tokens<'_> {
    let mut tokens = Tokens { all: Vec::new(), never_returns: Vec::new() };
    let mut rest = text;
    while let Some(token) = next(&mut rest) {
        match token {
            "__extension__" | "restrict" | "__restrict" | "__restrict__" | "volatile" | "__volatile__" | "inline"
            | "__inline" | "__inline__" | "register" | "auto" | "_Nullable" | "_Nonnull" | "__thread"
            | "_Thread_local" => {}
            "_Noreturn" => tokens.never_returns.push(tokens.all.len()),
            "__attribute__" | "__attribute" | "__declspec" | "_Alignas" | "_Static_assert" | "__asm__" | "__asm" => {
                let mut depth = 0;
                while let Some(inner) = next(&mut rest) {
                    depth += i32::from(inner == "(") - i32::from(inner == ")");
                    match inner {
                        "noreturn" | "__noreturn__" => tokens.never_returns.push(tokens.all.len()),
                        // Assembly with operands does something, so its function must not parse.
                        ":" => tokens.all.push("@"),
                        ")" if depth <= 0 => break,
                        _ => {}
                    }
                }
            }
            _ => tokens.all.push(token),
        }
    }
    tokens
}

fn next<'t>(rest: &mut &'t str) -> Option<&'t str> {
    *rest = rest.trim_ascii_start();
    while rest.starts_with('#') {
        *rest = rest.split_once('\n')?.1.trim_ascii_start();
    }
    let bytes = rest.as_bytes();
    let is_word = |at: usize| bytes[at].is_ascii_alphanumeric() || bytes[at] == b'_';
    let run = |goes_on: &dyn Fn(usize) -> bool| (1..bytes.len()).find(|at| !goes_on(*at)).unwrap_or(bytes.len());
    let length = match bytes {
        [] => return None,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let is_exponent =
                |at: usize| b"+-".contains(&bytes[at]) && b"eE".contains(&bytes[at - 1]) && !rest.starts_with("0x");
            run(&|at| is_word(at) || bytes[at] == b'.' || is_exponent(at))
        }
        [quote @ (b'"' | b'\''), ..] => {
            let mut at = 1;
            while bytes.get(at).is_some_and(|byte| byte != quote && *byte != b'\n') {
                at += 1 + usize::from(bytes[at] == b'\\');
            }
            at + 1
        }
        _ if is_word(0) => run(&is_word),
        [b'(' | b')' | b',' | b';', ..] => 1,
        _ => SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)).map_or(1, |symbol| symbol.len()),
    };
    let (token, after) = rest.split_at(rest.ceil_char_boundary(length));
    *rest = after;
    Some(token)
}

/// The bytes between the quotes of a string or character constant.
pub fn unescape(token: &str) -> Option<Vec<u8>> {
    let mut rest = token.as_bytes().get(1..token.len() - 1)?;
    let mut bytes = Vec::new();
    while let Some((first, after)) = rest.split_first() {
        rest = after;
        let mut number = |radix: u32, skip: usize, most: usize| {
            let digits = rest[skip..].iter().take(most).map_while(|byte| char::from(*byte).to_digit(radix));
            let (count, value) =
                digits.fold((0, 0u32), |(count, value), digit| (count + 1, value.wrapping_mul(radix) | digit));
            rest = &rest[skip + count..];
            value as u8
        };
        bytes.push(match (first, after.first()) {
            (b'\\', Some(b'x')) => number(16, 1, usize::MAX),
            (b'\\', Some(b'0'..=b'7')) => number(8, 0, 3),
            (b'\\', Some(letter)) => {
                rest = &rest[1..];
                b"abtnvfr".iter().position(|known| known == letter).map_or(*letter, |at| 7 + at as u8)
            }
            _ => *first,
        });
    }
    Some(bytes)
}
