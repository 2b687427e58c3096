//! A client of the example server that knows only what it was told.

use std::{collections::BTreeMap, net::SocketAddr, time::Duration};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    time::timeout,
};

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(300);

/// Bots keep to whole numbers, so that the truth needs no floating point.
pub type Point = [i32; 2];

#[derive(Clone, Debug, PartialEq)]
pub struct Player {
    pub name: String,
    pub at: Point,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Chat {
    pub speaker: u64,
    pub text: String,
}

pub struct Bot {
    socket: BufReader<TcpStream>,
    pub id: u64,
    pub own: Player,
    /// Built from `appear`, `moved` and `vanish` alone.
    pub picture: BTreeMap<u64, Player>,
    pub chats: Vec<Chat>,
    pub errors: Vec<String>,
}

impl Bot {
    pub fn new(socket: TcpStream) -> Self {
        socket.set_nodelay(true).unwrap();
        Self {
            socket: BufReader::new(socket),
            id: 0,
            own: Player { name: String::new(), at: [0, 0] },
            picture: BTreeMap::new(),
            chats: Vec::new(),
            errors: Vec::new(),
        }
    }

    pub async fn connect(address: SocketAddr) -> Self {
        Self::new(TcpStream::connect(address).await.unwrap())
    }

    pub async fn send_bytes(&mut self, bytes: &[u8]) {
        self.socket.write_all(bytes).await.unwrap();
    }

    pub async fn send(&mut self, line: &str) {
        self.send_bytes(format!("{line}\n").as_bytes()).await;
    }

    pub async fn log_in(&mut self, name: &str) {
        self.own.name = name.into();
        self.send(&format!("login {name}")).await;
    }

    pub async fn move_to(&mut self, [x, y]: Point) {
        self.own.at = [x, y];
        self.send(&format!("move {x} {y}")).await;
    }

    /// Resets the connection, as a crashed client's system does.
    pub fn crash(self) {
        self.socket.get_ref().set_zero_linger().unwrap();
    }

    /// `None` once the server has hung up.
    pub async fn next_line(&mut self) -> Option<String> {
        let mut line = String::new();
        let read = timeout(PATIENCE, self.socket.read_line(&mut line));
        read.await.expect("the server is silent").unwrap();
        line.strip_suffix('\n').map(Into::into)
    }

    /// Takes in messages up to one that starts with `verb`, and gives the rest of that one.
    pub async fn read_until(&mut self, verb: &str) -> String {
        loop {
            let line = self.next_line().await.expect("the server hung up");
            let (first, rest) = line.split_once(' ').unwrap_or((&line, ""));
            self.take_in(first, rest);
            if first == verb {
                return rest.into();
            }
        }
    }

    /// Reads up to the answer to `who`, which must agree with the picture. Gives the number online.
    pub async fn read_who(&mut self) -> usize {
        let answer = self.read_until("online").await;
        let (online, around) = answer.split_once(" around").unwrap();
        let mut around: Vec<u64> =
            around.split_whitespace().map(|id| id.parse().unwrap()).collect();
        around.sort_unstable();
        assert!(around.iter().eq(self.picture.keys()), "{around:?} against {:?}", self.picture);
        online.parse().unwrap()
    }

    pub async fn who(&mut self) -> usize {
        self.send("who").await;
        self.read_who().await
    }

    fn take_in(&mut self, verb: &str, rest: &str) {
        let words: Vec<_> = rest.splitn(4, ' ').collect();
        let id = || words[0].parse::<u64>().unwrap();
        let at = || [words[1], words[2]].map(|word| word.parse().unwrap());
        match verb {
            "welcome" => (self.id, self.own.at) = (id(), at()),
            "appear" => {
                let before = self.picture.insert(id(), Player { name: words[3].into(), at: at() });
                assert_eq!(before, None, "{} appeared twice", id());
            }
            "moved" => self.picture.get_mut(&id()).expect("an unseen player moved").at = at(),
            "vanish" => _ = self.picture.remove(&id()).expect("an unseen player vanished"),
            "chat" => {
                assert!(self.picture.contains_key(&id()), "an unseen player spoke");
                self.chats.push(Chat { speaker: id(), text: words[1..].join(" ") });
            }
            "error" => self.errors.push(rest.into()),
            "online" | "bye" => {}
            _ => panic!("unknown message: {verb} {rest}"),
        }
    }
}
