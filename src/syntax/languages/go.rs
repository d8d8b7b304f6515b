//! Go.

use super::{Backticks, Definition, Imports, Lexing, Methods, Semantics, StatementEnd, Syntax, TestRunner, Tests};

pub const GO: Definition = Definition {
    names: &["go", "golang"],
    extensions: &["go"],
    lexing: Lexing { backticks: Some(Backticks::RawString), leading_zero_means_octal: true, ..Lexing::USUAL },
    syntax: Syntax {
        grammar: Some(|| tree_sitter_go::LANGUAGE.into()),
        wrappers: &[("func f_() { ", "}")],
        statement_end: StatementEnd::OptionalSemicolon,
        empty_statement: "",
        fields_are_name_then_type: true,
        methods: Methods::WithReceivers,
        ..Syntax::USUAL
    },
    semantics: Semantics {
        words_for_null: &["nil"],
        library_names: LIBRARY_NAMES,
        capitals_export: true,
        ..Semantics::USUAL
    },
    imports: Imports {
        is_import: |tokens| matches!(tokens, ["import", _, ..]),
        standard_modules: STANDARD_MODULES,
        statement_for: |package| format!("import \"{package}\""),
        come_in_groups: true,
        must_be_used: true,
        package_is_the_folder: true,
        folder_is_in_scope: true,
        ..Imports::USUAL
    },
    tests: Tests {
        runner: Some(TestRunner::Go),
        version_command: Some("go env GOVERSION"),
        always_use_the_build_cache: true,
        old_code_still_builds: true,
        ..Tests::USUAL
    },
    ..Definition::USUAL
};

const STANDARD_MODULES: &str = "\
    bufio bytes cmp context encoding/base64 encoding/binary encoding/hex encoding/json errors fmt io io/fs log maps \
    math math/bits net net/http net/url os os/exec path path/filepath reflect regexp runtime slices sort strconv \
    strings sync sync/atomic syscall time unicode unicode/utf8";

const LIBRARY_NAMES: &str = "\
    any append bool byte cap clear close complex copy delete error float32 float64 imag int int16 int32 int64 int8 \
    len make max min new panic print println real recover rune string uint uint16 uint32 uint64 uint8 uintptr \
    AddInt32 AddInt64 AfterFunc CompareAndSwap ContainsAny ContainsFunc ContainsRune CutPrefix CutSuffix \
    DecodeLastRune DecodeLastRuneInString DecodeRune DecodeRuneInString DeepEqual EqualFold FieldsFunc FindAllString \
    FindAllStringSubmatch FindString FindStringIndex FindStringSubmatch FormatFloat FormatInt HasPrefix HasSuffix \
    IndexAny IndexByte IndexFunc IndexRune IsAbs IsDigit IsDir IsInf IsLetter IsLower IsNaN IsNil IsNotExist IsSpace \
    IsUpper IsValid IsZero LastIndex LastIndexAny LastIndexByte LoadInt32 LoadInt64 LookupEnv MatchString MkdirAll \
    MustCompile NewBuffer NewReader NewScanner NewTicker NewTimer ParseBool ParseFloat ParseInt ParseUint QuoteMeta \
    RLock RUnlock ReadAll ReadFile ReadFull ReadString RemoveAll ReplaceAll ReplaceAllString RuneCount \
    RuneCountInString RuneLen SliceStable SortFunc SplitAfter SplitN StoreInt32 ToLower ToUpper TrimFunc TrimLeft \
    TrimLeftFunc TrimPrefix TrimRight TrimRightFunc TrimSpace TrimSuffix TypeOf ValueOf WithCancel WithTimeout \
    WriteByte WriteFile WriteRune WriteString";
