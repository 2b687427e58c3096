//! Why the connection to a band on a host ended.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub(super) enum Ending {
    #[error("the band is no longer needed")]
    Freed,
    #[error("the band panicked")]
    Panicked,
    #[error("the other end shut down")]
    ShutDown,
    #[error("one end was silent past the deadline")]
    Silent,
    #[error("no NATS server could be reached before the deadline")]
    NoServer,
    #[error("the network lost a message")]
    MessageLost,
    #[error("the host runs as many bands as it may")]
    Full,
    #[error("a message was too large, or too many were waiting")]
    Overrun,
    #[error("a message could not be decoded")]
    Undecodable,
    #[error("a message made no sense")]
    Nonsense,
}
