//! The `concepts` and `claims` checks: which terms an answer holds.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::grade::signal::{Observation, Signal};
use crate::suite::cases::spec::{Check, Spec};
use crate::suite::cases::term::Term;
use crate::suite::results::Row;
use crate::syntax::lexer::is_word_letter;

/// Paired marks around text. `*p` has no partner, and the `_` of `ring_push` stands inside a word.
static EMPHASIS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let paired = |mark: &str, inside: &str| {
        let mark = regex::escape(mark);
        Regex::new(&format!(r"(^|[^\w*]){mark}([^\s*_](?:{inside}*?[^\s*_])?|\*[^*]+?){mark}($|[^\w*])"))
            .expect("valid")
    };
    vec![paired("***", "."), paired("**", "."), paired("__", "."), paired("*", "[^*]"), paired("_", ".")]
});

/// What, standing just before a phrase in its clause, takes the phrase back.
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?:\b(?:not|no|never|neither|nor|cannot|without|unlike|rather than|instead of|nothing to do with|rules? out)|n't)",
        r#"(?: (?:a|an|the|any|really|actually|simply|about|because|of|due|to|caused|by|from|related|be|have|cause|sign|evidence|case|issue|matter|true|correct|right|mean|think|believe|say|saying|claim|claiming|conclude|that|this|it|is|it's|there|there's))* ["']?$"#,
        r#"|\b(?:false|wrong|untrue|incorrect|a mistake|tempting)(?: to (?:say|think|claim|conclude|assume))?(?: that)? ["']?$"#,
        r"|(?:\bnot|n't) (?:true|the case|correct|mean) that [^.;:!?,]{0,60}$",
    ))
    .expect("valid")
});
static DENIED_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^["']? (?:is|was|would be)(?:(?: not|n't) (?:true|correct|right|the (?:case|cause|problem|issue|bug))| (?:false|wrong|untrue|incorrect|ruled out))"#)
        .expect("valid")
});

fn normalise(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut add = |letter: char| match letter {
        // Soft hyphens, and the characters that have no width.
        '`' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {}
        '\u{2010}'..='\u{2013}' | '\u{2212}' => plain.push('-'),
        '‘' | '’' => plain.push('\''),
        '“' | '”' => plain.push('"'),
        _ if letter.is_whitespace() => plain.extend((!plain.ends_with(' ')).then_some(' ')),
        _ => plain.extend(letter.to_lowercase()),
    };
    if text.is_ascii() {
        text.chars().for_each(&mut add)
    } else {
        text.nfkc().for_each(&mut add)
    }
    plain
}

fn without_emphasis(text: &str) -> String {
    let mut plain = text.to_owned();
    for pair in EMPHASIS.iter().filter(|_| text.contains(['*', '_'])) {
        // Two neighbours share the space between them, so one pass finds only every other.
        for _ in 0..2 {
            plain = pair.replace_all(&plain, "$1$2$3").into_owned();
        }
    }
    plain
}

/// A text in which terms are looked for.
pub struct Prose {
    marked: String,
    /// Both are searched, since `a * b * c` and `__init__` only look like emphasis.
    unmarked: std::cell::OnceCell<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    Absent,
    Denied,
    Asserted,
}

impl Prose {
    pub fn new(text: &str) -> Self {
        Self { marked: normalise(text), unmarked: Default::default() }
    }

    fn unmarked(&self) -> &str {
        self.unmarked.get_or_init(|| without_emphasis(&self.marked))
    }

    pub fn mentions(&self, term: &Term) -> bool {
        !places(term, &self.marked).is_empty() || !places(term, self.unmarked()).is_empty()
    }

    pub fn claim(&self, term: &Term) -> Claim {
        let within = |text: &str| {
            let judge = |place: Range<usize>| {
                let lead = &text[text.floor_char_boundary(place.start.saturating_sub(120))..place.start];
                let denied = DENIAL.is_match(lead) || DENIED_AFTER.is_match(&text[place.end..]);
                if denied { Claim::Denied } else { Claim::Asserted }
            };
            places(term, text).into_iter().map(judge).max()
        };
        within(self.unmarked()).or_else(|| within(&self.marked)).unwrap_or(Claim::Absent)
    }
}

/// Where a term stands in a normalised text.
fn places(term: &Term, text: &str) -> Vec<Range<usize>> {
    let literal = |wanted: &str| {
        let wanted = normalise(wanted);
        let found = |wanted: &str| text.match_indices(wanted).map(|(at, _)| at..at + wanted.len()).collect::<Vec<_>>();
        let marked = found(&wanted);
        if marked.is_empty() && wanted.contains('*') { found(&without_emphasis(&wanted)) } else { marked }
    };
    match term {
        Term::Substring(wanted) => literal(wanted),
        Term::Word(word) => {
            let stands_alone = |place: &Range<usize>| {
                !text[..place.start].ends_with(is_word_letter) && !text[place.end..].starts_with(is_word_letter)
            };
            literal(word.trim()).into_iter().filter(stands_alone).collect()
        }
        Term::Pattern(pattern) => pattern.find_iter(text).map(|found| found.range()).collect(),
        Term::AnyOf(choices) => choices.iter().flat_map(|choice| places(choice, text)).collect(),
    }
}

/// Where the terms stand in a text as it was written, for highlighting.
pub fn highlights(terms: &[Term], text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let mut found: Vec<_> = terms.iter().flat_map(|term| places(term, &lower)).collect();
    found.sort_by_key(|place| place.start);
    found
}

pub fn observe(case: &Spec, answer: &str, row: &mut Row) -> Vec<Observation> {
    let prose = Prose::new(answer);
    let quoted = |terms: &[String]| terms.iter().map(|term| format!("\"{term}\"")).collect::<Vec<_>>().join(", ");
    let mut seen = Vec::new();
    if case.has(Check::Concepts) {
        let missing: Vec<String> =
            case.must_mention.iter().filter(|term| !prose.mentions(term)).map(ToString::to_string).collect();
        seen.push(match missing.is_empty() {
            true => Signal::HasConcepts.because("It mentions every concept"),
            false => Signal::LacksConcept.because(format!("It does not mention {}", quoted(&missing))),
        });
        row.concepts = Some(format!("{}/{}", case.must_mention.len() - missing.len(), case.must_mention.len()));
        row.missing = Some(missing);
        row.concepts_advisory = (!case.needs(Check::Concepts)).then_some(true);
    }
    if case.has(Check::Claims) {
        let those = |wanted: Claim| {
            let terms = case.must_not_say.iter().filter(|term| prose.claim(term) == wanted);
            terms.map(ToString::to_string).collect::<Vec<_>>()
        };
        let (asserted, denied) = (those(Claim::Asserted), those(Claim::Denied));
        seen.push(if !asserted.is_empty() {
            Signal::ForbiddenClaim.because(format!("It claims {}", quoted(&asserted)))
        } else if !denied.is_empty() {
            Signal::DeniedClaim.because(format!("It has {}, but seems to deny it", quoted(&denied)))
        } else {
            Signal::NoForbiddenClaim.because("It makes no forbidden claim")
        });
        row.bad_claims = Some(asserted);
    }
    seen
}
