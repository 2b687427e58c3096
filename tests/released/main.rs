//! A program and a snapshot of release 0.1.2 (commit 7793e2e) keep working.
//!
//! `host.rs` was written against that release, which printed `world.expected` and saved
//! `world.snapshot` when it ran `host save world.snapshot 1`. Never edit any of the three.
//!
//! The host reads its process's arguments and prints, so this test has no harness, and runs itself
//! again to be the host.

use std::{env, error::Error, path::Path, process::Command};

/// Set in the process that is to be the host.
const AS_HOST: &str = "NINEGRID_AS_RELEASED_HOST";
const EXPECTED: &str = include_str!("world.expected");

struct Host;

/// The host's `main` is private to its module, and `include!` refuses a file that starts with `//!`.
/// So the one macro that the host calls also declares, from inside the module, a way to call `main`.
macro_rules! println {
    ($($line:tt)*) => {{
        impl crate::Host {
            pub fn main() -> Result<(), Box<dyn std::error::Error>> {
                main()
            }
        }
        std::println!($($line)*)
    }};
}

#[rustfmt::skip]
#[allow(clippy::all, non_local_definitions, reason = "the file must stay as it was released")]
mod host;

fn check(verb: &str, snapshot: &Path) -> Result<(), Box<dyn Error>> {
    let mut host = Command::new(env::current_exe()?);
    let output = host.env(AS_HOST, "1").arg(verb).arg(snapshot).arg("1").output()?;
    let run = format!("host {verb} {}", snapshot.display());
    assert!(output.status.success(), "{run}: {}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(String::from_utf8(output.stdout)?, EXPECTED, "{run}");
    eprintln!("{run} ... ok");
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    if env::var_os(AS_HOST).is_some() {
        return Host::main();
    }
    check("resume", &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/world.snapshot"))?;
    let folder = tempfile::tempdir()?;
    let saved_today = folder.path().join("world.snapshot");
    check("save", &saved_today)?;
    check("resume", &saved_today)
}
