//! Random sequences of what people do to a shared suite. No answer is lost or asked for twice, and no verdict is shown
//! for another answer or model.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use serde_json::Value;

use crate::support::Folder;
use crate::support::repo::Repo;
use crate::support::samples::keyword_case;
use crate::support::server::{Response, Server};

const CASES: [&str; 4] = ["a", "b", "c", "d"];
const STEPS: usize = 30;

#[derive(Default)]
struct Script {
    /// Every answer that was sent whole.
    sent: Vec<String>,
    /// By the number of a request: a git command to run in a folder first.
    git: BTreeMap<usize, (std::path::PathBuf, &'static str)>,
    hangs_at: Option<usize>,
}

struct World {
    folder: Folder,
    server: Server,
    script: Arc<Mutex<Script>>,
    clones: Vec<Repo>,
    branches: usize,
    /// Each answer that was overruled somewhere.
    overruled: BTreeSet<String>,
}

impl World {
    fn new() -> Self {
        let script: Arc<Mutex<Script>> = Arc::default();
        let shared = script.clone();
        let server = Server::new(move |request| {
            let mut script = shared.lock().unwrap();
            if let Some((root, line)) = script.git.remove(&request.number) {
                Repo::at(root).try_git(line);
            }
            if script.hangs_at == Some(request.number) {
                return Response::events(&[]).then(60_000, "");
            }
            let word = if request.number % 3 == 0 { "no" } else { "because" };
            let answer =
                format!("{} {word} {} {}", request.body["model"].as_str().unwrap(), request.prompt(), request.number);
            script.sent.push(answer.clone());
            Response::answer(&answer)
        });
        let folder = Folder::new();
        CASES.iter().for_each(|id| folder.write(&format!("0/cases/{id}.toml"), keyword_case(id, id)));
        folder.ok("-C 0 init");
        let first = Repo::new(&folder, "0");
        first.commit("Start");
        Self { folder, server, script, clones: vec![first], branches: 0, overruled: BTreeSet::new() }
    }

    fn shown(&self, at: usize) -> Vec<Value> {
        self.folder.ok(&format!("-C {at} show --json")).never_says("warning").rows()
    }

    /// The cases that the latest run has answers to, if it is of this model.
    fn answered(&self, at: usize, model: &str) -> BTreeSet<String> {
        let is_own =
            |row: &&Value| row["label"] == "m" && row["answer"].as_str().is_some_and(|it| it.starts_with(model));
        self.shown(at).iter().filter(is_own).map(|row| row["case"].as_str().unwrap().to_owned()).collect()
    }

    fn run(&self, at: usize, random: &mut Rng) {
        let (model, is_fresh) = (["one", "two"][usize::from(random.u8(..4) == 0)], random.bool());
        let known = if is_fresh { BTreeSet::new() } else { self.answered(at, model) };
        let (first, lacking) = (self.server.chats().len(), CASES.len() - known.len());
        let mishap = if lacking < 3 { 0 } else { random.u8(..3) };
        let mut script = self.script.lock().unwrap();
        script.hangs_at = (mishap == 1).then_some(first + 2);
        let root = &self.clones[at].root;
        script.git.extend(
            [(first + 1, (root.clone(), "stash -u")), (first + 2, (root.clone(), "stash pop"))]
                .into_iter()
                .filter(|_| mishap == 2),
        );
        drop(script);
        let line = format!(
            "-C {at} run -m {model} --label m -j 1 --endpoint {} {}",
            self.server.url,
            if is_fresh { "--fresh" } else { "" }
        );
        let mut child = self.folder.command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        if mishap == 1 {
            self.server.await_chats(first + 3);
            child.kill().unwrap();
        }
        assert_eq!(child.wait().unwrap().success(), mishap != 1, "{line}");
        let asked: Vec<String> = self.server.chats()[first..].iter().map(|chat| chat.prompt().to_owned()).collect();
        assert!(
            asked.iter().all(|case| !known.contains(case)) && asked.len() <= lacking,
            "{asked:?} though it has {known:?}"
        );
    }

    /// As the manual says: git merges the lines, and `grade` writes the results anew.
    fn merge(&self, at: usize, what: &str) {
        let repo = &self.clones[at];
        repo.commit("So far");
        if !repo.try_git(what).status.success() {
            assert_eq!(repo.git("diff --name-only --diff-filter=U"), "results/m.json", "{what}");
            self.grade(at);
            repo.commit("Merge");
        }
    }

    fn grade(&self, at: usize) {
        let status = self.folder.command(&format!("-C {at} grade")).output().unwrap();
        assert!(matches!(status.status.code(), Some(0 | 3)) || self.shown(at).is_empty(), "{status:?}");
    }

    fn step(&mut self, random: &mut Rng) {
        let [at, other] = [(); 2].map(|()| random.usize(..self.clones.len()));
        let repo = &self.clones[at];
        match random.u8(..12) {
            0..4 => self.run(at, random),
            4 => self.grade(at),
            5 => {
                if let Some(row) = self.shown(at).iter().find(|row| row["outcome"] == "fail") {
                    self.folder.ok(&format!("-C {at} overrule {} {} pass", row["label"], row["case"]));
                    self.overruled.insert(row["answer"].as_str().unwrap().to_owned());
                }
            }
            6 => _ = repo.commit("So far"),
            7 => _ = repo.try_git("restore --source=HEAD~1 results/m.json"),
            8 => {
                repo.commit("So far");
                self.branches += 1;
                repo.git(&format!("checkout -q -b side{} HEAD~1", self.branches));
            }
            9 if self.clones.len() < 3 => {
                let clone = repo.cloned(&self.clones.len().to_string(), "");
                self.clones.push(clone);
            }
            9 => _ = ["stash -u", "stash pop"].map(|line| repo.try_git(line)),
            _ => self.merge(at, &format!("pull --no-rebase --no-edit ../{other} HEAD")),
        }
        self.require_own_verdicts(at);
    }

    fn require_own_verdicts(&self, at: usize) {
        let mut model_of = BTreeMap::new();
        for row in self.shown(at) {
            let Some(answer) = row["answer"].as_str() else {
                assert_eq!(row["outcome"], "error", "{row}");
                continue;
            };
            let [model, word, case, _] = answer.split(' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
            let is_overruled = row["evidence"] == "overruled";
            assert!(!is_overruled || self.overruled.contains(answer), "{row}");
            assert_eq!(
                (row["outcome"] == "pass", &row["case"]),
                (word == "because" || is_overruled, &case.into()),
                "{row}"
            );
            assert_eq!(model_of.entry(row["label"].to_string()).or_insert(model.to_owned()), model, "{row}");
        }
    }

    fn require_every_answer(&self) {
        for (at, repo) in self.clones.iter().enumerate() {
            repo.commit("So far");
            assert_eq!(repo.git("stash list"), "");
            for branch in repo.git("branch --format=%(refname:short)").lines() {
                self.merge(0, &format!("pull --no-rebase --no-edit ../{at} {branch}"));
            }
        }
        self.require_own_verdicts(0);
        let stored = self.folder.read("0/results/m.answers.jsonl");
        for answer in &self.script.lock().unwrap().sent {
            assert!(stored.contains(&format!("\"{answer}\"")), "{answer} is lost");
        }
    }
}

#[test]
fn no_sequence_loses_an_answer_or_shows_a_verdict_for_another() {
    let seeds = std::env::var("SEEDS").map_or(6, |count| count.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let (mut world, mut random) = (World::new(), Rng::with_seed(seed));
        (0..STEPS).for_each(|_| world.step(&mut random));
        world.require_every_answer();
    }
}
