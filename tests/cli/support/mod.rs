//! A folder to work in, and the binary to run there.

pub mod browser;
pub mod repo;
pub mod samples;
pub mod server;
pub mod terminal;

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Folder {
    root: TempDir,
    variables: BTreeMap<String, String>,
}

impl Folder {
    pub fn new() -> Self {
        Self { root: TempDir::new().unwrap(), variables: BTreeMap::new() }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    pub fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        write(&self.path(relative), contents);
    }

    pub fn write_program(&self, relative: &str, text: &str) {
        self.write(relative, text);
        std::fs::set_permissions(self.path(relative), PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// Puts a folder in here first on PATH.
    pub fn prefer_programs_in(&mut self, relative: &str) -> &mut Self {
        self.set("PATH", &format!("{}:{}", self.path(relative).display(), std::env::var("PATH").unwrap()))
    }

    /// As on a machine that forbids user namespaces.
    pub fn break_the_sandbox(&mut self) -> &mut Self {
        self.write_program(
            "broken/bwrap",
            "#!/bin/sh\necho 'bwrap: No permissions to create a new namespace' >&2; exit 1\n",
        );
        self.prefer_programs_in("broken")
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn lines(&self, relative: &str) -> Vec<Value> {
        json_lines(&self.read(relative))
    }

    /// Changes a label's stored rows, in order. They stand as long as their cases and the grader do.
    pub fn edit_rows(&self, label: &str, mut edit: impl FnMut(usize, &mut Value)) {
        let file = format!("results/{label}.json");
        let mut results: Value = serde_json::from_str(&self.read(&file)).unwrap();
        results["rows"].as_array_mut().unwrap().iter_mut().enumerate().for_each(|(index, row)| edit(index, row));
        self.write(&file, results.to_string());
    }

    /// Every file below a folder, to show that nothing changed.
    pub fn snapshot(&self, relative: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let entries = walkdir::WalkDir::new(self.path(relative)).into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(|file| (file.path().to_owned(), std::fs::read(file.path()).unwrap())).collect()
    }

    /// With none of the user's keys, proxies or git settings.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bugreplay"));
        command.args(shlex::split(line).unwrap()).current_dir(self.root.path()).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.path("home"));
        command.envs(&self.variables);
        command
    }

    pub fn run(&self, line: &str) -> Output {
        Output::of(&mut self.command(line))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Output {
        self.run(line).exits(0)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Vec<Value> {
        self.ok(&format!("{line} --json")).rows()
    }

    /// The rows of some answers to one case, in order.
    #[track_caller]
    pub fn grade<T: AsRef<str>>(&self, case: &str, answers: &[T]) -> Vec<Value> {
        self.import("given", answers.iter().map(|answer| (case, answer.as_ref())))
    }

    #[track_caller]
    pub fn import<'a>(&self, label: &str, answers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<Value> {
        let line = |(case, answer)| format!("{}\n", json!({ "case": case, "answer": answer }));
        self.write("given.jsonl", answers.into_iter().map(line).collect::<String>());
        self.json(&format!("grade --drafts --answers given.jsonl --label {label}"))
    }
}

pub fn write(file: &Path, contents: impl AsRef<[u8]>) {
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(file, contents).unwrap();
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// One text field of each row.
#[track_caller]
pub fn column<'a>(rows: &'a [Value], field: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[field].as_str().unwrap_or_else(|| panic!("no {field} in {row}"))).collect()
}

pub fn fenced(language: &str, code: &str) -> String {
    format!("```{language}\n{}\n```\n", code.trim_end())
}

pub struct Output {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.out, self.err);
        self
    }

    /// On standard output.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.out.contains(text), "no {text:?} in:\n{}", self.out);
        self
    }

    /// On standard error.
    #[track_caller]
    pub fn tells(self, text: &str) -> Self {
        assert!(self.err.contains(text), "no {text:?} in:\n{}", self.err);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.out.contains(text) && !self.err.contains(text), "{text:?} in:\n{}{}", self.out, self.err);
        self
    }

    pub fn rows(&self) -> Vec<Value> {
        json_lines(&self.out)
    }
}

/// As in the tables: `pass`, `fail?` and so on.
pub fn verdicts(rows: &[Value]) -> Vec<String> {
    let doubt = |row: &Value| if row["doubtful"] == true { "?" } else { "" };
    rows.iter().map(|row| format!("{}{}", row["outcome"].as_str().unwrap(), doubt(row))).collect()
}
