//! Forwards a loopback port inside the sandbox to the relay's Unix socket.
//!
//! Agents expect an HTTP address, but on Linux the sandbox has a network of its own, from which no port outside can be
//! reached. A socket file can be. So this program starts itself inside the sandbox, with a hidden command that listens
//! on the port and then starts the agent.

use std::ffi::{OsStr, OsString};
use std::io;
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

pub const COMMAND: &str = "bridge";
/// In the sandbox's TMPDIR.
pub(super) const SOCKET: &str = "relay.sock";
/// It stands in arguments and variables for the relay's address, whose port is known only in here.
pub(super) const BASE_URL: &str = "http://relay.bugreplay.invalid/v1";

/// Clients insist on some key. The relay puts the real one in its place.
pub(super) const KEY: &str = "held-by-the-relay";

pub(super) fn variables() -> impl Iterator<Item = (String, String)> {
    let all = [("OPENAI_BASE_URL", BASE_URL), ("OPENAI_API_BASE", BASE_URL), ("OPENAI_API_KEY", KEY)];
    all.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned()))
}

/// macOS must be told the one port that is allowed before the sandbox starts. Elsewhere it is 0, for any.
pub(super) fn port() -> io::Result<u16> {
    if cfg!(target_os = "macos") {
        Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
    } else {
        Ok(0)
    }
}

/// Returns the agent's exit status.
pub fn run(command: &[OsString], port: u16) -> io::Result<i32> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    let address = format!("http://{}/v1", listener.local_addr()?);
    let filled = |text: &OsStr| text.to_str().map_or(text.to_owned(), |text| text.replace(BASE_URL, &address).into());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(move || forward(&stream));
        }
    });
    let mut agent = Command::new(&command[0]);
    agent
        .args(command[1..].iter().map(|word| filled(word)))
        .envs(std::env::vars_os().map(|(name, value)| (name, filled(&value))));
    let status = agent.status()?;
    Ok(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
}

fn forward(agent: &TcpStream) -> io::Result<()> {
    agent.set_nodelay(true)?;
    let relay = &UnixStream::connect(std::env::temp_dir().join(SOCKET))?;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let _ = io::copy(&mut &*agent, &mut &*relay);
            relay.shutdown(Shutdown::Write)
        });
        let _ = io::copy(&mut &*relay, &mut &*agent);
        agent.shutdown(Shutdown::Both)
    })
}
