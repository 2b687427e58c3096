//! Keeps a write to a closed socket, or past the limit on a file's size, from killing the process.

use std::io;

/// For each thread that writes to sockets or a recording. A Rust `main` ignores SIGPIPE but a C one
/// doesn't, and a vectored write raises it. Neither ignores SIGXFSZ. Blocked, they leave the write to
/// fail, and the host's own handling of the signals alone.
pub(crate) fn block_on_this_thread() -> io::Result<()> {
    #[cfg(unix)]
    {
        use nix::sys::signal::{SIGPIPE, SIGXFSZ};
        (SIGPIPE | SIGXFSZ).thread_block()?;
    }
    Ok(())
}
