//! Gives a stored case a test, a new question or a mended reference, and leaves the rest of its file as the user wrote it.

use std::sync::Mutex;

use anyhow::{Context, Result, anyhow};
use serde_json::{Map, Value, json};
use toml_edit::{DocumentMut, Item, TableLike};

use super::case::{Case, HiddenTest};
use super::case_writer::inline;
use super::catalog::{Catalog, CatalogEntry};
use super::spec::{Check, OtherChange, Spec, TEST_TABLES, Test};
use super::term::Term;
use crate::suite::parse::Record;
use crate::suite::{Suite, create_new, decode, disk, schema, spelling};

const LISTS_OF_TABLES: [&str; 3] = ["code", "other_change", "context"];

/// Makes `tests` the case's tests. One that names no folder yet gets a new one, so that no file is ever written over.
pub fn set_tests(suite: &Suite, listed: &CatalogEntry, tests: &[HiddenTest]) -> Result<()> {
    let mut changes = Map::new();
    for (index, (table, test)) in TEST_TABLES.into_iter().zip(tests).enumerate() {
        let mut fields = fields_of(&write_files(suite, &listed.spec.id, test)?);
        let stays = |old: &Test| old.command == test.spec.command && old.files == test.spec.files;
        if let Some(fields) = fields.as_object_mut().filter(|_| listed.spec.tests().nth(index).is_some_and(stays)) {
            fields.retain(|name, _| ["strength", "survivors", "guarded"].contains(&name.as_str()));
        }
        changes.insert(table.into(), fields);
    }
    edit(suite, listed, |spec| {
        let advisory = spec.advisory.iter().chain(&[Check::Fix]).map(Check::to_string).collect::<Vec<_>>();
        changes.extend((spec.test.is_none() && spec.needs(Check::Fix)).then(|| ("advisory".into(), advisory.into())));
        changes
    })?;
    // The caller replaces only a test that is just as a model wrote it, and that the journal still has.
    let is_used = |folder: &&String| tests.iter().any(|test| test.spec.files.contains(folder));
    let own = format!("snippets/{}.tests", listed.spec.id);
    let replaced = listed.spec.tests().flat_map(|test| &test.files).filter(|it| it.starts_with(&own) && !is_used(it));
    replaced.for_each(|folder| drop(std::fs::remove_dir_all(suite.path(folder))));
    Ok(())
}

/// Takes from `reworded` the question, the concepts, their author and the context that it adds, unless the user has
/// changed the question meanwhile.
pub fn set_wording(suite: &Suite, listed: &CatalogEntry, reworded: &Case) -> Result<()> {
    let source = reworded.source.clone().unwrap_or_default();
    let unless_empty = |items: Vec<Value>| Some(items).filter(|items| !items.is_empty());
    let mut changes = json!({
        "question": reworded.question,
        "must_mention": unless_empty(reworded.must_mention.iter().map(Term::to_value).collect()),
        "advisory": unless_empty(reworded.advisory.iter().map(|check| check.to_string().into()).collect()),
        "source": {
            "assisted_by": source.assisted_by, "no_bug": source.no_bug,
            "question_hash": source.question_hash, "concepts_hash": source.concepts_hash,
        },
    });
    edit(suite, listed, |now| {
        let added = &reworded.context[listed.spec.context.len()..];
        if !added.is_empty() {
            let added = added.iter().map(|it| json!({ "path": it.path, "text": format!("{}\n", it.text) }));
            changes["context"] = now.context.iter().map(|_| json!({})).chain(added).collect();
        }
        changes.as_object().filter(|_| now.question == listed.spec.question).cloned().unwrap_or_default()
    })
}

/// Takes each `after` and every `[[other_change]]` from `mended`, and its copies of the files that those change.
pub fn set_reference(suite: &Suite, listed: &CatalogEntry, mended: &Case) -> Result<()> {
    for (folder, (path, _)) in mended.files.iter().flat_map(|folder| mended.fixed_texts().map(move |it| (folder, it))) {
        let file = suite.path(folder).join(path);
        match mended.tree.get(path) {
            Some(text) if !file.exists() => create_new(&file, text)?,
            Some(text) if crate::suite::read_text(&file)? != *text => disk::replace(&file, text)?,
            _ => {}
        }
    }
    let unless_empty = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    let other = |it: &OtherChange| json!({ "path": it.path, "line": it.line, "before": unless_empty(&it.before), "after": unless_empty(&it.after) });
    let changes = json!({
        "code": mended.code.iter().map(|code| json!({ "after": format!("{}\n", code.after) })).collect::<Vec<_>>(),
        "other_change": Some(mended.other_change.iter().map(other).collect::<Vec<_>>()).filter(|all| !all.is_empty()),
    });
    edit(suite, listed, |_| changes.as_object().cloned().unwrap_or_default())
}

/// Returns the test's fields, with the folder in `files`.
pub fn write_files(suite: &Suite, id: &str, test: &HiddenTest) -> Result<Test> {
    if !test.spec.files.is_empty() || test.files.is_empty() {
        return Ok(test.spec.clone());
    }
    let name =
        |number| if number == 1 { format!("snippets/{id}.tests") } else { format!("snippets/{id}.tests-{number}") };
    let folder = (1..).map(name).find(|name| !suite.path(name).exists()).unwrap_or_default();
    let files = test.files.iter().map(|(path, file)| (path.as_str(), &file.bytes[..], file.is_executable));
    disk::replace_folder(&suite.path(&folder), files)?;
    Ok(Test { files: vec![folder], ..test.spec.clone() })
}

/// Every field of a test. Null stands for one that is left out.
pub fn fields_of(test: &Test) -> Value {
    let list = |items: &[String]| Some(json!(items)).filter(|_| !items.is_empty());
    let files = if let [only] = &test.files[..] { Some(json!(only)) } else { list(&test.files) };
    let timeout = test.timeout.map(|it| if it.fract() == 0.0 { json!(it as u64) } else { json!(it) });
    json!({
        "command": test.command, "files": files, "inline": list(&test.inline), "timeout": timeout, "junit": test.junit,
        "tree": test.tree.then_some(true), "sanitize": test.sanitize.then_some(true), "written_by": test.written_by,
        "checks": test.checks, "ignored": list(&test.ignored), "strength": test.strength,
        "survivors": list(&test.survivors), "guarded": list(&test.guarded),
    })
}

/// `changes` gets the case as its file has it now, since the user may have edited or accepted it meanwhile.
fn edit(suite: &Suite, listed: &CatalogEntry, changes: impl FnOnce(&Spec) -> Map<String, Value>) -> Result<()> {
    // Several cases may share a JSON file.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let (id, mut file) = (&listed.spec.id, listed.place.file.clone());
    if !file.exists() {
        file.clone_from(&Catalog::read(suite).find(id)?.place.file);
    }
    let bytes = std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let mut text = decode(&bytes);
    if file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) {
        let spec = Record::new(&file, 1, &text).toml(&schema::CASE, &mut Vec::new())?;
        let mut document: DocumentMut = spelling::in_toml(&text, &schema::CASE).unwrap_or(text).parse()?;
        merge_into_toml(document.as_table_mut(), &changes(&spec));
        text = document.to_string();
    } else {
        let with_id = |record: &Record| {
            let spec = record.json::<Spec>(&schema::CASE, &mut Vec::new()).ok().filter(|spec| spec.id == *id)?;
            Some((spec, record.text().to_owned()))
        };
        let found = Record::json_array(&file, &text)?.iter().find_map(with_id);
        let (spec, old) = found.ok_or_else(|| anyhow!("{} no longer has `{id}`. Run this again.", file.display()))?;
        let mut object: Value = serde_json::from_str(&spelling::in_json(&old, &schema::CASE).unwrap_or(old.clone()))?;
        merge_into_json(&mut object, &changes(&spec));
        text = text.replacen(&old, &if old.contains('\n') { format!("{object:#}") } else { object.to_string() }, 1);
    }
    let has_crlf = bytes.windows(2).any(|pair| pair == b"\r\n");
    disk::replace(&file, &if has_crlf { text.replace('\n', "\r\n") } else { text })
}

/// A value that stays the same keeps its spelling, and one that changes keeps the comments around it.
pub fn merge_into_toml(table: &mut dyn TableLike, changes: &Map<String, Value>) {
    for (key, value) in changes {
        if let Value::Object(fields) = value {
            if let Some(inner) = table.entry(key).or_insert(toml_edit::table()).as_table_like_mut() {
                merge_into_toml(inner, fields);
            }
        } else if let Some(entries) = value.as_array().filter(|_| LISTS_OF_TABLES.contains(&key.as_str())) {
            let item = table.entry(key).or_insert(toml_edit::array());
            merge_into_tables(item, entries);
        } else if value.is_null() {
            table.remove(key);
        } else if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
            let held: Option<Value> = toml::from_str::<Value>(&format!("it = {old}\n")).ok().map(|it| it["it"].clone());
            if held.as_ref() != Some(value) {
                let comments = old.decor().clone();
                *old = laid_out(value);
                *old.decor_mut() = comments;
            }
        } else {
            table.insert(key, laid_out(value).into());
        }
    }
}

/// Entry by entry, however the list is written.
fn merge_into_tables(item: &mut Item, entries: &[Value]) {
    let mut tables = match std::mem::take(item).into_array_of_tables() {
        Ok(tables) => tables,
        Err(other) => other.into_table().into_iter().collect(),
    };
    (entries.len()..tables.len()).rev().for_each(|index| drop(tables.remove(index)));
    tables.extend((tables.len()..entries.len()).map(|_| toml_edit::Table::new()));
    for (table, fields) in tables.iter_mut().zip(entries.iter().filter_map(Value::as_object)) {
        merge_into_toml(table, fields);
    }
    *item = Item::ArrayOfTables(tables);
}

/// A long list gets a line for each item.
fn laid_out(value: &Value) -> toml_edit::Value {
    let mut laid = inline(value);
    let is_long = laid.to_string().len() > 90;
    if let Some(items) = laid.as_array_mut().filter(|_| is_long) {
        items.iter_mut().for_each(|item| item.decor_mut().set_prefix("\n  "));
        items.set_trailing("\n");
        items.set_trailing_comma(true);
    }
    laid
}

fn merge_into_json(object: &mut Value, changes: &Map<String, Value>) {
    for (key, value) in changes {
        match value {
            Value::Object(fields) => {
                if !object[key].is_object() {
                    object[key] = json!({});
                }
                merge_into_json(&mut object[key], fields);
            }
            Value::Array(entries) if LISTS_OF_TABLES.contains(&key.as_str()) => {
                let old = object[key].take();
                let old = old.as_array().cloned().unwrap_or(Vec::from_iter(old.is_object().then_some(old)));
                let merged = |(mut entry, fields): (Value, &Value)| {
                    fields.as_object().into_iter().for_each(|fields| merge_into_json(&mut entry, fields));
                    entry
                };
                object[key] = old.into_iter().chain(std::iter::repeat(json!({}))).zip(entries).map(merged).collect();
            }
            Value::Null => drop(object.as_object_mut().map(|fields| fields.shift_remove(key))),
            _ => object[key] = value.clone(),
        }
    }
}
