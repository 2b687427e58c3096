//! Logs in to NATS, and lets no credential into an error.

use crate::model::{nats::Nats, nats_url::Servers};
use async_nats::{Auth, AuthError, ConnectOptions};
use nkeys::KeyPair;
use percent_encoding::percent_decode_str;
use std::{
    fmt::Display,
    fs::File,
    future,
    io::{self, Read},
    path::Path,
    sync::{Mutex, PoisonError},
};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// `{"` in base64.
const JWT_START: &str = "eyJ";

/// Valid settings have at most one way to log in.
pub(super) fn options(nats: &Nats, servers: &Servers) -> io::Result<ConnectOptions> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Ok(if let Some(login) = &servers.login {
        match login.split_once(':') {
            Some((user, password)) => {
                ConnectOptions::with_user_and_password(decoded(user), decoded(password))
            }
            None => ConnectOptions::with_token(decoded(login)),
        }
    } else if let (Some(user), Some(password)) = (&nats.user, &nats.password) {
        ConnectOptions::with_user_and_password(user.0.clone(), password.0.clone())
    } else if let Some(token) = &nats.token {
        ConnectOptions::with_token(token.0.clone())
    } else if let Some(path) = &nats.credentials_file {
        from_file(path, load_credentials)?
    } else if let Some(path) = &nats.nkey_file {
        from_file(path, load_nkey)?
    } else {
        ConnectOptions::new()
    })
}

/// What a file holds. It signs the server's nonce.
struct Identity {
    pair: KeyPair,
    jwt: Option<String>,
}

impl Identity {
    fn sign(&self, nonce: &[u8]) -> Result<Auth, AuthError> {
        let mut auth = Auth::new();
        auth.signature = Some(self.pair.sign(nonce).map_err(AuthError::new)?);
        auth.nkey = self.jwt.is_none().then(|| self.pair.public_key());
        auth.jwt = self.jwt.clone();
        Ok(auth)
    }
}

/// Loads the file for each connection, as logins expire and are replaced. One that has gone, or is
/// a pipe, leaves the last identity in use.
fn from_file(path: &Path, load: fn(&Path) -> io::Result<Identity>) -> io::Result<ConnectOptions> {
    let (last, path) = (Mutex::new(load(path)?), path.to_owned());
    Ok(ConnectOptions::with_auth_callback(move |nonce| {
        let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
        match path.is_file().then(|| load(&path)) {
            Some(Ok(identity)) => *last = identity,
            Some(Err(error)) => tracing::warn!(%error, "logging in to NATS as before"),
            None => {}
        }
        future::ready(last.sign(&nonce))
    }))
}

fn load_credentials(path: &Path) -> io::Result<Identity> {
    const KEY: &str = "credentials_file";
    let text = read(KEY, path)?;
    let jwt = text.lines().find(|line| line.starts_with(JWT_START));
    let pair = text.lines().find_map(|line| KeyPair::from_seed(line).ok());
    let (jwt, pair) =
        jwt.zip(pair).ok_or_else(|| file_error(KEY, "it holds no user JWT and seed"))?;
    Ok(Identity { pair, jwt: Some(jwt.into()) })
}

fn load_nkey(path: &Path) -> io::Result<Identity> {
    const KEY: &str = "nkey_file";
    let pair = KeyPair::from_seed(read(KEY, path)?.trim())
        .map_err(|_| file_error(KEY, "it must hold an NKey seed and nothing else"))?;
    Ok(Identity { pair, jwt: None })
}

fn read(key: &str, path: &Path) -> io::Result<String> {
    File::open(path)
        .and_then(|file| io::read_to_string(file.take(MAX_FILE_BYTES)))
        .map_err(|error| file_error(key, error))
}

/// Leaves the path out, as it is a common slip to give a seed or key in place of its file.
pub(super) fn file_error(key: &str, problem: impl Display) -> io::Error {
    io::Error::other(format!("[nats] {key} can't be read: {problem}"))
}
