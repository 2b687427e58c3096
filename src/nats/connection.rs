//! Turns settings into a NATS client, and lets no credential into an error or a log.

use super::{Nats, wire::MIN_PAYLOAD};
use async_nats::{Client, ConnectOptions, Event, ServerAddr};
use percent_encoding::percent_decode_str;
use std::{
    fmt::Display,
    fs::File,
    io::{self, Read},
    path::Path,
    time::Duration,
};

/// Short, so that a server's restart is over well within a deadline.
const RECONNECT_DELAY: Duration = Duration::from_millis(100);

/// Three unanswered pings make the client give a connection up and open another.
const PING_INTERVAL: Duration = Duration::from_secs(5);

/// How many messages may wait to be written or read. Further ones count as lost.
const QUEUED_MESSAGES: usize = 8192;

const MAX_LOGIN_FILE_BYTES: u64 = 1 << 20;

/// A server's URL, apart from its credentials, as async-nats logs the addresses that it is given.
pub(super) struct Server {
    pub address: String,
    user_info: Option<String>,
}

impl Server {
    /// The error quotes nothing of `url`.
    pub fn parse(url: &str) -> Result<Self, &'static str> {
        const FORM: &str = "url must be one server, as nats://HOST:PORT or tls://HOST:PORT";
        let (scheme, rest) = url.split_once("://").unwrap_or(("nats", url));
        let (user_info, place) =
            rest.rsplit_once('@').map_or((None, rest), |(info, place)| (Some(info), place));
        let place = place.trim_end_matches('/');
        let is_plain = !rest.contains("://") && !place.contains([',', '/', '?', '#']);
        let address = format!("{scheme}://{place}");
        let has_host = address.parse().is_ok_and(|parsed: ServerAddr| !parsed.host().is_empty());
        if !(matches!(scheme, "nats" | "tls") && is_plain && has_host) {
            return Err(FORM);
        }
        Ok(Self { address, user_info: user_info.map(String::from) })
    }

    pub fn has_login(&self) -> bool {
        self.user_info.is_some()
    }

    pub fn error(&self, problem: impl Display) -> io::Error {
        io::Error::other(format!("NATS server {}: {problem}", self.address))
    }
}

pub(super) async fn connect(nats: &Nats, name: &str) -> io::Result<(Client, Server)> {
    nats.validate().map_err(io::Error::other)?;
    let server = Server::parse(&nats.url.0).map_err(io::Error::other)?;
    let options = ConnectOptions::new()
        .name(name)
        .client_capacity(QUEUED_MESSAGES)
        .subscription_capacity(QUEUED_MESSAGES)
        .ping_interval(PING_INTERVAL)
        .reconnect_delay_callback(|attempt| RECONNECT_DELAY * u32::from(attempt > 1))
        .event_callback(|event| async move {
            if !matches!(event, Event::Connected | Event::Closed) {
                tracing::warn!(%event, "trouble with the NATS server");
            }
        });
    let options = with_tls(with_login(options, nats, &server)?, nats)?;
    let client = options.connect(&server.address).await;
    let client = client.map_err(|error| server.error(format_args!("can't connect: {error}")))?;
    let max_payload = client.max_payload();
    if max_payload < MIN_PAYLOAD {
        return Err(server.error(format_args!(
            "its max_payload is {max_payload}, but must be at least {MIN_PAYLOAD}"
        )));
    }
    Ok((client, server))
}

/// Valid settings have at most one way to log in.
fn with_login(options: ConnectOptions, nats: &Nats, server: &Server) -> io::Result<ConnectOptions> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Ok(if let Some(user_info) = &server.user_info {
        match user_info.split_once(':') {
            Some((user, password)) => options.user_and_password(decoded(user), decoded(password)),
            None => options.token(decoded(user_info)),
        }
    } else if let (Some(user), Some(password)) = (&nats.user, &nats.password) {
        options.user_and_password(user.0.clone(), password.0.clone())
    } else if let Some(token) = &nats.token {
        options.token(token.0.clone())
    } else if let Some(path) = &nats.credentials_file {
        let credentials = options.credentials(&read("credentials_file", path)?);
        credentials.map_err(|_| file_error("credentials_file", "it holds no user JWT and seed"))?
    } else if let Some(path) = &nats.nkey_file {
        options.nkey(read("nkey_file", path)?.trim().into())
    } else {
        options
    })
}

fn with_tls(mut options: ConnectOptions, nats: &Nats) -> io::Result<ConnectOptions> {
    // async-nats opens these files itself, but doesn't say which one it couldn't.
    let opens = |key, path: &Path| {
        File::open(path).map(|_| path.to_owned()).map_err(|error| file_error(key, error))
    };
    if let Some(path) = &nats.tls_ca_file {
        options = options.add_root_certificates(opens("tls_ca_file", path)?);
    }
    if let (Some(cert), Some(key)) = (&nats.tls_cert_file, &nats.tls_key_file) {
        options = options
            .add_client_certificate(opens("tls_cert_file", cert)?, opens("tls_key_file", key)?);
    }
    Ok(options)
}

fn read(key: &str, path: &Path) -> io::Result<String> {
    File::open(path)
        .and_then(|file| io::read_to_string(file.take(MAX_LOGIN_FILE_BYTES)))
        .map_err(|error| file_error(key, error))
}

/// Leaves the path out, as it is a common slip to give a seed or key in place of its file.
fn file_error(key: &str, problem: impl Display) -> io::Error {
    io::Error::other(format!("[nats] {key} can't be read: {problem}"))
}
