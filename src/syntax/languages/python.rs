//! Python.

use super::{Comments, Definition, Imports, Lexing, Semantics, StatementEnd, Syntax, TestRunner, Tests};

pub const PYTHON: Definition = Definition {
    names: &["python", "python3"],
    extensions: &["py", "pyi"],
    lexing: Lexing { comments: Comments::Hash, long_quotes: &["\"\"\"", "'''"], ..Lexing::USUAL },
    syntax: Syntax {
        grammar: Some(|| tree_sitter_python::LANGUAGE.into()),
        statement_end: StatementEnd::LineBreak,
        empty_statement: "pass",
        negation: "not ",
        indentation_makes_blocks: true,
        has_docstrings: true,
        has_angle_brackets: false,
        condition_stands_in_the_middle: true,
        assignment_declares: true,
        ..Syntax::USUAL
    },
    semantics: Semantics {
        words_for_null: &["None"],
        library_names: LIBRARY_NAMES,
        must_be_named_in_the_file: |_| true,
        is_dynamic: true,
        has_keyword_arguments: true,
        collections_have_operators: true,
        logic_yields_an_operand: true,
        ..Semantics::USUAL
    },
    imports: Imports {
        keywords: &["import", "from"],
        is_import,
        standard_modules: STANDARD_MODULES,
        stand_among_statements: true,
        dotted_path_binds_its_start: true,
        ..Imports::USUAL
    },
    tests: Tests { runner: Some(TestRunner::Pytest), version_command: Some("python3 --version"), ..Tests::USUAL },
    ..Definition::USUAL
};

fn is_import(tokens: &[&str]) -> bool {
    match tokens {
        ["from", ..] => tokens.contains(&"import"),
        _ => (Imports::USUAL.is_import)(tokens),
    }
}

const STANDARD_MODULES: &str = "\
    abc ast asyncio base64 binascii bisect calendar codecs collections contextlib copy csv dataclasses datetime \
    decimal difflib enum errno fnmatch functools glob hashlib heapq hmac inspect io ipaddress itertools json locale \
    logging math mimetypes operator os pathlib pickle platform posixpath random re secrets shlex shutil signal socket \
    ssl stat string struct subprocess sys tempfile textwrap threading time traceback types typing unicodedata uuid \
    warnings weakref zlib";

const LIBRARY_NAMES: &str = "\
    BaseException BaseExceptionGroup BytesWarning EncodingWarning Exception ExceptionGroup FutureWarning \
    GeneratorExit ImportWarning PendingDeprecationWarning ResourceWarning StopAsyncIteration SyntaxWarning \
    UnicodeWarning Warning __build_class__ __import__ copyright credits help license quit cmp reduce execfile abs \
    aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex delattr \
    dict dir divmod enumerate eval exec exit filter float format frozenset getattr globals hasattr hash hex id input \
    int isinstance issubclass iter len list locals map max memoryview min next object oct open ord pow print property \
    range repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip unicode \
    basestring long xrange unichr raw_input StopIteration SystemExit KeyboardInterrupt DeprecationWarning UserWarning \
    RuntimeWarning OrderedDict BytesIO StringIO TextIOWrapper NamedTemporaryFile TemporaryDirectory ExitStack \
    format_map bit_length to_bytes from_bytes is_integer most_common move_to_end is_dir is_file is_absolute \
    is_symlink is_relative_to relative_to read_text read_bytes write_text write_bytes with_name with_suffix as_posix \
    total_seconds exc_info format_exc print_exc zip_longest from_iterable lru_cache cmp_to_key parse_qs parse_qsl \
    quote_plus unquote_plus get_terminal_size get_nowait put_nowait is_set is_alive notify_all create_task wait_for \
    check_output check_call literal_eval with_traceback difference_update intersection_update symmetric_difference \
    getLogger get_close_matches enter_context catch_warnings AssertionError AttributeError BrokenPipeError \
    ConnectionError EOFError FileExistsError FileNotFoundError IOError ImportError IndexError KeyError LookupError \
    MemoryError ModuleNotFoundError NameError NotImplementedError OSError OverflowError PermissionError \
    RecursionError RuntimeError SyntaxError TimeoutError TypeError UnboundLocalError UnicodeDecodeError \
    UnicodeEncodeError UnicodeError ValueError ZeroDivisionError";
