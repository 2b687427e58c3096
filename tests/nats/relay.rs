//! A proxy in front of a test's NATS server, which mistreats what its clients publish.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::Arc,
    thread,
};

#[derive(Clone, Copy)]
pub enum Fate {
    Pass,
    Lose,
    Repeat,
    /// It is held until this many more have been published.
    Delay(usize),
    /// Both passed on and delayed.
    RepeatLater(usize),
    Damage,
}

/// Returns the relay's URL. `fate` is given each message's size.
pub fn relay(server_port: u16, fate: impl Fn(usize) -> Fate + Send + Sync + 'static) -> String {
    let (listener, fate) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(fate));
    let url = format!("nats://{}", listener.local_addr().unwrap());
    thread::spawn(move || -> io::Result<()> {
        loop {
            let (client, server) =
                (listener.accept()?.0, TcpStream::connect(("127.0.0.1", server_port))?);
            client.set_nodelay(true).and(server.set_nodelay(true))?;
            let (mut to_client, mut from_server) = (client.try_clone()?, server.try_clone()?);
            thread::spawn(move || {
                let _ = io::copy(&mut from_server, &mut to_client);
                to_client.shutdown(Shutdown::Both)
            });
            let fate = fate.clone();
            thread::spawn(move || {
                let _ = forward(BufReader::new(client), &server, &*fate);
                server.shutdown(Shutdown::Both)
            });
        }
    });
    url
}

/// Reads one operation of the NATS protocol. A `PUB` or `MSG` comes with its payload's size.
pub fn read_operation(from: &mut BufReader<TcpStream>) -> io::Result<(Vec<u8>, Option<usize>)> {
    let mut line = String::new();
    if from.read_line(&mut line)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let has_payload = line.starts_with("PUB ") || line.starts_with("MSG ");
    let size: Option<usize> =
        has_payload.then(|| line.split_whitespace().last().unwrap().parse().unwrap());
    let mut payload = vec![0; size.map_or(0, |size| size + "\r\n".len())];
    from.read_exact(&mut payload)?;
    Ok(([line.into_bytes(), payload].concat(), size))
}

fn forward(
    mut client: BufReader<TcpStream>,
    mut server: &TcpStream,
    fate: &impl Fn(usize) -> Fate,
) -> io::Result<()> {
    let mut held = Vec::new();
    for count in 0.. {
        let (mut operation, size) = read_operation(&mut client)?;
        match size.map_or(Fate::Pass, fate) {
            Fate::Pass => server.write_all(&operation)?,
            Fate::Lose => {}
            Fate::Repeat => server.write_all(&operation.repeat(2))?,
            Fate::Delay(by) => held.push((count + by, operation)),
            Fate::RepeatLater(by) => {
                server.write_all(&operation)?;
                held.push((count + by, operation));
            }
            Fate::Damage => {
                *operation.iter_mut().nth_back("\r\n".len()).unwrap() ^= 1;
                server.write_all(&operation)?;
            }
        }
        for (_, late) in held.extract_if(.., |(due, _)| *due <= count) {
            server.write_all(&late)?;
        }
    }
    Ok(())
}
