//! Java.

use super::{Addition, Definition, Imports, Lexing, Semantics, Syntax, TestRunner, Tests};

pub const JAVA: Definition = Definition {
    names: &["java"],
    extensions: &["java"],
    lexing: Lexing { long_quotes: &["\"\"\""], leading_zero_means_octal: true, ..Lexing::USUAL },
    syntax: Syntax {
        grammar: Some(|| tree_sitter_java::LANGUAGE.into()),
        wrappers: &[("class C_ { ", "}"), ("class C_ { void f_() { ", "} }")],
        has_optional_braces: true,
        type_precedes_name: true,
        ..Syntax::USUAL
    },
    semantics: Semantics {
        library_names: LIBRARY_NAMES,
        has_implicit_this: true,
        addition: Addition::MayJoinStrings,
        radix_affects_type: true,
        ..Semantics::USUAL
    },
    imports: Imports { folder_is_in_scope: true, ..Imports::USUAL },
    tests: Tests {
        runner: Some(TestRunner::Maven),
        version_command: Some("javac -version 2>&1"),
        old_code_still_builds: true,
        ..Tests::USUAL
    },
    ..Definition::USUAL
};

const LIBRARY_NAMES: &str = "\
    equals hashCode toString getClass clone notify notifyAll wait addAll addExact addFirst addLast allMatch anyMatch \
    asList binarySearch charAt charCount codePointAt codePointCount compareAndSet compareTo computeIfAbsent \
    containsAll containsKey containsValue copyOf copyOfRange currentThread currentTimeMillis deleteCharAt doubleValue \
    emptyList emptyMap emptySet endsWith entrySet equalsIgnoreCase findFirst floorDiv floorMod forEach forName \
    getBytes getCause getFirst getKey getLast getMessage getName getOrDefault getSimpleName getValue hasNext \
    hasRemaining ifPresent incrementAndGet indexOf intValue isAssignableFrom isBlank isDigit isEmpty isFinite \
    isHighSurrogate isInfinite isInstance isLetter isLetterOrDigit isLowSurrogate isNaN isPresent isUpperCase \
    isWhitespace keySet lastIndexOf longValue multiplyExact nanoTime noneMatch ofNullable orElse orElseGet \
    orElseThrow parseBoolean parseDouble parseInt parseLong peekFirst peekLast pollFirst pollLast putAll putIfAbsent \
    regionMatches removeAll removeFirst removeIf removeLast replaceAll replaceFirst requireNonNull retainAll \
    setCharAt setLength singletonList startsWith stripLeading stripTrailing subList subSequence toArray toCharArray \
    toChars toHexString toIntExact toList toLowerCase toUpperCase unmodifiableList unmodifiableMap valueOf \
    ArithmeticException ArrayIndexOutOfBoundsException ClassCastException ConcurrentModificationException IOException \
    IllegalArgumentException IllegalStateException IndexOutOfBoundsException NoSuchElementException \
    NullPointerException NumberFormatException OutOfMemoryError StackOverflowError StringIndexOutOfBoundsException";
