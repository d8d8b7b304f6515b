//! Runs a command, collects its output, and kills it when it exceeds a limit.
//!
//! The limits are on time, memory, processes, disk and output. Memory is polled and not capped with an rlimit, since
//! AddressSanitizer and Node reserve far more than they use. Polling slows down as the measurements get more expensive,
//! so that it takes only a small share of the time. The command's process group is always killed at the end.

use std::collections::HashMap;
use std::io::{self, PipeReader, Read, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::{Limits, Scratch, Task};

const TICK: Duration = Duration::from_millis(50);
/// How long to wait for killed processes to close their pipes.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    /// As a shell reports it: 128 and more for a signal.
    Status(i32),
    Timeout,
    Limit(Limit),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Limit {
    Memory,
    Processes,
    Disk,
    Output,
}

/// Its name in the settings.
impl std::fmt::Display for Limit {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

pub struct Finished {
    pub ending: Ending,
    pub output: String,
    pub messages: String,
    pub time: Duration,
}

/// Stops a command's clock, from another thread, for a wait that is not of its making.
#[derive(Clone, Default)]
pub struct Pause(Arc<AtomicUsize>);

impl Pause {
    pub async fn during<T>(&self, wait: impl Future<Output = T>) -> T {
        struct Resume<'a>(&'a AtomicUsize);
        impl Drop for Resume<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Relaxed);
            }
        }
        self.0.fetch_add(1, Relaxed);
        let _resume = Resume(&self.0);
        wait.await
    }
}

/// Standard output and standard error, read as they come.
struct Streams {
    pipes: [Option<PipeReader>; 2],
    bytes: [Vec<u8>; 2],
    most_bytes: usize,
}

impl Streams {
    fn are_closed(&self) -> bool {
        self.pipes.iter().all(Option::is_none)
    }

    fn overflow(&self) -> bool {
        self.bytes.iter().map(Vec::len).sum::<usize>() > self.most_bytes
    }

    fn read(&mut self, patience: Duration) {
        let watched = |pipe: &Option<PipeReader>| libc::pollfd {
            fd: pipe.as_ref().map_or(-1, AsRawFd::as_raw_fd),
            events: libc::POLLIN,
            revents: 0,
        };
        let mut ready = self.pipes.each_ref().map(watched);
        // SAFETY: the array outlives the call, and its length is right.
        unsafe { libc::poll(ready.as_mut_ptr(), 2, patience.as_millis() as i32) };
        let mut buffer = [0; 1 << 16];
        for index in (0..2).filter(|index| ready[*index].revents != 0) {
            match self.pipes[index].as_mut().map(|pipe| pipe.read(&mut buffer)) {
                Some(Ok(1..)) if self.overflow() => {}
                Some(Ok(count @ 1..)) => self.bytes[index].extend_from_slice(&buffer[..count]),
                _ => self.pipes[index] = None,
            }
        }
    }
}

struct Watch<'a> {
    scratch: &'a Scratch,
    limits: Limits,
    size_at_start: u64,
    system: System,
    /// The command and all that it has started, as of the last poll.
    process_tree: Vec<Pid>,
    /// When each of the two checks is next due. A check that takes longer is made less often.
    next_polls: [Instant; 2],
}

impl Watch<'_> {
    fn exceeded_limit(&mut self) -> Option<Limit> {
        let checks = [Self::check_processes_and_memory, Self::check_disk];
        checks.iter().enumerate().find_map(|(index, check)| {
            let start = Some(Instant::now()).filter(|now| *now >= self.next_polls[index])?;
            let limit = check(self);
            self.next_polls[index] = start + TICK.max(start.elapsed() * 10);
            limit
        })
    }

    fn check_processes_and_memory(&mut self) -> Option<Limit> {
        let wanted = ProcessRefreshKind::nothing().with_memory().without_tasks();
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let all = self.system.processes();
        self.process_tree.truncate(1);
        let mut at = 0;
        while let Some(parent) = self.process_tree.get(at).copied() {
            self.process_tree.extend(all.values().filter(|it| it.parent() == Some(parent)).map(sysinfo::Process::pid));
            at += 1;
        }
        let memory: u64 = self.process_tree.iter().filter_map(|pid| all.get(pid)).map(sysinfo::Process::memory).sum();
        (self.process_tree.len() as u64 > self.limits.processes)
            .then_some(Limit::Processes)
            .or((memory >> 20 > self.limits.memory_mib).then_some(Limit::Memory))
    }

    fn check_disk(&mut self) -> Option<Limit> {
        // A file that is deleted while open, or lives in memory, is in no folder. Only Linux shows these.
        let open =
            self.process_tree.iter().flat_map(|pid| std::fs::read_dir(format!("/proc/{pid}/fd"))).flatten().flatten();
        let nameless = open.flat_map(|link| link.path().metadata()).filter(|file| file.is_file() && file.nlink() == 0);
        let nameless: HashMap<_, _> = nameless.map(|file| ((file.dev(), file.ino()), file.blocks() * 512)).collect();
        ((self.scratch.size() + nameless.values().sum::<u64>()).saturating_sub(self.size_at_start) >> 20
            >= self.limits.disk_mib)
            .then_some(Limit::Disk)
    }
}

pub fn run(mut command: Command, scratch: &Scratch, task: &Task, limits: Limits) -> io::Result<Finished> {
    let ((output, output_end), (messages, messages_end)) = (io::pipe()?, io::pipe()?);
    let mut input = tempfile::tempfile_in(scratch.root())?;
    input.write_all(task.input.as_bytes())?;
    input.rewind()?;
    command.stdin(input).stdout(output_end).stderr(messages_end).process_group(0);
    // So that one file cannot run far past the limit between two polls.
    let most = limits.disk_mib.saturating_add(1).saturating_mul(1 << 20).min(i64::MAX as u64);
    // SAFETY: setrlimit is safe between fork and exec. It fails where a lower limit holds already, which is as good.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: most, rlim_max: most });
            Ok(())
        })
    };
    let system = System::new().map_err(io::Error::other)?;
    // An agent need not wait for its large tree to be measured: it writes nothing so soon.
    let (size_before, start) = ((!task.is_an_agent).then(|| scratch.size()), Instant::now());
    let mut child = command.spawn()?;
    let size_at_start = size_before.unwrap_or_else(|| scratch.size());
    drop(command);
    let most_bytes = usize::try_from(limits.output_mib.saturating_mul(1 << 20)).unwrap_or(usize::MAX);
    let mut streams = Streams { pipes: [Some(output), Some(messages)], bytes: Default::default(), most_bytes };
    let process_tree = vec![Pid::from_u32(child.id())];
    let mut watch = Watch { scratch, limits, size_at_start, system, process_tree, next_polls: [start + TICK; 2] };
    let (mut paused, mut last_poll) = (Duration::ZERO, start);
    let cut_short = loop {
        streams.read(if streams.are_closed() { Duration::from_millis(1) } else { TICK / 2 });
        let tick = std::mem::replace(&mut last_poll, Instant::now()).elapsed();
        paused += if task.pause.0.load(Relaxed) > 0 { tick } else { Duration::ZERO };
        if streams.overflow() || has_exited(&child) {
            break None;
        } else if start.elapsed() > task.timeout + paused || task.is_cancelled.load(Relaxed) {
            break Some(Ending::Timeout);
        } else if let Some(limit) = watch.exceeded_limit() {
            break Some(Ending::Limit(limit));
        }
    };
    let time = start.elapsed();
    if cut_short.is_some() {
        // Without bubblewrap, some may have left the group.
        watch.check_processes_and_memory();
        watch.process_tree.iter().filter_map(|pid| watch.system.process(*pid)).for_each(|process| _ = process.kill());
    }
    // SAFETY: the child has not been reaped, so the group is still the one that it leads.
    unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
    let status = child.wait()?;
    watch.process_tree.clear();
    while !streams.are_closed() && start.elapsed() < time + DRAIN_TIMEOUT {
        streams.read(TICK);
    }
    let at_the_end = || streams.overflow().then_some(Limit::Output).or_else(|| watch.check_disk()).map(Ending::Limit);
    let ending = cut_short
        .or_else(at_the_end)
        .unwrap_or(Ending::Status(status.code().unwrap_or(128 + status.signal().unwrap_or(0))));
    let [output, messages] = streams.bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Finished { ending, output, messages, time: time.saturating_sub(paused) })
}

/// It leaves the child unreaped, so that its id cannot be given to another process.
fn has_exited(child: &Child) -> bool {
    // SAFETY: all zeros is a valid `siginfo_t`, and it outlives the call.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        libc::waitid(libc::P_PID, child.id(), &mut info, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT) != 0
            || info.si_pid() != 0
    }
}
