//! The programs and files of earlier releases keep working. Never edit any of them.
//!
//! | Release | Program | Ran as | Stored | Printed |
//! |---|---|---|---|---|
//! | 0.1.2 (commit 7793e2e) | `host.rs` | `host save world.snapshot 1` | `world.snapshot` | `world.expected` |
//! | 0.1.3 (commit db5e158) | `stored.rs` | `stored write . 1` | `rules.snapshot`, `rules.recording` | `rules.expected` |
//!
//! The programs read their process's arguments and print, so this test has no harness, and runs
//! itself again to be each of them.

use std::{env, error::Error, path::Path, process::Command};

/// Names the program that a process is to be.
const AS_PROGRAM: &str = "NINEGRID_AS_RELEASED_PROGRAM";

struct Host;
struct Stored;

/// A program's `main` is private to its module, and `include!` refuses a file that starts with `//!`.
/// So one `println!` in each also declares, from inside the module, a way to call `main`.
macro_rules! expose_main {
    ($program:ident) => {
        impl crate::$program {
            pub fn main() -> Result<(), Box<dyn std::error::Error>> {
                main()
            }
        }
    };
}

macro_rules! println {
    ($($line:tt)*) => {{
        expose_main!(Host);
        std::println!($($line)*)
    }};
}

#[rustfmt::skip]
#[allow(clippy::all, non_local_definitions, reason = "the file must stay as it was released")]
mod host;

macro_rules! println {
    ($format:literal) => { std::println!($format) };
    ($($line:tt)*) => {{
        expose_main!(Stored);
        std::println!($($line)*)
    }};
}

#[rustfmt::skip]
#[allow(clippy::all, non_local_definitions, reason = "the file must stay as it was released")]
mod stored;

fn run(program: &str, verb: &str, path: &Path) -> Result<String, Box<dyn Error>> {
    let mut command = Command::new(env::current_exe()?);
    let output = command.env(AS_PROGRAM, program).arg(verb).arg(path).arg("1").output()?;
    eprintln!("{program} {verb} {}", path.display());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// The lines of `stored` that don't depend on the rules of families and budgets, which 0.2.0 changed.
fn lasting_lines(printed: &str) -> Vec<&str> {
    let names = ["follows", "hides", "members", "recorded"];
    printed.lines().filter(|line| names.iter().any(|name| line.starts_with(name))).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    match env::var(AS_PROGRAM).as_deref() {
        Ok("host") => return Host::main(),
        Ok("stored") => return Stored::main(),
        _ => {}
    }
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
    let today = tempfile::tempdir()?;
    let (world, rules) = (include_str!("world.expected"), include_str!("rules.expected"));
    assert_eq!(run("host", "resume", &released.join("world.snapshot"))?, world);
    assert_eq!(run("host", "save", &today.path().join("world.snapshot"))?, world);
    assert_eq!(run("host", "resume", &today.path().join("world.snapshot"))?, world);
    assert_eq!(run("stored", "read", &released)?, rules);
    assert_eq!(lasting_lines(&run("stored", "write", today.path())?), lasting_lines(rules));
    Ok(())
}
