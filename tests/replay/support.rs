//! Running the command in a scratch folder, and checking what it prints.

use serde_json::Value;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use tempfile::TempDir;

/// Four frames of four walkers, of whom one arrives late and one leaves early.
pub const WALK: &str = include_str!("fixtures/walk.csv");
/// The events of [`WALK`] with a radius of 3.
pub const WALK_EVENTS: &str = include_str!("fixtures/walk.expected");
pub const SMALL_WORLD: &str = include_str!("../../config/small.toml");

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The folders of `tests/cases` that hold scripts.
const CASE_FOLDERS: &[&str] =
    &["grid", "views", "rules", "budgets", "queries", "why", "families", "sync", "places"];

/// A script, with its config and the right output.
pub struct Case {
    pub name: String,
    pub script: String,
    pub config: String,
    pub expected: String,
}

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for folder in CASE_FOLDERS {
        let before = cases.len();
        for file in fs::read_dir(in_project("tests/cases").join(folder)).unwrap() {
            let path = file.unwrap().path();
            if path.extension().is_some_and(|extension| extension == "jsonl") {
                let [script, config, expected] = ["jsonl", "toml", "expected"]
                    .map(|extension| fs::read_to_string(path.with_extension(extension)).unwrap());
                let name = format!("{folder}/{}", path.file_name().unwrap().display());
                cases.push(Case { name, script, config, expected });
            }
        }
        assert!(cases.len() > before, "tests/cases/{folder} has no script");
    }
    cases
}

/// A scratch folder to run the binary in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ninegrid"));
        command.args(args.split_whitespace()).current_dir(&self.0);
        command
    }

    pub fn run(&self, args: &str) -> Run {
        let output = self.command(args).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Run { code: output.status.code(), stdout, stderr }
    }
}

/// Replays a file named `input`, so that only its content can say what it is.
pub fn replay(input: impl AsRef<[u8]>, flags: &str) -> Run {
    Folder::new().with("input", input).run(&format!("replay input {flags}"))
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn prints(&self, expected: &str) -> &Self {
        assert_eq!(self.code, Some(0), "{self:?}");
        assert_eq!(json_lines(&self.stdout), json_lines(expected), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.stderr.contains(words), "expected {words:?} in {self:?}");
        self
    }

    /// A panic exits with 101, so it doesn't pass for a failure.
    #[track_caller]
    pub fn fails_with(&self, words: &str) -> &Self {
        assert!(matches!(self.code, Some(1 | 2)), "expected {words:?} from {self:?}");
        self.says(words)
    }
}

/// Without `message`, whose words are free.
pub fn json_lines(text: &str) -> Vec<Value> {
    let parse = |line| {
        let mut value: Value = serde_json::from_str(line).unwrap();
        value.as_object_mut().unwrap().remove("message");
        value
    };
    text.trim().lines().map(parse).collect()
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}
