//! A small game server on tokio. Players log in, see who is around, move, chat to those who see them,
//! form parties, ride horses and log out, in lines of text over TCP. `server/protocol.rs` lists the
//! lines.
//!
//! ```sh
//! cargo run --example game_server [ADDRESS]
//! nc 127.0.0.1 8999     # in two other terminals; type `login ann`, `move 100 100`, `say hello`
//! ```

mod server;

use std::{env, error::Error, process::ExitCode};
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> ExitCode {
    let address = env::args().nth(1).unwrap_or_else(|| "127.0.0.1:8999".into());
    if let Err(error) = run(&address).await {
        eprintln!("can't serve on {address}: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

async fn run(address: &str) -> Result<(), Box<dyn Error>> {
    let listener = TcpListener::bind(address).await?;
    println!("listening on {}", listener.local_addr()?);
    tokio::select! {
        ended = server::serve(listener) => Ok(ended?),
        interrupted = tokio::signal::ctrl_c() => Ok(interrupted?),
    }
}
