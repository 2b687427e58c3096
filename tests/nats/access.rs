//! Right credentials and certificates work, wrong ones fail with the reason, and no secret shows.

use crate::{
    cluster::{Host, Process, Server, free_port, ninegrid},
    play::{CELLS, PATIENT_MS, Play, nats, placement, tiny_world},
};
use ninegrid::{BlockingEngine, Nats};
use std::{
    fs,
    process::{Command, Stdio},
};
use tempfile::TempDir;

const VIOLATION: &str = "authorization violation";

/// One way to connect, as a host is given it and as a world is.
struct Login {
    flags: Vec<String>,
    nats: Nats,
}

impl Login {
    fn at(url: &str) -> Self {
        let flags = vec![format!("--nats={url}"), format!("--nats-deadline-ms={PATIENT_MS}")];
        Self { flags, nats: nats(url, PATIENT_MS) }
    }

    fn with<const N: usize>(
        mut self,
        flags: [(&str, &str); N],
        set: impl FnOnce(Nats, [&str; N]) -> Nats,
    ) -> Self {
        self.flags.extend(flags.map(|(flag, value)| format!("--nats-{flag}={value}")));
        Self { nats: set(self.nats, flags.map(|flag| flag.1)), ..self }
    }

    fn with_handshake_first(mut self) -> Self {
        self.flags.push("--nats-tls-handshake-first".into());
        Self { nats: self.nats.with_tls_handshake_first(), ..self }
    }

    fn host(&self) -> Process {
        let mut command = ninegrid();
        Process::spawn(
            command.args(["host", "--name=a"]).args(&self.flags).env("RUST_LOG", "trace"),
        )
    }

    #[track_caller]
    fn works(self, secret: &str) {
        let mut host = self.host();
        host.wait_until_ready().unwrap();
        Play::start("small", CELLS, self.nats).finish_unharmed_on("a a a a");
        assert!(host.log().contains("async_nats") && !host.log().contains(secret));
    }

    #[track_caller]
    fn fails(self, reason: &str, secret: &str) {
        let mut host = self.host();
        assert_eq!(host.wait().code(), Some(1));
        let error = BlockingEngine::start(tiny_world(self.nats)).unwrap_err();
        for said in [host.log(), format!("{error} {error:?}")] {
            let last_words = said.lines().last().unwrap();
            assert!(last_words.contains(reason) && !said.contains(secret), "{said}");
        }
    }
}

struct Keys(TempDir);

impl Keys {
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let mut bash = Command::new("bash");
        let made =
            bash.args(["-c", include_str!("keys.sh")]).current_dir(&directory).output().unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        Self(directory)
    }

    fn path(&self, file: &str) -> String {
        self.0.path().join(file).to_str().unwrap().into()
    }

    fn nkey_server(&self) -> String {
        format!("authorization {{ users: [{{ nkey: {} }}] }}", self.text("user.public"))
    }

    fn jwt_server(&self) -> String {
        format!(
            "operator: {:?}\nresolver: MEMORY\nresolver_preload {{ {}: {:?} }}",
            self.path("operator.jwt"),
            self.text("account.public"),
            self.text("account.jwt"),
        )
    }

    fn tls_server(&self) -> String {
        let [cert, key] = ["server.pem", "server.key"].map(|file| self.path(file));
        format!("tls {{ cert_file: {cert:?}, key_file: {key:?}, timeout: 30 }}")
    }

    fn cluster_member(&self, cluster: &str) -> Server {
        Server::start(&format!("{}\ncluster {{ name: c, {cluster} }}", self.tls_server()))
    }

    fn login_by_name(&self, url: &str, name: &str) -> Login {
        Login::at(url)
            .with([("tls-ca-file", &self.path("ca.pem"))], |nats, [ca]| nats.with_tls_ca_file(ca))
            .with([("tls-server-name", name)], |nats, [name]| nats.with_tls_server_name(name))
    }

    fn text(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_user_and_password() {
    let server = Server::start(r#"authorization { user: "game", password: "hunter2@/" }"#);
    let as_game = |password| {
        Login::at(&server.url())
            .with([("user", "game"), ("password", password)], |nats, [user, password]| {
                nats.with_user_and_password(user, password)
            })
    };
    let in_url = |info| Login::at(&format!("nats://{info}@127.0.0.1:{}", server.port));
    as_game("hunter2@/").works("hunter2");
    in_url("game:hunter2%40%2F").works("hunter2");
    as_game("hunter3").fails(VIOLATION, "hunter3");
    in_url("game:hunter3#@/").fails(VIOLATION, "hunter3");
    Login::at(&server.url()).fails(VIOLATION, "hunter2");
}

#[test]
#[ignore = "needs nats-server"]
fn a_token() {
    let server = Server::start(r#"authorization { token: "hunter2" }"#);
    let with_token = |token| {
        Login::at(&server.url()).with([("token", token)], |nats, [token]| nats.with_token(token))
    };
    with_token("hunter2").works("hunter2");
    Login::at(&format!("hunter2@127.0.0.1:{}", server.port)).works("hunter2");
    with_token("hunter3").fails(VIOLATION, "hunter3");

    let mut command = ninegrid();
    command.args(["host", "--nats", &server.url()]).env("NINEGRID_NATS_TOKEN", "hunter2");
    Process::spawn(&mut command).wait_until_ready().unwrap();
    let help = command.arg("--help").stdout(Stdio::piped()).output().unwrap().stdout;
    let help = String::from_utf8(help).unwrap();
    assert!(help.contains("--nats-token") && !help.contains("hunter2"));
}

#[test]
#[ignore = "needs nats-server"]
fn the_load_test_runs_on_hosts_and_shows_no_password() {
    let server = Server::start(r#"authorization { user: "game", password: "hunter2" }"#);
    let url = format!("nats://game:hunter2@127.0.0.1:{}", server.port);
    let (host, directory) = (Host::start(&url, "a"), TempDir::new().unwrap());
    let mut load = ninegrid();
    load.args(["load", "--scene=small", "--ticks=10", "--unpaced", "--json", "--report=run.html"]);
    load.args(["--nats", &url, "--nats-deadline-ms=60000"]).env("RUST_LOG", "trace");
    let ran = load.current_dir(&directory).output().unwrap();
    let result: serde_json::Value = serde_json::from_slice(&ran.stdout).unwrap();
    assert_eq!(result["digest"], "ebb79157475abd80");
    assert!(host.metric("requests_total") >= 20.0);
    for output in [ran.stdout, ran.stderr, fs::read(directory.path().join("run.html")).unwrap()] {
        assert!(!String::from_utf8_lossy(&output).contains("hunter2"));
    }
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn an_nkey() {
    let keys = Keys::new();
    let server = Server::start(&keys.nkey_server());
    let with_file = |path: &str| {
        Login::at(&server.url())
            .with([("nkey-file", path)], |nats, [path]| nats.with_nkey_file(path))
    };
    let seed = keys.text("user.seed");
    with_file(&keys.path("user.seed")).works(&seed);
    with_file(&keys.path("other-user.seed")).fails(VIOLATION, &keys.text("other-user.seed"));
    with_file(&keys.path("user.creds")).fails("must hold an NKey seed", &seed);
    with_file(&seed).fails("nkey_file can't be read", &seed);
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn a_credentials_file() {
    let keys = Keys::new();
    let server = Server::start(&keys.jwt_server());
    let with_file = |file| {
        Login::at(&server.url()).with([("credentials-file", &keys.path(file))], |nats, [path]| {
            nats.with_credentials_file(path)
        })
    };
    with_file("user.creds").works(&keys.text("user.seed"));
    with_file("other-user.creds").fails(VIOLATION, &keys.text("other-user.seed"));
    with_file("user.seed").fails("holds no user JWT", &keys.text("user.seed"));
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn tls_with_a_client_certificate() {
    let keys = Keys::new();
    let [cert, key, ca] = ["server.pem", "server.key", "ca.pem"].map(|file| keys.path(file));
    let server = Server::start(&format!(
        "tls {{ cert_file: {cert:?}, key_file: {key:?}, ca_file: {ca:?}, verify: true, timeout: 30 }}"
    ));
    let login = |server: &Server, ca, client| {
        let [cert, key] = ["pem", "key"].map(|kind| keys.path(&format!("{client}.{kind}")));
        Login::at(&server.url())
            .with([("tls-ca-file", &keys.path(ca))], |nats, [ca]| nats.with_tls_ca_file(ca))
            .with([("tls-cert-file", &cert), ("tls-key-file", &key)], |nats, [cert, key]| {
                nats.with_tls_cert_and_key_files(cert, key)
            })
    };
    let key = keys.text("client.key");
    let secret = key.lines().nth(2).unwrap();
    login(&server, "ca.pem", "client").works(secret);
    login(&server, "other-ca.pem", "client").fails("UnknownIssuer", secret);
    login(&server, "ca.pem", "other-client").fails("can't connect", secret);
    login(&server, "missing.pem", "client").fails("tls_ca_file can't be read", secret);
    login(&Server::start(""), "ca.pem", "client").fails("does not offer it", secret);
}

/// To a client, a proxy that ends TLS is the same as a server with `handshake_first`, which
/// nats-server lacks before 2.10.4.
#[test]
#[ignore = "needs nats-server, openssl and socat"]
fn tls_before_the_servers_greeting() {
    let (keys, server, port) = (Keys::new(), Server::start(""), free_port());
    let [cert, key] = ["server.pem", "server.key"].map(|file| keys.path(file));
    let proxy = Process::spawn(Command::new("socat").args([
        "-dd",
        &format!(
            "OPENSSL-LISTEN:{port},bind=127.0.0.1,fork,nodelay,verify=0,cert={cert},key={key}"
        ),
        &format!("TCP:127.0.0.1:{},nodelay", server.port),
    ]));
    proxy.wait_for_log("listening on");
    let login = |port| keys.login_by_name(&format!("nats://127.0.0.1:{port}"), "nats.test");
    login(port).with_handshake_first().works("PRIVATE KEY");
    login(port).fails("needs tls_handshake_first", "PRIVATE KEY");

    let greets_first = Server::start(&keys.tls_server());
    let login = login(greets_first.port).with_handshake_first();
    login.fails("needs a server with `handshake_first`", "PRIVATE KEY");
}

/// Logs in to a server at which the user has these permissions.
fn restricted(permissions: &str) -> (Server, Login) {
    let server = Server::start(&format!(
        "authorization {{ users: [{{ user: game, password: hunter2, permissions {{ {permissions} }} }}] }}"
    ));
    let login = Login::at(&format!("game:hunter2@127.0.0.1:{}", server.port));
    (server, login)
}

#[test]
#[ignore = "needs nats-server"]
fn a_user_who_lacks_any_permission_is_told_which() {
    for (permissions, reason) in [
        (r#"publish: "chat.>""#, r#"Publish to "ninegrid."#),
        (r#"subscribe: "ninegrid.hosts""#, r#"Subscription to "ninegrid.node."#),
        (r#"publish: "ninegrid.node.*", subscribe: "ninegrid.node.*""#, r#"to "ninegrid.hosts""#),
    ] {
        let (_server, login) = restricted(permissions);
        login.fails(reason, "hunter2");
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_host_need_not_be_allowed_to_call_the_roll() {
    let (_server, login) = restricted(r#"publish: "ninegrid.node.*""#);
    login.host().wait_until_ready().unwrap();
}

#[test]
fn a_server_that_is_not_there() {
    let address = format!("127.0.0.1:{}", free_port());
    Login::at(&format!("nats://game:hunter2@{address}"))
        .fails(&format!("{address}: can't connect"), "hunter2");
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn a_replaced_login_file_is_used_for_the_next_connection() {
    let (old, new) = (Keys::new(), Keys::new());
    let survives =
        |config: fn(&Keys) -> String, flag: &str, file, set: fn(Nats, String) -> Nats| {
            let mut server = Server::start(&config(&old));
            let flags = ["host", "--name=a", "--nats", &server.url(), flag, &old.path(file)];
            let mut host = Process::spawn(ninegrid().args(flags));
            host.wait_until_ready().unwrap();
            fs::copy(new.path(file), old.path(file)).unwrap();
            server.restart(&config(&new));
            let nats = set(nats(&server.url(), PATIENT_MS), new.path(file));
            Play::start("small", CELLS, nats).finish_unharmed_on("a a a a");
        };
    survives(Keys::nkey_server, "--nats-nkey-file", "user.seed", Nats::with_nkey_file);
    survives(
        Keys::jwt_server,
        "--nats-credentials-file",
        "user.creds",
        Nats::with_credentials_file,
    );
}

#[test]
#[ignore = "needs nats-server"]
fn any_server_of_a_list_will_do() {
    let [mut gone, there] =
        [(); 2].map(|()| Server::start(r#"authorization { token: "hunter,2" }"#));
    gone.process.kill();
    let [gone, there] = [&gone, &there].map(|server| format!("127.0.0.1:{}", server.port));
    Login::at(&format!("nats://hunter,2@{gone}, nats://{there}")).works("hunter");
    Login::at(&format!("hunter,2@{there},nats://hunter,2@{gone}")).works("hunter");
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn with_a_server_name_tls_fails_over_to_a_server_that_joined_the_cluster() {
    let (keys, route) = (Keys::new(), free_port());
    let mut first = keys.cluster_member(&format!(r#"listen: "127.0.0.1:{route}""#));
    let login = |name| keys.login_by_name(&first.url(), name);
    login("other.test").fails(r#"is not valid for "other.test""#, "PRIVATE KEY");

    let login = login("nats.test");
    let mut host = login.host();
    host.wait_until_ready().unwrap();
    let mut play = Play::start("small", CELLS, login.nats);
    // Before 2.12, a server tells a TLS client only of the servers that join after it connected.
    let _second = keys.cluster_member(&format!(
        r#"listen: "127.0.0.1:-1", routes: ["nats://127.0.0.1:{route}"]"#
    ));
    host.wait_for_log("adding discovered server");
    play.through(4);
    first.process.kill();
    play.finish();
    assert_eq!(placement(&play.engine), "a a a a");
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn tls_fails_over_to_the_rest_of_a_list() {
    let keys = Keys::new();
    let (mut first, port) = (Server::start(&keys.tls_server()), free_port());
    let login = keys.login_by_name(&format!("{},tls://127.0.0.1:{port}", first.url()), "nats.test");
    let mut host = login.host();
    host.wait_until_ready().unwrap();
    let mut play = Play::start("small", CELLS, login.nats);
    play.through(4);
    // The second starts once the first is gone, so nothing but the list can have told of it.
    first.process.kill();
    first.port = port;
    first.restart(&keys.tls_server());
    play.finish();
    assert_eq!(placement(&play.engine), "a a a a");
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn the_systems_authorities_are_trusted_whichever_side_insists_on_tls() {
    let keys = Keys::new();
    let server = Server::start(&keys.tls_server());
    for scheme in ["nats", "tls"] {
        let url = format!("{scheme}://127.0.0.1:{}", server.port);
        let trusting = |ca| {
            let mut command = ninegrid();
            Process::spawn(
                command.args(["host", "--nats", &url]).env("SSL_CERT_FILE", keys.path(ca)),
            )
        };
        trusting("ca.pem").wait_until_ready().unwrap();
        let mut host = trusting("other-ca.pem");
        assert!(host.wait().code() == Some(1) && host.log().contains("UnknownIssuer"));
    }
}
