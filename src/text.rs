//! Turns bytes into text, and makes text from users, commits and models safe to show, so that no control character in
//! it takes effect.

use std::borrow::Cow;

/// Bytes as text with LF line ends. A byte-order mark decides the encoding.
pub fn decode(bytes: &[u8]) -> String {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    // `contains` is many times faster than `replace`, and mining decodes every version of every file.
    if text.contains('\r') { text.replace("\r\n", "\n") } else { text.into_owned() }
}

pub fn is_unsafe(letter: char) -> bool {
    // The second kind reorders the text around it.
    letter.is_control() && letter != '\n' && letter != '\t'
        || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// With its control codes spelled out.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let spelled =
        |letter: char| if is_unsafe(letter) { letter.escape_default().to_string() } else { letter.to_string() };
    text.replace("\r\n", "\n").chars().map(spelled).collect::<String>().into()
}

/// As one word of a shell command.
pub fn quoted(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-./:=@,+".contains(letter));
    if is_plain {
        word.to_owned()
    } else {
        shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Cow::into_owned)
    }
}
