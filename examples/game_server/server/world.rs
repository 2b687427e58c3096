//! The game: it gathers requests into a batch, ticks, and tells each client what it saw.

use super::{
    player::{Player, is_horse},
    protocol::{Message, Request},
};
use ninegrid::{Batch, Config, Engine, EntityId, Error, Grid, Position, Query, Tick};
use std::{collections::HashMap, fmt::Write, mem, time::Duration};
use tokio::{
    sync::mpsc,
    time::{MissedTickBehavior, interval},
};

const TICK: Duration = Duration::from_millis(50);

/// What a connection tells the world.
pub enum Event {
    /// A new client, and where to send it each tick's lines.
    Opened(EntityId, mpsc::Sender<String>),
    Request(EntityId, Result<Request, &'static str>),
    Closed(EntityId),
}

struct Client {
    outbox: mpsc::Sender<String>,
    /// What it will be sent at the end of this tick.
    lines: String,
    /// It stays until the end of this tick, so that its last requests are still carried out.
    is_leaving: bool,
}

pub struct World {
    engine: Engine,
    clients: HashMap<EntityId, Client>,
    /// The clients that have logged in, each of which is an entity.
    players: HashMap<EntityId, Player>,
    batch: Batch,
    /// Both wait for the tick, so that nobody hears of a player that has not yet appeared.
    chats: Vec<(EntityId, String)>,
    askers: Vec<EntityId>,
}

impl World {
    pub async fn start() -> Result<Self, Error> {
        let grid = Grid::new(85.0..410.0, 10, 75.0..400.0, 20)?;
        Ok(Self {
            engine: Engine::start(Config::new(grid).with_report_moves(true)).await?,
            clients: HashMap::new(),
            players: HashMap::new(),
            batch: Batch::new(),
            chats: Vec::new(),
            askers: Vec::new(),
        })
    }

    pub async fn run(mut self, mut inbox: mpsc::Receiver<Event>) -> Result<(), Error> {
        let mut clock = interval(TICK);
        clock.set_missed_tick_behavior(MissedTickBehavior::Skip);
        loop {
            tokio::select! {
                _ = clock.tick() => self.tick().await?,
                Some(event) = inbox.recv() => self.handle(event),
            }
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Opened(id, outbox) => {
                self.clients.insert(id, Client { outbox, lines: String::new(), is_leaving: false });
            }
            Event::Request(id, _) if self.clients.get(&id).is_none_or(|it| it.is_leaving) => {}
            Event::Request(id, request) => {
                if let Err(cause) = request.and_then(|request| self.carry_out(id, request)) {
                    self.send(id, Message::Error(&cause));
                }
            }
            Event::Closed(id) => self.let_go(id),
        }
    }

    fn carry_out(&mut self, id: EntityId, request: Request) -> Result<(), &'static str> {
        let batch = &mut self.batch;
        match (request, self.players.get_mut(&id)) {
            (Request::LogOut, _) => {
                self.send(id, Message::Bye);
                self.let_go(id);
            }
            (Request::LogIn(name), None) => {
                let at = spawn_point();
                self.players.insert(id, Player::log_in(id, name, at, batch));
                self.send(id, Message::Welcome(id, at));
            }
            (Request::LogIn(_), Some(_)) => return Err("you are logged in already"),
            (_, None) => return Err("log in first"),
            (Request::Move(to), Some(player)) => player.move_to(to, self.engine.grid(), batch),
            (Request::Party(party), Some(player)) => player.change_party(party, batch),
            (Request::Mount, Some(player)) => player.mount(batch)?,
            (Request::Dismount, Some(player)) => player.dismount(batch)?,
            (Request::Say(text), Some(_)) => self.chats.push((id, text)),
            (Request::Who, Some(_)) => self.askers.push(id),
        }
        Ok(())
    }

    async fn tick(&mut self) -> Result<(), Error> {
        let tick = self.engine.tick(&mut self.batch).await?;
        self.send_changes(&tick);
        self.send_chats().await?;
        self.answer_askers().await?;
        self.flush();
        Ok(())
    }

    fn send_changes(&mut self, tick: &Tick) {
        for rejected in tick.rejected() {
            self.send(rejected.id, Message::Error(&rejected.rejection));
        }
        for change in tick.changes() {
            // A player that has gone gets one last change, with nobody to send it to.
            let Some(client) = self.clients.get_mut(&change.watcher()) else { continue };
            for &id in change.left() {
                client.send(Message::Vanish(id));
            }
            for (&id, &at) in change.entered().iter().zip(change.entered_positions()) {
                let name = if is_horse(id) { "horse" } else { &self.players[&id].name };
                client.send(Message::Appear(id, at, name));
            }
            for (&id, &at) in change.moved().iter().zip(change.moved_positions()) {
                client.send(Message::Moved(id, at));
            }
        }
    }

    async fn send_chats(&mut self) -> Result<(), Error> {
        let chats = mem::take(&mut self.chats);
        let queries: Vec<_> = chats.iter().map(|&(id, _)| Query::watchers_of(id)).collect();
        let answers = self.engine.query_batch(queries).await?;
        for ((speaker, text), listeners) in chats.iter().zip(answers.iter()) {
            for listener in listeners?.iter() {
                self.send(listener, Message::Chat(*speaker, text));
            }
        }
        Ok(())
    }

    async fn answer_askers(&mut self) -> Result<(), Error> {
        let askers = mem::take(&mut self.askers);
        let queries = askers.iter().copied().map(Query::visible_to);
        let answers = self.engine.query_batch(queries).await?;
        for (&asker, seen) in askers.iter().zip(answers.iter()) {
            let ids = &seen?.to_vec();
            self.send(asker, Message::Around { online: self.players.len(), ids });
        }
        Ok(())
    }

    /// Hands each client its lines, and drops those that are leaving or can't keep up. A client that
    /// missed a line would have a wrong picture for good.
    fn flush(&mut self) {
        self.clients.retain(|id, client| {
            let lines = mem::take(&mut client.lines);
            let keeps_up = lines.is_empty() || client.outbox.try_send(lines).is_ok();
            let stays = keeps_up && !client.is_leaving;
            if !stays && let Some(player) = self.players.remove(id) {
                player.log_out(&mut self.batch);
            }
            stays
        });
    }

    fn send(&mut self, id: EntityId, message: Message) {
        if let Some(client) = self.clients.get_mut(&id) {
            client.send(message);
        }
    }

    fn let_go(&mut self, id: EntityId) {
        if let Some(client) = self.clients.get_mut(&id) {
            client.is_leaving = true;
        }
    }
}

impl Client {
    fn send(&mut self, message: Message) {
        writeln!(self.lines, "{message}").expect("a string takes any text");
    }
}

/// Somewhere in the town square, close enough for newcomers to meet.
fn spawn_point() -> Position {
    Position::new(fastrand::u16(160..180).into(), fastrand::u16(130..150).into())
}
