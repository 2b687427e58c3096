//! `telemetry::serve`. A process has one recorder, so this is one test.

use crate::exporter::config;
use ninegrid::{Batch, BlockingEngine, telemetry::serve};
use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
};

#[test]
fn serves_histograms_once_it_has_a_free_address() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let refusal = serve(address).unwrap_err().to_string();
    let cause = TcpListener::bind(address).unwrap_err().to_string();
    assert!(refusal.contains(&address.to_string()) && refusal.contains(&cause), "{refusal}");
    drop(taken);
    serve(address).unwrap();
    let other = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let refusal = serve(other).unwrap_err().to_string();
    assert!(refusal.contains("recorder"), "{refusal}");
    TcpListener::bind(other).expect("a refused call frees its port");

    BlockingEngine::start(config()).unwrap().tick(&mut Batch::new()).unwrap();
    let (mut stream, mut page) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut page).unwrap();
    let bucket = r#"ninegrid_tick_duration_seconds_bucket{engine="default",le="+Inf"} 1"#;
    assert!(page.contains(bucket), "{page}");
}
