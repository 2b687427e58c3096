//! Opens a page in a real browser, which can reach no network.

use serde_json::Value;
use std::{os::unix::fs::MetadataExt, path::Path, process::Command};

/// Gives what it prints. Its profile goes beside the page.
pub fn chromium(action: &str, page: &Path) -> String {
    let mut command = Command::new("chromium");
    command.args(["--headless", "--disable-gpu", "--window-size=1200,1500", action]);
    command.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    command.arg(format!("--user-data-dir={}", page.with_file_name("profile").display()));
    // Chromium refuses to start its sandbox as root.
    if page.metadata().unwrap().uid() == 0 {
        command.arg("--no-sandbox");
    }
    let output = command.arg(page).output().expect("chromium is on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The JSON object with which a page has replaced itself.
pub fn findings(page: &Path) -> Value {
    let dom = chromium("--dump-dom", page);
    serde_json::from_str(&dom[dom.find('{').unwrap()..=dom.rfind('}').unwrap()]).unwrap()
}
