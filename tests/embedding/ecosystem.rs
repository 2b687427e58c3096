//! Fitting in with other crates: maths, serde, error handling and executors.

use ninegrid::*;
use std::fmt::Debug;

fn config() -> Config {
    Config::new(Grid::new(-250.0..250.0, 5, 0.1..250.3, 7).unwrap())
}

fn assert_round_trips<T>(value: &T)
where
    T: serde::Serialize + serde::de::DeserializeOwned + PartialEq + Debug,
{
    let json = serde_json::to_string(value).unwrap();
    assert_eq!(&serde_json::from_str::<T>(&json).unwrap(), value, "{json}");
}

#[test]
fn positions_come_from_arrays_tuples_and_glam() {
    let engine = BlockingEngine::start(config()).unwrap();
    let vector = glam::Vec2::new(1.5, 2.5);
    engine.add(1, [1.5, 2.5]).unwrap();
    engine.add(2, (1.5, 2.5)).unwrap();
    engine.add(3, Position::from_mint(vector)).unwrap();
    engine.add(4, mint::Vector2::from(vector)).unwrap();
    engine.add(5, mint::Point2::from(vector)).unwrap();
    for id in 1..=5 {
        let position = mint::Point2::from(engine.get(id).unwrap().position);
        assert_eq!(glam::Vec2::from(position), vector);
    }
}

#[test]
fn a_config_survives_serde() {
    assert_round_trips(&config());
    assert_round_trips(
        &config()
            .with_out_of_bounds(OutOfBounds::Clamp)
            .with_cell_margin(1.1)
            .with_radius_margin(2.2)
            .with_report_moves(true)
            .with_report_watched(true)
            .with_tiers([Tier::new(50.0, 4)])
            .with_name("east \"realm\"")
            .with_bands(3)
            .with_balance(false)
            .with_max_entities(1000)
            .with_max_events_per_tick(2000)
            .with_queue_capacity(3000),
    );
}

#[test]
fn serde_refuses_an_impossible_config() {
    let json = serde_json::to_string(&config().with_cell_margin(-1.0)).unwrap();
    let error = serde_json::from_str::<Config>(&json).unwrap_err();
    assert!(error.to_string().contains("cell_margin"), "{error}");
}

#[test]
fn every_command_survives_serde() {
    let (id, target) = (u64::MAX, 0);
    let unusual = Properties::new()
        .with_view(View::Radius(0.1))
        .with_space(7)
        .with_layers(0)
        .with_sees(6)
        .with_beacon(Beacon::Within(300.0))
        .with_limit(0)
        .with_wakes(false);
    for place in [Place::from([0.1, -2.5]), Gid(3).into()] {
        for properties in [Properties::new(), unusual] {
            assert_round_trips(&Command::Add { id, place, properties });
            let update = Update::from(properties).with_place(place);
            assert_round_trips(&Command::Set { id, update });
        }
        assert_round_trips(&Command::Move { id, place });
        assert_round_trips(&Command::Remove { id, place: Some(place) });
    }
    for update in [
        Update::new(),
        Update::new().with_beacon(None).with_limit(None),
        Update::new().with_beacon(Beacon::World).with_view(View::None),
    ] {
        assert_round_trips(&Command::Set { id, update });
    }
    assert_round_trips(&Command::Remove { id, place: None });
    assert_round_trips(&Command::Refresh { id });
    assert_round_trips(&Command::Follow { id, target });
    assert_round_trips(&Command::Unfollow { id, target });
}

/// These fail by not compiling.
const _: () = {
    const fn is_error<T: std::error::Error + Send + Sync + 'static>() {}
    is_error::<Error>();
    is_error::<ConfigError>();
    is_error::<GridError>();
    is_error::<RecvError>();
    is_error::<Rejected>();
    is_error::<Rejection>();
    is_error::<SnapshotError>();

    const fn is_shareable<T: Send + Sync + 'static>() {}
    is_shareable::<Engine>();
    is_shareable::<BlockingEngine>();
    is_shareable::<Subscription>();
    is_shareable::<Batch>();
    is_shareable::<Tick>();
    is_shareable::<Answers>();
    is_shareable::<Snapshot>();
};

/// `tokio::spawn` takes only a future that is `Send`, and this one awaits every call.
#[tokio::test]
async fn every_call_can_run_in_a_spawned_task() {
    let task = async {
        let engine = Engine::start(config()).await?;
        let mut ticks = engine.subscribe(1).await?;
        engine.add(1, [1.0, 1.0]).await?;
        engine.add_with(2, [2.0, 2.0], Properties::new()).await?;
        engine.move_to(2, [3.0, 3.0]).await?;
        engine.set(2, Update::new().with_limit(5)).await?;
        engine.follow(1, 2).await?;
        engine.unfollow(1, 2).await?;
        engine.refresh(1).await?;
        engine.apply(Batch::new().add(3, [4.0, 4.0])).await?;
        engine.submit(Batch::new().add(4, [5.0, 5.0])).await?;
        engine.remove(3).await?;
        engine.remove_at(4, [5.0, 5.0]).await?;
        engine.tick(&mut Batch::new()).await?;
        assert_eq!(ticks.recv().await?.enters(), 2);
        engine.get(1).await?;
        engine.nine_grid_at([1.0, 1.0]).await?;
        engine.query(Query::visible_to(1)).await?;
        engine.query_batch([Query::watchers_of(1)]).await?;
        engine.dump().await?;
        engine.dump_cell(Gid(0), 0).await?;
        engine.stats().await?;
        let restored = Engine::restore(config(), engine.snapshot().await?).await?;
        assert_eq!(restored.picture().await?.enters(), 2);
        engine.shutdown().await?;
        Ok::<_, Box<dyn std::error::Error + Send + Sync>>(())
    };
    tokio::spawn(task).await.unwrap().unwrap();
}

#[test]
#[cfg(feature = "nats")]
fn a_serialised_config_has_no_credentials() {
    use ninegrid::Nats;
    let bare = || Nats::new("nats://127.0.0.1:1,tls://127.0.0.1:2").with_deadline_ms(500);
    let in_url = Nats::new("nats://ann:hunter2@127.0.0.1:1, tls://ann:hunter2@127.0.0.1:2");
    for nats in [
        bare().with_user_and_password("ann", "hunter2"),
        bare().with_token("hunter2"),
        in_url.with_deadline_ms(500),
    ] {
        let text = toml::to_string(&config().with_nats(nats)).unwrap();
        assert_eq!(Config::from_toml(&text).unwrap(), config().with_nats(bare()), "{text}");
    }
    assert_round_trips(&config().with_nats(bare().with_credentials_file("game.creds")));
    let refusal = serde_json::to_string(&Nats::new("http://hunter2@127.0.0.1")).unwrap_err();
    assert!(!refusal.to_string().contains("hunter2"));
}
