//! Turns settings into a NATS client.

use super::{login, tls::with_tls, wire::MIN_PAYLOAD};
use crate::model::{nats::Nats, nats_url::Servers};
use async_nats::{Client, Event};
use std::{
    fmt::Display,
    hash::{BuildHasher, RandomState},
    io,
    time::Duration,
};

/// The delay starts short and grows slowly, so that it adds little to an outage that ends within a
/// deadline.
const FIRST_RECONNECT_DELAY: Duration = Duration::from_millis(50);
const RECONNECT_DELAY_GROWTH: f64 = 1.125;
const MAX_RECONNECT_DELAY: Duration = Duration::from_secs(4);

/// Three unanswered pings make the client give a connection up and open another.
const PING_INTERVAL: Duration = Duration::from_secs(5);

/// How many messages may wait to be written or read. Further ones count as lost.
const QUEUED_MESSAGES: usize = 8192;

pub(super) async fn connect(nats: &Nats, name: &str) -> io::Result<(Client, Servers)> {
    nats.validate().map_err(io::Error::other)?;
    let servers = Servers::parse(&nats.url.0).map_err(io::Error::other)?;
    let options = with_tls(login::options(nats, &servers)?, nats, &servers)?
        .name(name)
        .client_capacity(QUEUED_MESSAGES)
        .subscription_capacity(QUEUED_MESSAGES)
        .ping_interval(PING_INTERVAL)
        .reconnect_delay_callback(reconnect_delay)
        .event_callback(|event| async move {
            if !matches!(event, Event::Connected | Event::Closed) {
                tracing::warn!(%event, "trouble with the NATS server");
            }
        });
    let client = options.connect(&servers.addresses).await;
    let client =
        client.map_err(|error| server_error(&servers, format_args!("can't connect: {error}")))?;
    let max_payload = client.max_payload();
    if max_payload < MIN_PAYLOAD {
        let problem =
            format!("its max_payload is {max_payload}, but must be at least {MIN_PAYLOAD}");
        return Err(server_error(&servers, problem));
    }
    Ok((client, servers))
}

pub(super) fn server_error(servers: &Servers, problem: impl Display) -> io::Error {
    io::Error::other(format!("NATS server {}: {problem}", servers.addresses.join(",")))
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
