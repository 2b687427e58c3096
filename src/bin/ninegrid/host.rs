//! `ninegrid host`: runs bands for the worlds on a NATS server.

use crate::{flags::address, nats_args::NatsArgs, say};
use anyhow::Context;
use ninegrid::Host;
use std::{env, fs, io, net::SocketAddr, process::ExitCode};

#[derive(clap::Args)]
#[command(mut_arg("nats", |url| url.required(true)))]
pub struct Args {
    /// What metrics and logs call this host [default: the machine's name and the process id]
    #[arg(long)]
    name: Option<String>,
    /// Serves Prometheus metrics at http://ADDRESS/metrics. A bare port means loopback
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    metrics: Option<SocketAddr>,
    #[command(flatten)]
    server: NatsArgs,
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
