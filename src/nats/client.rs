//! Turns settings into a NATS client.

use super::{login, tls::with_tls, wire::MIN_PAYLOAD};
use crate::model::{nats::Nats, nats_url::Servers};
use async_nats::{Client, ConnectError, ConnectErrorKind, Event, ServerError, rustls};
use std::{
    error::Error,
    hash::{BuildHasher, RandomState},
    io,
    sync::{Arc, OnceLock},
    time::Duration,
};

/// The delay starts short and grows slowly, so that it adds little to an outage that ends within a
/// deadline.
const FIRST_RECONNECT_DELAY: Duration = Duration::from_millis(50);
const RECONNECT_DELAY_GROWTH: f64 = 1.125;
const MAX_RECONNECT_DELAY: Duration = Duration::from_secs(4);

/// The client leaves a server that is silent for three ping intervals. It may then try that same
/// server first, until the attempt times out. Both together take little over half a deadline.
const PINGS_PER_DEADLINE: u32 = 10;
const ATTEMPTS_PER_DEADLINE: u32 = 4;

/// Even under a short deadline, an attempt to connect needs time for TLS and a login.
const MIN_ATTEMPT_TIME: Duration = Duration::from_millis(500);
const MAX_ATTEMPT_TIME: Duration = Duration::from_secs(5);

/// How many messages may wait to be written or read. Further ones are lost, so this is several
/// times what the pipes' windows hold at the smallest `max_payload`. Unused room takes no memory.
const QUEUED_MESSAGES: usize = 1 << 18;

/// `complaint` gets the first error that the server sends after the login.
pub(super) async fn connect(
    nats: &Nats,
    name: &str,
    complaint: Arc<OnceLock<String>>,
) -> io::Result<(Client, Servers)> {
    nats.validate().map_err(io::Error::other)?;
    let servers = Servers::parse(&nats.url.0).map_err(io::Error::other)?;
    let attempt_time =
        (nats.deadline() / ATTEMPTS_PER_DEADLINE).clamp(MIN_ATTEMPT_TIME, MAX_ATTEMPT_TIME);
    let options = with_tls(login::options(nats, &servers)?, nats, &servers)?
        .name(name)
        .client_capacity(QUEUED_MESSAGES)
        .subscription_capacity(QUEUED_MESSAGES)
        .ping_interval(nats.deadline() / PINGS_PER_DEADLINE)
        .connection_timeout(attempt_time)
        .reconnect_delay_callback(reconnect_delay)
        .event_callback(move |event| {
            if !matches!(event, Event::Connected | Event::Closed) {
                tracing::warn!(%event, "trouble with the NATS server");
            }
            if let Event::ServerError(ServerError::Other(error)) = event {
                let _ = complaint.set(error);
            }
            async {}
        });
    let client = options.connect(&servers.addresses).await.map_err(|error| {
        servers.error(format_args!("can't connect: {error}{}", advice(&error, nats)))
    })?;
    let max_payload = client.max_payload();
    if max_payload < MIN_PAYLOAD {
        let problem =
            format!("its max_payload is {max_payload}, but must be at least {MIN_PAYLOAD}");
        return Err(servers.error(problem));
    }
    Ok((client, servers))
}

/// When client and server disagree on who speaks first, neither says so: they wait for each other,
/// or the client takes the server's greeting for bad TLS.
fn advice(error: &ConnectError, nats: &Nats) -> &'static str {
    let io_error = error.source().and_then(|source| source.downcast_ref::<io::Error>());
    let tls_error = io_error.and_then(|error| error.get_ref()?.downcast_ref());
    let is_not_tls = matches!(tls_error, Some(rustls::Error::InvalidMessage(_)));
    match (error.kind(), nats.tls_handshake_first) {
        (ConnectErrorKind::TimedOut, false) => {
            "; a server with `handshake_first` needs tls_handshake_first, and a slow one a longer \
             deadline_ms"
        }
        (ConnectErrorKind::TimedOut, true) => "; a slow server needs a longer deadline_ms",
        (_, true) if is_not_tls => "; tls_handshake_first needs a server with `handshake_first`",
        _ => "",
    }
}

/// Attempts count from 1. Up to half is taken off at random, so that the clients of a server that
/// returns don't all come at once.
fn reconnect_delay(attempt: usize) -> Duration {
    let Some(retries) = attempt.checked_sub(2) else { return Duration::ZERO };
    let grown = FIRST_RECONNECT_DELAY.as_secs_f64() * RECONNECT_DELAY_GROWTH.powf(retries as f64);
    let random = RandomState::new().hash_one(attempt) as f64 / u64::MAX as f64;
    Duration::from_secs_f64(grown.min(MAX_RECONNECT_DELAY.as_secs_f64()) * (1.0 - random / 2.0))
}

#[test]
fn reconnects_back_off_to_a_limit_and_apart() {
    for (attempt, ms) in [(1, 0..=0), (2, 25..=50), (22, 263..=528), (usize::MAX, 2000..=4000)] {
        assert!(ms.contains(&reconnect_delay(attempt).as_millis()), "attempt {attempt}");
    }
    assert!((0..10).any(|_| reconnect_delay(100) != reconnect_delay(100)));
}
