//! The commands that the docs and `--help` show, run as they stand. Only the places and the endpoints are ours.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::support::repo::Repo;
use crate::support::samples::tested_project;
use crate::support::server::{Response, Server};
use crate::support::{Folder, Output};

struct Reader {
    folder: Folder,
    server: Server,
    case: String,
    /// The entries that every page may use.
    settings: String,
}

impl Reader {
    /// With `~/my-project`, and a committed suite that has one case of it and two runs of `coder`.
    fn new() -> Self {
        let server = Server::for_every_path(|request| match request.body.get("messages") {
            Some(_) => Response::answer("No idea."),
            None => Response::json(200, json!({ "data": [], "models": [] })),
        });
        let mut folder = Folder::new();
        let repo = tested_project(&folder);
        repo.edit("sum.c", "return items[0]", "return items ? items[0] : 0").commit("Fix a crash without items");
        repo.write("src/long.c", format!("void f(int a)\n{{\n{}}}\n", "    a++;\n".repeat(20))).commit("Add f");
        repo.edit("sum.c", "a / 2", "a >> 1");
        std::fs::create_dir(folder.path("home")).unwrap();
        std::fs::rename(&repo.root, folder.path("home/my-project")).unwrap();
        let ask =
            "fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: '{\"messages\": []}' })";
        for agent in ["aider", "opencode", "mini"] {
            folder.write_program(&format!("bin/{agent}"), &format!("#!/bin/sh\nnode <<'END'\n{ask}\nEND\n"));
        }
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_bugreplay"), folder.path("bin/bugreplay")).unwrap();
        folder.prefer_programs_in("bin").set("OLLAMA_HOST", &server.origin).set("https_proxy", &server.origin);
        let settings = format!("[models.coder]\nendpoint = '{}'\n", server.url);
        folder.write("suite/bugreplay.toml", &settings);
        let case = folder.json("-C suite mine home/my-project --commit HEAD~1")[0]["id"].as_str().unwrap().to_owned();
        for line in ["accept --all", "run -m coder", "run -m coder --fresh"] {
            folder.ok(&format!("-C suite {line}"));
        }
        folder.write("suite/answers.jsonl", json!({ "case": case, "answer": "No." }).to_string());
        folder.write("suite/results_old-model.json", json!([{ "case": case, "concepts": "0/1" }]).to_string());
        Repo::new(&folder, "suite").commit("Start");
        Self { folder, server, case, settings }
    }

    fn localised(&self, text: &str) -> String {
        let endpoints = ["openrouter", "llamacpp", "http://localhost:8080/v1"];
        let text = endpoints.iter().fold(text.to_owned(), |text, endpoint| text.replace(endpoint, &self.server.url));
        text.replace("CASE", &self.case).replace("3f9c2ab", "HEAD~2")
    }

    fn follow(&self, language: &str, block: &str) {
        if language == "toml" && block.starts_with("# bugreplay.toml") {
            let usual = if block.contains("[models.coder]") { "" } else { &self.settings };
            self.folder
                .write("suite/bugreplay.toml", format!("repo = '~/my-project'\n{}\n{usual}", self.localised(block)));
            self.folder.ok("-C suite list").never_says("unknown field");
        } else if language == "toml" {
            self.folder.write("example.toml", block);
            self.folder.ok("-C suite list --cases example.toml").never_says("warning");
        } else if language == "sh" {
            let lines: Vec<&str> =
                block.lines().filter(|line| line.starts_with("bugreplay ") || line.starts_with("export ")).collect();
            let (model, mut shell) = (self.folder.command(""), Command::new("sh"));
            shell.env_clear().envs(model.get_envs().filter_map(|(name, value)| Some((name, value?))));
            Output::of(shell.args(["-exc", &self.localised(&lines.join("\n"))]).current_dir(self.folder.path("suite")))
                .exits(0);
        }
    }
}

#[test]
fn every_page_can_be_followed_from_top_to_bottom() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = std::fs::read_dir(checkout.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for page in pages.filter(|page| page.extension().unwrap() == "md").chain([checkout.join("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        targets.for_each(|target| assert!(page.with_file_name(target).exists(), "{}: no {target}", page.display()));
        let reader = text.contains("```").then(Reader::new);
        for (language, block) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            reader.as_ref().unwrap().follow(language, block);
        }
    }
}

#[test]
fn every_commands_help_has_an_example_that_works() {
    let reader = Reader::new();
    let help = reader.folder.ok("--help").out;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let mut names: Vec<&str> =
        listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(names.pop(), Some("help"));
    assert!(names.len() > 20);
    // It takes away the case that the others name.
    names.sort_by_key(|name| *name == "reject");
    for name in names {
        let help = reader.folder.ok(&format!("{name} --help")).out;
        let example = help.split_once("Example:\n").unwrap_or_else(|| panic!("{help}")).1.trim();
        assert!(example.starts_with("bugreplay ") && example.contains(name));
        reader.follow("sh", example);
    }
}
