//! The coordinator actor.

use super::{
    driver::Driver,
    gate::{COORDINATOR_DIED, Gate, Mail},
    links::{Hosts, Links},
    local::Local,
    seat::Seat,
};
use crate::{coordinator::Coordinator, model::error::Error};
use ractor::{Actor, ActorProcessingErr, ActorRef, SupervisionEvent};
use std::sync::Arc;

/// Runs an engine on the current runtime until it is shut down or fails. Calls `started` once it
/// accepts calls.
pub(crate) async fn run(
    coordinator: Coordinator,
    hosts: Option<Box<dyn Hosts>>,
    gate: Arc<Gate>,
    seat: Arc<Seat>,
    started: impl FnOnce(),
) {
    let actor = CoordinatorActor { seat, gate: gate.clone() };
    let Ok((coordinator, task)) = Actor::spawn(None, actor, (coordinator, hosts)).await else {
        gate.fail(Error::failed(COORDINATOR_DIED));
        return;
    };
    gate.open(coordinator);
    started();
    if task.await.is_err() || !gate.has_stopped_well() {
        let error = gate.fail(Error::failed(COORDINATOR_DIED));
        tracing::error!(%error, "the engine has ended");
    }
}

struct CoordinatorActor {
    seat: Arc<Seat>,
    gate: Arc<Gate>,
}

type Myself = ActorRef<Local<Mail>>;
type Arguments = (Coordinator, Option<Box<dyn Hosts>>);

#[ractor::actor(message = Local<Mail>, arguments = Arguments)]
impl CoordinatorActor {
    async fn pre_start(&self, myself: Myself, start: Arguments) -> Result<(), ActorProcessingErr> {
        let (coordinator, hosts) = start;
        let metrics = self.gate.metrics.clone();
        let links = Links::start(coordinator.config(), hosts, metrics, myself.get_cell()).await;
        let links = links.map_err(|error| self.gate.fail(error))?;
        *self.seat.0.lock().await = Some(Driver::new(coordinator, links, self.gate.clone()));
        Ok(())
    }

    #[ractor::message(Local(mail))]
    async fn take(
        &self,
        myself: ActorRef<Local<Mail>>,
        mail: Mail,
    ) -> Result<(), ActorProcessingErr> {
        let mut seat = self.seat.0.lock().await;
        match (mail, &mut *seat) {
            (Mail::Call(envelope), Some(driver)) => driver.take(envelope).await?,
            _ => {
                *seat = None;
                myself.stop(None);
            }
        }
        Ok(())
    }

    /// A band's failure shows as a missing reply, and is mended there. This only logs its cause.
    async fn handle_supervisor_evt(
        &self,
        _: Myself,
        event: SupervisionEvent,
        _: &mut (),
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorFailed(_, cause) = event {
            tracing::warn!(%cause, "a band stopped");
        }
        Ok(())
    }

    /// Not run after a panic or an error.
    async fn post_stop(&self, _: Myself, _: &mut ()) -> Result<(), ActorProcessingErr> {
        self.gate.note_drained();
        Ok(())
    }
}
