//! Keeps `docs/walkthrough.md` true.
//!
//! Each `console` block of the page is one command and its output. This test builds the page's repository from
//! `tests/walkthrough/fixes.toml`, serves the scripted models, runs those commands in order and compares the output.
//! With `WALKTHROUGH_UPDATE=1` it writes the output into the page instead.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::json;

use crate::support::repo::Repo;
use crate::support::server::{Response, Server};
use crate::support::{Folder, Output, fenced};

/// Stands for the scripted server in the page.
const ENDPOINT: &str = "http://localhost:8080/v1";

#[derive(Deserialize)]
struct Script {
    fix: Vec<Fix>,
}

#[derive(Deserialize)]
struct Fix {
    function: String,
    code: String,
    message: String,
    real: [String; 2],
    symptom: String,
    concepts: Vec<Vec<String>>,
    checks: Vec<String>,
    first: Answer,
    second: Answer,
}

#[derive(Deserialize)]
struct Answer {
    says: String,
    edit: [String; 2],
}

impl Fix {
    fn path(&self) -> String {
        format!("src/{}.c", self.function)
    }

    fn edited(&self, [old, new]: &[String; 2]) -> String {
        assert!(self.code.contains(old), "no {old:?} in {}", self.function);
        self.code.replacen(old, new, 1)
    }

    fn reply(&self, answer: &Answer) -> String {
        format!("{}\n\n{}", answer.says, fenced("c", &self.edited(&answer.edit)))
    }

    fn written_test(&self) -> String {
        let checks: String = self.checks.iter().map(|check| format!("    CHECK({check});\n")).collect();
        let path = self.path();
        let file = format!(
            r#"#include <stdio.h>
#include "{path}"

#define CHECK(x) printf("%s %d - %s\n", (x) ? "ok" : (failed = 1, "not ok"), ++number, #x)

int main(void)
{{
    int number = 0, failed = 0;
{checks}    return failed;
}}"#
        );
        format!("check.c\n{}\n{}", fenced("c", &file), fenced("sh", "cc check.c -o check && ./check"))
    }
}

fn build_repository(folder: &Folder, fixes: &[Fix]) {
    let repo = Repo::new(folder, "home/toolbox");
    for fix in fixes {
        repo.write(&fix.path(), &fix.code);
    }
    repo.commit("Start");
    for fix in fixes {
        repo.write(&fix.path(), fix.edited(&fix.real)).commit(&fix.message);
    }
}

/// `coder` is the first release until it has answered a case, and the second one after that.
fn serve_models(fixes: Vec<Fix>) -> Server {
    let answered = Mutex::new(BTreeSet::new());
    Server::new(move |request| {
        let prompt = request.prompt();
        let fix = fixes.iter().find(|fix| prompt.contains(fix.code.lines().next().unwrap())).unwrap();
        // An instant reply might have no measurable speed, and the tables would then lack a column.
        std::thread::sleep(Duration::from_millis(50));
        Response::answer(&if request.body["model"] == "coder" {
            let is_first = answered.lock().unwrap().insert(fix.function.clone());
            fix.reply(if is_first { &fix.first } else { &fix.second })
        } else if prompt.contains("\"symptom\"") {
            json!({ "symptom": fix.symptom, "concepts": fix.concepts }).to_string()
        } else {
            fix.written_test()
        })
    })
}

/// Both streams, as a terminal would interleave them, without the lines that only count progress.
fn output_of(folder: &Folder, line: &str) -> String {
    let (model, mut shell) = (folder.command(""), Command::new("sh"));
    shell.env_clear().envs(model.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.args(["-ec", &format!("exec 2>&1; {line}")]).current_dir(folder.path("home/suite"));
    let progress = Regex::new(r"^[a-z' ]+ \d+/\d+(,|$)").unwrap();
    let printed = Output::of(&mut shell).exits(0).out;
    let lines: Vec<&str> = printed.lines().filter(|line| !progress.is_match(line)).map(str::trim_end).collect();
    lines.join("\n").trim_end().to_owned()
}

/// Masks times and speeds, and the padding of the lines that hold them.
fn without_timings(output: &str) -> String {
    let timed = Regex::new(r"(?m)^.*(\d s\b|tokens/s).*$").unwrap();
    let figure = Regex::new(r" +\d[\d.,]*").unwrap();
    timed.replace_all(output, |line: &Captures| figure.replace_all(&line[0], " N").into_owned()).into_owned()
}

#[test]
fn the_page_shows_what_its_commands_print() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    let file = checkout.join("docs/walkthrough.md");
    let page = std::fs::read_to_string(&file).unwrap();
    let script: Script = toml::from_str(include_str!("../walkthrough/fixes.toml")).unwrap();

    let mut folder = Folder::new();
    build_repository(&folder, &script.fix);
    let server = serve_models(script.fix);
    let settings = page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    folder.write("home/suite/bugreplay.toml", settings.replace(ENDPOINT, &server.url));
    std::fs::create_dir(folder.path("bin")).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_bugreplay"), folder.path("bin/bugreplay")).unwrap();
    folder.prefer_programs_in("bin");

    // Four backticks, since an answer that is shown has a fence of three.
    let block = Regex::new(r"(?ms)^````console\n\$ ([^\n]+)\n(.*?)^````$").unwrap();
    assert_eq!(block.find_iter(&page).count(), page.matches("```console").count(), "a block is not being checked");
    let is_update = std::env::var("WALKTHROUGH_UPDATE").is_ok_and(|value| value == "1");
    let updated = block.replace_all(&page, |found: &Captures| {
        let (line, shown) = (&found[1], found[2].trim_end());
        let real = output_of(&folder, line).replace(&server.url, ENDPOINT);
        if without_timings(&real) == without_timings(shown) {
            return found[0].to_owned();
        }
        assert!(
            is_update,
            "`{line}` now prints:\n{real}\n\nThe page has:\n{shown}\n\nWALKTHROUGH_UPDATE=1 updates it."
        );
        format!("````console\n$ {line}\n{real}\n````")
    });
    // The page's prose rests on this, and no update rewrites the prose.
    assert!(updated.contains("coder is better than coder~1: 6 fixed and 0 regressed"), "{updated}");
    if updated != page {
        std::fs::write(&file, &*updated).unwrap();
    }
}
