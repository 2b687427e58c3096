//! The `[nats]` table.

use crate::cluster::ninegrid;
use ninegrid::{Config, Host, Nats};
use std::net::TcpListener;

const WORLD: &str =
    "world = { min_x = 0, max_x = 9, cells_x = 3, min_y = 0, max_y = 9, cells_y = 3 }";

fn parse(rest: &str) -> Result<Config, String> {
    Config::from_toml(&format!("{WORLD}\n{rest}")).map_err(|error| error.to_string())
}

#[test]
fn toml_and_code_give_the_same_config_and_debug_hides_its_secrets() {
    let table = r#"[nats]
        url = "tls://127.0.0.1"
        user = "game"
        password = "hunter2"
        tls_ca_file = "ca.pem"
        tls_server_name = "nats.test"
        tls_handshake_first = true
        deadline_ms = 500"#;
    let nats = Nats::new("tls://127.0.0.1").with_user_and_password("game", "hunter2");
    let nats = nats.with_tls_server_name("nats.test").with_tls_handshake_first();
    let config =
        parse("").unwrap().with_nats(nats.with_tls_ca_file("ca.pem").with_deadline_ms(500));
    assert_eq!(parse(table).unwrap(), config);
    let others = Nats::new("nats://game:hunter2@127.0.0.1").with_token("hunter2");
    assert!(!format!("{config:?} {others:?}").contains("hunter2"));
}

#[test]
fn the_example_config_loads() {
    let config = Config::load(concat!(env!("CARGO_MANIFEST_DIR"), "/config/nats.toml")).unwrap();
    assert_eq!(config.clone().with_nats(Nats::new("nats://127.0.0.1:4222")), config);
}

#[test]
fn a_mistake_is_named_and_its_secret_is_not() {
    for (text, problem) in [
        ("[nats]\nurl = 'a'\npassword = 31337", "line 4: expected a string in `nats.password`"),
        ("[nats]\nurl = 'a'\ntoken = x31337", "line 4"),
        ("[nats]\nurl = 'a'\ntoken = \"31337", "line 4"),
        ("[nats]\nurl = 'a'\npasword = '31337'", "unknown field `pasword`"),
        ("nats = 'nats://game:31337@a'", "line 2: `nats` must be a table"),
        ("nats = { url = 'a', token = '31337', deadline_ms = 'soon' }", "`nats.deadline_ms`"),
        ("[engine]\nnats = 'nats://game:31337@a'", "unknown field `nats`"),
        ("[nats]\ntoken = '31337'", "missing field `url`"),
        ("[nats]\nurl = 'http://game:31337@a'", "url must be one server"),
        ("[nats]\nurl = 'nats://game:x31337'", "url must be one server"),
        ("[nats]\nurl = 'nats://31337@a,nats://31338@b'", "url has different logins"),
        ("[nats]\nurl = 'nats://31337@a,b'", "url must be one server"),
        ("[nats]\nurl = 'nats://31337@a,tls://'", "url must be one server"),
        ("[nats]\nurl = ''", "url must be one server"),
        ("[nats]\nurl = 'a'\npassword = '31337'", "user and password must be given together"),
        ("[nats]\nurl = '31337@a'\ntoken = '31337'", "may log in only one way"),
        ("[nats]\nurl = 'a'\ntls_key_file = 'key'", "must be given together"),
        ("[nats]\nurl = 'a'\ndeadline_ms = 0", "deadline_ms is 0, but must be from 250 to 600000"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.contains(problem) && !error.contains("31337"), "{text}\ngave {error}");
    }
}

#[test]
fn a_hosts_name_is_checked() {
    for name in ["", "local", "two\nlines", &"n".repeat(129)] {
        let error = Host::start(Nats::new(""), name).unwrap_err();
        assert!(error.to_string().starts_with("a host's name must"), "{name:?}: {error}");
    }
}

#[test]
fn a_hosts_metrics_take_a_bare_port() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let flags = ["host", "--nats=", "--metrics", &address.port().to_string()];
    let said = String::from_utf8(ninegrid().args(flags).output().unwrap().stderr).unwrap();
    assert!(said.contains(&format!("can't serve metrics on {address}")), "{said}");
}
