//! Shows at start-up that the sandbox guards what it should.
//!
//! A sandbox that starts may still be open, as under a profile that the system reads differently than we do. So this
//! program is run inside it once, and tries a file and a port that were set up outside for the purpose.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::time::Duration;

use super::{Ending, Network, Sandbox, Task};

/// The hidden command that runs inside.
pub const COMMAND: &str = "try-guards";
const SECRET: &str = "outside the sandbox";
const DONE: &str = "tried";

/// Runs inside the sandbox.
pub fn try_guards(file: &Path, port: u16) {
    println!("{}", std::fs::read_to_string(file).unwrap_or_default());
    let _ = std::fs::write(file, "changed");
    let _ = TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), Duration::from_secs(1));
    println!("{DONE}");
}

/// What the sandbox does not keep code from doing. An error means that it did not start.
pub(super) fn absent(sandbox: &Sandbox) -> io::Result<Vec<&'static str>> {
    let (inside, outside) = (sandbox.scratch()?, sandbox.scratch()?);
    let (file, listener) = (outside.root().join("file"), TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?);
    std::fs::write(&file, SECRET)?;
    listener.set_nonblocking(true)?;
    let (program, port) = (std::env::current_exe()?, listener.local_addr()?.port());
    let task = Task {
        command: vec![program.clone().into(), COMMAND.into(), file.clone().into(), port.to_string().into()],
        timeout: Duration::from_secs(30),
        read_only: vec![program],
        // The rule that an agent gets, for any port but the listener's.
        network: Network::RelayOnly(Some(port ^ 1)),
        ..Task::default()
    };
    let finished = sandbox.start(&inside, &task)?;
    if finished.ending != Ending::Status(0) || !finished.output.contains(DONE) {
        return Err(io::Error::other(finished.messages.lines().next().unwrap_or("it failed")));
    }
    let breaches = [
        (finished.output.contains(SECRET), "reading your files"),
        (std::fs::read_to_string(&file)? != SECRET, "writing your files"),
        (listener.accept().is_ok(), "using the network"),
    ];
    Ok(breaches.into_iter().filter(|(has_happened, _)| *has_happened).map(|(_, breach)| breach).collect())
}
