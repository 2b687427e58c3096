//! Messages that are garbage, or of another version, are refused and harm nothing.

use crate::{
    cluster::{Cluster, Server, wait_for},
    play::{BRISK_MS, CIRCLE, PATIENT_MS, Play, nats, tiny_world},
    relay::read_operation,
};
use ninegrid::BlockingEngine;
use std::{
    io::{BufReader, Write},
    net::TcpStream,
    thread,
};

/// What a message says of the node that sent it.
struct Sender {
    version: String,
    subject: String,
}

/// A bare NATS client.
struct Stranger(BufReader<TcpStream>);

impl Stranger {
    fn listening_to(subject: &str, server: &Server) -> Self {
        let mut stream = TcpStream::connect(("127.0.0.1", server.port)).unwrap();
        write!(
            stream,
            "CONNECT {{\"verbose\":false,\"echo\":false}}\r\nSUB {subject} 1\r\nPING\r\n"
        )
        .unwrap();
        let mut stream = BufReader::new(stream);
        while read_operation(&mut stream).unwrap().0 != b"PONG\r\n" {}
        Self(stream)
    }

    fn publish(&mut self, subject: &str, payload: &[u8]) {
        let head = format!("PUB {subject} {}\r\n", payload.len());
        self.0.get_mut().write_all(&[head.as_bytes(), payload, b"\r\n"].concat()).unwrap();
    }

    fn next_sender(&mut self) -> Sender {
        loop {
            if let (operation, Some(size)) = read_operation(&mut self.0).unwrap() {
                let payload = &operation[operation.len() - size - "\r\n".len()..];
                let after_checksum = &payload["ninegrid".len() + 4..];
                let (version, rest) = after_checksum[1..].split_at(after_checksum[0].into());
                let id = u64::from_be_bytes(*rest.first_chunk().unwrap());
                let version = String::from_utf8(version.into()).unwrap();
                return Sender { version, subject: format!("ninegrid.node.{id:016x}") };
            }
        }
    }
}

/// A message with the right checksum, from sender 0.
fn envelope(version: &str, body: &[u8]) -> Vec<u8> {
    let checked = [&[version.len() as u8], version.as_bytes(), &[0; 8], body].concat();
    [&b"ninegrid"[..], &crc32fast::hash(&checked).to_le_bytes(), &checked].concat()
}

#[test]
#[ignore = "needs nats-server"]
fn garbage_is_refused_by_hosts_and_by_the_coordinator() {
    let Cluster { a, b, server } = Cluster::start("");
    let mut play = Play::on_both("small", CIRCLE, nats(&server.url(), PATIENT_MS));
    play.through(4);
    let mut stranger = Stranger::listening_to("ninegrid.hosts", &server);
    let Sender { version, subject: coordinator } = stranger.next_sender();
    // A connection starts properly, but its first message is no config.
    let open = [&[2][..], &[7; 8], &[0xe0, 0xd4, 0x03]].concat();
    stranger.publish("ninegrid.hosts", &envelope(&version, &open));
    let bad_opening = [&[3][..], &[7; 8], &[0, 0, 1, 1], b"junk"].concat();
    let garbage = [
        Vec::new(),
        b"hello".to_vec(),
        b"ninegrid".repeat(9),
        envelope(&version, &[0xff; 20]),
        envelope(&version, &bad_opening),
        envelope("99.0.0", &[0]),
    ];
    for message in &garbage {
        stranger.publish("ninegrid.hosts", message);
        stranger.publish(&coordinator, message);
    }
    play.finish_unharmed_on("a a b b");
    for host in [a, b] {
        let refused = || host.metric("refused_messages_total") == garbage.len() as f64;
        wait_for("the refusals", || refused().then_some(()));
        assert!(
            host.process.log().contains("refused a NATS message: it is not a ninegrid message")
        );
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_host_tells_a_coordinator_of_another_version_its_own() {
    let cluster = Cluster::start("");
    let mut stranger = Stranger::listening_to("ninegrid.node.0000000000000000", &cluster.server);
    stranger.publish("ninegrid.hosts", &envelope("99.0.0", &[]));
    assert_ne!(stranger.next_sender().subject, stranger.next_sender().subject);
    let log = cluster.a.process.log();
    assert!(log.contains("speaks protocol version \"99.0.0\""), "{log}");
}

#[test]
#[ignore = "needs nats-server"]
fn a_start_fails_if_no_host_answers_or_only_one_of_another_version() {
    let server = Server::start("");
    let start = || BlockingEngine::start(tiny_world(nats(&server.url(), BRISK_MS))).unwrap_err();
    let error = start().to_string();
    assert!(error.contains("no host answered within 1500 ms"), "{error}");

    let mut stranger = Stranger::listening_to("ninegrid.hosts", &server);
    let error = thread::scope(|threads| {
        let starting = threads.spawn(start);
        let coordinator = stranger.next_sender().subject;
        stranger.publish(&coordinator, &envelope("99.0.0", b"an offer"));
        starting.join().unwrap().to_string()
    });
    assert!(error.contains("one speaks protocol version \"99.0.0\""), "{error}");
}
