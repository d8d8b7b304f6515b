//! The functions that print. They make the control characters in untrusted text harmless.

use std::fmt::{Display, Write as _};
use std::io::{ErrorKind, IsTerminal, Write};

use comfy_table::{Cell, Color, ContentArrangement, Table};
use console::Style;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

pub use crate::compare::figures::counted;
use crate::suite::results::{Outcome, Row};
use crate::text::is_unsafe;
pub use crate::text::{harmless, quoted};

fn write_out(line: &str) {
    // A reader that has left, such as `head`, must not cut the work short.
    if let Err(error) = writeln!(std::io::stdout(), "{line}")
        && error.kind() != ErrorKind::BrokenPipe
    {
        note(format!("error: cannot write the output: {error}"));
        std::process::exit(crate::cli::Exit::BadInput as i32);
    }
}

/// A result, on standard output.
pub fn say(text: impl Display) {
    write_out(&harmless(&text.to_string()));
}

pub fn say_styled<T: AsRef<str>>(parts: impl IntoIterator<Item = (Style, T)>) {
    write_out(
        &parts.into_iter().map(|(style, text)| style.apply_to(harmless(text.as_ref())).to_string()).collect::<String>(),
    );
}

pub fn heading(text: impl AsRef<str>) {
    say_styled([(Style::new().bold(), text)]);
}

pub fn say_json(value: &impl Serialize) {
    let mut line = String::new();
    for letter in serde_json::to_string(value).unwrap_or_default().chars() {
        // Some readers end a line at the two separators.
        let is_escaped = is_unsafe(letter) || matches!(letter, '\u{2028}' | '\u{2029}');
        let _ = if is_escaped { write!(line, "\\u{:04x}", u32::from(letter)) } else { line.write_char(letter) };
    }
    write_out(&line);
}

/// Progress or advice, on standard error.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", harmless(&text.to_string()));
}

fn tagged(tag: &str, style: Style, text: &str) {
    let _ = writeln!(std::io::stderr(), "{} {}", style.bold().for_stderr().apply_to(tag), harmless(text));
}

pub fn warn(text: impl Display) {
    tagged("warning:", Style::new().yellow(), &text.to_string());
}

pub fn error(text: impl Display) {
    tagged("error:", Style::new().red(), &text.to_string());
}

pub fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

pub fn width() -> usize {
    console::Term::stdout().size_checked().map_or(120, |(_, columns)| columns.into())
}

pub fn table<'a>(header: impl IntoIterator<Item = &'a str>, rows: impl IntoIterator<Item = Vec<Cell>>) {
    let (header, rows): (Vec<&str>, Vec<Vec<Cell>>) = (header.into_iter().collect(), rows.into_iter().collect());
    let room = console::Term::stdout().size_checked().map(|(_, columns)| columns);
    if room.is_some_and(|room| least_width(&header, &rows) > room.into()) {
        return records(&header, &rows);
    }
    let mut table = Table::new();
    table.load_style(comfy_table::presets::NOTHING);
    if let Some(room) = room {
        table.set_width(room).set_content_arrangement(ContentArrangement::Dynamic);
    }
    if !console::colors_enabled() {
        table.force_no_tty();
    }
    table.set_header(header.into_iter().map(|title| cell(title).add_attribute(comfy_table::Attribute::Bold)));
    table.add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        // An id is there to be copied.
        if index == 0 {
            column.set_constraint(comfy_table::ColumnConstraint::ContentWidth);
        }
    }
    write_out(&table.trim_fmt());
}

/// With which no word is broken, and a sentence gets some words to a line.
fn least_width(header: &[&str], rows: &[Vec<Cell>]) -> usize {
    const SENTENCE: usize = 18;
    let column = |(index, title): (usize, &&str)| {
        let need = |text: String| {
            let whole = console::measure_text_width(&text);
            let word = text.split(' ').map(console::measure_text_width).max().unwrap_or(0);
            if index == 0 { whole } else { word.max(whole.min(SENTENCE)).min(2 * SENTENCE) }
        };
        let title = title.split(' ').map(str::len).max().unwrap_or(0);
        rows.iter().map(|row| need(row[index].content())).fold(title, usize::max) + 2
    };
    header.iter().enumerate().map(column).sum()
}

/// For a terminal that is too narrow for the table: each row under its first cell.
fn records(header: &[&str], rows: &[Vec<Cell>]) {
    for row in rows {
        heading(row[0].content());
        let fields = header.iter().zip(row.iter().map(Cell::content)).skip(1);
        fields
            .filter(|(_, text)| !["", "-"].contains(&text.as_str()))
            .for_each(|(title, text)| say(format!("  {title}: {text}")));
    }
}

pub fn cell(text: impl Display) -> Cell {
    Cell::new(harmless(&text.to_string().replace(['\n', '\t'], " ")))
}

pub fn outcome_cell(row: &Row) -> Cell {
    let colour = match row.outcome {
        Outcome::Pass => Color::Green,
        Outcome::Fail => Color::Red,
        _ => Color::Yellow,
    };
    Cell::new(row.verdict()).fg(colour)
}

/// Drawn on standard error, and only on a terminal.
pub fn progress_bar(title: &str, length: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{prefix:.bold} [{bar:24}] {pos}/{len} {elapsed} {wide_msg}").expect("valid");
    let bar = ProgressBar::new(length as u64).with_style(style.progress_chars("=> ")).with_prefix(title.to_owned());
    bar.with_finish(indicatif::ProgressFinish::AndClear)
}

/// The start of a text, on one line.
pub fn shortened(text: &str, width: usize) -> String {
    console::truncate_str(&harmless(&text.split_whitespace().collect::<Vec<_>>().join(" ")), width, "…").into_owned()
}
