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
    let Ok((coordinator, task)) = Actor::spawn(
        None,
        CoordinatorActor,
        (coordinator, hosts, State { seat, gate: gate.clone() }),
    )
    .await
    else {
        gate.fail(Error::failed(COORDINATOR_DIED));
        return;
    };
    gate.open(coordinator);
    started();
    if task.await.is_err() || !gate.has_drained() || gate.has_failed() {
        let error = gate.fail(Error::failed(COORDINATOR_DIED));
        tracing::error!(%error, "the engine has ended");
    }
}

struct CoordinatorActor;

struct State {
    seat: Arc<Seat>,
    gate: Arc<Gate>,
}

type Myself = ActorRef<Local<Mail>>;
type Arguments = (Coordinator, Option<Box<dyn Hosts>>, State);

#[ractor::actor(message = Local<Mail>, state = State, arguments = Arguments)]
impl CoordinatorActor {
    async fn pre_start(
        &self,
        myself: Myself,
        arguments: Arguments,
    ) -> Result<State, ActorProcessingErr> {
        let (coordinator, hosts, State { seat, gate }) = arguments;
        let links = Links::start(
            coordinator.config().clone(),
            hosts,
            gate.metrics.clone(),
            myself.get_cell(),
        )
        .await;
        let links = links.map_err(|error| gate.fail(error))?;
        *seat.0.lock().await = Some(Driver::new(coordinator, links, gate.clone()));
        Ok(State { seat, gate })
    }

    async fn handle(
        &self,
        myself: Myself,
        mail: Local<Mail>,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let mut seat = state.seat.0.lock().await;
        match (mail.0, &mut *seat) {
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
        _: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorFailed(_, cause) = event {
            tracing::warn!(%cause, "a band stopped");
        }
        Ok(())
    }

    /// Not run after a panic or an error.
    async fn post_stop(&self, _: Myself, state: &mut State) -> Result<(), ActorProcessingErr> {
        state.gate.note_drained();
        Ok(())
    }
}
