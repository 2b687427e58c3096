//! The `[nats]` table.

use super::{error::ConfigError, nats_url::Servers, tables::setters};
use serde::{Deserialize, Serialize};
use std::{fmt, ops::RangeInclusive, path::PathBuf, time::Duration};

pub(crate) const DEADLINES_MS: RangeInclusive<u32> = 250..=600_000;

/// How to reach the NATS server through which a world finds hosts for its bands. It is the `[nats]`
/// table of a [`Config`](crate::Config), and each `with_` method sets the keys of its name.
///
/// `Debug`, `Serialize`, logs and errors never show the URL's credentials, the user, the password or
/// the token. So a config that was serialised needs its login again, unless that is in a file.
///
/// ```
/// use ninegrid::{Config, Grid, Nats};
///
/// let nats = Nats::new("tls://nats.internal:4222").with_token("hunter2");
/// let config = Config::new(Grid::new(0.0..8200.0, 82, 0.0..8200.0, 82)?).with_nats(nats);
/// assert!(!format!("{config:?}").contains("hunter2"));
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Nats {
    // Otherwise a missing `url` goes through `unquoted`, which would hide that it is missing.
    #[serde(deserialize_with = "Secret::deserialize", serialize_with = "without_login")]
    pub(crate) url: Secret,
    #[serde(serialize_with = "left_out")]
    pub(crate) user: Option<Secret>,
    #[serde(serialize_with = "left_out")]
    pub(crate) password: Option<Secret>,
    #[serde(serialize_with = "left_out")]
    pub(crate) token: Option<Secret>,
    pub(crate) credentials_file: Option<PathBuf>,
    pub(crate) nkey_file: Option<PathBuf>,
    pub(crate) tls_ca_file: Option<PathBuf>,
    pub(crate) tls_cert_file: Option<PathBuf>,
    pub(crate) tls_key_file: Option<PathBuf>,
    pub(crate) tls_server_name: Option<String>,
    #[serde(default)]
    pub(crate) tls_handshake_first: bool,
    #[serde(default = "default_deadline_ms")]
    pub(crate) deadline_ms: u32,
}

fn default_deadline_ms() -> u32 {
    2000
}

/// It has no `Serialize`, so that no field of this type is written out by oversight.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(transparent)]
pub(crate) struct Secret(#[serde(deserialize_with = "unquoted")] pub String);

/// Serde's own error would quote a password that was written as a number.
fn unquoted<'de, D: serde::Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    String::deserialize(from).map_err(|_| serde::de::Error::custom("expected a string"))
}

/// Skipping the field instead would shift those after it, in a format that has no keys.
fn left_out<S: serde::Serializer>(_: &Option<Secret>, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_none()
}

fn without_login<S: serde::Serializer>(url: &Secret, to: S) -> Result<S::Ok, S::Error> {
    match Servers::parse(&url.0).map_err(serde::ser::Error::custom)? {
        Servers { login: None, .. } => to.serialize_str(&url.0),
        Servers { addresses, .. } => to.serialize_str(&addresses.join(",")),
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<hidden>")
    }
}

impl Nats {
    /// The server at `url`: `nats://HOST:PORT`, or `tls://HOST:PORT` to insist on TLS. Either may
    /// have `USER:PASSWORD@` or `TOKEN@` before the host. Several servers of one cluster are
    /// joined by commas.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: Secret(url.into()),
            user: None,
            password: None,
            token: None,
            credentials_file: None,
            nkey_file: None,
            tls_ca_file: None,
            tls_cert_file: None,
            tls_key_file: None,
            tls_server_name: None,
            tls_handshake_first: false,
            deadline_ms: default_deadline_ms(),
        }
    }

    /// Logs in as a user.
    pub fn with_user_and_password(
        mut self,
        user: impl Into<String>,
        password: impl Into<String>,
    ) -> Self {
        (self.user, self.password) = (Some(Secret(user.into())), Some(Secret(password.into())));
        self
    }

    setters! {
        /// Logs in with a token.
        with_token(token: impl Into<String>) => token = Some(Secret(token.into()));
        /// Logs in with a `.creds` file, which holds a user's JWT and seed.
        with_credentials_file(path: impl Into<PathBuf>) => credentials_file = Some(path.into());
        /// Logs in with a file that holds an NKey seed.
        with_nkey_file(path: impl Into<PathBuf>) => nkey_file = Some(path.into());
        /// Insists on TLS, and trusts the authorities in this PEM file instead of the system's.
        with_tls_ca_file(path: impl Into<PathBuf>) => tls_ca_file = Some(path.into());
        /// Insists on TLS, and expects this name in every server's certificate, whatever its address.
        with_tls_server_name(name: impl Into<String>) => tls_server_name = Some(name.into());
        /// How long a host may be silent before its bands are rebuilt elsewhere. A host that is only
        /// busy is never silent. A server that is silent for 30% of this is left for another. From 250
        /// to 600,000; the default is 2,000.
        with_deadline_ms(deadline_ms: u32) => deadline_ms = deadline_ms;
    }

    /// Insists on TLS, and shows the server this certificate. Both files are PEM.
    pub fn with_tls_cert_and_key_files(
        mut self,
        cert: impl Into<PathBuf>,
        key: impl Into<PathBuf>,
    ) -> Self {
        (self.tls_cert_file, self.tls_key_file) = (Some(cert.into()), Some(key.into()));
        self
    }

    /// Insists on TLS, and starts it before the server has said anything. A server with
    /// `handshake_first` needs this, as does one behind a proxy that ends TLS.
    pub fn with_tls_handshake_first(mut self) -> Self {
        self.tls_handshake_first = true;
        self
    }

    pub(crate) fn deadline(&self) -> Duration {
        Duration::from_millis(self.deadline_ms.into())
    }

    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        let refuse = |problem: &str| Err(ConfigError(format!("[nats] {problem}")));
        if !DEADLINES_MS.contains(&self.deadline_ms) {
            let given = self.deadline_ms;
            let (least, most) = DEADLINES_MS.into_inner();
            return refuse(&format!("deadline_ms is {given}, but must be from {least} to {most}"));
        }
        if self.user.is_some() != self.password.is_some() {
            return refuse("user and password must be given together");
        }
        if self.tls_cert_file.is_some() != self.tls_key_file.is_some() {
            return refuse("tls_cert_file and tls_key_file must be given together");
        }
        let has_login_in_url = match Servers::parse(&self.url.0) {
            Ok(servers) => servers.login.is_some(),
            Err(problem) => return refuse(problem),
        };
        let logins = [
            ("credentials in the url", has_login_in_url),
            ("user", self.user.is_some()),
            ("token", self.token.is_some()),
            ("credentials_file", self.credentials_file.is_some()),
            ("nkey_file", self.nkey_file.is_some()),
        ];
        let given: Vec<_> = logins.iter().filter(|login| login.1).map(|login| login.0).collect();
        if given.len() > 1 {
            return refuse(&format!("has {}, but may log in only one way", given.join(" and ")));
        }
        Ok(())
    }
}
