//! The value of `--metrics`.

use std::net::{Ipv4Addr, SocketAddr};

/// A bare port means loopback.
pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    port.or_else(|_| text.parse()).map_err(|_| "expected a port, or IP:PORT such as 127.0.0.1:9464")
}
