//! Single calls, beside a bare actor's round trip.

mod harness;

use criterion::{Criterion, criterion_group, criterion_main};
use harness::{Host, scene::Command};
use ninegrid::Query;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use std::time::Duration;
use tokio::{runtime, sync::oneshot};

struct Echo;

impl Actor for Echo {
    type Msg = oneshot::Sender<()>;
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Self::Msg>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn handle(
        &self,
        _: ActorRef<Self::Msg>,
        reply: Self::Msg,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        reply.send(()).map_err(|()| "the caller has gone".into())
    }
}

/// Every call is awaited on a runtime of the host's.
fn calls(criterion: &mut Criterion) {
    let host_runtime = runtime::Builder::new_current_thread().build().unwrap();
    let other_runtime = runtime::Builder::new_multi_thread().enable_all().build().unwrap();
    let mut group = criterion.benchmark_group("call");
    for (name, runtime) in
        [("bare actor, other threads", &other_runtime), ("bare actor, same thread", &host_runtime)]
    {
        let (echo, _) = runtime.block_on(Actor::spawn(None, Echo, ())).unwrap();
        let round_trip = || async {
            let (reply, answer) = oneshot::channel();
            echo.cast(reply).unwrap();
            answer.await.unwrap();
        };
        group.bench_function(name, |b| b.iter(|| host_runtime.block_on(round_trip())));
    }

    let scene = harness::scene("open");
    let host = Host::new(scene, harness::VIEWS[1].1, harness::config(scene));
    let Command::Add { id, at, .. } = scene.commands(0)[0] else { unreachable!("step 0 adds") };
    let engine = host.engine.as_async();
    for (name, query) in [
        ("nine_grid", Query::nine_grid(at)),
        ("nine_grid across two bands", Query::nine_grid([4100.0, 4100.0])),
        ("circle", Query::circle(at, 100.0)),
        ("nearest", Query::nearest(at, 10)),
        ("visible_to", Query::visible_to(id)),
        ("watchers_of", Query::watchers_of(id)),
    ] {
        group.bench_function(name, |b| {
            b.iter(|| host_runtime.block_on(engine.query(query)).unwrap())
        });
    }
    group.bench_function("move_to", |b| {
        b.iter(|| host_runtime.block_on(engine.move_to(id, at)).unwrap())
    });
    let mut batch = ninegrid::Batch::new();
    group.bench_function("idle tick", |b| {
        b.iter(|| host_runtime.block_on(engine.tick(&mut batch)).unwrap())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(2));
    targets = calls
}
criterion_main!(benches);
