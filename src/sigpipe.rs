//! Keeps a write to a closed socket from killing the process.

use std::io;

/// For each thread that writes to sockets. A Rust `main` ignores SIGPIPE but a C one doesn't, and
/// a vectored write raises it. Blocked, it leaves the write to fail, and the host's own handling of
/// the signal alone.
pub(crate) fn block_on_this_thread() -> io::Result<()> {
    #[cfg(unix)]
    nix::sys::signal::SigSet::from(nix::sys::signal::SIGPIPE).thread_block()?;
    Ok(())
}
