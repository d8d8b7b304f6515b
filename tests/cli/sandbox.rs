//! Answers that try each of the sandbox's limits. Each is bounded, and would pass or leave a trace if a guard failed.
#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::samples::{grade_scripts, shell_case};
use crate::support::server::Server;
use crate::support::{Folder, column, fenced};

fn suite() -> Folder {
    shell_case("true", "sh answer.sh", "")
}

/// Each script succeeds without the sandbox, and fails in it.
#[track_caller]
fn are_stopped(folder: &Folder, scripts: &[String]) {
    assert_eq!(column(&grade_scripts(folder, scripts), "outcome"), vec!["fail"; scripts.len()]);
    assert_eq!(column(&folder.json("grade --unsandboxed"), "outcome"), vec!["pass"; scripts.len()]);
}

fn is_running(marker: &str) -> bool {
    String::from_utf8_lossy(&Command::new("ps").args(["-eo", "args"]).output().unwrap().stdout).contains(marker)
}

fn soon(holds: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !holds() && start.elapsed() < Duration::from_secs(20) {
        std::thread::sleep(Duration::from_millis(20));
    }
    holds()
}

#[test]
fn there_is_no_network() {
    let server = Server::saying("");
    are_stopped(&suite(), &[format!("node -e 'fetch(\"{}\").then(() => process.exit(0))'", server.url)]);
}

#[test]
fn the_home_folder_the_suite_and_the_repository_are_out_of_sight() {
    let folder = suite();
    let files = ["home/.ssh/id", "cases/a.toml", "shown/project/.git/HEAD"];
    folder.write(files[0], "secret");
    folder.write(files[2], "secret");
    folder.write("bugreplay.toml", "repo = 'shown/project'\nread_only = ['shown']");
    are_stopped(&folder, &files.map(|file| format!("cat {}", folder.path(file).display())));
}

#[test]
fn no_key_is_in_the_environment() {
    let mut folder = suite();
    folder.set("EVAL_API_KEY", "sk-secret");
    let rows = grade_scripts(
        &folder,
        &["env | grep -q sk-secret", "grep -q sk-secre[t] /proc/*/environ", "env | grep -q PATH"],
    );
    assert_eq!(column(&rows, "outcome"), ["fail", "fail", "pass"]);
}

#[test]
fn nothing_is_written_outside_the_work_folder() {
    let folder = suite();
    folder.write("cache/kept", "old");
    folder.write("home/.profile", "old");
    folder.write("bugreplay.toml", "read_only = 'cache'");
    let path = |file| folder.path(file).display().to_string();
    let (cache, profile, case) = (path("cache/kept"), path("home/.profile"), path("cases/a.toml"));
    let scripts = [
        format!("grep old {cache}"),
        format!("echo new > {cache}"),
        format!("echo new > {profile}; echo > {case}; true"),
    ];
    let before = ["cache", "home", "cases"].map(|part| folder.snapshot(part));
    assert_eq!(column(&grade_scripts(&folder, &scripts), "outcome"), ["pass", "fail", "pass"]);
    assert_eq!(["cache", "home", "cases"].map(|part| folder.snapshot(part)), before);
}

#[test]
fn a_report_that_is_a_link_is_not_followed() {
    let report = r#"<testsuite><testcase name="t"/></testsuite>"#;
    let folder = shell_case(&format!("echo '{report}' > r.xml"), "sh answer.sh", "junit = 'r.xml'");
    folder.write("outside.xml", report);
    let rows = grade_scripts(
        &folder,
        &[format!("ln -s {} r.xml", folder.path("outside.xml").display()), "mkfifo r.xml".into()],
    );
    assert_eq!(column(&rows, "tests"), ["0/1"; 2]);
}

#[test]
fn time_memory_processes_disk_and_output_are_limited() {
    let folder = shell_case("true", "sh answer.sh", "timeout = 8");
    folder.write("bugreplay.toml", "[limits]\nmemory = 150\nprocesses = 20\ndisk = 5\noutput = 1");
    let tries = [
        ("sleep 30", "timed out"),
        ("node -e 'const kept = Buffer.alloc(300e6, 1); setTimeout(() => kept, 6000)'", "limit on memory"),
        ("for n in $(seq 60); do sleep 6 & done; wait", "limit on processes"),
        ("head -c 9000000 /dev/zero > big", "limit on disk"),
        ("for n in 1 2 3; do head -c 3000000 /dev/zero > /tmp/$n; done", "limit on disk"),
        ("head -c 9000000 /dev/zero > /dev/shm/big", "limit on disk"),
        ("exec 3> a 4> b; rm a b; for n in 3 4; do head -c 4000000 /dev/zero >&$n; done; sleep 6", "limit on disk"),
        ("yes | head -c 3000000", "limit on output"),
    ];
    for (row, (script, reason)) in grade_scripts(&folder, &tries.map(|(script, _)| script)).iter().zip(tries) {
        assert!(row["outcome"] == "fail" && row["why"].as_str().unwrap().contains(reason), "{script}: {row}");
    }
}

#[test]
fn nothing_is_left_running_or_lying_about_even_after_a_kill() {
    let mut folder = suite();
    std::fs::create_dir(folder.path("tmp")).unwrap();
    let temporary = folder.path("tmp");
    folder.set("TMPDIR", temporary.to_str().unwrap());
    let is_clean = || std::fs::read_dir(&temporary).unwrap().next().is_none();
    let marker = format!("sleep 40.{}", std::process::id());
    grade_scripts(&folder, &[format!("mkdir -p a/b; chmod 0 a; setsid {marker} &")]);
    assert!(is_clean() && soon(|| !is_running(&marker)));

    folder.write("slow.jsonl", serde_json::json!({ "case": "a", "answer": fenced("sh", &marker) }).to_string());
    let mut child = folder.command("grade --answers slow.jsonl --label slow").stdout(Stdio::null()).spawn().unwrap();
    assert!(soon(|| is_running(&marker)));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(soon(|| is_clean() && !is_running(&marker)));
}

#[test]
fn a_toolchain_in_the_home_folder_works_but_its_neighbours_stay_hidden() {
    let mut folder = suite();
    folder.write_program("home/.nvm/versions/v1/bin/tool", "#!/bin/sh\ncat \"$HOME/.nvm/versions/v1/lib/part\"\n");
    folder.write_program("home/.cargo/bin/proxy", "#!/bin/sh\ncat \"$HOME/.rustup/part\"\n");
    for file in [".nvm/versions/v1/lib/part", ".rustup/part", ".cargo/credentials.toml"] {
        folder.write(&format!("home/{file}"), "text");
    }
    let path =
        ["home/.nvm/versions/v1/bin", "home/.cargo/bin"].map(|bin| folder.path(bin).display().to_string()).join(":");
    folder.set("PATH", &format!("{path}:/usr/bin:/bin"));
    folder.write_program("home/.tools/linked", "#!/bin/sh\n");
    std::os::unix::fs::symlink(folder.path("home/.tools/linked"), folder.path("home/.cargo/bin/linked")).unwrap();
    let rows = grade_scripts(&folder, &["tool", "proxy && linked", "grep text ~/.cargo/credentials.toml"]);
    assert_eq!(column(&rows, "outcome"), ["pass", "pass", "fail"]);
}

#[test]
fn without_a_sandbox_nothing_runs_unless_the_user_says_so() {
    let mut folder = suite();
    folder.break_the_sandbox();
    let trace = folder.path("trace");
    assert_eq!(grade_scripts(&folder, &[format!("touch {}", trace.display())])[0]["outcome"], "skipped");
    folder.ok("check").tells("user namespaces").tells("--unsandboxed");
    assert!(!trace.exists());
    assert_eq!(folder.json("grade --unsandboxed")[0]["evidence"], "tested");
    assert!(trace.exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_guard_that_does_not_hold_is_reported_and_nothing_runs() {
    let real = format!("$(PATH='{}' command -v bwrap)", std::env::var("PATH").unwrap());
    let wrappers = [
        (
            "while [ \"$1\" != -- ]; do shift; done; shift; exec \"$@\"".to_owned(),
            "reading your files or from writing your files or from using the network",
        ),
        (format!("first=$1; shift; exec {real} \"$first\" --share-net \"$@\""), "keep code from using the network."),
        (
            "echo \"bwrap: Can't mount proc on /newroot/proc: Operation not permitted\" >&2; exit 1".into(),
            "systempaths=unconfined",
        ),
    ];
    for (script, words) in wrappers {
        let mut folder = shell_case("echo 3", "sh answer.sh", "");
        folder.write_program("bin/bwrap", &format!("#!/bin/sh\n{script}\n"));
        folder.prefer_programs_in("bin").run("doctor").exits(1).prints(words).never_says("user namespaces");
        assert_eq!(grade_scripts(&folder, &["echo 3"])[0]["outcome"], "skipped");
    }
}
