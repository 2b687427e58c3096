//! A coordinator's or a host's address on NATS. It sends and receives single messages, any of which
//! may be lost.

use super::{
    client::connect,
    host_metrics::{HostMetrics, HostSeries},
    wire::{self, Body, NodeId, ROLL_CALL_SUBJECT, Refusal},
};
use crate::model::{nats::Nats, nats_url::Servers};
use async_nats::{Client, Subscriber, connection::State};
use futures_util::{FutureExt, StreamExt, stream::SelectAll};
use std::{
    io,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};
use tokio::{task::coop::unconstrained, time::timeout};

/// A flood of bad messages is logged once in this time.
const REFUSAL_LOG_INTERVAL: Duration = Duration::from_secs(10);

const ECHO_WAIT: Duration = Duration::from_millis(250);
const ECHO_ATTEMPTS_AT_START: u32 = 20;

pub(super) struct Endpoint {
    /// Only a host counts its traffic.
    metrics: Option<Arc<HostMetrics>>,
    /// The version of the last sender that spoke another one.
    pub other_version: Option<String>,
    id: NodeId,
    pub servers: Servers,
    client: Client,
    messages: SelectAll<Subscriber>,
    log_refusals_from: Instant,
}

impl Endpoint {
    /// A host gives its `metrics`, and a coordinator none. Fails unless the server lets this user do
    /// all that either needs.
    pub async fn start(
        nats: &Nats,
        name: &str,
        metrics: Option<Arc<HostMetrics>>,
    ) -> io::Result<Self> {
        let complaint = Arc::new(OnceLock::new());
        let (client, servers) = connect(nats, name, complaint.clone()).await?;
        let is_host = metrics.is_some();
        let (id, mut messages) = (NodeId::random(), SelectAll::new());
        let roll_calls = is_host.then(|| ROLL_CALL_SUBJECT.into());
        for subject in roll_calls.into_iter().chain([id.subject()]) {
            let subscribed = client.subscribe(subject).await;
            messages.push(subscribed.map_err(|error| servers.error(error))?);
        }
        let (other_version, log_refusals_from) = (None, Instant::now());
        let mut endpoint =
            Self { metrics, other_version, id, servers, client, messages, log_refusals_from };
        if !is_host {
            endpoint.call_roll();
        }
        endpoint.check_permissions(&complaint).await?;
        Ok(endpoint)
    }

    /// A server confirms nothing, but it complains of what it forbids before it passes on a later
    /// echo. The client reports complaints from another task, which has run by the second echo.
    async fn check_permissions(&mut self, complaint: &OnceLock<String>) -> io::Result<()> {
        let mut echoes = 0;
        for _ in 0..ECHO_ATTEMPTS_AT_START {
            echoes += u32::from(self.echo().await);
            if complaint.get().is_some() {
                break;
            }
            if echoes == 2 {
                return Ok(());
            }
        }
        let problem = complaint.get().map_or("no message gets through", String::as_str);
        Err(self.servers.error(format_args!(
            "{problem}: this user must be allowed to publish and subscribe to ninegrid.>"
        )))
    }

    /// Waits briefly for the server to handle all that was sent so far, and says whether it has.
    /// Other messages that arrive meanwhile are dropped.
    pub async fn echo(&mut self) -> bool {
        self.send(self.id, &Body::Echo);
        let heard = async {
            while let Some((_, body)) = self.receive().await {
                if matches!(body, Body::Echo) {
                    return true;
                }
            }
            false
        };
        timeout(ECHO_WAIT, heard).await == Ok(true)
    }

    pub fn record(&self, write: impl FnOnce(&HostSeries)) {
        if let Some(metrics) = &self.metrics {
            metrics.record(write);
        }
    }

    pub fn has_server(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// How many bytes a segment may have. The next server may allow fewer or more.
    pub fn segment_room(&self) -> usize {
        self.client.max_payload().max(wire::MIN_PAYLOAD) - wire::SEGMENT_OVERHEAD
    }

    pub fn send(&self, to: NodeId, body: &Body) {
        self.publish(to.subject(), body);
    }

    /// Asks every host for an offer.
    pub fn call_roll(&self) {
        if self.has_server() {
            self.publish(ROLL_CALL_SUBJECT.into(), &Body::RollCall);
        }
    }

    /// This never waits. A message that the client's queue has no room for is lost like any other.
    fn publish(&self, subject: String, body: &Body) {
        let message = wire::encode(self.id, body);
        let bytes = message.len() as u64;
        if let Some(Ok(())) = unconstrained(self.client.publish(subject, message)).now_or_never() {
            self.record(|series| series.sent_bytes.increment(bytes));
        }
    }

    /// The next readable message with its sender, or `None` if the client has closed.
    pub async fn receive(&mut self) -> Option<(NodeId, Body)> {
        loop {
            let message = self.messages.next().await?;
            self.record(|series| series.received_bytes.increment(message.payload.len() as u64));
            let is_roll_call = message.subject.as_str() == ROLL_CALL_SUBJECT;
            match wire::decode(&message.payload).inspect_err(|refusal| self.log(refusal)) {
                Ok(decoded) => return Some(decoded),
                // The answer tells that coordinator why it can't use this host.
                Err(Refusal::OtherVersion { sender, .. }) if is_roll_call => {
                    return Some((sender, Body::RollCall));
                }
                Err(Refusal::OtherVersion { version, .. }) => self.other_version = Some(version),
                Err(_) => {}
            }
        }
    }

    fn log(&mut self, refusal: &Refusal) {
        self.record(|series| series.refused_messages.increment(1));
        if Instant::now() >= self.log_refusals_from {
            self.log_refusals_from = Instant::now() + REFUSAL_LOG_INTERVAL;
            tracing::warn!("refused a NATS message: {refusal}");
        }
    }
}
