//! The lines that clients and the server exchange. A client sends [`Request`]s over TCP, and gets these:
//!
//! | Line | Meaning |
//! |---|---|
//! | `welcome ID X Y Z` | The player's own id, and where it starts |
//! | `tick NUMBER` | The lines that follow are of this tick |
//! | `appear ID X Y Z HEALTH NAME` | A player has come into view |
//! | `horse ID RIDER` | A horse has too. It has no moves of its own: draw it under its rider |
//! | `vanish ID` | Either has gone out of view |
//! | `ground GID TILES`, `unload GID` | A cell of terrain has come into reach, or gone out of it |
//! | `moved ID X Y Z`, `health ID HEALTH` | An update |
//! | `chat ID TEXT` | Someone in earshot has spoken |
//! | `online COUNT around ID…`, `error TEXT`, `bye` | Answers to requests |
//!
//! After `udp PORT`, each tick's updates come in one datagram, which also starts with `tick NUMBER`.
//! A datagram may overtake the stream or fall behind it. So a client keeps the position and the health
//! of the latest tick that it has heard of, even for a player that has yet to appear.

use ninegrid::GroupId;
use std::{ops::RangeInclusive, str::FromStr};

const NAME_BYTES: RangeInclusive<usize> = 1..=32;
const MAX_CHAT_BYTES: usize = 64;
/// At most this much, so that a tick's updates fit one datagram.
pub const LINK_BYTES: RangeInclusive<u32> = 100..=1200;

/// A line from a client.
pub enum Request {
    /// `link BYTES`: how much its link carries in a tick
    Link(u32),
    /// `udp PORT`: where it takes datagrams
    Udp(u16),
    /// `got NUMBER`: that tick's datagram has arrived
    Got(u64),
    /// `login NAME`
    LogIn(String),
    /// `move X Y Z`, in whole numbers
    Move([f32; 3]),
    /// `health NUMBER`, which stands in for a game's combat
    Health(u8),
    /// `say TEXT`, to those in earshot who see the speaker
    Say(String),
    /// `party NUMBER` joins that party, whose members see each other anywhere. `party` leaves it.
    Party(Option<GroupId>),
    /// `mount`: a horse appears under the player
    Mount,
    /// `dismount`
    Dismount,
    /// `who`
    Who,
    /// `logout`
    LogOut,
}

impl FromStr for Request {
    type Err = &'static str;

    fn from_str(line: &str) -> Result<Self, Self::Err> {
        // Names and chat end up on other players' terminals.
        if line.contains(char::is_control) {
            return Err("a line may not hold control characters");
        }
        match line.split_once(' ').unwrap_or((line, "")) {
            ("link", bytes) => match bytes.parse() {
                Ok(bytes) if LINK_BYTES.contains(&bytes) => Ok(Self::Link(bytes)),
                _ => Err("a link carries 100 to 1200 bytes in a tick"),
            },
            ("udp", port) => port.parse().map(Self::Udp).or(Err("a port is 0 to 65535")),
            ("got", tick) => tick.parse().map(Self::Got).or(Err("a tick is a whole number")),
            ("login", name) if NAME_BYTES.contains(&name.len()) => Ok(Self::LogIn(name.into())),
            ("login", _) => Err("a name has 1 to 32 bytes"),
            ("move", to) => point(to).map(Self::Move).ok_or("a move needs three whole numbers"),
            ("health", left) => left.parse().map(Self::Health).or(Err("health is 0 to 255")),
            ("say", text) if text.len() <= MAX_CHAT_BYTES => Ok(Self::Say(text.into())),
            ("say", _) => Err("a line of chat has at most 64 bytes"),
            ("party", "") => Ok(Self::Party(None)),
            ("party", number) => {
                number.parse().map(Some).map(Self::Party).or(Err("a party is a whole number"))
            }
            ("mount", "") => Ok(Self::Mount),
            ("dismount", "") => Ok(Self::Dismount),
            ("who", "") => Ok(Self::Who),
            ("logout", "") => Ok(Self::LogOut),
            _ => Err("try login NAME, move X Y Z, health NUMBER, say TEXT, party NUMBER, mount, \
                      dismount, who, link BYTES or logout"),
        }
    }
}

fn point(text: &str) -> Option<[f32; 3]> {
    let numbers = text.split(' ').map(|word| word.parse::<i16>().ok().map(f32::from));
    numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
}
