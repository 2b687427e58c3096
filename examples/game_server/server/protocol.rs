//! The lines that clients and the server exchange.

use ninegrid::{EntityId, GroupId, Position};
use std::{fmt, str::FromStr};

const MAX_NAME_BYTES: usize = 32;

/// A line from a client.
pub enum Request {
    /// `login NAME`
    LogIn(String),
    /// `move X Y`
    Move(Position),
    /// `say TEXT`, to all who see the speaker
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
            ("login", name) if (1..=MAX_NAME_BYTES).contains(&name.len()) => {
                Ok(Self::LogIn(name.into()))
            }
            ("login", _) => Err("a name has 1 to 32 bytes"),
            ("move", to) => position(to).map(Self::Move).ok_or("a move needs two numbers"),
            ("say", text) => Ok(Self::Say(text.into())),
            ("party", "") => Ok(Self::Party(None)),
            ("party", number) => {
                number.parse().map(Some).map(Self::Party).or(Err("a party is a whole number"))
            }
            ("mount", "") => Ok(Self::Mount),
            ("dismount", "") => Ok(Self::Dismount),
            ("who", "") => Ok(Self::Who),
            ("logout", "") => Ok(Self::LogOut),
            _ => Err(
                "try login NAME, move X Y, say TEXT, party NUMBER, mount, dismount, who or logout",
            ),
        }
    }
}

fn position(text: &str) -> Option<Position> {
    let (x, y) = text.split_once(' ')?;
    Some(Position::new(x.parse().ok()?, y.parse().ok()?))
}

/// A line from the server.
pub enum Message<'a> {
    /// `welcome ID X Y`: the player's own id, and where it starts
    Welcome(EntityId, Position),
    /// `appear ID X Y NAME`: a player, or a horse, which appears before its rider
    Appear(EntityId, Position, &'a str),
    /// `moved ID X Y`
    Moved(EntityId, Position),
    /// `vanish ID`
    Vanish(EntityId),
    /// `chat ID TEXT`
    Chat(EntityId, &'a str),
    /// `online COUNT around ID…`: the answer to `who`
    Around { online: usize, ids: &'a [EntityId] },
    /// `error TEXT`
    Error(&'a dyn fmt::Display),
    /// `bye`
    Bye,
}

impl fmt::Display for Message<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Welcome(id, at) => write!(f, "welcome {id} {} {}", at.x, at.y),
            Self::Appear(id, at, name) => write!(f, "appear {id} {} {} {name}", at.x, at.y),
            Self::Moved(id, at) => write!(f, "moved {id} {} {}", at.x, at.y),
            Self::Vanish(id) => write!(f, "vanish {id}"),
            Self::Chat(id, text) => write!(f, "chat {id} {text}"),
            Self::Around { online, ids } => {
                write!(f, "online {online} around")?;
                ids.iter().try_for_each(|id| write!(f, " {id}"))
            }
            Self::Error(cause) => write!(f, "error {cause}"),
            Self::Bye => write!(f, "bye"),
        }
    }
}
