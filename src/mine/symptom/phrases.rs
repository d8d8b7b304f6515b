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
    |show|hide|display|print";

fn with_actions(text: &str) -> Regex {
    pattern(&text.replace("ACTION", &format!("(?:{ACTIONS})")))
}

pub static AREA: Phrase = LazyLock::new(|| pattern(r"^(?:\[[^\]]*\]:? *|[\w./,()!*+-]+(?: [\w./-]+)?: +)+"));
pub static FIX_TYPE: Phrase = LazyLock::new(|| pattern(r"(?i)^(?:bug|bugfix|fix|fixed|fixes)(?:\([^)]*\))?!?: +"));
pub static FIXES: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(?:^(?:this (?:commit |patch |change |also )?|(?:attempt|try) to |also )?|\b(?:to|which|this|and) )",
        r"(?:bug ?)?(?:fix(?:e[sd]|ing)?|resolve[sd]?|repair(?:s|ed)?)(?: up| for)?:? +(.+)",
    ))
});
pub static AVOIDS: Phrase =
    LazyLock::new(|| pattern(r"(?i)\b(?:avoid|prevent|(?:guard|protect) against)(?:s|ed|ing)? +(.+)"));
pub static MISHANDLES: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:(?:properly|correctly|gracefully|better) )?(?:handle[sd]?|cope with|deal with|account for) +",
        r"([^:]+?)(?: (?:properly|correctly|gracefully|better)|: .*)?$",
    ))
});
pub static DOES: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:do not|don'?t|never|no longer) +((?:crash|panic|hang|leak|fail|abort|segfault|throw|raise|lose|print",
        r"|show|report|return|emit|send|drop|truncate|ignore|accept|allow|overflow|write|read|treat|match|error)\b.+)",
    ))
});
pub static CIRCUMSTANCE: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b((?:when|if|whenever|in case of) .+",
        r"|on (?:\w+ ){0,3}(?:errors?|failures?|oom|eof|timeout|windows|input)\b.*)",
    ))
});
pub static CONSEQUENCE: Phrase = LazyLock::new(|| {
    pattern(r"(?i)\b(?:(?:lead(?:s|ing)?|led) to|result(?:s|ed|ing)? in|caus(?:e[sd]|ing)|trigger(?:s|ed|ing)?) +(.+)")
});
pub static OTHERWISE: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:otherwise|or else|previously|without this(?: \w+)?,|(?:before|prior to) (?:this|the)(?: change| fix| commit| patch|,)|before,",
        r"|until now|^currently),? +(.+)",
    ))
});
/// "A bug where X" is X.
pub static PREAMBLE: Phrase = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:(?:an?|the) )?(?:\w+ )?(?:bug|issue|problem|regression|case)s?(?: in \S+)?,? (?:where(?:by)?|in which) +(.+)",
    )
});
/// Words that lead into a sentence and add nothing to it.
pub static LEAD_IN: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:(?:in particular|specifically|somehow|unfortunately|however|namely|apparently|basically|as a result",
        r"|and|but|so),? |the (?:problem|issue|bug) (?:here )?(?:is|was) that |it (?:turns out|seems|appears|looks like)(?: that)? )+",
    ))
});
/// Points at a sentence that the question will not have.
pub static LEANS_BACK: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:this|that|these|those|which|it's|such|doing so|also|as|since|because|in (?:this|that|which) case",
        r"|for (?:example|instance)|of course|if (?:so|not)|even|to|they|\.\.)\b|\b(?:those|these|the latter|the former|this (?:condition|case|situation|scenario))\b|^(?:\w+ ){1,2}then\b|\b(?:this|them)$|^(?-i:[a-z]+ing) ",
    ))
});
/// Where a description turns to the remedy or to the cause, which is as good as the remedy.
pub static TURN: Phrase = LazyLock::new(|| {
    with_actions(concat!(
        r"(?i)(?:[,;:(]| -+)? *\b(?:by [a-z]+ing|via|because|since|due to|caused by|as (?:it|we|the|they|reported|seen|described)",
        r"|so (?:that|we|just|let|ACTION)|instead,|and (?:add|use|make|remove|update|fix)|introduced (?:in|by)",
        r"|regression (?:from|in)|added in|i\.e|e\.g)\b.*|;.*| -+ .*|, so\b.*",
    ))
});
/// "Fix X to do Y": Y is the remedy.
pub static PURPOSE: Phrase = LazyLock::new(|| with_actions(r"(?i)(?:^| )to (?:not\b|(?:\w+ly )?ACTION\b).*"));
pub static FAILURE: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:crash|segfault|segv|segmentation|core ?dump|panic|\w*leak|\w*overflow|underflow|over-?read|overrun",
        r"|deadlock|hang|stall|stuck|race\b|corrupt|uninitiali|dangling|double[- ]free|use[- ]after|uaf|busy[- ]?loop",
        r"|out[- ]of[- ](?:bound|range|order)|oob|infinite|endless|forever|deref|undefined behav|truncat|\w*error\b",
        r"|\w*exception|traceback|fail|wrong|incorrect|erroneous|errant|mistaken|broke|break|lost|lose|ignored|garbage",
        r"|invalid|spurious|unexpected|silently|twice|duplicate|abort|assert|bogus|stale|never|even (?:if|though|when)",
        r"|false (?:positive|negative)|(?:did|does|do|would|could|was|were|is|are|ca|wo)(?: not|n't)|not \w+ing)",
    ))
});
/// A subject in the present tense may tell of the code before the fix or after it, unless no one could want that.
pub static PLAINLY_BAD: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:was|were|did|would|could|bug|broken|wrong|incorrect|crash|segfault|segv|panic|\w*leak|overflow",
        r"|underflow|deadlock|hang|race\b|corrupt|uninitiali|dangling|double[- ]free|use[- ]after|infinite|deref)",
    ))
});
/// Names a place or a subject, where a failure seemed to be named.
pub static TOPIC: Phrase =
    LazyLock::new(|| pattern(r"(?i)\b(?:handling|detection|check(?:s|ings?)?|logic|calculation)(?: (?:in|of) \S+)?$"));
pub static EMPTY_WORDS: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:(?:an?|the|some) )?(?:(?:subtle|small|minor) )?(?:bug|issue|problem|regression)s? (?:(?:in|with|for) )?",
        r"| (?:bug|issue|problem)s?$",
    ))
});
/// What the code omits, or should do.
pub static CAUSE: Phrase = LazyLock::new(|| {
    with_actions(concat!(
        r"(?i)\b(?:forg[oe]t\w*|typo|operator (?:order|precedence)|but (?:only )?(?:before|after) \w+ing|needs? to|(?:a|the|^) ?missing (?:\w+ ){0,2}ACTION)\b",
        r"|(?:\bnot|n't|\bnever|\bwithout|\bfail(?:s|ed)? to) (?:being |been |properly |correctly )?",
        r"(?:check|free|initiali[sz]|reset|clear|clos|releas|validat|strip|stor|requir|updat|call|lock|unlock|escap|restor",
        r"|sav|assign|cop[yi]|terminat|increment|decrement|account)",
    ))
});
/// The author at work, or something that only the whole message explains.
pub static SHOP_TALK: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:now|should(?:n't)?|must|ha(?:s|ve) to|rather than|fix\w*|patch|commit|solution|workaround|let's|we|our|vs",
        r"|make sure|ensur\w+|tests?|testcase|i|my|pr|issues?|above|below|following|previous change",
        r"|[0-9a-f]*[0-9][0-9a-f]{6,}|warnings?|coverity|scan-build|gcc|clang|attacker)\b",
    ))
});
/// A clause that is an order.
pub static IMPERATIVE: Phrase = LazyLock::new(|| {
    with_actions(concat!(
        r"(?i)(?:^|[,.:] )(?:this |also |so |just |always |only |then |still |\w+ly )*",
        r"(?:ACTION(?:s|d|ed)?|error (?:out|on)|fail|do|don't|note|see|with this|after this) |^[a-z]+[^s\W] (?:all|every) ",
    ))
});
pub static FILLER: Phrase = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:a|an|the|some|two|few|several|another|in|of|on|to|for|with|and|it|this|that|bugs?|problems?|errors?",
        r"|regressions?|small|minor|possible|potential|logic|code|handling|case|cases|edge|corner|behaviou?r|function",
        r"|wrong|incorrect|bad)$",
    ))
});
