//! A game that has ractor actors of its own, and calls the engine from one.
//! `.ci/parts/install.sh` builds it as a project outside this one.

use ninegrid::{Batch, Config, Engine, Grid};
use ractor::{Actor, ActorProcessingErr, ActorRef, RpcReplyPort};

struct Zone;

impl Actor for Zone {
    /// Asks for a tick, and for its number of enters.
    type Msg = RpcReplyPort<u64>;
    type State = Engine;
    type Arguments = Config;

    async fn pre_start(
        &self,
        _: ActorRef<Self::Msg>,
        config: Config,
    ) -> Result<Engine, ActorProcessingErr> {
        Ok(Engine::start(config).await?)
    }

    async fn handle(
        &self,
        _: ActorRef<Self::Msg>,
        reply: Self::Msg,
        engine: &mut Engine,
    ) -> Result<(), ActorProcessingErr> {
        let tick = engine.tick(Batch::new().add(1, [1.0, 1.0]).add(2, [2.0, 2.0])).await?;
        Ok(reply.send(tick.enters())?)
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let config = Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?);
    // Actor names are one registry for the whole process, in which the engine must take none.
    let (zone, _) = Actor::spawn(Some("coordinator".into()), Zone, config).await?;
    assert_eq!(zone.call(|reply| reply, None).await?.unwrap(), 2);
    assert_eq!(ractor::registry::registered(), ["coordinator"]);
    Ok(())
}
