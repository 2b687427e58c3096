//! Replaces a file's contents without a moment in which they are lost.

use atomic_write_file::AtomicWriteFile;
use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
};

/// Afterwards, even after a crash, the file that `path` leads to holds its old bytes or all of
/// these. Symbolic links stay, and so does the file's mode. A pipe or a device is just written to.
pub fn save_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = match fs::metadata(path) {
        Ok(found) if found.is_file() => path.canonicalize()?,
        Ok(_) => return fs::write(path, bytes),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        // A link may lead to a file that is yet to be made. A loop of links is another error.
        Err(_) => match path.read_link() {
            Ok(next) => return save_file(&path.with_file_name(next), bytes),
            Err(_) => path.into(),
        },
    };
    let mut file = AtomicWriteFile::open(target)?;
    file.write_all(bytes)?;
    file.commit()
}
