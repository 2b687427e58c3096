//! The `url` of the `[nats]` table.

use std::{fmt::Display, io};
use url::Url;

const SCHEMES: [&str; 2] = ["nats://", "tls://"];

/// The servers that a `url` names, apart from their login, as async-nats logs the addresses that
/// it is given.
pub(crate) struct Servers {
    pub addresses: Vec<String>,
    /// `USER:PASSWORD` or `TOKEN`, percent-encoded.
    pub login: Option<String>,
}

impl Servers {
    /// The error quotes nothing of `list`.
    pub fn parse(list: &str) -> Result<Self, &'static str> {
        let mut servers = Self { addresses: Vec::new(), login: None };
        let mut start = 0;
        // A password may hold a comma, so only one before a scheme separates.
        for (comma, _) in list.match_indices(',') {
            let rest = list[comma + 1..].trim_start();
            if SCHEMES.iter().any(|scheme| rest.starts_with(scheme)) {
                servers.add(&list[start..comma])?;
                start = list.len() - rest.len();
            }
        }
        servers.add(&list[start..])?;
        Ok(servers)
    }

    pub fn insist_on_tls(&self) -> bool {
        self.addresses.iter().any(|address| address.starts_with("tls://"))
    }

    pub fn error(&self, problem: impl Display) -> io::Error {
        io::Error::other(format!("NATS server {}: {problem}", self.addresses.join(",")))
    }

    fn add(&mut self, url: &str) -> Result<(), &'static str> {
        let (scheme, rest) = url.split_once("://").unwrap_or(("nats", url));
        let (login, place) =
            rest.rsplit_once('@').map_or((None, rest), |(login, place)| (Some(login), place));
        let place = place.trim_end_matches('/');
        let is_plain = !rest.contains("://") && !place.contains([',', '/', '?', '#']);
        let address = format!("{scheme}://{place}");
        let has_host = Url::parse(&address).is_ok_and(|url| url.has_host());
        if !(SCHEMES.iter().any(|scheme| address.starts_with(scheme)) && is_plain && has_host) {
            return Err("url must be one server, as nats://HOST:PORT or tls://HOST:PORT, \
                        or several of those with commas between");
        }
        if login.is_some_and(|login| self.login.get_or_insert_with(|| login.into()) != login) {
            return Err("url has different logins, but all its servers must take the same");
        }
        self.addresses.push(address);
        Ok(())
    }
}
