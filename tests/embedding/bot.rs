//! A client of the example server, whose link may be slow and may lose datagrams.

use crate::picture::{Picture, Player, Point, point};
use fastrand::Rng;
use std::{
    collections::{BTreeMap, BTreeSet},
    net::{SocketAddr, UdpSocket},
    sync::Arc,
    time::Duration,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    time::timeout,
};

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(300);

/// What the server put on a link in one tick, whether it arrived or not.
#[derive(Default)]
pub struct Traffic {
    pub bytes: usize,
    pub chats: usize,
    /// Whether any of it could have waited for a later tick.
    pub could_wait: bool,
}

impl Traffic {
    fn count(&mut self, line: &str) {
        let verb = line.split(' ').next().unwrap();
        self.bytes += line.len() + 1;
        self.chats += usize::from(verb == "chat");
        self.could_wait |= ["appear", "ground", "moved", "health"].contains(&verb);
    }
}

pub struct Bot {
    socket: BufReader<TcpStream>,
    /// The tick that the stream has reached.
    tick: u64,
    /// With the dice that decide which are lost.
    datagrams: Option<(Arc<UdpSocket>, Rng)>,
    pub id: u64,
    pub own: Player,
    pub picture: Picture,
    pub errors: Vec<String>,
    pub link_bytes: usize,
    /// By tick.
    pub traffic: BTreeMap<u64, Traffic>,
    pub lost_datagrams: usize,
}

impl Bot {
    pub fn new(socket: TcpStream) -> Self {
        socket.set_nodelay(true).unwrap();
        Self {
            socket: BufReader::new(socket),
            tick: 0,
            datagrams: None,
            id: 0,
            own: Player { health: 100, ..Player::default() },
            picture: Picture::default(),
            errors: Vec::new(),
            link_bytes: 1200,
            traffic: BTreeMap::new(),
            lost_datagrams: 0,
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

    pub async fn slow_down(&mut self, link_bytes: usize) {
        self.link_bytes = link_bytes;
        self.send(&format!("link {link_bytes}")).await;
    }

    /// Takes its updates in datagrams, and loses one in four. Gives the socket that they come to.
    pub async fn use_datagrams(&mut self, dice: Rng) -> Arc<UdpSocket> {
        let socket = Arc::new(UdpSocket::bind("127.0.0.1:0").unwrap());
        socket.set_nonblocking(true).unwrap();
        self.send(&format!("udp {}", socket.local_addr().unwrap().port())).await;
        self.datagrams = Some((socket.clone(), dice));
        socket
    }

    pub async fn log_in(&mut self, name: &str) {
        self.own.name = name.into();
        self.send(&format!("login {name}")).await;
    }

    pub async fn move_to(&mut self, [x, y, z]: Point) {
        self.own.at = [x, y, z];
        self.send(&format!("move {x} {y} {z}")).await;
    }

    pub async fn set_health(&mut self, health: u8) {
        self.own.health = health;
        self.send(&format!("health {health}")).await;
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

    /// Takes in the stream up to a line that starts with `verb`, and gives the rest of that one.
    pub async fn read_until(&mut self, verb: &str) -> String {
        loop {
            let line = self.next_line().await.expect("the server hung up");
            let (first, rest) = line.split_once(' ').unwrap_or((&line, ""));
            match first {
                "welcome" => {
                    let words: Vec<_> = rest.split(' ').collect();
                    (self.id, self.own.at) = (words[0].parse().unwrap(), point(&words[1..]));
                }
                "error" => self.errors.push(rest.into()),
                "online" | "bye" => {}
                _ => {
                    match first {
                        "tick" => self.tick = rest.parse().unwrap(),
                        _ => self.picture.take_in(self.tick, &line),
                    }
                    self.traffic.entry(self.tick).or_default().count(&line);
                }
            }
            if first == verb {
                return rest.into();
            }
        }
    }

    /// Takes in the datagrams that have come, and acknowledges those that it doesn't lose.
    pub async fn read_datagrams(&mut self) {
        let Some((socket, dice)) = &mut self.datagrams else { return };
        let (mut buffer, mut acknowledgements) = ([0; 1500], String::new());
        while let Ok(length) = socket.recv(&mut buffer) {
            let datagram = str::from_utf8(&buffer[..length]).unwrap();
            let (header, updates) = datagram.split_once('\n').unwrap();
            let tick = header.strip_prefix("tick ").unwrap().parse().unwrap();
            datagram.lines().for_each(|line| self.traffic.entry(tick).or_default().count(line));
            if dice.u8(..4) == 0 {
                self.lost_datagrams += 1;
            } else {
                updates.lines().for_each(|line| self.picture.take_in(tick, line));
                acknowledgements += &format!("got {tick}\n");
            }
        }
        self.send_bytes(acknowledgements.as_bytes()).await;
    }

    /// Reads up to the answer to `who`, which must agree with the picture. Gives the number online.
    pub async fn read_who(&mut self) -> usize {
        let answer = self.read_until("online").await;
        let (online, around) = answer.split_once(" around").unwrap();
        let around: BTreeSet<u64> =
            around.split_whitespace().map(|id| id.parse().unwrap()).collect();
        assert_eq!(around, self.picture.ids());
        online.parse().unwrap()
    }

    pub async fn who(&mut self) -> usize {
        self.send("who").await;
        self.read_who().await
    }
}
