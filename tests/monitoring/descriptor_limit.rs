//! The endpoint in a process that has run out of descriptors.
#![cfg(target_os = "linux")]

use rlimit::Resource;
use std::{
    env,
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::{Command, Stdio},
};

/// Makes a second run of the test the process that serves.
const ADDRESS_VARIABLE: &str = "NINEGRID_TEST_SERVE_AT";

/// Has no descriptor to spare until its first line of input, and ends with its input.
fn serve(address: &str) {
    tracing_subscriber::fmt().with_writer(io::stderr).init();
    ninegrid::telemetry::serve(address.parse().unwrap()).unwrap();
    let (usual, most) = Resource::NOFILE.get().unwrap();
    Resource::NOFILE.set(0, most).unwrap();
    eprintln!("ready");
    for _ in io::stdin().lines() {
        Resource::NOFILE.set(usual, most).unwrap();
    }
}

#[test]
fn warns_once_and_answers_when_it_can() {
    if let Ok(address) = env::var(ADDRESS_VARIABLE) {
        return serve(&address);
    }
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut game = Command::new(env::current_exe().unwrap());
    game.args(["descriptor_limit::", "--nocapture"]).env(ADDRESS_VARIABLE, address.to_string());
    game.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut game = game.spawn().unwrap();
    let mut log = BufReader::new(game.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(log.next().unwrap(), "ready");

    let (mut scrape, mut page) = (TcpStream::connect(address).unwrap(), String::new());
    scrape.write_all(b"GET /metrics HTTP/1.1\r\nHost: game\r\n\r\n").unwrap();
    assert!(log.next().unwrap().contains("can't accept a scrape"));
    writeln!(game.stdin.as_ref().unwrap()).unwrap();
    scrape.read_to_string(&mut page).unwrap();

    assert!(page.starts_with("HTTP/1.1 200"), "{page}");
    assert!(game.wait().unwrap().success());
    assert_eq!(log.next(), None);
}
