//! The game: it gathers requests into a batch, ticks, and tells each client what it saw.

use super::{
    client::Client,
    news::{self, News},
    player::Player,
    protocol::Request,
};
use ninegrid::{Batch, Config, Engine, EntityId, Error, Grid, Query, Tier, Update};
use std::{collections::HashMap, mem, time::Duration};
use tokio::{
    net::UdpSocket,
    sync::mpsc,
    time::{MissedTickBehavior, interval},
};

const TICK: Duration = Duration::from_millis(50);
/// How far chat carries.
const EARSHOT: f32 = 30.0;

/// What a connection tells the world.
pub enum Event {
    Opened(EntityId, Client),
    Request(EntityId, Result<Request, &'static str>),
    Closed(EntityId),
}

pub struct World {
    engine: Engine,
    datagrams: UdpSocket,
    clients: HashMap<EntityId, Client>,
    /// The clients that have logged in, each of which is an entity.
    players: HashMap<EntityId, Player>,
    batch: Batch,
    news: News,
    /// They wait for the tick, so that nobody hears of a player that has not yet appeared.
    askers: Vec<EntityId>,
}

impl World {
    pub async fn start(datagrams: UdpSocket) -> Result<Self, Error> {
        let config = Config::new(Grid::new(85.0..410.0, 10, 75.0..400.0, 20)?)
            .with_report_moves(true)
            .with_tiers([Tier::new(30.0, 4)])
            .with_costs(news::costs());
        Ok(Self {
            news: News::new(config.grid()),
            engine: Engine::start(config).await?,
            datagrams,
            clients: HashMap::new(),
            players: HashMap::new(),
            batch: Batch::new(),
            askers: Vec::new(),
        })
    }

    pub async fn run(mut self, mut inbox: mpsc::Receiver<Event>) -> Result<(), Error> {
        let mut clock = interval(TICK);
        clock.set_missed_tick_behavior(MissedTickBehavior::Skip);
        loop {
            tokio::select! {
                _ = clock.tick() => self.frame().await?,
                Some(event) = inbox.recv() => self.handle(event),
            }
        }
    }

    async fn frame(&mut self) -> Result<(), Error> {
        let tick = self.engine.tick(&mut self.batch).await?;
        for rejected in tick.rejected() {
            self.send(rejected.id, format!("error {}", rejected.rejection));
        }
        self.news.encode(&tick, &self.players);
        for change in tick.changes() {
            // A player that has gone gets one last change, with nobody to send it to.
            if let Some(client) = self.clients.get_mut(&change.watcher()) {
                client.send_change(tick.number(), &change, &self.news, &self.datagrams);
            }
        }
        self.news.forget_chats();
        self.answer_askers().await?;
        self.clients.retain(|&id, client| {
            client.resend_lost(id, tick.number(), &mut self.batch);
            let stays = client.flush() && !client.is_leaving;
            if !stays && let Some(player) = self.players.remove(&id) {
                player.log_out(&mut self.batch);
            }
            stays
        });
        Ok(())
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Opened(id, client) => _ = self.clients.insert(id, client),
            Event::Request(id, _) if self.clients.get(&id).is_none_or(|it| it.is_leaving) => {}
            Event::Request(id, request) => {
                if let Err(cause) = request.and_then(|request| self.carry_out(id, request)) {
                    self.send(id, format!("error {cause}"));
                }
            }
            Event::Closed(id) => {
                if let Some(client) = self.clients.get_mut(&id) {
                    client.is_leaving = true;
                }
            }
        }
    }

    fn carry_out(&mut self, id: EntityId, request: Request) -> Result<(), &'static str> {
        let client = self.clients.get_mut(&id).expect("only a client's requests are carried out");
        let batch = &mut self.batch;
        match (request, self.players.get_mut(&id)) {
            (Request::Udp(port), _) => client.udp_port = Some(port),
            (Request::Got(tick), _) => client.acknowledge(tick),
            (Request::Link(bytes), player) => {
                client.link_bytes = bytes;
                if player.is_some() {
                    batch.set(id, Update::new().with_bandwidth(client.bandwidth()));
                }
            }
            (Request::LogOut, _) => {
                client.send("bye");
                client.is_leaving = true;
            }
            (Request::LogIn(name), None) => {
                let player = Player::log_in(id, name, client.bandwidth(), batch);
                let [x, y, z] = player.at;
                client.send(format_args!("welcome {id} {x} {y} {z}"));
                self.players.insert(id, player);
            }
            (Request::LogIn(_), Some(_)) => return Err("you are logged in already"),
            (_, None) => return Err("log in first"),
            (Request::Move(to), Some(player)) => player.move_to(to, self.engine.grid(), batch),
            (Request::Health(health), Some(player)) => player.set_health(health, batch),
            (Request::Party(party), Some(player)) => player.change_party(party, batch),
            (Request::Mount, Some(player)) => player.mount(batch)?,
            (Request::Dismount, Some(player)) => player.dismount(batch)?,
            (Request::Say(text), Some(_)) => {
                batch.signal(self.news.add_chat(id, &text), id, EARSHOT);
            }
            (Request::Who, Some(_)) => self.askers.push(id),
        }
        Ok(())
    }

    async fn answer_askers(&mut self) -> Result<(), Error> {
        let askers = mem::take(&mut self.askers);
        let queries = askers.iter().copied().map(Query::visible_to);
        let answers = self.engine.query_batch(queries).await?;
        for (&asker, seen) in askers.iter().zip(answers.iter()) {
            let ids: String = seen?.iter().map(|id| format!(" {id}")).collect();
            self.send(asker, format!("online {} around{ids}", self.players.len()));
        }
        Ok(())
    }

    fn send(&mut self, id: EntityId, line: String) {
        if let Some(client) = self.clients.get_mut(&id) {
            client.send(line);
        }
    }
}
