//! A real terminal of 80 by 24, in a tmux server of its own.

use std::process::Command;
use std::time::Duration;

use super::Folder;

pub struct Terminal<'a> {
    folder: &'a Folder,
}

impl<'a> Terminal<'a> {
    /// Runs a shell script, in which `bugreplay` is the binary, and stays open after it.
    pub fn start(folder: &'a Folder, script: &str) -> Self {
        let binary = env!("CARGO_BIN_EXE_bugreplay");
        folder.write("script.sh", format!("BINARY='{binary}'\nbugreplay() {{ \"$BINARY\" \"$@\"; }}\n{script}\ncat\n"));
        let terminal = Self { folder };
        terminal.tmux(&["new-session", "-d", "-x", "80", "-y", "24", "sh script.sh"]);
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut command = Command::new("tmux");
        command.args(["-u", "-f", "/dev/null", "-S", "socket"]).args(arguments).current_dir(self.folder.path(""));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.folder.path("home"));
        String::from_utf8_lossy(&command.output().unwrap().stdout).into_owned()
    }

    pub fn press(&self, key: &str) -> &Self {
        self.tmux(&["send-keys", key]);
        self
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"])
    }

    /// Waits for a text to be on the screen.
    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        for _ in 0..1200 {
            if self.screen().contains(text) {
                return self;
            }
            std::thread::sleep(Duration::from_millis(25));
        }
        panic!("no {text:?} on:\n{}", self.screen());
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}
