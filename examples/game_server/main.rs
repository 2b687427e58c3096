//! A small game server on tokio, which does the whole job of a frame. Players see who is around and on
//! their floor, with their health and the ground under them. They chat, form parties and ride. Each is
//! sent no more than its link carries, and what a lost datagram held is sent again.
//!
//! Start reading at `server/world.rs`. `server/protocol.rs` lists the lines that are exchanged.
//!
//! ```sh
//! cargo run --example game_server [ADDRESS]
//! nc 127.0.0.1 8999     # in two other terminals; type `login ann`, `move 100 100 0`, `say hello`
//! ```

mod server;

use std::{env, error::Error, process::ExitCode};
use tokio::net::{TcpListener, UdpSocket};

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
    let datagrams = UdpSocket::bind((listener.local_addr()?.ip(), 0)).await?;
    println!("listening on {}", listener.local_addr()?);
    tokio::select! {
        ended = server::serve(listener, datagrams) => Ok(ended?),
        interrupted = tokio::signal::ctrl_c() => Ok(interrupted?),
    }
}
