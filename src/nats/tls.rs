//! TLS to NATS. rustls panics if it has to choose its cryptography in a build with two kinds, as
//! when the host's own dependencies turn on `aws_lc_rs`. So it is never left to choose.

use super::login::file_error;
use crate::model::{nats::Nats, nats_url::Servers};
use async_nats::{
    ConnectOptions,
    rustls::{
        ClientConfig, RootCertStore,
        crypto::{CryptoProvider, ring},
    },
};
use std::{fs::File, io, path::Path};

pub(super) fn with_tls(
    mut options: ConnectOptions,
    nats: &Nats,
    servers: &Servers,
) -> io::Result<ConnectOptions> {
    let has_files = nats.tls_ca_file.is_some() || nats.tls_cert_file.is_some();
    let has_settings = nats.tls_server_name.is_some() || nats.tls_handshake_first;
    if !(has_files || has_settings || servers.insist_on_tls()) {
        return Ok(options.tls_client_config(config_if_a_server_insists()?).tls_optional());
    }
    // async-nats reads the files anew for each connection, but only with the process's default.
    // An error means that the host has set one.
    let _ = ring_provider().install_default();

    // async-nats doesn't say which file it couldn't open.
    let opens = |key, path: &Path| {
        File::open(path).map(|_| path.to_owned()).map_err(|error| file_error(key, error))
    };
    if let Some(path) = &nats.tls_ca_file {
        options = options.add_root_certificates(opens("tls_ca_file", path)?);
    }
    if let (Some(cert), Some(key)) = (&nats.tls_cert_file, &nats.tls_key_file) {
        options = options
            .add_client_certificate(opens("tls_cert_file", cert)?, opens("tls_key_file", key)?);
    }
    if let Some(name) = &nats.tls_server_name {
        options = options.tls_server_name(name);
    }
    if nats.tls_handshake_first {
        options = options.tls_first();
    }
    Ok(options)
}

/// A connection that may well stay plain sets no default, which would keep the host from setting
/// its own later.
fn config_if_a_server_insists() -> io::Result<ClientConfig> {
    let provider = CryptoProvider::get_default().cloned();
    let provider = provider.unwrap_or_else(|| ring_provider().into());
    let mut roots = RootCertStore::empty();
    // async-nats reports the store's errors if it comes to a handshake.
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let builder = ClientConfig::builder_with_provider(provider);
    let builder = builder.with_safe_default_protocol_versions().map_err(io::Error::other)?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

#[allow(deprecated, reason = "it lacks post-quantum algorithms, but the other is a large C build")]
fn ring_provider() -> CryptoProvider {
    ring::default_provider()
}
