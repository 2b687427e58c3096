//! The example server, over real sockets.

use crate::{
    bot::Bot,
    picture::{Chat, Player, Point},
    server,
};
use fastrand::Rng;
use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    net::{SocketAddr, UdpSocket},
    sync::Arc,
};
use tokio::net::TcpSocket;

const BOTS: usize = 200;
const ROUNDS: usize = 4;
/// Each wait for the server takes a tick, so this is a minute at the least.
const MAX_WAITS: usize = 1200;
const SLOW_LINK_BYTES: usize = 150;
/// The most that the server charges for one thing: a player with the longest name, and its ground.
const LARGEST_ITEM_BYTES: usize = 112;
const CHAT_BYTES: usize = 80;

fn start_server(socket: TcpSocket) -> SocketAddr {
    // Both ends of every connection are in this process, and some systems start it at 256.
    let descriptors = rlimit::increase_nofile_limit(1024).unwrap();
    assert!(descriptors >= 4 * BOTS as u64, "only {descriptors} descriptors are allowed");
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let listener = socket.listen(1024).unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async {
        let datagrams = tokio::net::UdpSocket::bind("127.0.0.1:0").await.unwrap();
        server::serve(listener, datagrams).await.unwrap()
    });
    address
}

fn socket() -> TcpSocket {
    TcpSocket::new_v4().unwrap()
}

/// The server's map is 325 square from (85, 75), in 10 columns and 20 rows.
fn cell([x, y, _]: Point) -> [i32; 2] {
    [(x - 85) * 10 / 325, (y - 75) * 20 / 325]
}

fn cells_apart(a: [i32; 2], b: [i32; 2]) -> u32 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1]))
}

fn sees(watcher: Point, target: Point) -> bool {
    cells_apart(cell(watcher), cell(target)) <= 1 && watcher[2].abs_diff(target[2]) <= 10
}

fn hears(listener: Point, speaker: Point) -> bool {
    let [dx, dy] = [0, 1].map(|axis| listener[axis] - speaker[axis]);
    sees(listener, speaker) && dx * dx + dy * dy <= 30 * 30
}

fn true_players(of: &Bot, bots: &[Bot]) -> BTreeMap<u64, Player> {
    let seen = bots.iter().filter(|bot| bot.id != of.id && sees(of.own.at, bot.own.at));
    seen.map(|bot| (bot.id, bot.own.clone())).collect()
}

fn true_ground(of: &Bot) -> BTreeSet<i32> {
    (0..200).filter(|gid| cells_apart([gid % 10, gid / 10], cell(of.own.at)) <= 2).collect()
}

/// On one of three floors, of which only the middle one sees both others.
fn anywhere(rng: &mut Rng) -> Point {
    [rng.i32(85..410), rng.i32(75..400), 8 * rng.i32(0..3)]
}

fn near([x, y, z]: Point, rng: &mut Rng) -> Point {
    let [dx, dy, dz] = [12, 12, 2].map(|most| rng.i32(-most..=most));
    [(x + dx).clamp(85, 409), (y + dy).clamp(75, 399), z + dz]
}

async fn everyone_asks_who(bots: &mut [Bot]) {
    for bot in &mut *bots {
        bot.send("who").await;
    }
    for bot in bots {
        bot.read_who().await;
        bot.read_datagrams().await;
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

/// Tiers, slow links and losses delay news, but in a world that stands still all of it arrives.
async fn wait_for_true_pictures(bots: &mut [Bot]) {
    for _ in 0..MAX_WAITS {
        let is_right = |bot: &Bot| {
            bot.picture.ground == true_ground(bot)
                && bot.picture.players() == true_players(bot, bots)
        };
        if bots.iter().all(is_right) {
            return;
        }
        everyone_asks_who(bots).await;
    }
    for bot in &*bots {
        assert_eq!(bot.picture.players(), true_players(bot, bots), "bot {}", bot.id);
        assert_eq!(bot.picture.ground, true_ground(bot), "bot {}", bot.id);
    }
}

/// Plays a bot's traffic through a link of its speed. The server may add what could have waited only
/// while the link has room, so the queue is then at most one item and that tick's chat.
fn check_queue(bot: &Bot) {
    let (mut queue, mut drained_until) = (0_usize, 0);
    for (&tick, traffic) in &bot.traffic {
        let idle_ticks = (tick - drained_until - 1) as usize;
        queue = queue.saturating_sub(idle_ticks * bot.link_bytes);
        queue = (queue + traffic.bytes).saturating_sub(bot.link_bytes);
        drained_until = tick;
        assert!(
            !traffic.could_wait || queue <= LARGEST_ITEM_BYTES + traffic.chats * CHAT_BYTES,
            "bot {} has {queue} bytes queued at tick {tick}",
            bot.id
        );
    }
}

/// What outlasts the bots.
#[derive(Default)]
struct Used {
    ids: BTreeSet<u64>,
    /// These stay bound, as the server sends to a bot until it notices that the bot has gone.
    sockets: Vec<Arc<UdpSocket>>,
}

/// Fills the empty seats, with every mix of slow and lossy links. A name is its seat's, so most are
/// used by several log-ins.
async fn fill_up(bots: &mut Vec<Bot>, address: SocketAddr, used: &mut Used, rng: &mut Rng) {
    let stayed = bots.len();
    for seat in stayed..BOTS {
        let mut bot = Bot::connect(address).await;
        if seat % 3 == 0 {
            bot.slow_down(SLOW_LINK_BYTES).await;
        }
        if seat % 2 == 0 {
            used.sockets.push(bot.use_datagrams(rng.fork()).await);
        }
        bot.log_in(&format!("bot {seat}")).await;
        bots.push(bot);
    }
    for bot in &mut bots[stayed..] {
        bot.read_until("welcome").await;
        assert!(used.ids.insert(bot.id), "id {} was used before", bot.id);
        if rng.u8(..10) > 0 {
            bot.move_to(anywhere(rng)).await;
        }
    }
}

/// For some ticks, bots walk, teleport, are hurt or stand.
async fn play(bots: &mut [Bot], rng: &mut Rng) {
    for _ in 0..10 {
        for bot in &mut *bots {
            match rng.u8(..40) {
                0 => bot.move_to(anywhere(rng)).await,
                1..20 => bot.move_to(near(bot.own.at, rng)).await,
                20..28 => bot.set_health(rng.u8(..)).await,
                _ => {}
            }
        }
        everyone_asks_who(bots).await;
    }
}

/// About one in eight goes, each in one of four ways.
async fn thin_out(bots: Vec<Bot>, rng: &mut Rng) -> Vec<Bot> {
    let (mut staying, mut polite) = (Vec::new(), Vec::new());
    for mut bot in bots {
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

/// Some speak, and exactly those in earshot must hear it. Gives the number of lines heard.
async fn chat(bots: &mut [Bot], rng: &mut Rng) -> usize {
    let mut said = BTreeMap::new();
    for bot in bots.iter_mut().filter(|_| rng.u8(..3) == 0) {
        let text = format!("this is {}", bot.own.name);
        bot.send(&format!("say {text}")).await;
        said.insert(Chat { speaker: bot.id, text }, bot.own.at);
    }
    settle(bots).await;
    let check = |bot: &mut Bot| {
        let mut heard = mem::take(&mut bot.picture.chats);
        heard.sort();
        let nearby =
            said.iter().filter(|(chat, at)| chat.speaker != bot.id && hears(bot.own.at, **at));
        assert!(nearby.map(|(chat, _)| chat).eq(&heard), "{} heard {heard:?}", bot.id);
        heard.len()
    };
    bots.iter_mut().map(check).sum()
}

#[tokio::test]
async fn every_bot_builds_the_true_picture_and_no_queue_grows() {
    let address = start_server(socket());
    let (mut bots, mut used, mut rng) = (Vec::new(), Used::default(), Rng::with_seed(7));
    for _ in 0..ROUNDS {
        fill_up(&mut bots, address, &mut used, &mut rng).await;
        play(&mut bots, &mut rng).await;
        bots.iter().for_each(check_queue);
        bots = thin_out(bots, &mut rng).await;
        assert!(bots.len() < BOTS);
        settle(&mut bots).await;
        wait_for_true_pictures(&mut bots).await;
        assert!(chat(&mut bots, &mut rng).await > BOTS / 2, "the world is too empty to prove much");
        for bot in &bots {
            check_queue(bot);
            assert_eq!(bot.errors, [""; 0]);
        }
    }
    assert!(bots.iter().map(|bot| bot.lost_datagrams).sum::<usize>() > BOTS / 2);
}

/// Has Bob send `line`, and waits until Ann has him at `at` and sees so many horses.
async fn after(bots: &mut [Bot; 2], line: &str, at: Option<Point>, horses: usize) {
    bots[1].send(line).await;
    settle(bots).await;
    // He is far away, so a tier holds his move back for up to four ticks.
    for _ in 0..4 {
        everyone_asks_who(bots).await;
    }
    let [ann, bob] = bots;
    assert_eq!(ann.picture.players().get(&bob.id).map(|bob| bob.at), at, "after {line}");
    assert_eq!(Vec::from_iter(ann.picture.horses.values()), vec![&bob.id; horses], "after {line}");
}

#[tokio::test]
async fn a_party_sees_its_members_and_their_horses_from_afar() {
    let address = start_server(socket());
    let mut bots = [Bot::connect(address).await, Bot::connect(address).await];
    for (bot, name) in bots.iter_mut().zip(["ann", "bob"]) {
        bot.log_in(name).await;
    }
    bots[0].send("party 7").await;
    after(&mut bots, "move 400 390 0", None, 0).await;
    after(&mut bots, "party 7", Some([400, 390, 0]), 0).await;
    after(&mut bots, "mount", Some([400, 390, 0]), 1).await;
    after(&mut bots, "move 300 390 50", Some([300, 390, 50]), 1).await;
    after(&mut bots, "dismount", Some([300, 390, 50]), 0).await;
    after(&mut bots, "party", None, 0).await;

    after(&mut bots, "party 7\nmount", Some([300, 390, 50]), 1).await;
    let [mut ann, mut bob] = bots;
    bob.send("logout").await;
    bob.read_until("bye").await;
    ann.who().await;
    assert_eq!(ann.picture.ids(), BTreeSet::new());
}

#[tokio::test]
async fn a_bad_request_gets_an_error_and_changes_nothing() {
    let mut bot = Bot::connect(start_server(socket())).await;
    for (line, cause) in [
        (&b"move 100 100 0\n"[..], "log in first"),
        (b"login\n", "a name has 1 to 32 bytes"),
        (b"login ann\r\nlogin bob\n", "logged in already"),
        (b"dance\n", "try login NAME"),
        (b"move 100\n", "three whole numbers"),
        (b"move 410 100 0\n", "outside the world"),
        (b"move NaN 100 0\n", "three whole numbers"),
        (b"health 256\n", "health is 0 to 255"),
        (b"link 31\n", "100 to 1200 bytes"),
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
        bot.move_to([100, 100, 0]).await;
    }
    settle(&mut bots).await;
    let [talker, deaf] = &mut bots;
    assert!(talker.picture.ids().contains(&deaf.id));

    let speech = format!("say {}\n", "a".repeat(64)).repeat(8);
    for _ in 0..MAX_WAITS {
        talker.send_bytes(speech.as_bytes()).await;
        if talker.who().await == 1 {
            return assert_eq!(talker.picture.ids(), BTreeSet::new());
        }
    }
    panic!("the deaf client is still there");
}
