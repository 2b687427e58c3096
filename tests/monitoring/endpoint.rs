//! `telemetry::serve`. A process has one recorder, so this is one test.

use crate::exporter::config;
use ninegrid::{Batch, BlockingEngine, InlineEngine, telemetry::serve};
use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
};

#[test]
fn serves_earlier_and_later_engines_once_it_has_a_free_address() {
    let early = BlockingEngine::start(config().with_name("early")).unwrap();
    let mut inline = InlineEngine::start(config().with_name("early")).unwrap();
    early.tick(Batch::new().add(1, [5.0, 5.0])).unwrap();
    early.stats().unwrap();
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
    early.tick(&mut Batch::new()).unwrap();
    inline.tick(&mut Batch::new()).unwrap();
    let (mut stream, mut page) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut page).unwrap();
    for line in [
        r#"ninegrid_tick_duration_seconds_bucket{engine="default",le="+Inf"} 1"#,
        r#"ninegrid_ticks_total{engine="early"} 1"#,
        r#"ninegrid_entities{engine="early"} 1"#,
        r#"ninegrid_band_placement{engine="early",band="1",host="local"} 1"#,
        r#"ninegrid_ticks_total{engine="early-2"} 1"#,
    ] {
        assert!(page.contains(line), "{line} is not in {page}");
    }
}
