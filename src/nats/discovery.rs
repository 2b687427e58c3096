//! Runs a coordinator's node, and keeps calling the roll of hosts.

use super::{
    connection::NodeHandle,
    endpoint::{Endpoint, Role, Traffic},
    known_hosts::SharedHosts,
    network_thread::Stop,
    node::{Node, NodeEvent},
    wire::VERSION,
};
use crate::model::nats::Nats;
use metrics::Counter;
use std::{io, time::Duration};
use tokio::sync::oneshot;

const MAX_ROLL_CALL_INTERVAL: Duration = Duration::from_millis(250);

/// How long a start waits for further hosts after the first has answered.
const WAIT_FOR_MORE_HOSTS: Duration = Duration::from_millis(200);

/// Sends the node's handle to `found` once there are hosts, and fails if none answers in time.
pub(super) async fn run(
    nats: Nats,
    name: String,
    hosts: SharedHosts,
    found: oneshot::Sender<NodeHandle>,
    mut stop: Stop,
) -> io::Result<()> {
    let uncounted = Traffic {
        received_bytes: Counter::noop(),
        sent_bytes: Counter::noop(),
        refused_messages: Counter::noop(),
    };
    let mut discovery = Discovery {
        node: Node::new(Endpoint::start(&nats, Role::Coordinator, &name, uncounted).await?),
        hosts,
        deadline: nats.deadline(),
        next_roll_call: Duration::ZERO,
        other_version: None,
    };
    discovery.find_first_hosts().await?;
    let _ = found.send(discovery.node.handle.clone());
    loop {
        tokio::select! {
            () = discovery.step() => {}
            _ = &mut stop => break,
        }
    }
    discovery.node.leave().await;
    Ok(())
}

struct Discovery {
    node: Node,
    hosts: SharedHosts,
    deadline: Duration,
    next_roll_call: Duration,
    other_version: Option<String>,
}

impl Discovery {
    async fn find_first_hosts(&mut self) -> io::Result<()> {
        while self.hosts.lock().is_empty() {
            if self.node.now > self.deadline {
                return Err(self.node.endpoint.error(self.why_no_host()));
            }
            self.step().await;
        }
        let until = self.node.now + WAIT_FOR_MORE_HOSTS;
        while self.node.now < until {
            self.step().await;
        }
        Ok(())
    }

    fn why_no_host(&self) -> String {
        match &self.other_version {
            Some(version) => format!(
                "no host can be used: one speaks protocol version {version:?}, and this is version \
                 {VERSION:?}; run the same release of ninegrid everywhere"
            ),
            None => format!(
                "no host answered within {} ms: start one with `ninegrid host --nats URL`",
                self.deadline.as_millis()
            ),
        }
    }

    async fn step(&mut self) {
        match self.node.next().await {
            NodeEvent::Timer => {
                let now = self.node.now;
                self.hosts.lock().advance(now);
                if now >= self.next_roll_call {
                    self.next_roll_call = now + (self.deadline / 8).min(MAX_ROLL_CALL_INTERVAL);
                    self.node.endpoint.call_roll();
                }
            }
            NodeEvent::Offer(host, offer) => self.hosts.lock().hear(host, offer),
            NodeEvent::OtherVersion(version) => self.other_version = Some(version),
            NodeEvent::RollCall(_) | NodeEvent::Opened(_) => {}
        }
    }
}
