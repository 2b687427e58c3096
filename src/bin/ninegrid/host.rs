//! `ninegrid host`, and the flags that name a NATS server.

use crate::say;
use anyhow::{Context, bail};
use ninegrid::{Host, Nats};
use std::{env, fs, io, net::SocketAddr, path::PathBuf, process::ExitCode};

#[derive(clap::Args)]
#[command(mut_arg("nats", |url| url.required(true)))]
pub struct Args {
    /// What metrics and logs call this host [default: the machine's name and the process id]
    #[arg(long)]
    name: Option<String>,
    /// Serves Prometheus metrics at http://ADDR/metrics
    #[arg(long, value_name = "ADDR")]
    metrics: Option<SocketAddr>,
    #[command(flatten)]
    server: ServerArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let nats = args.server.settings()?.context("a host needs --nats URL")?;
    let name = args.name.unwrap_or_else(default_name);
    if let Some(address) = args.metrics {
        ninegrid::telemetry::serve(address)?;
    }
    let _host = Host::start(nats, &name)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let stop = stop_signal()?;
        say(format_args!("host {name} is ready; Ctrl-C stops it"));
        stop.await;
        Ok(ExitCode::SUCCESS)
    })
}

fn default_name() -> String {
    let machine = fs::read_to_string("/etc/hostname").or_else(|_| env::var("COMPUTERNAME"));
    format!("{:.64}-{}", machine.as_deref().map_or("host", str::trim), std::process::id())
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}

/// The flags that put a world's bands on hosts.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "NATS")]
pub struct NatsArgs {
    #[command(flatten)]
    server: ServerArgs,
    /// How long a host may be silent before its bands are rebuilt elsewhere [default: 2000]
    #[arg(long, value_name = "MS", requires = "nats")]
    nats_deadline_ms: Option<u32>,
}

impl NatsArgs {
    /// `None` without `--nats`.
    pub fn settings(&self) -> anyhow::Result<Option<Nats>> {
        Ok(self.server.settings()?.map(|nats| match self.nats_deadline_ms {
            Some(deadline_ms) => nats.with_deadline_ms(deadline_ms),
            None => nats,
        }))
    }
}

// Has no `Debug`, as it holds secrets.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "NATS")]
struct ServerArgs {
    /// The NATS server through which worlds and hosts meet: nats://HOST:PORT or tls://HOST:PORT
    #[arg(long, value_name = "URL")]
    nats: Option<String>,
    /// Logs in as this user
    #[arg(long, value_name = "USER", requires = "nats")]
    nats_user: Option<String>,
    /// The user's password. NINEGRID_NATS_PASSWORD keeps it out of the process list
    #[arg(long, value_name = "PASSWORD", requires = "nats_user", allow_hyphen_values = true)]
    nats_password: Option<String>,
    /// Logs in with a token. NINEGRID_NATS_TOKEN keeps it out of the process list
    #[arg(long, value_name = "TOKEN", requires = "nats", allow_hyphen_values = true)]
    nats_token: Option<String>,
    /// Logs in with a .creds file
    #[arg(long, value_name = "FILE", requires = "nats")]
    nats_credentials_file: Option<PathBuf>,
    /// Logs in with a file that holds an NKey seed
    #[arg(long, value_name = "FILE", requires = "nats")]
    nats_nkey_file: Option<PathBuf>,
    /// Insists on TLS, and trusts the authorities in this PEM file
    #[arg(long, value_name = "FILE", requires = "nats")]
    nats_tls_ca_file: Option<PathBuf>,
    /// Insists on TLS, and shows the server this PEM certificate
    #[arg(long, value_name = "FILE", requires_all = ["nats", "nats_tls_key_file"])]
    nats_tls_cert_file: Option<PathBuf>,
    /// The certificate's PEM key
    #[arg(long, value_name = "FILE", requires = "nats_tls_cert_file")]
    nats_tls_key_file: Option<PathBuf>,
}

impl ServerArgs {
    fn settings(&self) -> anyhow::Result<Option<Nats>> {
        let Some(mut nats) = self.nats.as_ref().map(Nats::new) else { return Ok(None) };
        if let Some(user) = &self.nats_user {
            let password = secret(&self.nats_password, "NINEGRID_NATS_PASSWORD")?
                .context("--nats-user needs --nats-password or NINEGRID_NATS_PASSWORD")?;
            nats = nats.with_user_and_password(user, password);
        }
        if let Some(token) = secret(&self.nats_token, "NINEGRID_NATS_TOKEN")? {
            nats = nats.with_token(token);
        }
        if let Some(path) = &self.nats_credentials_file {
            nats = nats.with_credentials_file(path);
        }
        if let Some(path) = &self.nats_nkey_file {
            nats = nats.with_nkey_file(path);
        }
        if let Some(path) = &self.nats_tls_ca_file {
            nats = nats.with_tls_ca_file(path);
        }
        if let (Some(cert), Some(key)) = (&self.nats_tls_cert_file, &self.nats_tls_key_file) {
            nats = nats.with_tls_cert_and_key_files(cert, key);
        }
        Ok(Some(nats))
    }
}

fn secret(flag: &Option<String>, variable: &str) -> anyhow::Result<Option<String>> {
    match (flag, env::var(variable)) {
        (Some(secret), _) => Ok(Some(secret.clone())),
        (None, Ok(secret)) => Ok(Some(secret).filter(|secret| !secret.is_empty())),
        (None, Err(env::VarError::NotPresent)) => Ok(None),
        // This error would quote the value.
        (None, Err(env::VarError::NotUnicode(_))) => bail!("{variable} is not UTF-8"),
    }
}
