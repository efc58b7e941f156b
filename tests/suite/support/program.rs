//! The real binary, run in a fresh folder that is also its home.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

pub struct Folder(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Arguments are split at spaces. It is offline unless it is given a server on the loopback address.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ridgehop"));
        command
            .current_dir(&self.0)
            .env("RIDGEHOP_HOME", self.path("home"))
            .env_remove("RIDGEHOP_TERRAIN_URL")
            .env_remove("RIDGEHOP_LAND_COVER_URL")
            .args(arguments.split_whitespace());
        command.args(
            (!arguments.contains("--terrain-url")
                && !arguments.contains("http://127.0.0.1:")
                && !arguments.contains("--offline"))
            .then_some("--offline"),
        );
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// The `result` of a command that must succeed.
    #[track_caller]
    pub fn result(&self, arguments: &str) -> Value {
        let ran = self.run(&format!("{arguments} --json"));
        assert_eq!(ran.code, 0, "{arguments}: {}", ran.stderr);
        ran.json()["result"].take()
    }

    /// The message of a command that must be refused as bad input.
    #[track_caller]
    pub fn refusal(&self, arguments: &str) -> String {
        let ran = self.run(arguments);
        assert_eq!(ran.code, 2, "{arguments}: {}{}", ran.stdout, ran.stderr);
        ran.stderr
    }
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
