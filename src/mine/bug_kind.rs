//! The kinds of bug: how each is recognised, and how it shows.

use std::sync::LazyLock;

use regex::RegexSet;

use super::classifier::Shape;
use super::message::Message;
use super::patch::Patch;
use crate::syntax::Language;
use crate::syntax::roles::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BugKind {
    UseAfterFree,
    Leak,
    IntegerOverflow,
    OutOfBounds,
    NullPointer,
    Uninitialised,
    Race,
    Hang,
    Crash,
    ErrorHandling,
    Build,
    WrongResult,
}

use BugKind::*;

/// In order of precedence.
const NAMED: [(BugKind, &str); 10] = [
    (
        UseAfterFree,
        r"use[- ]after[- ]free|\buaf\b|double[- ]free|dangling (?:pointer|ref)|(?:already|been) freed|freed (?:memory|pointer)",
    ),
    (
        Leak,
        r"(?:mem\w*|resource|fd|descriptor|handle|socket)[- ]?leak|\bleak(?:s|ed|ing)? (?:of )?(?:memory|in\b|on\b|when\b|if\b)|(?:a|fix\w*|avoid|prevent|potential|possible) (?:\w+ )?leak",
    ),
    (
        IntegerOverflow,
        r"(?:integer|int|signed|unsigned|arithmetic|size_t|multiplication) (?:over|under)flow|wrap[- ]?around",
    ),
    (
        OutOfBounds,
        r"out[- ]of[- ](?:bounds?|range)|\boob\b|(?:buffer|heap)[- ](?:buffer[- ])?(?:over|under)(?:flow|run|read)|over-?read|off[- ]by[- ]one|(?:past|beyond) the end|indexerror",
    ),
    (
        NullPointer,
        r"(?:null|nil)[- ](?:pointer|ptr|deref)|deref\w* (?:of )?(?:a )?(?:null|nil)|\bnpe\b|nullpointer|nonetype",
    ),
    (Uninitialised, r"uninitiali[sz]ed"),
    (Race, r"\brace\b|\bracy\b|thread[- ]safe"),
    (Hang, r"deadlock|\bhang(?:s|ing)?\b|(?:infinite|endless|busy)[- ]loop|loops? forever"),
    (
        Crash,
        r"crash|core ?dump|segfault|segv|segmentation|panic|stack overflow|(?:type|value|key|attribute|unicode\w+|recursion)error",
    ),
    (
        ErrorHandling,
        r"error (?:handling|check|code|path)|(?:check|handle|propagate|return)\w* (?:the |an? |for )?(?:errors?|failures?|return (?:value|code))",
    ),
];

impl BugKind {
    pub const ALL: [Self; 12] = [
        UseAfterFree,
        Leak,
        IntegerOverflow,
        OutOfBounds,
        NullPointer,
        Uninitialised,
        Race,
        Hang,
        Crash,
        ErrorHandling,
        Build,
        WrongResult,
    ];

    pub fn of(message: &Message, shapes: &[Shape], patch: &Patch) -> Self {
        static SET: LazyLock<RegexSet> =
            LazyLock::new(|| RegexSet::new(NAMED.map(|(_, pattern)| format!("(?-u){pattern}"))).expect("valid"));
        if patch.files.iter().all(|file| file.role == Role::Build) {
            return Build;
        }
        let named_in = |text: &str| SET.matches(&text.to_lowercase()).iter().next().map(|at| NAMED[at].0);
        let is_only_release = shapes.contains(&Shape::AddsRelease)
            && shapes.contains(&Shape::OnlyInserts)
            && !shapes.contains(&Shape::AddsCondition);
        (named_in(&message.subject).or_else(|| named_in(&message.body.join(" ")))).unwrap_or(if is_only_release {
            Leak
        } else {
            WrongResult
        })
    }

    pub fn tag(self) -> &'static str {
        self.words().0
    }

    /// How it shows, for a commit whose message has no symptom.
    pub fn symptom(self) -> &'static str {
        self.words().1
    }

    /// Of which a right explanation would use one.
    pub fn concept(self, language: Language) -> &'static [&'static str] {
        if self == NullPointer { language.semantics.words_for_null } else { self.words().2 }
    }

    fn words(self) -> (&'static str, &'static str, &'static [&'static str]) {
        match self {
            UseAfterFree => (
                "use-after-free",
                "It can use memory that is no longer valid",
                &["freed", "after free", "dangling", "released", "double free", "twice"],
            ),
            Leak => (
                "leak",
                "It can leak memory or another resource",
                &["freed", "freeing", "release", "closed", "clean up", "cleanup", "leak"],
            ),
            IntegerOverflow => (
                "integer-overflow",
                "It goes wrong for extreme values",
                &["overflow", "underflow", "wraps", "too large", "exceed"],
            ),
            OutOfBounds => (
                "out-of-bounds",
                "It can reach outside a buffer or a range",
                &["bounds", "past the end", "beyond", "length", "off by one", "off-by-one"],
            ),
            NullPointer => ("null-pointer", "It can crash", &[]),
            Uninitialised => (
                "uninitialised",
                "Its behaviour can change from run to run with the same input",
                &["uninitialised", "uninitialized", "garbage", "indeterminate", "never set"],
            ),
            Race => (
                "race",
                "It sometimes goes wrong when things happen at the same time",
                &["thread", "concurrent", "mutex", "atomic", "race"],
            ),
            Hang => ("hang", "It can hang", &["forever", "infinite", "endless", "deadlock", "never", "progress"]),
            Crash => ("crash", "It can crash", &[]),
            ErrorHandling => (
                "error-handling",
                "It goes wrong when something that it relies on fails",
                &["return value", "error code", "ignored", "propagate", "unchecked", "checked"],
            ),
            Build => ("build", "The build can fail", &[]),
            WrongResult => ("wrong-result", "It does the wrong thing in some cases", &[]),
        }
    }
}
