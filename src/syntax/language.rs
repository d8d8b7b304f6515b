//! The languages that bugreplay tells apart.

use super::lexer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Cpp,
    Rust,
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Go,
    Java,
    Cuda,
    CMake,
    Make,
    Shell,
    Text,
}

use Language::*;

impl Language {
    pub const ALL: [Self; 14] =
        [C, Cpp, Rust, Python, JavaScript, TypeScript, Tsx, Go, Java, Cuda, CMake, Make, Shell, Text];

    /// The usual name first, then others that people write.
    fn names(self) -> &'static [&'static str] {
        match self {
            C => &["c"],
            Cpp => &["cpp", "c++"],
            Rust => &["rust"],
            Python => &["python", "python3"],
            JavaScript => &["javascript", "node"],
            TypeScript => &["typescript"],
            Tsx => &["tsx"],
            Go => &["go", "golang"],
            Java => &["java"],
            Cuda => &["cuda"],
            CMake => &["cmake"],
            Make => &["make", "makefile"],
            Shell => &["shell"],
            Text => &["text"],
        }
    }

    /// These decide the tags of a prompt's fences, so a new one would change prompts that have stored answers.
    fn extensions(self) -> &'static [&'static str] {
        match self {
            C => &["c", "h"],
            Cpp => &["cc", "cpp", "cxx", "hh", "hpp", "hxx", "ipp", "tpp", "inl"],
            Rust => &["rs"],
            Python => &["py", "pyi"],
            JavaScript => &["js", "mjs", "cjs", "jsx"],
            TypeScript => &["ts", "mts", "cts"],
            Tsx => &["tsx"],
            Go => &["go"],
            Java => &["java"],
            Cuda => &["cu", "cuh"],
            CMake => &["cmake"],
            Make => &["mk", "mak", "am"],
            Shell => &["sh", "bash", "zsh"],
            Text => &[],
        }
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    pub fn extension(self) -> &'static str {
        if self == Cpp { "cpp" } else { self.extensions().first().unwrap_or(&"txt") }
    }

    /// What makes the rest of a line a comment.
    pub fn comment_mark(self) -> &'static str {
        if matches!(self, Python | CMake | Make | Shell | Text) { "#" } else { "//" }
    }

    /// The word after a fence's backticks.
    pub fn fence_tag(self) -> &'static str {
        if self == Text { "" } else { self.name() }
    }

    /// From a name or an extension, as in a case's `language` or on a fence.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        Self::ALL.into_iter().find(|it| it.names().contains(&name.as_str()) || it.extensions().contains(&name.as_str()))
    }

    pub fn from_path(path: &str) -> Self {
        let file = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
        if file == "cmakelists.txt" {
            CMake
        } else if file == "gnumakefile" || file == "makefile" || file.starts_with("makefile.") {
            Make
        } else {
            Self::ALL.into_iter().find(|language| language.extensions().contains(&extension)).unwrap_or(Text)
        }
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
        !matches!(self, Cuda | CMake | Make | Shell | Text)
    }

    /// Whether the system compiler and its preprocessor apply.
    pub fn is_c_family(self) -> bool {
        matches!(self, C | Cpp)
    }

    /// What its programmers call the absence of a value, the language's own word first.
    pub fn words_for_null(self) -> &'static [&'static str] {
        match self {
            Self::C => &["NULL"],
            Self::Cpp | Self::Cuda => &["nullptr", "null"],
            Self::Python | Self::Rust => &["None"],
            Self::Go => &["nil"],
            _ if self.is_script() => &["undefined", "null"],
            _ => &["null"],
        }
    }

    /// Prints the version of what runs its tests. The compiler of C and C++ is found in another way.
    pub fn version_command(self) -> Option<&'static str> {
        Some(match self {
            Self::Python => "python3 --version",
            Self::Rust => "rustc --version",
            Self::Go => "go env GOVERSION",
            Self::Java => "javac -version 2>&1",
            _ if self.is_script() => "version=$(node --version) && echo node $version",
            _ => return None,
        })
    }

    /// Whether code in the one can use code in the other.
    pub fn is_kin_of(self, other: Self) -> bool {
        self == other || self.is_c_family() && other.is_c_family() || self.is_script() && other.is_script()
    }

    pub fn is_script(self) -> bool {
        matches!(self, JavaScript | TypeScript | Tsx)
    }
}
