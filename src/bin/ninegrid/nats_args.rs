//! The flags that name a NATS server, for `ninegrid host` and `ninegrid load`.

use crate::flags::WithGiven;
use anyhow::{Context, bail};
use ninegrid::Nats;
use std::{env, path::PathBuf};

// Has no `Debug`, as it holds secrets.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "NATS")]
pub struct NatsArgs {
    /// The NATS server through which worlds and hosts meet: nats://HOST:PORT or tls://HOST:PORT.
    /// Commas join several of one cluster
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
    /// Insists on TLS, and expects this name in every server's certificate
    #[arg(long, value_name = "NAME", requires = "nats")]
    nats_tls_server_name: Option<String>,
    /// Insists on TLS, and starts it at once, as a server with handshake_first needs
    #[arg(long, requires = "nats")]
    nats_tls_handshake_first: bool,
    /// How long a world waits for a silent host. Worlds and hosts leave a silent server after 30%
    /// of it [default: 2000]
    #[arg(long, value_name = "MS", requires = "nats")]
    nats_deadline_ms: Option<u32>,
}

impl NatsArgs {
    /// `None` without `--nats`.
    pub fn settings(&self) -> anyhow::Result<Option<Nats>> {
        let Some(mut nats) = self.nats.as_ref().map(Nats::new) else { return Ok(None) };
        if let Some(user) = &self.nats_user {
            let password = secret(&self.nats_password, "NINEGRID_NATS_PASSWORD")?
                .context("--nats-user needs --nats-password or NINEGRID_NATS_PASSWORD")?;
            nats = nats.with_user_and_password(user, password);
        }
        if let (Some(cert), Some(key)) = (&self.nats_tls_cert_file, &self.nats_tls_key_file) {
            nats = nats.with_tls_cert_and_key_files(cert, key);
        }
        if self.nats_tls_handshake_first {
            nats = nats.with_tls_handshake_first();
        }
        let nats = nats
            .with_given(secret(&self.nats_token, "NINEGRID_NATS_TOKEN")?, Nats::with_token)
            .with_given(self.nats_credentials_file.as_ref(), Nats::with_credentials_file)
            .with_given(self.nats_nkey_file.as_ref(), Nats::with_nkey_file)
            .with_given(self.nats_tls_ca_file.as_ref(), Nats::with_tls_ca_file)
            .with_given(self.nats_tls_server_name.as_ref(), Nats::with_tls_server_name)
            .with_given(self.nats_deadline_ms, Nats::with_deadline_ms);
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
