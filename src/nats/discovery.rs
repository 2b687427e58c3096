//! Runs a coordinator's node, which begins by waiting for hosts.

use super::{
    connection::Mailbox,
    known_hosts::KnownHosts,
    network_thread::Stop,
    node::{Node, Role},
    wire::VERSION,
};
use crate::model::nats::Nats;
use std::{io, time::Duration};
use tokio::sync::{oneshot, watch};

/// How long a start waits for further hosts after the first has answered.
const WAIT_FOR_MORE_HOSTS: Duration = Duration::from_millis(200);

/// Sends the node's mailbox to `found` once there are hosts, and fails if none answers in time.
pub(super) async fn run(
    nats: Nats,
    name: String,
    hosts: watch::Sender<KnownHosts>,
    found: oneshot::Sender<Mailbox>,
    stop: Stop,
) -> io::Result<()> {
    let deadline = nats.deadline();
    let role = Role::Coordinator { hosts: hosts.clone(), deadline, next_roll_call: Duration::ZERO };
    let mut node = Node::start(&nats, &name, role).await?;
    while hosts.borrow().is_empty() {
        if node.now > deadline {
            return Err(node.endpoint.servers.error(why_no_host(&node, &nats)));
        }
        node.step().await;
    }
    let until = node.now + WAIT_FOR_MORE_HOSTS;
    while node.now < until {
        node.step().await;
    }
    let _ = found.send(node.mailbox.clone());
    node.serve_until(stop).await;
    Ok(())
}

fn why_no_host(node: &Node, nats: &Nats) -> String {
    match &node.endpoint.other_version {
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
