//! Rust.

use super::{Addition, Definition, Imports, Lexing, Methods, Semantics, Syntax, TestRunner, Tests};

pub const RUST: Definition = Definition {
    names: &["rust"],
    extensions: &["rs"],
    lexing: Lexing { raw_string, strings_span_lines: true, has_lifetimes: true, ..Lexing::USUAL },
    syntax: Syntax {
        grammar: Some(|| tree_sitter_rust::LANGUAGE.into()),
        wrappers: &[("fn f_() { ", "}"), ("fn f_() { match x_ { ", "} }")],
        empty_statement: "",
        has_attributes: true,
        methods: Methods::InImplBlocks,
        ..Syntax::USUAL
    },
    semantics: Semantics {
        words_for_null: &["None"],
        library_names: LIBRARY_NAMES,
        must_be_named_in_the_file: |name| name.starts_with(char::is_lowercase),
        capitals_in_patterns_refer: true,
        addition: Addition::Commutes,
        ..Semantics::USUAL
    },
    imports: Imports {
        telltales: &["use "],
        keywords: &["use", "pub"],
        is_import: |tokens| matches!(tokens, ["use", _, .., ";"] | ["pub", "use", .., ";"]),
        work_without_being_named: true,
        paths_need_no_import: true,
        ..Imports::USUAL
    },
    tests: Tests {
        runner: Some(TestRunner::Cargo),
        version_command: Some("rustc --version"),
        are_inline: true,
        ..Tests::USUAL
    },
    ..Definition::USUAL
};

/// `r#"…"#`
fn raw_string(prefix: &str, body: &str) -> Option<(usize, String)> {
    matches!(prefix, "r" | "br" | "cr").then_some(())?;
    let hashes = &body[..body.len() - body.trim_start_matches('#').len()];
    body[hashes.len()..].starts_with('"').then(|| (hashes.len() + 1, format!("\"{hashes}")))
}

const LIBRARY_NAMES: &str = "\
    size_of_val align_of_val Some Ok Err drop size_of align_of abs_diff and_modify and_then as_bytes as_deref \
    as_deref_mut as_mut as_mut_ptr as_mut_slice as_os_str as_path as_ptr as_ref as_secs as_millis as_nanos as_slice \
    as_str as_encoded_bytes binary_search binary_search_by binary_search_by_key borrow_mut by_ref char_indices \
    checked_add checked_div checked_mul checked_neg checked_pow checked_rem checked_shl checked_sub chunks_exact \
    clone_from contains_key copy_from_slice copy_within count_ones current_dir dedup_by dedup_by_key div_ceil \
    div_euclid duration_since encode_utf8 ends_with eq_ignore_ascii_case extend_from_slice file_name file_stem \
    file_type fill_buf filter_map find_map flat_map for_each from_bits from_digit from_iter from_le_bytes \
    from_be_bytes from_millis from_secs from_str from_str_radix from_u32 from_utf8 from_utf8_lossy \
    from_utf8_unchecked get_mut get_or_insert get_or_insert_with get_or_init get_ref get_unchecked insert_str \
    into_boxed_slice into_bytes into_inner into_iter into_os_string into_owned into_string is_absolute is_alphabetic \
    is_alphanumeric is_ascii is_ascii_alphabetic is_ascii_alphanumeric is_ascii_control is_ascii_digit \
    is_ascii_hexdigit is_ascii_lowercase is_ascii_punctuation is_ascii_uppercase is_ascii_whitespace is_char_boundary \
    is_control is_digit is_dir is_empty is_err is_err_and is_file is_finite is_infinite is_lowercase is_nan \
    is_negative is_none is_none_or is_numeric is_ok is_ok_and is_positive is_relative is_sign_negative \
    is_sign_positive is_some is_some_and is_symlink is_terminal is_uppercase is_whitespace iter_mut last_mut \
    first_mut leading_zeros len_utf8 map_err map_or map_or_else map_while match_indices max_by max_by_key max_value \
    min_by min_by_key min_value next_back next_if next_if_eq next_power_of_two ok_or ok_or_else or_default or_else \
    or_insert or_insert_with overflowing_add overflowing_mul overflowing_neg overflowing_sub partial_cmp \
    partition_point pop_back pop_front push_back push_front push_str raw_os_error read_dir read_exact read_line \
    read_link read_to_end read_to_string read_until rem_euclid replace_range rsplit_once saturating_abs \
    saturating_add saturating_mul saturating_neg saturating_sub set_len shrink_to_fit size_hint skip_while sort_by \
    sort_by_key sort_unstable sort_unstable_by split_at split_at_mut split_first split_inclusive split_last split_off \
    split_once split_terminator split_whitespace starts_with step_by strip_prefix strip_suffix swap_remove \
    symlink_metadata take_while then_some then_with to_ascii_lowercase to_ascii_uppercase to_be_bytes to_bits \
    to_digit to_le_bytes to_lowercase to_mut to_os_string to_owned to_path_buf to_str to_string to_string_lossy \
    to_uppercase to_vec total_cmp trailing_zeros trim_end trim_end_matches trim_left trim_left_matches trim_matches \
    trim_right trim_right_matches trim_start trim_start_matches try_fold try_for_each try_from try_into try_lock \
    try_recv unsigned_abs unwrap_err unwrap_or unwrap_or_default unwrap_or_else values_mut var_os with_capacity \
    with_extension wrapping_abs wrapping_add wrapping_mul wrapping_neg wrapping_sub write_all write_char write_fmt \
    write_str";
