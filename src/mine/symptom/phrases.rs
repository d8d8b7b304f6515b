//! The turns of phrase by which a message tells a failure, its cause or its remedy.

use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::pattern;

type Phrase = LazyLock<Regex>;

/// Things that a programmer does to code.
const ACTIONS: &str = "add|use|make|move|remove|change|replace|check|set|reset|clear|free|return|call|pass|skip|ignore|reject\
    |handle|avoid|prevent|keep|allow|switch|update|initiali[sz]e|init|store|treat|guard|detect|raise|report|catch|convert\
    |drop|stop|limit|bail|give|propagate|recogni[sz]e|strip|defer|disable|enable|include|validate|verify|restore|release\
    |close|escape|require|preserve|respect|honou?r|take|provide|put|flush|copy|save|assign|lock|unlock|cast|compare|clamp\
    |consume|account|document|refuse|ensure|wait|cancel|abort|exit|consider|accept|apply|compute|normali[sz]e|terminate\
    |squash|silence|suppress|prefer|rename|simplify|rework|revert|filter|emit|forward|expose|wrap|adjust|correct|try\
    |show|hide|display|print|do|let|mark|send|read|write|parse|support|implement|force|load|create|delete|split|merge|sort|trim";

fn with_actions(text: &str) -> Regex {
    pattern(&text.replace("ACTION", &format!("(?:{ACTIONS})")))
}

pub static AREA: Phrase = LazyLock::new(|| pattern(r"^(?:\[[^\]]*\]:? *|[\w./,()!*+-]+(?: [\w./-]+)?: +)+"));
pub static FIXES: Phrase =
    LazyLock::new(|| pattern(r"(?i)^(?:this (?:commit |patch |change )?)?(?:bug ?)?fix(?:e[sd])?\b"));
/// A start that says that what follows will no longer happen.
pub static PROMISE: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:this (?:commit |patch |change )?)?(?:(?:bug ?)?fix(?:e[sd])?(?: for)?|resolve[sd]?|(?:avoid|prevent)(?:s|ed)?",
        r"|do not|don'?t|never|no longer):? +",
    ))
});
pub static NO_LONGER: Phrase = LazyLock::new(|| {
    pattern(
        r"(?i)\w`* (?:no longer|does not|doesn't|will not) (?:crash|fail|raise|throw|hang|cause|lose|drop|leak|panic)",
    )
});
/// "Don't crash" tells what a user sees, where "don't call" tells the edit.
pub static PROMISE_OF_DEED: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:do not|don'?t|never|no longer) +(?:crash|panic|hang|leak|fail|abort|segfault|throw|raise|lose|print",
        r"|show|report|emit|send|drop|truncate|ignore|accept|allow|overflow|match|error|break|corrupt|reject)\b",
    ))
});
pub static CIRCUMSTANCE: Phrase = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:when(?:ever)?|if|in case|while|after|during|with(?:out)?|for (?:\w+ ){0,2}(?:empty|invalid|nested|multiple|large|long|negative|non)|on|upon|given)\b",
    )
});
pub static SETS_SCENE: Phrase = LazyLock::new(|| {
    pattern(r"^(?:When(?:ever)?|If|Previously|Before this|Currently|Calling|Passing|Using|Running)\b")
});
pub static SCENE: Phrase = LazyLock::new(|| pattern(r"(?i)^(?:when(?:ever)?|if) .*?(?:, | then )"));
pub static PAST: Phrase = LazyLock::new(|| {
    pattern(r"(?i)\b(?:was|were|did|would|could|used to|caus(?:es|ed)|crashe[sd]|is broken)(?:n't)?\b")
});
/// "Reap the process when …" is an order, whatever its verb.
pub static STARTS_WITH_VERB: Phrase =
    LazyLock::new(|| pattern(r"^(?:[A-Z][a-z]{2,}[a-ehkmpt-x]|Return|Open) (?:the|an?|all|any|to|back|out|up) "));
pub static STATEMENT: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:should|must|not|no|never|doesnt|does|is|are|when|if|after|before|without|even|twice|once",
        r"|(?:keep|return|throw|raise|preserve|ignore|reject|accept|respect|emit|close|show|fail|work|handle|allow|prefer)s)$",
    ))
});
/// Points at a sentence that the question will not have.
pub static LEANS_BACK: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:fix:|(?:this|that) (?:[^f]|f[^i])\w*|it|they|which|such|doing so|also|as|since|and|but|or|so|yet|however|thus|hence|therefore|then|otherwise|else|instead",
        r"|besides|additionally|similarly|likewise|consequently|for (?:example|instance)|of course|if (?:so|not)|even|to|without (?:it|this|that)|both|the (?:same|other|first|second))\b",
        r"|\b(?:those|these|the latter|the former|above|below|following|here|aforementioned|such an?)\b|.\b(?:this|that (?:case|way|happens|point))\b",
    ))
});
/// What the code omits, or why it fails, which is as good as the remedy.
pub static CAUSE: Phrase = LazyLock::new(|| {
    with_actions(concat!(
        r"(?i)\b(?:because|since|due to|caused by|(?:cause|reason) (?:was|is)|the variable|logic (?:bug|error)|therefore|the code|missing in|forg[oe]t\w*|typos?|operator (?:order|precedence)|needs? to|needed|assum\w+|off[- ]by[- ]one",
        r"|missing (?:\w+ ){0,2}(?:ACTION|break|else|lock|comma|parenthes\w+|argument|import|brace)s?|wrong (?:variable|argument|pointer|operator|type|order|field))\b",
        r"|(?:\bnot|n't|\bnever|\bwithout|\bfail(?:s|ed)? to) (?:being |been |be |get |getting |properly |correctly )*",
        r"(?:check|free|initiali[sz]|reset|clear|releas|validat|stor|updat|call|lock|unlock|restor|set\b",
        r"|assign|clon|cop[yi]|(?:null-)?terminat|increment|decrement|account|pass)",
    ))
});
/// Where a sentence turns to the remedy.
pub static REMEDY: Phrase = LazyLock::new(|| {
    with_actions(concat!(
        r"(?i)\b(?:by (?:not )?[a-z]+ing|by ACTION|via|do not|instead[,.]|instead$|so (?:that|just|let|ACTION)|(?:and|then|but) (?:also |only |just )?ACTION |to (?:not|only|always|(?:properly |correctly )ACTION|use|check|leave|ACTION (?:the|an?) )",
        r"|to (?:avoid|prevent|fix)|now|should(?:n't)?|must|ha(?:s|ve) to|rather than|make sure|ensur\w+|fix\w*|solution|work ?around)\b|;|, so\b",
    ))
});
/// A clause that is an order.
pub static IMPERATIVE: Phrase = LazyLock::new(|| {
    with_actions(
        r"(?i)(?:^|[,.:] | - )(?:also |so |just |always |only |then |still |\w+ly )*(?:ACTION|don't|note|see) ",
    )
});
pub static FAILURE: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:crash|segfault|segv|sigsegv|segmentation|core ?dump|panic|\w*leak|\w*overflow|underflow|over-?read|overrun",
        r"|deadlock|hang(?:s|ing)?\b|stall|stuck|race\b|corrupt|uninitiali|dangling|double[- ]free|use[- ]after|uaf|busy[- ]?loop",
        r"|out[- ]of[- ](?:bound|range|order)|oob|infinite|endless|forever|deref|undefined behav|truncat|\w+error\b|npe\b",
        r"|\w*exception|traceback|fail(?:s|ed|ing)?\b|wrong|incorrect|erroneous|mistaken|broke|breaks|lost|los[es]|ignored|garb[al]",
        r"|spurious|unexpected|silently|twice|duplicate|abort|assertion|bogus|stale|even (?:if|though|when)|dropped|instead of",
        r"|false (?:positive|negative)|(?:did|does|would|could|was|were|is|are|ca|wo)(?: ?not|n't)|not (?:being \w+|\w+ing\b)|thr[eo]w)",
    ))
});
pub static PLAINLY_BAD: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:was\b|were\b|did|would|could|previously|currently|used to|bug|broken|wrong|incorrect|crash|segfault|segv|panic|\w*leak|overflow",
        r"|underflow|deadlock|hang(?:s|ing)?\b|race\b|corrupt|uninitiali|dangling|double[- ]free|use[- ]after|infinite|deref|failed|fails (?:to|with)|caus(?:e[sd]|ing))",
    ))
});
/// Names a place or a subject, where a failure seemed to be named.
pub static TOPIC: Phrase = LazyLock::new(|| {
    pattern(r"(?i)\b(?:handling|detection|check(?:s|ings?)?|logic|calculation|messages?)(?: (?:in|of) \S+)?\.?$")
});
/// The author at work, or something that only the whole history explains.
pub static SHOP_TALK: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:let's|we|our|us|vs|tests?|testcase|i|my|pr|previous (?:change|commit)|introduced|regression (?:from|in|since)|follow-?up|fix[- ]?up|(?:on|in|of) commit",
        r"|[0-9a-f]*[0-9][0-9a-f]{6,}|warnings?|coverity|codeql|scan-build|analy[sz]er|gcc|clang|attacker|issue \d+|version number|type (?:ignored?|hints?|annotations?)|build|compil\w+|ci)\b",
    ))
});
pub static FILLER: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:a|an|the|some|two|few|several|another|in|of|on|to|for|with|when|if|is|and|it|this|that|bugs?|problems?|errors?",
        r"|issues?|regressions?|small|minor|possible|potential|logic|code|handling|case|cases|edge|corner|behaviou?r|function",
        r"|race|condition|memory|wrong|incorrect|bad|potential(?:ly)?|heap|buffer|integer|null|pointer|ptr|undefined)\.?$",
    ))
});
