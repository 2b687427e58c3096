//! Runs a coordinator's node, and keeps calling the roll of hosts.

use super::{
    connection::NodeHandle,
    endpoint::{Endpoint, Role},
    known_hosts::KnownHosts,
    network_thread::Stop,
    node::{Node, NodeEvent},
    wire::VERSION,
};
use crate::model::nats::Nats;
use std::{io, time::Duration};
use tokio::sync::{oneshot, watch};

const MAX_ROLL_CALL_INTERVAL: Duration = Duration::from_millis(250);

/// How long a start waits for further hosts after the first has answered.
const WAIT_FOR_MORE_HOSTS: Duration = Duration::from_millis(200);

/// Sends the node's handle to `found` once there are hosts, and fails if none answers in time.
pub(super) async fn run(
    nats: Nats,
    name: String,
    hosts: watch::Sender<KnownHosts>,
    found: oneshot::Sender<NodeHandle>,
    mut stop: Stop,
) -> io::Result<()> {
    let mut node = Node::new(Endpoint::start(&nats, Role::Coordinator, &name, None).await?);
    let mut roll_call = RollCall { hosts, deadline: nats.deadline(), next_at: Duration::ZERO };
    while roll_call.hosts.borrow().is_empty() {
        if node.now > nats.deadline() {
            return Err(node.endpoint.error(why_no_host(&node.endpoint, &nats)));
        }
        roll_call.step(&mut node).await;
    }
    let until = node.now + WAIT_FOR_MORE_HOSTS;
    while node.now < until {
        roll_call.step(&mut node).await;
    }
    let _ = found.send(node.handle.clone());
    loop {
        tokio::select! {
            () = roll_call.step(&mut node) => {}
            _ = &mut stop => break,
        }
    }
    node.leave().await;
    Ok(())
}

fn why_no_host(endpoint: &Endpoint, nats: &Nats) -> String {
    match &endpoint.other_version {
        Some(version) => format!(
            "no host can be used: one speaks protocol version {version:?}, and this is version \
             {VERSION:?}; run the same release of ninegrid everywhere"
        ),
        None => format!(
            "no host answered within {} ms: start one with `ninegrid host --nats URL`",
            nats.deadline_ms
        ),
    }
}

struct RollCall {
    hosts: watch::Sender<KnownHosts>,
    deadline: Duration,
    next_at: Duration,
}

impl RollCall {
    async fn step(&mut self, node: &mut Node) {
        match node.next().await {
            NodeEvent::Timer => {
                self.hosts.send_modify(|hosts| hosts.advance(node.now));
                if node.now >= self.next_at {
                    self.next_at = node.now + (self.deadline / 8).min(MAX_ROLL_CALL_INTERVAL);
                    node.endpoint.call_roll();
                }
            }
            NodeEvent::Offer(id, offer) => self.hosts.send_modify(|hosts| hosts.hear(id, offer)),
            NodeEvent::RollCall(_) | NodeEvent::Opened(_) => {}
        }
    }
}
