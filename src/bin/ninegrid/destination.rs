//! The files that a run is asked to write.

use anyhow::{Context, Result, bail, ensure};
use std::{
    io,
    path::{self, Path, PathBuf},
};

/// Refuses an output that has no folder, or would replace an input or another output. That catches a
/// mistyped path before a long run rather than after it.
pub fn check<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let mut taken: Vec<_> = inputs.into_iter().collect();
    for output in outputs {
        check_one(output, &taken).with_context(|| cannot_write(output))?;
        taken.push(output);
    }
    Ok(())
}

pub fn cannot_write(path: &Path) -> String {
    format!("can't write {}", path.display())
}

fn check_one(output: &Path, taken: &[&PathBuf]) -> Result<()> {
    let target = match resolved(output) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => bail!("its folder doesn't exist"),
        target => target?,
    };
    ensure!(!target.is_dir(), "it is a folder");
    for other in taken {
        // Opening a pipe to compare it could block.
        let is_linked =
            target.is_file() && other.is_file() && same_file::is_same_file(&target, other)?;
        let is_same = is_linked || resolved(other).is_ok_and(|other| other == target);
        ensure!(!is_same, "that would overwrite {}", other.display());
    }
    Ok(())
}

/// The path with its folder in canonical form. The file itself need not exist.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let path = path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => Ok(path),
    }
}
