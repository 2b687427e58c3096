//! Running the command, and reading what it prints.

use serde_json::Value;
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};
use tempfile::TempDir;

/// A world of 5 × 5 cells of 100, for a scenario to start with.
pub const WORLD: &str =
    "[world]\nmin_x = 0\nmax_x = 500\ncells_x = 5\nmin_y = 0\nmax_y = 500\ncells_y = 5\n";

pub struct Load(pub Command);

/// `NINEGRID_UNDER_TEST` names another build to run, such as a release one.
pub fn ninegrid() -> Load {
    let program = env::var_os("NINEGRID_UNDER_TEST");
    let mut command = Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_ninegrid").into()));
    command.env_remove("RUST_LOG");
    Load(command)
}

pub fn load(flags: &str) -> Load {
    let mut load = ninegrid();
    load.0.arg("load").args(flags.split_whitespace());
    load
}

impl Load {
    pub fn with(mut self, flag: &str, path: impl AsRef<Path>) -> Self {
        self.0.arg(flag).arg(path.as_ref());
        self
    }

    pub fn output(mut self) -> Output {
        self.0.output().unwrap()
    }

    #[track_caller]
    pub fn text(self) -> String {
        let output = self.output();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(mut self) -> Value {
        self.0.arg("--json");
        serde_json::from_str(&self.text()).unwrap()
    }

    /// Asserts a clean failure whose message holds `cause`, and gives the message.
    #[track_caller]
    pub fn fails_with(self, cause: &str) -> String {
        let output = self.output();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{}: {message}", output.status);
        assert!(message.contains(cause), "{cause:?} is not in: {message}");
        assert!(output.stdout.is_empty());
        message
    }
}

/// Ten unpaced ticks of [`WORLD`] with these further tables.
pub fn scenario(folder: &Folder, tables: &str, flags: &str) -> Load {
    let path = folder.write("scenario.toml", format!("{WORLD}{tables}"));
    load(&format!("--unpaced --ticks 10 {flags}")).with("--scenario", path)
}

#[track_caller]
pub fn result_of(tables: &str, flags: &str) -> Value {
    scenario(&Folder::new(), tables, flags).json()
}

pub fn json_of(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// A scratch folder.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }
}
