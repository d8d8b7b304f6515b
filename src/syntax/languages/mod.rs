//! What is particular to each language, as one table of facts for each. The rest of the program asks for a fact, as in
//! `language.syntax.indentation_makes_blocks`, and does not ask which language it has.
//!
//! To add a language, copy the file of the one that is most like it, such as `java.rs`, and state what differs from
//! [`Definition::USUAL`]. Then declare the module and add a line to the list below, and add the crate of its
//! tree-sitter grammar to `Cargo.toml`, with an `opt-level` like the other grammars'. The kinds of tree nodes (in
//! `outline.rs`) and the usual paths of tests (in `roles.rs`) are shared by all languages, so a grammar or a layout with
//! names of its own adds them there. `docs/mining.md` and `docs/recall.md` list the languages.
//!
//! That is enough to mine the language and to read answers in it. To run its tests with a new toolchain:
//!
//! - Add a [`TestRunner`], and its commands in `project_tests/compiled.rs` or `scripted.rs`. If it reports in a new
//!   format, read that in `grade/checks/test_check/report.rs`.
//! - Let the sandbox see the toolchain: `USUAL_PROGRAMS` in `sandbox/mod.rs`, its files under `/etc` in
//!   `sandbox/visible_paths.rs`, and its package cache in `sandbox/dependencies.rs`.
//! - Add its program to `PROBE` in `assist/toolchains.rs`, so that the model that writes tests knows of it.
//! - Install it in `scripts/test.sh`, test it in `tests/cli/runners.rs`, and list it in `docs/tests.md`.

mod c;
mod cpp;
mod go;
mod java;
mod javascript;
mod python;
mod rust;
mod unparsed;

/// Makes the enum and its table from one list, so that the two cannot disagree.
macro_rules! languages {
    ($($name:ident => $definition:path,)*) => {
        /// A handle that dereferences to the language's [`Definition`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Language {
            $($name,)*
        }

        impl Language {
            pub const ALL: [Self; [$(Language::$name),*].len()] = [$(Self::$name),*];
        }

        static DEFINITIONS: [Definition; Language::ALL.len()] = [$($definition),*];
    };
}

// Messages list the languages in this order.
languages! {
    C => c::C,
    Cpp => cpp::CPP,
    Rust => rust::RUST,
    Python => python::PYTHON,
    JavaScript => javascript::JAVASCRIPT,
    TypeScript => javascript::TYPESCRIPT,
    Tsx => javascript::TSX,
    Go => go::GO,
    Java => java::JAVA,
    Cuda => unparsed::CUDA,
    CMake => unparsed::CMAKE,
    Make => unparsed::MAKE,
    Shell => unparsed::SHELL,
    Text => unparsed::TEXT,
}

impl std::ops::Deref for Language {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &DEFINITIONS[*self as usize]
    }
}

pub struct Definition {
    /// The usual name first, then others that people write. The usual name is stored in cases and results.
    pub names: &'static [&'static str],
    /// The usual one first. These decide the tags of a prompt's fences, so a new one would change prompts that have
    /// stored answers.
    pub extensions: &'static [&'static str],
    /// Files that are known by their whole name, in lower case. A final `*` stands for any ending.
    pub file_names: &'static [&'static str],
    /// The language that it extends. Code in the one can use code in the other.
    pub extends: Option<Language>,
    /// A language whose name an answer may put on a block of this one, although their code is not mixed.
    pub resembles: Option<Language>,
    /// Its files describe a build, and are no part of the program.
    pub describes_a_build: bool,
    pub lexing: Lexing,
    pub syntax: Syntax,
    pub semantics: Semantics,
    pub imports: Imports,
    pub tests: Tests,
}

impl Definition {
    /// A language with braces, semicolons and C's comments, of which nothing else is known.
    const USUAL: Self = Self {
        names: &[],
        extensions: &[],
        file_names: &[],
        extends: None,
        resembles: None,
        describes_a_build: false,
        lexing: Lexing::USUAL,
        syntax: Syntax::USUAL,
        semantics: Semantics::USUAL,
        imports: Imports::USUAL,
        tests: Tests::USUAL,
    };
}

/// How its text splits into tokens.
pub struct Lexing {
    pub comments: Comments,
    /// The triple quotes that it has.
    pub long_quotes: &'static [&'static str],
    /// What stands between backticks, if they are quotes.
    pub backticks: Option<Backticks>,
    pub raw_string: RawString,
    /// A string in plain double quotes may hold a line break.
    pub strings_span_lines: bool,
    /// A single quote may start a name, as in `'a`, and then has no partner.
    pub has_lifetimes: bool,
    /// A regular expression may stand between slashes.
    pub has_regex_literals: bool,
    /// `#` starts the name of a private member.
    pub hash_marks_private_names: bool,
    /// `010` is eight.
    pub leading_zero_means_octal: bool,
}

impl Lexing {
    const USUAL: Self = Self {
        comments: Comments::Slashes,
        long_quotes: &[],
        backticks: None,
        raw_string: |_, _| None,
        strings_span_lines: false,
        has_lifetimes: false,
        has_regex_literals: false,
        hash_marks_private_names: false,
        leading_zero_means_octal: false,
    };
}

/// Takes a word and the text after it. If a raw string starts there, gives the length of its opening after the word,
/// and the text that closes it.
pub type RawString = fn(&str, &str) -> Option<(usize, String)>;

#[derive(Clone, Copy, PartialEq)]
pub enum Comments {
    /// `//` and `/* … */`.
    Slashes,
    /// `#`, wherever it stands.
    Hash,
    /// `#` after white space, since `$#` and the like are code.
    HashAfterBlank,
    /// For an unknown language: `# `, `//` and `/* … */`, each after white space.
    Any,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Backticks {
    /// A string in which a backslash escapes nothing.
    RawString,
    /// A string with code in `${…}`.
    Template,
}

/// How its statements and definitions are written.
pub struct Syntax {
    /// Without one, its code is compared by tokens and lines.
    pub grammar: Option<fn() -> tree_sitter::Language>,
    /// What to put before and after a fragment that does not parse by itself, the likeliest first. Each opening stays
    /// on the first line, so that line numbers hold.
    pub wrappers: &'static [(&'static str, &'static str)],
    /// Parsing takes so long that few files are searched for a definition.
    pub is_slow_to_parse: bool,
    pub statement_end: StatementEnd,
    /// The statement that does nothing.
    pub empty_statement: &'static str,
    /// What negates a condition in parentheses when put directly before it.
    pub negation: &'static str,
    /// A block opens with a colon, and lasts as long as its lines are indented.
    pub indentation_makes_blocks: bool,
    /// A body of one statement means the same with braces and without.
    pub has_optional_braces: bool,
    /// A string that stands as a statement is documentation.
    pub has_docstrings: bool,
    /// Lines such as `#[inline]` stand above a definition, and the parser takes them for items of their own.
    pub has_attributes: bool,
    /// `<` may open a list of type arguments.
    pub has_angle_brackets: bool,
    /// It writes `a if condition else b`.
    pub condition_stands_in_the_middle: bool,
    /// Every variable is declared with its type before its name, as in `int count`.
    pub type_precedes_name: bool,
    /// A variable or a field is declared by assigning to it, with no keyword.
    pub assignment_declares: bool,
    /// A field is declared by its name and its type, with no punctuation.
    pub fields_are_name_then_type: bool,
    /// A statement such as `const f = () => …` defines a function.
    pub assignment_defines_functions: bool,
    pub methods: Methods,
    /// A line that starts with a tab is a command of the rule above it.
    pub tab_starts_a_recipe: bool,
    /// Every statement is `name(arguments)`. The name's case means nothing, and the arguments may span lines.
    pub statements_are_commands: bool,
}

impl Syntax {
    const USUAL: Self = Self {
        grammar: None,
        wrappers: &[],
        is_slow_to_parse: false,
        statement_end: StatementEnd::Semicolon,
        empty_statement: ";",
        negation: "!",
        indentation_makes_blocks: false,
        has_optional_braces: false,
        has_docstrings: false,
        has_attributes: false,
        has_angle_brackets: true,
        condition_stands_in_the_middle: false,
        type_precedes_name: false,
        assignment_declares: false,
        fields_are_name_then_type: false,
        assignment_defines_functions: false,
        methods: Methods::InTheClass,
        tab_starts_a_recipe: false,
        statements_are_commands: false,
    };
}

#[derive(Clone, Copy, PartialEq)]
pub enum StatementEnd {
    Semicolon,
    /// The parser supplies a semicolon at some line breaks.
    OptionalSemicolon,
    LineBreak,
}

/// Where a method is defined.
#[derive(Clone, Copy, PartialEq)]
pub enum Methods {
    /// In its class, written like a function.
    InTheClass,
    /// In its class, without the keyword that a function has.
    WithoutKeyword,
    /// In an `impl` block.
    InImplBlocks,
    /// Outside its type, as in `func (s *Server) Close()`.
    WithReceivers,
}

/// What its names and operators mean.
pub struct Semantics {
    /// What its programmers call the absence of a value, the language's own word first.
    pub words_for_null: &'static [&'static str],
    /// Names that a call may use without the case defining them, with white space between: built-in functions, and
    /// those methods of the standard library whose names have several words. Methods of one word are never taken for
    /// invented.
    pub library_names: &'static str,
    /// Whether a function of this name, unless it is the library's, must be defined or imported in the file that
    /// calls it.
    pub must_be_named_in_the_file: fn(&str) -> bool,
    /// There is no overloading and no namespace, so a name means one function.
    pub function_names_are_unique: bool,
    /// A method reaches the members of its class without `this`.
    pub has_implicit_this: bool,
    /// Fields are declared by setting them, and a method may be read like one.
    pub is_dynamic: bool,
    /// A caller may pass an argument by the name of its parameter.
    pub has_keyword_arguments: bool,
    /// A capital makes a name public, and so does not show that it is a type's.
    pub capitals_export: bool,
    /// In a pattern, a name with a capital refers to a variant or a constant, and binds nothing.
    pub capitals_in_patterns_refer: bool,
    /// A declaration may run a constructor, so it is not the same as a bare one and an assignment.
    pub declarations_run_code: bool,
    pub constants: Constants,
    pub addition: Addition,
    /// Lists and dictionaries have operators, for which the order matters, and `+=` changes them in place.
    pub collections_have_operators: bool,
    /// `a || b` is one of the two, and not just true or false.
    pub logic_yields_an_operand: bool,
    /// `&a[i]` is always `a + i`.
    pub indexing_is_pointer_arithmetic: bool,
    /// A large number has another type or sign in hexadecimal.
    pub radix_affects_type: bool,
}

impl Semantics {
    const USUAL: Self = Self {
        words_for_null: &["null"],
        library_names: "",
        must_be_named_in_the_file: |_| false,
        function_names_are_unique: false,
        has_implicit_this: false,
        is_dynamic: false,
        has_keyword_arguments: false,
        capitals_export: false,
        capitals_in_patterns_refer: false,
        declarations_run_code: false,
        constants: Constants::MayChangeMeaning,
        addition: Addition::CommutesWithANumber,
        collections_have_operators: false,
        logic_yields_an_operand: false,
        indexing_is_pointer_arithmetic: false,
        radix_affects_type: false,
    };
}

/// What `const` does.
#[derive(Clone, Copy, PartialEq)]
pub enum Constants {
    /// Code that compiles does the same without it.
    OnlyForTheCompiler,
    /// It may choose an overload, for example.
    MayChangeMeaning,
    /// An assignment to a constant parses, and throws when it runs.
    CheckedAtRunTime,
}

/// When `a + b` is `b + a`.
#[derive(Clone, Copy, PartialEq)]
pub enum Addition {
    Commutes,
    /// `+` also joins strings, but never a string and a number.
    CommutesWithANumber,
    /// `+` joins a string and anything else.
    MayJoinStrings,
}

/// How one file uses another. Imports are found by their tokens, so that a fragment need not parse.
pub struct Imports {
    /// Every import holds one of these, so a text without them need not be split into tokens.
    pub telltales: &'static [&'static str],
    /// The tokens with which an import may start.
    pub keywords: &'static [&'static str],
    /// Whether the tokens of a statement that starts with such a keyword are an import.
    pub is_import: fn(&[&str]) -> bool,
    /// The paths of the standard modules that an answer may use without importing them, with white space between.
    pub standard_modules: &'static str,
    /// The statement that imports one of those.
    pub statement_for: fn(&str) -> String,
    /// The standard headers that it has besides C's, each with the names that it declares.
    pub standard_headers: &'static [(&'static str, &'static str)],
    /// Quoted paths stand one to a line in `import ( … )`, directly after the `package` clause.
    pub come_in_groups: bool,
    /// It is usual for one to stand among the statements of a function.
    pub stand_among_statements: bool,
    /// `import a.b` binds `a`, and is needed even where `a` is imported.
    pub dotted_path_binds_its_start: bool,
    /// One may be needed although no code names it, as a trait is for its methods.
    pub work_without_being_named: bool,
    /// A file with an unused one does not build.
    pub must_be_used: bool,
    /// `module::name` works without importing the file of that name.
    pub paths_need_no_import: bool,
    /// An import names a folder, and the files in it have one set of top-level names between them.
    pub package_is_the_folder: bool,
    /// A file sees what the others in its folder define, without an import.
    pub folder_is_in_scope: bool,
}

impl Imports {
    const USUAL: Self = Self {
        telltales: &["import"],
        keywords: &["import"],
        // In JavaScript, `import(…)` and `import.meta` are expressions.
        is_import: |tokens| matches!(tokens, ["import", next, ..] if !matches!(*next, "(" | ".")),
        standard_modules: "",
        statement_for: |module| format!("import {module}"),
        standard_headers: &[],
        come_in_groups: false,
        stand_among_statements: false,
        dotted_path_binds_its_start: false,
        work_without_being_named: false,
        must_be_used: false,
        paths_need_no_import: false,
        package_is_the_folder: false,
        folder_is_in_scope: false,
    };

    const NONE: Self = Self { telltales: &[], keywords: &[], ..Self::USUAL };
}

/// How its projects are built and tested.
pub struct Tests {
    /// Without one, the project's build system is asked: CMake, Meson or Make.
    pub runner: Option<TestRunner>,
    /// Prints the version of what runs its tests. The compiler of C and C++ is found in another way.
    pub version_command: Option<&'static str>,
    /// Unit tests stand in `#[cfg(test)]` modules of the file that they test.
    pub are_inline: bool,
    /// Its tools use the build cache even if a test's command does not name it.
    pub always_use_the_build_cache: bool,
    /// Today's toolchain usually builds code that is years old.
    pub old_code_still_builds: bool,
}

impl Tests {
    const USUAL: Self = Self {
        runner: None,
        version_command: None,
        are_inline: false,
        always_use_the_build_cache: false,
        old_code_still_builds: false,
    };
}

#[derive(Clone, Copy, PartialEq)]
pub enum TestRunner {
    Cargo,
    Go,
    Maven,
    /// Node's own, or the one that `package.json` names.
    Node,
    Pytest,
}
