//! Tells a language by its name or its files, and answers what follows from its table in `languages`.

use super::languages::Comments;
use super::{Language, lexer};

impl Language {
    pub fn name(self) -> &'static str {
        self.names[0]
    }

    pub fn extension(self) -> &'static str {
        self.extensions.first().unwrap_or(&"txt")
    }

    /// What makes the rest of a line a comment.
    pub fn comment_mark(self) -> &'static str {
        if self.lexing.comments == Comments::Slashes { "//" } else { "#" }
    }

    pub fn has_block_comments(self) -> bool {
        matches!(self.lexing.comments, Comments::Slashes | Comments::Any)
    }

    /// The word after a fence's backticks.
    pub fn fence_tag(self) -> &'static str {
        if self == Self::Text { "" } else { self.name() }
    }

    /// From a name or an extension, as in a case's `language` or on a fence.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        Self::ALL.into_iter().find(|it| it.names.contains(&name.as_str()) || it.extensions.contains(&name.as_str()))
    }

    pub fn from_path(path: &str) -> Self {
        let file = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_its_name = |name: &&str| name.strip_suffix('*').map_or(file == *name, |start| file.starts_with(start));
        let by_name = Self::ALL.into_iter().find(|language| language.file_names.iter().any(is_its_name));
        let by_extension = || Self::ALL.into_iter().find(|language| language.extensions.contains(&extension));
        by_name.or_else(by_extension).unwrap_or(Self::Text)
    }

    /// A `.h` file may be C++, and only its text tells.
    pub fn of_file(path: &str, text: &str) -> Self {
        let looks_like_cpp = || {
            let words: Vec<&str> = lexer::tokens(Self::Cpp, text).map(|token| token.text).collect();
            !text.contains("extern \"C\"")
                && words
                    .windows(2)
                    .any(|pair| matches!(pair, ["template", "<"] | ["public" | "private", ":"] | ["std", "::"]))
        };
        if path.ends_with(".h") && looks_like_cpp() { Self::Cpp } else { Self::from_path(path) }
    }

    pub fn has_parser(self) -> bool {
        self.syntax.grammar.is_some()
    }

    /// Whether the system compiler and its preprocessor apply.
    pub fn is_c_family(self) -> bool {
        self.is_kin_of(Self::C)
    }

    /// Whether code in the one can use code in the other.
    pub fn is_kin_of(self, other: Self) -> bool {
        self.extends.unwrap_or(self) == other.extends.unwrap_or(other)
    }
}
