//! The example server, over real sockets.

use crate::{
    bot::{Bot, Chat, Player, Point},
    server,
};
use fastrand::Rng;
use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    net::SocketAddr,
};
use tokio::net::TcpSocket;

const BOTS: usize = 300;
const ROUNDS: usize = 8;
/// Each wait for the server takes a tick, so this is minutes at the least.
const MAX_WAITS: usize = 5000;

fn start_server(socket: TcpSocket) -> SocketAddr {
    // Both ends of every connection are in this process, and some systems start it at 256.
    let descriptors = rlimit::increase_nofile_limit(1024).unwrap();
    assert!(descriptors >= 3 * BOTS as u64, "only {descriptors} descriptors are allowed");
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let listener = socket.listen(1024).unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async { server::serve(listener).await.unwrap() });
    address
}

fn socket() -> TcpSocket {
    TcpSocket::new_v4().unwrap()
}

/// The server's map is 325 square from (85, 75), in 10 columns and 20 rows.
fn are_neighbours(a: Point, b: Point) -> bool {
    let cell = |[x, y]: Point| [(x - 85) * 10 / 325, (y - 75) * 20 / 325];
    cell(a).into_iter().zip(cell(b)).all(|(a, b)| a.abs_diff(b) <= 1)
}

fn true_picture(of: &Bot, bots: &[Bot]) -> BTreeMap<u64, Player> {
    let seen = bots.iter().filter(|bot| bot.id != of.id && are_neighbours(bot.own.at, of.own.at));
    seen.map(|bot| (bot.id, bot.own.clone())).collect()
}

fn anywhere(rng: &mut Rng) -> Point {
    [rng.i32(85..410), rng.i32(75..400)]
}

fn near([x, y]: Point, rng: &mut Rng) -> Point {
    [(x + rng.i32(-12..=12)).clamp(85, 409), (y + rng.i32(-12..=12)).clamp(75, 399)]
}

async fn everyone_asks_who(bots: &mut [Bot]) {
    for bot in &mut *bots {
        bot.send("who").await;
    }
    for bot in bots {
        bot.read_who().await;
    }
}

/// Waits until the server has carried out every request and noticed every loss, and each bot has
/// read all that followed.
async fn settle(bots: &mut [Bot]) {
    everyone_asks_who(bots).await;
    for _ in 0..MAX_WAITS {
        if bots[0].who().await == bots.len() {
            return everyone_asks_who(bots).await;
        }
    }
    panic!("the server still counts players that have gone");
}

/// Fills the empty seats. A name is its seat's, so most are used by several log-ins.
async fn fill_up(bots: &mut Vec<Bot>, address: SocketAddr, ids: &mut BTreeSet<u64>, rng: &mut Rng) {
    let stayed = bots.len();
    for seat in stayed..BOTS {
        let mut bot = Bot::connect(address).await;
        bot.log_in(&format!("bot {seat}")).await;
        bots.push(bot);
    }
    for bot in &mut bots[stayed..] {
        bot.read_until("welcome").await;
        assert!(ids.insert(bot.id), "id {} was used before", bot.id);
        if rng.u8(..10) > 0 {
            bot.move_to(anywhere(rng)).await;
        }
    }
}

/// Everyone moves or stands, and then about one in eight goes, each in one of four ways.
async fn play(bots: Vec<Bot>, rng: &mut Rng) -> Vec<Bot> {
    let (mut staying, mut polite) = (Vec::new(), Vec::new());
    for mut bot in bots {
        for _ in 0..rng.u8(..4) {
            let to = if rng.u8(..20) == 0 { anywhere(rng) } else { near(bot.own.at, rng) };
            bot.move_to(to).await;
        }
        match rng.u8(..32) {
            0 => bot.crash(),
            1 => drop(bot),
            2 => bot.send_bytes(b"move 10").await,
            3 => {
                bot.send("logout").await;
                polite.push(bot);
            }
            _ => staying.push(bot),
        }
    }
    for mut bot in polite {
        bot.read_until("bye").await;
    }
    staying
}

/// Some speak, and exactly their neighbours must hear it. Gives the number of lines heard.
async fn chat(bots: &mut [Bot], rng: &mut Rng) -> usize {
    let mut said = Vec::new();
    for bot in bots.iter_mut().filter(|_| rng.u8(..5) == 0) {
        let text = format!("this is {}", bot.own.name);
        bot.send(&format!("say {text}")).await;
        said.push(Chat { speaker: bot.id, text });
    }
    said.sort();
    settle(bots).await;
    let check = |bot: &mut Bot| {
        let mut heard = mem::take(&mut bot.chats);
        heard.sort();
        let nearby = said.iter().filter(|chat| bot.picture.contains_key(&chat.speaker));
        assert!(nearby.eq(&heard), "{} heard {heard:?}", bot.id);
        heard.len()
    };
    bots.iter_mut().map(check).sum()
}

#[tokio::test]
async fn every_bot_builds_the_true_picture_from_its_messages() {
    let address = start_server(socket());
    let (mut bots, mut ids, mut rng) = (Vec::new(), BTreeSet::new(), Rng::with_seed(7));
    for round in 0..ROUNDS {
        fill_up(&mut bots, address, &mut ids, &mut rng).await;
        bots = play(bots, &mut rng).await;
        assert!(bots.len() < BOTS);
        settle(&mut bots).await;
        for bot in &bots {
            assert_eq!(bot.picture, true_picture(bot, &bots), "round {round}, bot {}", bot.id);
            assert_eq!(bot.errors, [""; 0]);
        }
        assert!(chat(&mut bots, &mut rng).await > BOTS, "the world is too empty to prove much");
    }
}

/// The names and places in each bot's picture, once `actor` has sent `line`.
async fn after(bots: &mut [Bot], actor: usize, line: &str) -> Vec<Vec<(String, Point)>> {
    bots[actor].send(line).await;
    settle(bots).await;
    let picture = |bot: &Bot| bot.picture.values().map(|it| (it.name.clone(), it.at)).collect();
    bots.iter().map(picture).collect()
}

#[tokio::test]
async fn a_party_sees_its_members_and_their_horses_from_afar() {
    let address = start_server(socket());
    let mut bots = [Bot::connect(address).await, Bot::connect(address).await];
    for (bot, (name, at)) in bots.iter_mut().zip([("ann", [100, 100]), ("bob", [400, 390])]) {
        bot.log_in(name).await;
        bot.move_to(at).await;
    }
    let ann = ("ann".to_owned(), [100, 100]);
    let [bob, horse] = ["bob", "horse"].map(|name| move |x| (name.to_owned(), [x, 390]));
    assert_eq!(after(&mut bots, 0, "party 7").await, [[], []]);
    assert_eq!(after(&mut bots, 1, "party 7").await, [[bob(400)], [ann.clone()]]);
    assert_eq!(after(&mut bots, 1, "mount").await, [[bob(400), horse(400)], [ann, horse(400)]]);
    assert_eq!(after(&mut bots, 1, "move 300 390").await[0], [bob(300), horse(300)]);
    assert_eq!(after(&mut bots, 1, "dismount").await[0], [bob(300)]);
    assert_eq!(after(&mut bots, 1, "party").await, [[], []]);

    after(&mut bots, 1, "party 7\nmount").await;
    let [mut ann, mut bob] = bots;
    assert_eq!(ann.picture.len(), 2);
    bob.send("logout").await;
    bob.read_until("bye").await;
    ann.who().await;
    assert_eq!(ann.picture, BTreeMap::new());
}

#[tokio::test]
async fn a_bad_request_gets_an_error_and_changes_nothing() {
    let mut bot = Bot::connect(start_server(socket())).await;
    for (line, cause) in [
        (&b"move 100 100\n"[..], "log in first"),
        (b"login\n", "a name has 1 to 32 bytes"),
        (b"login ann\r\nlogin bob\n", "logged in already"),
        (b"dance\n", "try login NAME"),
        (b"move 100\n", "two numbers"),
        (b"move 410 100\n", "outside the world"),
        (b"move NaN 100\n", "not a finite position"),
        (b"party -1\n", "a party is a whole number"),
        (b"dismount\n", "not mounted"),
        (b"mount\nmount\n", "mounted already"),
        (b"say \x1b[2J\n", "control characters"),
        (b"say \xff\n", "not UTF-8"),
    ] {
        bot.send_bytes(line).await;
        let error = bot.read_until("error").await;
        assert!(error.contains(cause), "{error:?} lacks {cause:?}");
    }
    assert_eq!(bot.who().await, 1);

    bot.send_bytes(&[b'a'; 256]).await;
    assert_eq!(bot.read_until("error").await, "the line is too long");
    assert_eq!(bot.next_line().await, None);
}

#[tokio::test]
async fn a_client_that_stops_reading_is_dropped_and_the_rest_play_on() {
    // With the system's own buffers it would take megabytes to fall behind.
    let (listening, connecting) = (socket(), socket());
    listening.set_send_buffer_size(4096).unwrap();
    connecting.set_recv_buffer_size(4096).unwrap();
    let address = start_server(listening);
    let deaf = Bot::new(connecting.connect(address).await.unwrap());
    let mut bots = [Bot::connect(address).await, deaf];
    for (bot, name) in bots.iter_mut().zip(["talker", "deaf"]) {
        bot.log_in(name).await;
        bot.move_to([100, 100]).await;
    }
    settle(&mut bots).await;
    let [talker, deaf] = &mut bots;
    assert!(talker.picture.contains_key(&deaf.id));

    let speech = format!("say {}\n", "a".repeat(240)).repeat(4);
    for _ in 0..MAX_WAITS {
        talker.send_bytes(speech.as_bytes()).await;
        if talker.who().await == 1 {
            return assert_eq!(talker.picture, BTreeMap::new());
        }
    }
    panic!("the deaf client is still there");
}
