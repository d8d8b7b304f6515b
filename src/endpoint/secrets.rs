//! Keeps keys out of everything that is printed or stored, even when a server echoes them.

use url::form_urlencoded::byte_serialize;

use super::Model;

const HIDDEN: &str = "[key]";
const LONGEST_MESSAGE: usize = 400;

#[derive(Clone)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(model: &Model) -> Self {
        let is_credential =
            |name: &str| ["auth", "key", "token", "secret", "cookie"].iter().any(|it| name.contains(it));
        let in_headers = (model.headers.iter().filter(|(name, _)| is_credential(&name.to_lowercase())))
            .filter_map(|(_, value)| value.split(' ').next_back().map(str::to_owned));
        let all =
            model.key.iter().chain(&model.header_secrets).cloned().chain(model.address.secrets()).chain(in_headers);
        // A server echoes a key as its JSON or its URLs spell it.
        let spellings =
            |secret: String| [secret.replace('/', "\\/"), byte_serialize(secret.as_bytes()).collect(), secret];
        Self(all.flat_map(spellings).collect())
    }

    pub fn in_error(&self, text: &str) -> String {
        self.hide(text, |secret| secret.len() >= 4)
    }

    /// A server's complaint, short enough to print.
    pub fn in_message(&self, text: &str) -> String {
        let mut text = self.in_error(text);
        if text.len() > LONGEST_MESSAGE {
            text.replace_range(text.floor_char_boundary(LONGEST_MESSAGE).., "…");
        }
        text.trim_end_matches('.').to_owned()
    }

    /// Local servers are given keys such as "none", and an answer may well use that word.
    pub fn in_answer(&self, text: &str) -> String {
        self.hide(text, |secret| secret.len() >= 16 || secret.len() >= 8 && !secret.chars().all(char::is_alphabetic))
    }

    fn hide(&self, text: &str, is_telling: impl Fn(&str) -> bool) -> String {
        self.0
            .iter()
            .filter(|secret| is_telling(secret))
            .fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN))
    }
}
