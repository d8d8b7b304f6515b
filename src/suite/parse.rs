//! TOML and JSON into types, with errors that name the file and line.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::disk::LARGEST_RECORD;
use super::schema::Schema;
use super::{FORMAT, nearest, spelling};

/// A line of a file.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: PathBuf,
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file.display(), self.line)
    }
}

/// The text of one record: a TOML file, or one JSON object of a larger file.
pub struct Record<'a> {
    text: &'a str,
    start: Place,
}

#[derive(Deserialize)]
struct Versioned {
    format: Option<u32>,
}

impl<'a> Record<'a> {
    pub fn new(file: &Path, line: usize, text: &'a str) -> Self {
        Self { text, start: Place { file: file.to_owned(), line } }
    }

    /// Each object of a JSON array; objects that stand alone, as on lines of their own, count too.
    pub fn json_array(file: &Path, text: &'a str) -> Result<Vec<Self>> {
        let whole = Self::new(file, 1, text);
        let items = if text.trim_start().starts_with('[') {
            serde_json::from_str::<Vec<&RawValue>>(text)
        } else {
            serde_json::Deserializer::from_str(text).into_iter().collect()
        };
        if text.trim().is_empty() {
            bail!("{} is empty. Write a JSON array of objects in it, or remove it.", file.display());
        }
        let (mut line, mut counted) = (1, 0);
        let records = items.map_err(|error| whole.json_error(&error))?.into_iter().map(|item| {
            let offset = item.get().as_ptr() as usize - text.as_ptr() as usize;
            line += text[counted..offset].matches('\n').count();
            counted = offset;
            Self::new(file, line, item.get())
        });
        Ok(records.collect())
    }

    pub fn text(&self) -> &str {
        self.text
    }

    pub fn place(&self) -> &Place {
        &self.start
    }

    fn place_at(&self, offset: usize) -> Place {
        let lines = self.text.as_bytes().iter().take(offset).filter(|byte| **byte == b'\n').count();
        Place { file: self.start.file.clone(), line: self.start.line + lines }
    }

    /// Where `field` is set, else where the record starts.
    pub fn place_of(&self, field: &str) -> Place {
        let sets_it = |(at, _): &(usize, &str)| {
            let before = self.text[..*at].trim_end_matches([' ', '\t', '"']);
            let after = self.text[at + field.len()..].trim_start_matches([' ', '\t', '"']);
            (before.is_empty() || before.ends_with(['\n', '{', '[', ','])) && after.starts_with(['=', ':', ']', '.'])
        };
        self.place_at(self.text.match_indices(field).find(sets_it).map_or(0, |(at, _)| at))
    }

    pub fn toml<T: DeserializeOwned>(&self, schema: &'static Schema, warnings: &mut Vec<String>) -> Result<T> {
        let mut own = Vec::new();
        let outcome = self.plain_toml(schema, &mut own);
        // A field in another letter case shows as an unknown or a missing one, so a clean file is parsed only once.
        match (outcome.is_err() || !own.is_empty()).then(|| spelling::in_toml(self.text, schema)).flatten() {
            Some(text) => Record::new(&self.start.file, self.start.line, &text).plain_toml(schema, warnings),
            None => {
                warnings.append(&mut own);
                outcome
            }
        }
    }

    fn plain_toml<T: DeserializeOwned>(&self, schema: &'static Schema, warnings: &mut Vec<String>) -> Result<T> {
        let explain = |error: toml::de::Error| {
            let place = self.place_at(error.span().map_or(0, |span| span.start));
            let plain = || anyhow!("{place}: {}. Correct the TOML there and try again.", error.message().trim_end());
            self.conflict().unwrap_or_else(plain)
        };
        self.refuse_newer(toml::from_str(self.text).ok())?;
        let mut unknown = Vec::new();
        let reader = toml::Deserializer::parse(self.text).map_err(explain)?;
        let parsed = serde_ignored::deserialize(reader, |path| unknown.push(path.to_string()));
        self.judge_unknown(&unknown, schema, warnings)?;
        parsed.map_err(explain)
    }

    pub fn json<T: DeserializeOwned>(&self, schema: &'static Schema, warnings: &mut Vec<String>) -> Result<T> {
        if self.text.len() > LARGEST_RECORD {
            bail!("{}: this object is over the limit of {} MiB. Shorten it.", self.start, LARGEST_RECORD >> 20);
        }
        if let Some(text) = spelling::in_json(self.text, schema).or_else(|| self.without_foreign_fields(warnings)) {
            return Record::new(&self.start.file, self.start.line, &text).json(schema, warnings);
        }
        self.refuse_newer(serde_json::from_str(self.text).ok())?;
        let mut unknown = Vec::new();
        let mut reader = serde_json::Deserializer::from_str(self.text);
        let parsed = serde_ignored::deserialize(&mut reader, |path| unknown.push(path.to_string()));
        self.judge_unknown(&unknown, schema, warnings)?;
        parsed.and_then(|value| reader.end().map(|()| value)).map_err(|error| self.json_error(&error))
    }

    /// A home-made script's cases may use some of our names for notes of their own.
    fn without_foreign_fields(&self, warnings: &mut Vec<String>) -> Option<String> {
        let mut fields: serde_json::Map<_, _> = serde_json::from_str(self.text).ok()?;
        let names = ["source", "context", "code", "format", "tag", "file"].into_iter();
        let foreign: Vec<_> = names.filter(|name| fields.get(*name).is_some_and(|value| value.is_string())).collect();
        for name in &foreign {
            fields.remove(*name);
            warnings.push(format!("{}: the text in `{name}` is ignored", self.place_of(name)));
        }
        (!foreign.is_empty()).then(|| serde_json::Value::from(fields).to_string())
    }

    /// For files that programs write, where a field that we do not know is no slip of the hand.
    pub fn generated_json<T: DeserializeOwned>(&self) -> Result<T> {
        self.refuse_newer(serde_json::from_str(self.text).ok())?;
        serde_json::from_str(self.text).map_err(|error| self.json_error(&error))
    }

    /// For a line of a file that is only added to. None if it is blank, or a crash cut it short.
    pub fn whole_line<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        // A power cut can leave zeros in place of the last bytes.
        match serde_json::from_str::<serde_json::Value>(self.text.trim_end_matches('\0')) {
            Err(error) if error.is_eof() => Ok(None),
            _ => {
                Record { text: self.text.trim_end_matches('\0'), start: self.start.clone() }.generated_json().map(Some)
            }
        }
    }

    /// The likelier cause of any error in a text that has git's conflict markers.
    fn conflict(&self) -> Option<anyhow::Error> {
        // Among other lines, a row of equals signs may underline a heading.
        let is_marker = |line: &str| {
            ["<<<<<<< ", ">>>>>>> ", "||||||| "].iter().any(|mark| line.starts_with(mark))
                || self.text.trim() == "======="
        };
        let place = Place { line: self.start.line + self.text.lines().position(is_marker)?, ..self.start.clone() };
        let is_among_results = place.file.parent().is_some_and(|folder| folder.ends_with("results"));
        let next = match place.file.extension().and_then(|it| it.to_str()) {
            Some("jsonl") => {
                "Delete the marker lines and keep the lines of both sides. `bugreplay init` writes a .gitattributes by which git does that itself"
            }
            Some("json") if is_among_results => {
                "`bugreplay grade` writes the file anew from the answers; then `git add` it"
            }
            _ => "Keep the side that you want, and delete the other and the marker lines",
        };
        Some(anyhow!("{place}: this has the conflict markers of a git merge. {next}."))
    }

    fn json_error(&self, error: &serde_json::Error) -> anyhow::Error {
        if let Some(conflict) = self.conflict() {
            return conflict;
        }
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
        let cause =
            if cause == "expected value" { "expected a JSON value (comments and fences are not JSON)" } else { cause };
        let line = self.start.line + error.line().saturating_sub(1);
        anyhow!("{}:{line}: {cause}. Correct the JSON there and try again.", self.start.file.display())
    }

    fn refuse_newer(&self, versioned: Option<Versioned>) -> Result<()> {
        match versioned.and_then(|record| record.format) {
            Some(format) if format > FORMAT => bail!(NewerFormat(self.place_of("format"), format)),
            _ => Ok(()),
        }
    }

    /// A misspelt field would silently turn a check off, so it is an error; any other is a warning.
    fn judge_unknown(&self, paths: &[String], schema: &'static Schema, warnings: &mut Vec<String>) -> Result<()> {
        for path in paths.iter().filter(|path| *path != "$schema") {
            let field = path.rsplit('.').next().unwrap_or(path);
            let table = path.split_once('.').map_or("", |(table, _)| table);
            let place = self.place_of(field);
            if let Some(meant) = nearest(field, schema.fields(table)) {
                bail!("{place}: unknown field `{field}`. Did you mean `{meant}`?");
            }
            if !table.is_empty() && schema.fields("").any(|known| known == field) {
                bail!("{place}: `{field}` stands inside the `{table}` table. Move it above the first table.");
            }
            warnings.push(format!("{place}: unknown field `{field}` is ignored"));
        }
        Ok(())
    }
}

/// A file from a later release, which must be neither guessed at nor replaced.
#[derive(Debug)]
pub struct NewerFormat(Place, u32);

impl std::fmt::Display for NewerFormat {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self(place, format) = self;
        write!(
            out,
            "{place}: this is format {format}, and this bugreplay reads formats up to {FORMAT}. Upgrade bugreplay."
        )
    }
}
