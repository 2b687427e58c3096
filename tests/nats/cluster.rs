//! The processes of a test. Each ends when it is dropped.

use crate::play::PATIENT_MS;
use std::{
    fs,
    io::{self, Write},
    net::{TcpListener, TcpStream},
    process::{Child, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};
use tempfile::NamedTempFile;

/// Polls until `probe` gives something. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let give_up = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < give_up, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub struct Process {
    child: Child,
    log: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let child = command.stdout(Stdio::null()).stderr(log.reopen().unwrap()).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("{command:?}: {error}")), log }
    }

    /// Whether the thread of this name has SIGPIPE blocked.
    pub fn blocks_sigpipe(&self, thread: &str) -> bool {
        const SIGPIPE: u64 = 13;
        let status = (fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap())
            .filter_map(|task| fs::read_to_string(task.ok()?.path().join("status")).ok())
            .find(|status| status.starts_with(&format!("Name:\t{thread}\n")))
            .unwrap();
        let blocked = status.lines().find_map(|line| line.strip_prefix("SigBlk:\t")).unwrap();
        u64::from_str_radix(blocked, 16).unwrap() >> (SIGPIPE - 1) & 1 == 1
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap()).into()
    }

    #[track_caller]
    pub fn wait_for_log(&self, words: &str) {
        wait_for(words, || self.log().contains(words).then_some(()));
    }

    /// Gives the exit status if the process ends first.
    pub fn wait_until_ready(&mut self) -> Result<(), ExitStatus> {
        wait_for("a process to start", || match self.child.try_wait().unwrap() {
            Some(status) => Some(Err(status)),
            None => self.log().contains(" is ready").then_some(Ok(())),
        })
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn wait(&mut self) -> ExitStatus {
        wait_for("a process to end", || self.child.try_wait().unwrap())
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            eprintln!("--- the log of process {}\n{:.4000}", self.child.id(), self.log());
        }
    }
}

/// Starts a process that listens on a port, again if something else took that port meanwhile.
fn listening(mut start: impl FnMut() -> Process) -> Process {
    wait_for("a free port", || {
        let mut process = start();
        let is_ready = process.wait_until_ready().is_ok();
        assert!(is_ready || process.log().contains("already in use"));
        is_ready.then_some(process)
    })
}

pub struct Server {
    pub port: u16,
    pub process: Process,
}

impl Server {
    /// `config` is in nats-server's own format.
    pub fn start(config: &str) -> Self {
        let mut port = 0;
        let process = Self::run(config, || {
            port = free_port();
            port
        });
        Self { port, process }
    }

    pub fn restart(&mut self, config: &str) {
        self.process.kill();
        self.process = Self::run(config, || self.port);
    }

    fn run(config: &str, mut port: impl FnMut() -> u16) -> Process {
        let file = NamedTempFile::new().unwrap();
        listening(|| {
            fs::write(&file, format!("listen: \"127.0.0.1:{}\"\n{config}\n", port())).unwrap();
            Process::spawn(Command::new("nats-server").arg("-c").arg(file.path()))
        })
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }
}

pub fn ninegrid() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ninegrid"));
    command.env_clear();
    command
}

pub struct Host {
    pub process: Process,
    name: String,
    metrics: String,
}

impl Host {
    pub fn start(url: &str, name: &str) -> Self {
        Self::with_deadline(url, name, PATIENT_MS)
    }

    pub fn with_deadline(url: &str, name: &str, deadline_ms: u32) -> Self {
        let mut metrics = String::new();
        let process = listening(|| {
            metrics = format!("127.0.0.1:{}", free_port());
            Process::spawn(ninegrid().args([
                "host",
                "--nats",
                url,
                "--nats-deadline-ms",
                &deadline_ms.to_string(),
                "--name",
                name,
                "--metrics",
                &metrics,
            ]))
        });
        Self { process, name: name.into(), metrics }
    }

    pub fn scrape(&self) -> String {
        let mut stream = TcpStream::connect(&self.metrics).unwrap();
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        io::read_to_string(stream).unwrap()
    }

    /// The value of `ninegrid_host_NAME`.
    pub fn metric(&self, name: &str) -> f64 {
        let (series, text) =
            (format!("ninegrid_host_{name}{{host=\"{}\"}} ", self.name), self.scrape());
        let value = text.lines().find_map(|line| line.strip_prefix(&series));
        value.unwrap_or_else(|| panic!("no {series} in {text}")).parse().unwrap()
    }

    pub fn wait_until_empty(&self) {
        wait_for("a host to free its bands", || (self.metric("bands") == 0.0).then_some(()));
    }
}

/// A server with the hosts `a` and `b`.
pub struct Cluster {
    pub a: Host,
    pub b: Host,
    pub server: Server,
}

impl Cluster {
    pub fn start(server_config: &str) -> Self {
        let server = Server::start(server_config);
        let [a, b] = ["a", "b"].map(|name| Host::start(&server.url(), name));
        Self { a, b, server }
    }
}
