//! Writes a case as TOML that reads well in an editor.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::case::Case;
use super::case_editor::{fields_of, merge_into_toml, write_files};
use super::catalog::State;
use super::spec::{Check, Spec};
use super::term::Term;
use crate::suite::{FORMAT, Suite, create_new, disk, read_text, schema, spelling};

/// Writes the case's files and then the case, so that a case never lacks them. The caller has made sure that no other
/// case owns the folder, so one that is there was left by a command that was cut short.
pub fn write(suite: &Suite, case: &Case, state: State) -> Result<()> {
    if let Some(folder) = &case.files {
        let files = case.tree.iter().map(|(path, text)| (path.as_str(), text.as_bytes(), false));
        disk::replace_folder(&suite.path(folder), files)?;
    }
    let test = case.hidden_tests.first().map(|test| write_files(suite, &case.id, test)).transpose()?;
    write_spec(suite, &Spec { test, ..Spec::clone(case) }, state)
}

pub fn write_spec(suite: &Suite, spec: &Spec, state: State) -> Result<()> {
    create_new(&file_of(suite, &spec.id, state), to_toml(spec))
}

/// A draft for the user to fill in.
pub fn write_template(suite: &Suite, id: &str) -> Result<()> {
    let text = include_str!("draft_template.toml").replacen("\"\"", &toml_edit::Value::from(id).to_string(), 1);
    create_new(&file_of(suite, id, State::Draft), text)
}

pub fn file_of(suite: &Suite, id: &str, state: State) -> PathBuf {
    state.folder(suite).join(format!("{id}.toml"))
}

/// Makes a check of a case advisory or required, and leaves the rest of its file as it is.
pub fn set_advisory(file: &Path, spec: &Spec, check: Check, is_advisory: bool) -> Result<()> {
    let text = read_text(file)?;
    let mut document: toml_edit::DocumentMut = spelling::in_toml(&text, &schema::CASE)
        .unwrap_or(text)
        .parse()
        .map_err(|_| anyhow!("{} is not TOML, so change it in an editor.", file.display()))?;
    let others = spec.advisory.iter().filter(|other| **other != check);
    let mut list: toml_edit::Value = others.chain(is_advisory.then_some(&check)).map(Check::to_string).collect();
    if let Some(old) = document.get("advisory").and_then(|item| item.as_value()) {
        list.decor_mut().clone_from(old.decor());
    }
    document["advisory"] = list.into();
    disk::replace(file, &document.to_string())
}

fn to_toml(spec: &Spec) -> String {
    let mut out = Lines(format!("format = {FORMAT}\n"));
    out.text("id", Some(&spec.id));
    out.text("question", Some(&spec.question));
    out.text("instructions", spec.instructions.as_ref());
    out.list("must_mention", spec.must_mention.iter().map(Term::to_value));
    out.list("must_not_say", spec.must_not_say.iter().map(Term::to_value));
    out.list("advisory", spec.advisory.iter().map(|check| check.to_string().into()));
    out.list("tags", spec.tags.iter().map(|tag| tag.as_str().into()));
    out.text("language", spec.language.as_ref());
    out.text("files", spec.files.as_ref());
    out.list("cflags", spec.cflags.iter().map(|flag| flag.as_str().into()));
    for code in &spec.code {
        out.0.push_str("\n[[code]]\n");
        out.text("path", Some(&code.path));
        out.bare("line", code.line);
        out.text("symbol", code.symbol.as_ref());
        out.block("before", &code.before);
        out.block("after", &code.after);
    }
    for change in &spec.other_change {
        out.0.push_str("\n[[other_change]]\n");
        out.text("path", Some(&change.path));
        out.bare("line", Some(change.line));
        out.text("before", Some(&change.before).filter(|text| !text.is_empty()));
        out.text("after", Some(&change.after).filter(|text| !text.is_empty()));
    }
    for context in &spec.context {
        out.0.push_str("\n[[context]]\n");
        out.text("path", Some(&context.path));
        out.block("text", &context.text);
    }
    if let Some(recall) = &spec.recall {
        out.0.push_str("\n[recall]\n");
        out.text("file", Some(&recall.file));
        out.text("symbol", Some(&recall.symbol));
        out.bare("line", Some(recall.line));
        out.bare("lines", Some(recall.lines));
    }
    if let Some(test) = &spec.test {
        let mut table = toml_edit::Table::new();
        fields_of(test).as_object().into_iter().for_each(|fields| merge_into_toml(&mut table, fields));
        out.0.push_str(&format!("\n[test]\n{table}"));
    }
    if let Some(source) = &spec.source {
        out.0.push_str("\n[source]\n");
        out.text("repo", source.repo.as_ref());
        out.text("commit", source.commit.as_ref());
        out.text("parent", source.parent.as_ref());
        out.bare("date", source.date.as_ref());
        out.text("message", source.message.as_ref());
        out.text("assisted_by", source.assisted_by.as_ref());
        out.text("question_hash", source.question_hash.as_ref());
        out.text("concepts_hash", source.concepts_hash.as_ref());
    }
    out.0
}

struct Lines(String);

impl Lines {
    fn bare(&mut self, key: &str, value: Option<impl std::fmt::Display>) {
        if let Some(value) = value {
            let _ = writeln!(self.0, "{key} = {value}");
        }
    }

    fn text(&mut self, key: &str, text: Option<&String>) {
        self.bare(key, text.map(toml_edit::Value::from));
    }

    fn block(&mut self, key: &str, code: &str) {
        self.text(key, Some(&format!("{code}\n")));
    }

    fn list(&mut self, key: &str, items: impl Iterator<Item = Value>) {
        let items: Vec<String> = items.map(|item| inline(&item).to_string()).collect();
        let one_line = items.join(", ");
        match one_line.len() {
            0 => {}
            1..=90 => self.bare(key, Some(format!("[{one_line}]"))),
            _ => self.bare(key, Some(format!("[\n  {},\n]", items.join(",\n  ")))),
        }
    }
}

pub fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.as_str(), inline(value))).collect(),
        Value::Bool(is_set) => (*is_set).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into),
        other => other.as_str().unwrap_or_default().into(),
    }
}
