//! Metrics are served during a run, and Ctrl-C ends it with a summary.

use crate::run::{Folder, json_of, load, number};
use std::{
    io::{Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    process::{Command, Output, Stdio},
    thread,
    time::Duration,
};

fn ticks_served(port: u16) -> Option<u64> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok()?;
    stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").ok()?;
    let mut response = String::new();
    stream.read_to_string(&mut response).ok()?;
    let line = response.lines().find(|line| line.starts_with("ninegrid_ticks_total"))?;
    line.rsplit(' ').next()?.parse().ok()
}

/// Sends Ctrl-C's signal once the metrics show that many ticks.
fn interrupt_after(ticks: u64, flags: &str, folder: &Folder) -> Output {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
    let mut run = load(&format!("--scene small --json --metrics {port} {flags}"))
        .with("--report", folder.path("report.html"));
    let mut child = run.0.stdout(Stdio::piped()).spawn().unwrap();
    while ticks_served(port).is_none_or(|served| served < ticks) {
        assert!(child.try_wait().unwrap().is_none(), "the run ended before its metrics showed");
        thread::sleep(Duration::from_millis(20));
    }
    let signal = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &signal]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    output
}

#[test]
fn the_summary_and_report_cover_exactly_what_had_run() {
    let folder = Folder::new();
    let result = json_of(&interrupt_after(4, "--seconds 300", &folder));
    assert_eq!(result["interrupted"], true);
    assert!(number(&result["ticks"]) >= 3.0);
    let whole = load(&format!("--scene small --unpaced --ticks {}", result["ticks"])).json();
    assert_eq!(result["digest"], whole["digest"]);
    assert!(folder.path("report.html").exists());
}

#[test]
fn it_ends_the_wait_for_a_first_tick() {
    let flags = "--ticks 1 --tick-rate 0.003 --budget-ms 50";
    let result = json_of(&interrupt_after(1, flags, &Folder::new()));
    assert_eq!(result["ticks"], 0);
    assert_eq!(result["within_budget"], false);
}
