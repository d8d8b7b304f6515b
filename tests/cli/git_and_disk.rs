//! What git, a kill or a full disk does to a suite's files.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::support::repo::Repo;
use crate::support::samples::{keyword_suite, ring_project, shell_case, tested_suite};
use crate::support::server::{Response, Server};
use crate::support::{Folder, Output, column, fenced};

const CASES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

fn in_git(folder: &Folder) -> Repo {
    folder.ok("init");
    let repo = Repo::new(folder, "");
    repo.commit("Start");
    repo
}

/// Runs each git command just before it answers the request of that number.
fn server_beside(repo: &Repo, commands: &'static [(usize, &str)]) -> Server {
    let root = repo.root.clone();
    Server::new(move |request| {
        for (_, line) in commands.iter().filter(|(number, _)| *number == request.number) {
            match *line {
                "hang" => return Response::events(&[]).then(60_000, ""),
                line => _ = Repo::at(root.clone()).git(line),
            }
        }
        Response::answer("because")
    })
}

#[test]
fn git_may_replace_the_answers_file_during_a_run() {
    for commands in [
        &[(3, "stash"), (3, "stash pop")][..],
        &[(2, "stash"), (4, "stash pop")],
        &[(2, "stash --include-untracked"), (4, "stash pop")],
        &[(3, "checkout -- results")],
        &[(2, "rm -rf results")],
    ] {
        let folder = keyword_suite(&CASES);
        let repo = in_git(&folder);
        let server = server_beside(&repo, commands);
        let run = format!("run -m m -j 1 --endpoint {}", server.url);
        folder.ok(&format!("{run} --only a"));
        repo.commit("One answer");
        folder.ok(&run);
        let mut cases: Vec<String> =
            column(&folder.lines("results/m.answers.jsonl"), "case").into_iter().map(Into::into).collect();
        cases.sort();
        assert_eq!(cases, CASES, "{commands:?}");
        assert_eq!(server.chats().len(), 6);
        assert!(!folder.path("results/.pending").exists());
    }
}

#[test]
fn a_kill_while_the_answers_are_stashed_loses_none() {
    let folder = keyword_suite(&CASES);
    let repo = in_git(&folder);
    let server = server_beside(&repo, &[(2, "stash --include-untracked"), (4, "hang")]);
    let run = format!("run -m m -j 1 --endpoint {}", server.url);
    let mut child = folder.command(&run).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    server.await_chats(5);
    child.kill().unwrap();
    child.wait().unwrap();
    repo.git("stash pop");
    folder.ok(&run);
    assert_eq!((folder.lines("results/m.answers.jsonl").len(), server.chats().len()), (6, 7));
}

#[test]
fn runs_that_two_clones_gave_one_number_stay_apart() {
    for (models, is_of_an_earlier_release) in
        [(["good", "bad"], false), (["same", "same"], false), (["good", "bad"], true)]
    {
        let folder = Folder::new();
        for id in ["a", "b"] {
            folder.write(&format!("ours/cases/{id}.toml"), crate::support::samples::keyword_case(id, "Why?"));
        }
        folder.ok("-C ours init");
        let ours = Repo::new(&folder, "ours");
        ours.commit("Start");
        let theirs = ours.cloned("theirs", "");
        for ((repo, model), answer) in [&ours, &theirs].into_iter().zip(models).zip(["because", "no"]) {
            folder.ok(&format!(
                "-C {} run -m {model} --label m --endpoint {}",
                repo.root.display(),
                Server::saying(answer).url
            ));
            let file = repo.root.join("results/m.answers.jsonl");
            let text = std::fs::read_to_string(&file).unwrap();
            std::fs::write(file, if is_of_an_earlier_release { text.replace("run_id", "unknown") } else { text })
                .unwrap();
            repo.commit("A run");
        }
        assert!(!ours.try_git("pull --no-rebase ../theirs").status.success());
        assert_eq!(ours.git("diff --name-only --diff-filter=U"), "results/m.json");
        folder.run("-C ours show m").exits(2).tells("conflict markers").tells("`bugreplay grade` writes");
        folder.ok("-C ours grade");
        let mut runs =
            ["m", "m~1"].map(|name| column(&folder.json(&format!("-C ours show {name}")), "outcome").join(" "));
        runs.sort();
        assert_eq!(runs, ["fail fail", "pass pass"], "{models:?}");
    }
}

#[test]
fn conflict_markers_are_named_in_every_kind_of_file() {
    for (file, advice) in [
        ("cases/a.toml", "Keep the side"),
        ("bugreplay.toml", "Keep the side"),
        ("results/m.answers.jsonl", "keep the lines of both sides"),
        ("results/overrules.jsonl", "keep the lines of both sides"),
    ] {
        let folder = keyword_suite(&["a"]);
        folder.ok("init");
        folder.import("m", [("a", "because")]);
        folder.ok("overrule m a fail");
        let text = folder.read(file);
        folder.write(file, format!("<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> theirs\n"));
        folder.run("grade").exits(2).tells(&format!("{file}:1: this has the conflict markers")).tells(advice);
    }
}

#[test]
fn init_mine_and_try_complete_the_attributes_and_keep_the_users() {
    for line in ["init", "mine project", "try"] {
        let folder = Folder::new();
        ring_project(&folder);
        folder.write("suite/.gitattributes", "*.png binary");
        for _ in 0..2 {
            folder.ok(&format!("-C suite {line}{}", if line == "try" { " --limit 1" } else { "" }));
        }
        let said = Repo::new(&folder, "suite").git("check-attr --all results/m.answers.jsonl snippets/a/run.sh a.png");
        assert!(
            ["jsonl: merge: union", "run.sh: text: unset", "png: binary: set"].iter().all(|it| said.contains(it)),
            "{said}"
        );
        assert_eq!(folder.read("suite/.gitattributes").matches("union").count(), 1);
    }
}

#[test]
fn a_checkout_with_autocrlf_gives_the_same_verdicts() {
    for has_attributes in [true, false] {
        let folder = shell_case("echo 3", "sh run.sh", "");
        folder.write("snippets/a/run.sh", "echo 1..1\nif [ \"$(sh answer.sh)\" = 3 ]; then\n  echo ok 1\nfi\n");
        if has_attributes {
            folder.ok("init");
        }
        let rows = folder.grade("a", &[fenced("sh", "expr 1 + 2"), fenced("sh", "echo 4")]);
        Repo::new(&folder, "").commit("Start");
        Repo::at(folder.path("")).git("clone -q -c core.autocrlf=true . clone");
        assert_eq!(folder.read("clone/snippets/a/run.sh").contains('\r'), !has_attributes);
        std::fs::remove_file(folder.path("clone/results/verdicts.jsonl")).unwrap();
        folder.write("clone/cases/a.toml", folder.read("clone/cases/a.toml") + "\n# A note.\n");
        assert_eq!(folder.json("-C clone grade"), rows);
        assert_eq!(column(&rows, "outcome"), ["pass", "fail"]);
    }
}

fn limited(folder: &Folder, line: &str, resource: i32, most: u64) -> Output {
    let mut command = folder.command(line);
    // SAFETY: both calls are safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(resource as _, &libc::rlimit { rlim_cur: most, rlim_max: most });
            Ok(())
        });
    }
    Output::of(&mut command)
}

#[test]
fn mine_writes_a_draft_whole_or_not_at_all_and_adopts_no_leftover() {
    let folder = Folder::new();
    ring_project(&folder);
    folder.ok("-C whole mine project");
    let whole =
        |suite: &str, part: &str| folder.snapshot(&format!("{suite}/{part}")).into_values().collect::<Vec<_>>().len();
    // The snippets fit in the second limit, and the drafts do not.
    for most in [300, 800] {
        let suite = format!("suite-{most}");
        folder.write(&format!("{suite}/bugreplay.toml"), "");
        limited(&folder, &format!("-C {suite} mine project"), libc::RLIMIT_FSIZE as i32, most)
            .exits(2)
            .tells("cannot write");
        assert_eq!(whole(&suite, "cases"), 0);
        let id = column(&folder.json("-C whole list --drafts"), "id")[0].to_owned();
        folder.write(&format!("{suite}/snippets/{id}/src/ring.c"), "#include <stdl");
        folder.write(&format!("{suite}/snippets/.tmp-bugreplay-AbC123/new/a.c"), "");
        folder.ok(&format!("-C {suite} mine project"));
        assert_eq!(folder.json(&format!("-C {suite} list --drafts")), folder.json("-C whole list --drafts"));
        assert_eq!(whole(&suite, "snippets"), whole("whole", "snippets"));
        folder.ok(&format!("-C {suite} check --drafts"));
    }
}

#[test]
fn a_torn_overrule_and_what_a_kill_left_block_nothing() {
    let folder = keyword_suite(&["a", "b"]);
    folder.import("m", [("a", "no"), ("b", "no")]);
    folder.ok("overrule m a pass");
    let line = folder.read("results/overrules.jsonl");
    folder.write("results/overrules.jsonl", format!("{line}{}", &line[..30]));
    folder.write("results/.tmpAbC123", "{");
    folder.write("cases/.tmpbackup", "mine");
    folder.ok("overrule m b pass").tells("overrules.jsonl:2: this overrule was cut short");
    assert_eq!(column(&folder.json("show m"), "outcome"), ["pass"; 2]);
    assert!(!folder.path("results/.tmpAbC123").exists() && folder.path("cases/.tmpbackup").exists());
}

#[test]
fn a_temporary_folder_that_cannot_be_written_to_is_named_as_the_cause() {
    let mut folder = tested_suite();
    folder.ok("-C suite run -m control:fix");
    let before = folder.read("suite/results/control_fix.json");
    folder.set("TMPDIR", "/dev/null/tmp").ok("-C suite grade").tells("set TMPDIR").never_says("Install gcc");
    assert_eq!(folder.read("suite/results/control_fix.json"), before);
    folder.run("-C suite doctor").exits(1).prints("set TMPDIR");
}

#[cfg(target_os = "linux")]
#[test]
fn a_limit_on_the_address_space_is_named_as_the_cause() {
    let folder = tested_suite();
    let case = format!("suite/cases/{}.toml", column(&folder.json("-C suite list"), "id")[0]);
    assert!(folder.read(&case).contains("sanitize = true"));
    limited(&folder, "-C suite check", libc::RLIMIT_AS as i32, 4 << 30)
        .prints("`ulimit -v`")
        .prints("nothing is proved");
    limited(&folder, "-C suite doctor", libc::RLIMIT_AS as i32, 4 << 30).exits(1).prints("`ulimit -v`");

    let mut broken = shell_case("echo 3", "cat nothing", "");
    limited(&broken, "check", libc::RLIMIT_AS as i32, 1 << 40).exits(1).prints("passes none of its tests");
    limited(broken.set("CC", "no-such-cc"), "doctor", libc::RLIMIT_AS as i32, 1 << 40).prints("Install gcc");
}

#[test]
fn an_earlier_release_may_go_on_with_a_run() {
    let (folder, server) = (keyword_suite(&["a", "b"]), Server::saying("because"));
    let run = format!("run -m m --endpoint {}", server.url);
    folder.ok(&run);
    let mut lines = folder.lines("results/m.answers.jsonl");
    lines[1].as_object_mut().unwrap().remove("run_id");
    folder.write("results/m.answers.jsonl", format!("{}\n{}\n", lines[0], lines[1]));
    folder.ok(&run).tells("nothing to ask");
    folder.run("show m~1").exits(2).tells("1 stored run");
}

#[test]
fn a_stash_that_outlasts_the_run_takes_none_of_its_answers() {
    let folder = keyword_suite(&CASES);
    let repo = in_git(&folder);
    let server = server_beside(&repo, &[(4, "stash")]);
    let run = format!("run -m m --endpoint {}", server.url);
    folder.ok(&format!("{run} --only a"));
    repo.commit("One answer");
    folder.ok(&format!("{run} --only b --only c"));
    folder.ok(&run).tells("was replaced during the run");
    folder.ok(&run).tells("nothing to ask");
    assert_eq!(folder.lines("results/m.answers.jsonl").len(), CASES.len());
}

#[test]
fn of_two_answers_that_a_merge_brings_the_later_counts_in_either_order() {
    let folder = keyword_suite(&["a"]);
    folder.ok(&format!("run -m m --endpoint {}", Server::saying("because").url));
    let later = folder.lines("results/m.answers.jsonl").remove(0);
    let mut earlier = later.clone();
    (earlier["time"], earlier["answer"]) = ("2020-01-01T00:00:00Z".into(), "no".into());
    for [first, second] in [[&earlier, &later], [&later, &earlier]] {
        folder.write("results/m.answers.jsonl", format!("{first}\n{second}\n"));
        assert_eq!(column(&folder.json("grade"), "outcome"), ["pass"]);
    }
}

#[test]
fn an_underlined_heading_is_no_conflict_and_a_users_name_no_password() {
    let folder = keyword_suite(&["a"]);
    folder.write("bugreplay.toml", "repos.x.url = 'https://me@example.com/me/x.git'");
    folder.ok("list");
    folder.write("cases/b.toml", "question = '''\nHeading\n=======\n'''\nid = \n");
    folder.run("check").tells("b.toml:5").never_says("conflict");
}
