//! The signs in a commit's message.

use std::sync::LazyLock;

use regex::{Regex, RegexSet, RegexSetBuilder};

use crate::mine::message::Message;
use crate::syntax::pattern;

/// What it shows, and its pattern.
type Sign = (&'static str, &'static str);

pub const ABOUT_A_PLATFORM: &str = "is about a platform or a standard";

const IN_SUBJECT: &[Sign] = &[
    ("says fix", r"\b(?:bug-?|hot)?fix(?:e[sd]|ing)?\b|\brepair|\bresolve[sd]?\b"),
    ("says bug or regression", r"\bbugs?\b|\bbugfix|\bregress|\bcve-\d|\bvulnerab|\bsecurity\b"),
    ("names a failure", FAILURE),
    (
        "says that something was wrong",
        r"\b(?:wrong|incorrect|invalid|bad|broken|bogus|spurious|stale|unexpected|improper|erroneous|mistaken|malformed|inconsistent|duplicated?|missing|lost|forgot)(?:ly|ten)?\b",
    ),
    (
        "says correctly or properly",
        r"\b(?:correct(?:ly|ed|s)?|proper(?:ly)?|right|graceful(?:ly)?|safe(?:ly)?|actually|really)\b",
    ),
    (
        "says prevent, avoid or don't",
        r"\b(?:prevent|avoid|guard|protect|stop|never)(?:s|ed|ing)?\b|\bdo(?:es)? ?n[o']?t\b|\bno longer\b",
    ),
    (
        "says handle, check or reject",
        r"\b(?:handl|check|reject|validat|ensur|verif|respect|honou?r|preserv|account|escap|sanitiz|detect|catch|propagat)(?:e|es|s|ed|ing|ion)?\b|\bmake sure\b|\bcope\b|\bdeal with\b",
    ),
    (
        "says reset, free or restore",
        r"\b(?:reset|clear|free|restore|close|release|flush|unlock|init(?:iali[sz]e)?|terminate|skip|ignore|keep|retain|clamp|limit)(?:s|d|ed|ing)?\b",
    ),
    ("names a condition", r"\b(?:when|if|after|before|unless|while|during|even|only|always|without)\b"),
    (
        "names an edge case",
        r"\b(?:empty|zero|negative|null|nil|none|undefined|nan|eof|edge|corner|boundary|trailing|leading|large|long|overlong|multiple|nested|unicode|utf-?8)\b",
    ),
    ("speaks of errors", r"\b(?:errors?|fail(?:s|ed|ing|ures?)?|exceptions?|problems?|issues?)\b"),
    (
        "announces a feature",
        r"^feat\b|(?:^|: |\] )(?:add|implement|introduce|support|provide|expose|enable|new|offer|export|extend)(?:s|ed|ing)?\b|\bsupport for\b|\bnew (?:option|api|function|flag|method)|\bability\b",
    ),
    ("says allow or make", r"(?:^|: )(?:allow|make|let|change|update|improve|switch|use)(?:s|d|ed)?\b"),
    (
        "announces a clean-up",
        r"^(?:chore|refactor|style)\b|\b(?:refactor|clean ?-?up|cleaning|tidy|simplif|renam|reorgani[sz]|restructur|modernize|deprecat|cosmetic|readab|consolidat|unif[yi]|extract|inline|dedup|nits?\b|minor\b|tweak|polish|consisten)|\b(?:unused|unneeded|unnecessary|redundant|useless|dead|obsolete|superfluous|needless)\b",
    ),
    (
        "says remove, move or replace",
        r"(?:^|: )(?:remove|drop|delete|move|replace|split|convert|merge|sync|import|prefer|get rid)(?:s|d|ed|ped)?\b",
    ),
    (
        "is about warnings or the build",
        r"\b(?:warnings?|warns|lint\w*|clippy|pedantic|silence|appease|pacify|quiet|compil\w+|build(?:s|ing)?|linking|msvc|gcc|clang\w*|mingw|c89|c99|c\+\+\d*|mypy|pyright|flake8|eslint|typing|types|type (?:hints?|annotations?|definitions?)|annotations?|casts?|const|includes?|headers? files?|portab\w+|msrv|-w[a-z-]+)\b",
    ),
    (
        "is about wording or documents",
        r"\b(?:typos?|spelling|grammar|wording|docs?|docstrings?|documentation|comments?|javadoc|readme|whitespace|indent\w*|style|formatting|copyright|licen[cs]e|messages?|usage|help text|debug\w*|logs?|logging)\b",
    ),
    (
        "is about speed",
        r"^perf\b|\b(?:optimi[sz]\w+|performance|faster|speed\w*|efficien\w+|reduce|cheaper|allocations?|copies)\b",
    ),
    ("is about a release", r"\b(?:bump\w*|release[sd]? v?\d|version|upgrade\w*|prepare)\b|^v?\d+\.\d+"),
    ("is about tests", r"\b(?:tests?|testing|coverage|ci|benchmarks?)\b"),
    ("names a leak or a null pointer", r"\b(?:\w*leak\w*|null|nil|npe|deref\w*|uninitiali[sz]ed)\b"),
    (
        ABOUT_A_PLATFORM,
        r"\b(?:win(?:dows|32|64)?|cygwin|darwin|mac ?os|os ?x|\w*bsd|solaris|sunos|aix|z/?os|android|kernel|posix|rfc ?\d*|spec|python ?[23]|py[23]k?|compat\w*|work ?around)\b",
    ),
    ("is a revert", r"^revert\b"),
];

const IN_BODY: &[Sign] = &[
    ("the body names a failure", FAILURE),
    (
        "the body says that something was wrong",
        r"\b(?:bugs?|wrong(?:ly)?|incorrect(?:ly)?|broken?|breaks|mistaken?(?:ly)?|erroneous(?:ly)?|accidental(?:ly)?|regression|invalid|unexpected(?:ly)?|silently|fail(?:s|ed|ing|ure)?)\b",
    ),
    (
        "the body tells what could happen",
        r"\b(?:otherwise|previously|would|could|caus(?:e[sd]?|ing)|lead(?:s|ing)? to|led to|result(?:s|ed|ing)? in|ends? up|ended up|trigger(?:s|ed)?|reproduc\w+)\b",
    ),
    (
        "the body is about warnings or the build",
        r"\b(?:warnings?|compiler?s?|compil(?:ation|ing)|build(?:s|ing)?|clippy|lint\w*|false positive)\b|-w[a-z-]{4,}",
    ),
    (
        "the body says that nothing was wrong",
        r"\b(?:no (?:functional|behaviou?r(?:al)?) changes?|harmless|cosmetic|simpl(?:er|if\w+)|readab\w+|unused|redundant|unnecessary|not needed|no need|cleaner|performance|faster|refactor\w*|consisten(?:t|cy))\b",
    ),
    (
        "the body announces a feature",
        r"\b(?:this (?:adds|allows|enables|lets|makes it possible)|useful|new (?:option|api|function|feature|flag)|support for)\b",
    ),
];

const IN_TRAILERS: &[Sign] = &[
    (
        "refers to a report",
        r"\b(?:fix(?:e[sd])?|bug|issue|resolves?|ticket):? *(?:#|gh-|https?:|\d)|\breported[- ]by\b|\b(?:found|spotted|detected)[- ](?:by|with)\b|\bbug:",
    ),
    ("was found by a fuzzer or a sanitizer", r"fuzz|\b[amt]san\b|\bubsan\b|sanitizer|valgrind|\bcve-\d"),
];

const FAILURE: &str = concat!(
    r"\b(?:crash\w*|segfault\w*|segv|sigsegv|segmentation|core ?dump\w*|panic\w*|\w*leak\w*|\w*overflow\w*|underflow\w*|over-?read|overrun|deadlock\w*|hang(?:s|ing)?|stall\w*|stuck",
    r"|races?|racy|corrupt\w*|uninitiali[sz]ed|dangling|double[- ]free|use[- ]after[- ]\w+|uaf|out[- ]of[- ](?:bounds?|range)|oob|off[- ]by[- ]\w+|(?:infinite|endless|busy)[- ](?:loop|recursion)\w*",
    r"|deref\w*|null[- ]pointer|npe|undefined behaviou?r|div\w* by zero|truncat\w+|\w+(?:error|exception))\b",
);

const IN_BUILD_MESSAGE: &[Sign] = &[
    ("says fix, of a build file", r"\bfix(?:e[sd]|ing)?\b|\bunbreak|\brepair"),
    (
        "names a broken build",
        r"\b(?:fail(?:s|ed|ing|ures?)?|broken?|breaks|breakage|undefined (?:reference|symbol)s?|no such file|race|(?:link\w*|build|configure) errors?)\b",
    ),
    (
        "is about warnings, tests or packaging",
        r"\b(?:warnings?|typos?|tests?|ci|docs?|comments?|style|tidy\w*|clean-?up)\b",
    ),
];

fn compile(signs: &[Sign]) -> RegexSet {
    let patterns = signs.iter().map(|(_, pattern)| pattern);
    RegexSetBuilder::new(patterns).unicode(false).dfa_size_limit(16 << 20).build().expect("valid")
}

fn found(signs: &'static [Sign], set: &RegexSet, text: &str) -> impl Iterator<Item = &'static str> + use<> {
    set.matches(&text.to_lowercase()).into_iter().map(|at| signs[at].0)
}

pub fn signs(raw: &str, message: &Message) -> Vec<&'static str> {
    static SETS: LazyLock<[RegexSet; 3]> = LazyLock::new(|| [IN_SUBJECT, IN_BODY, IN_TRAILERS].map(compile));
    // `free_list` or `error.c` is the name of a thing, and says nothing of the change.
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?-u)`[\w.:()-]+`|\b\w+(?:\(\)|\.(?:c|h|rs|py|js|go)\b)"));
    let subject = NAME.replace_all(&message.subject, "it");
    (found(IN_SUBJECT, &SETS[0], &subject))
        .chain(found(IN_BODY, &SETS[1], &message.body.join("\n")))
        .chain(found(IN_TRAILERS, &SETS[2], raw))
        .chain((message.body.iter().map(String::len).sum::<usize>() > 200).then_some("has a long explanation"))
        .collect()
}

pub fn build_signs(message: &Message) -> impl Iterator<Item = &'static str> + use<> {
    static SET: LazyLock<RegexSet> = LazyLock::new(|| compile(IN_BUILD_MESSAGE));
    found(IN_BUILD_MESSAGE, &SET, &message.text())
}

/// Whether the message is about code that is never used, as a linter or a compiler reports it, and of no failure.
pub fn is_about_unused_code(raw: &str) -> bool {
    static UNUSED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?-u)unused|\b(?:never|not) (?:used|read)\b|ineffassign|ineffectual|dead[ _-](?:store|assign|code)|\b(?:f841|f401|sa4006|u1000)\b",
            r"|\b(?:\w*lint\w*|clippy|flake8|pyflakes|ruff|staticcheck|go vet|cppcheck)\b",
        ))
    });
    static FAILS: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?-u){FAILURE}")));
    let text = raw.to_lowercase();
    UNUSED.is_match(&text) && !FAILS.is_match(&text)
}
