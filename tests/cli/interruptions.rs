//! An answer is paid for once, however a run ends.

use std::process::{Child, Command, Stdio};

use crate::support::samples::keyword_suite;
use crate::support::server::{Response, Server, delta};
use crate::support::{Folder, Output, column};

/// A run of `a`, `b` and `c` that has two answers, and hangs in the middle of the third.
fn hanging_run() -> (Folder, Server, Child, String) {
    let server = Server::new(|request| match request.number {
        2 => Response::events(&[delta("be")]).then(60_000, ""),
        _ => Response::answer("because"),
    });
    let (folder, run) = (keyword_suite(&["a", "b", "c"]), format!("run -m m --endpoint {}", server.url));
    let child = folder.command(&run).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    server.await_chats(3);
    (folder, server, child, run)
}

fn prompts(server: &Server) -> Vec<String> {
    server.chats().iter().map(|chat| chat.prompt().to_owned()).collect()
}

#[test]
fn after_ctrl_c_or_a_kill_only_what_is_missing_is_asked() {
    for (signal, status) in [(libc::SIGINT, Some(130)), (libc::SIGKILL, None)] {
        let (folder, server, mut child, run) = hanging_run();
        // SAFETY: the child is ours, and has not been reaped.
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_eq!(child.wait().unwrap().code(), status);
        assert_eq!(column(&folder.json(&run), "outcome"), ["pass"; 3]);
        assert_eq!(prompts(&server), ["Why a?", "Why b?", "Why c?", "Why c?"]);
    }
}

#[test]
fn a_label_has_one_writer_and_other_labels_go_on_beside_it() {
    let (folder, server, mut child, run) = hanging_run();
    folder.run(&run).exits(2).tells("another bugreplay");
    folder.ok(&format!("{run} --label other"));
    assert_eq!((folder.lines("results/m.answers.jsonl").len(), server.chats().len()), (2, 6));
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_line_cut_at_any_byte_costs_only_its_own_answer() {
    let (folder, server) = (keyword_suite(&["a", "b"]), Server::saying("because \"é\" \u{1}"));
    let run = format!("run -m m --endpoint {}", server.url);
    folder.ok(&run);
    let whole = folder.read("results/m.answers.jsonl");
    let cuts: Vec<usize> = (whole.find('\n').unwrap() + 2..whole.len() - 1).step_by(5).collect();
    for cut in &cuts {
        folder.write("results/m.answers.jsonl", &whole.as_bytes()[..*cut]);
        folder.ok(&run);
    }
    folder.ok(&run).tells("nothing to ask");
    assert_eq!(prompts(&server)[2..], vec!["Why b?"; cuts.len()]);
}

#[test]
fn a_full_disk_is_told_and_loses_no_stored_answer() {
    let server = Server::new(|_| Response::answer(&"because ".repeat(200)));
    let (folder, run) = (keyword_suite(&["a", "b", "c", "d"]), format!("run -m m --endpoint {}", server.url));
    // Writes past 4,096 bytes fail as they do on a full disk.
    let script = format!("trap '' XFSZ; ulimit -f 8; exec {} {run}", env!("CARGO_BIN_EXE_bugreplay"));
    Output::of(Command::new("sh").args(["-c", &script]).current_dir(folder.path(""))).exits(2).tells("make room");
    assert_eq!(column(&folder.json(&run), "outcome"), ["pass"; 4]);
    assert_eq!(prompts(&server), ["Why a?", "Why b?", "Why c?", "Why c?", "Why d?"]);
}

#[test]
fn a_line_cut_inside_a_number_is_cut_like_any_other() {
    let folder = keyword_suite(&["a"]);
    folder.import("m", [("a", "because")]);
    let whole = folder.read("results/m.answers.jsonl");
    for number in ["0.", "1e", "1e-", "-"] {
        folder.write("results/m.answers.jsonl", format!("{whole}{{\"format\":1,\"latency_s\":{number}"));
        folder.ok("show m");
    }
}
