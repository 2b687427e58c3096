//! What the flags of several commands share.

use std::net::{Ipv4Addr, SocketAddr};

/// The value of `--metrics`. A bare port means loopback.
pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    port.or_else(|_| text.parse()).map_err(|_| "expected a port, or IP:PORT such as 127.0.0.1:9464")
}

pub trait WithGiven: Sized {
    /// Calls a builder's method with a setting, if that was given.
    fn with_given<T>(self, setting: Option<T>, with: impl FnOnce(Self, T) -> Self) -> Self {
        match setting {
            Some(setting) => with(self, setting),
            None => self,
        }
    }
}

impl<Builder> WithGiven for Builder {}
