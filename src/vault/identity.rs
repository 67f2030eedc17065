//! The private key that opens a vault, in the file format of `age-keygen`.

use std::io::Write;
use std::path::Path;

use age::secrecy::ExposeSecret;
use age::x25519::Identity;

use crate::error::{Context, Error, Result};
use crate::files::{self, Access, Draft};
use crate::machine::Machine;

/// Every X25519 key in the file; none if it is absent.
pub(super) fn read(path: &Path) -> Result<Vec<Identity>> {
    let text = files::read_text(path)?.unwrap_or_default();
    let lines = text.lines().map(str::trim).zip(1..);
    let parse = |(line, number): (&str, usize)| {
        line.parse().map_err(|_| {
            let error = Error::new("not an X25519 age identity").at(path).on_line(number);
            error.hint("set `identity_file` to a file that `age-keygen` wrote")
        })
    };
    let is_other =
        |line: &str| ["#", "AGE-PLUGIN-", "AGE-SECRET-KEY-PQ-"].iter().any(|it| line.starts_with(it));
    lines.filter(|(line, _)| !line.is_empty() && !is_other(line)).map(parse).collect()
}

pub(super) fn check_private(machine: &Machine, path: &Path) -> Result<()> {
    #[cfg(unix)]
    let is_open = path.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::mode(&it) & 0o077 != 0);
    #[cfg(not(unix))]
    let is_open = false;
    if is_open && machine.var("AGENTSYNC_AGE_SKIP_PERM_CHECK") != Some("1") {
        let error = Error::new("other users have permissions on this identity").at(path);
        return Err(error.hint(format!("run `chmod 600 {}`", path.display())));
    }
    Ok(())
}

/// The public key of the identity at `path`, which is made if there is none.
pub fn ensure(machine: &Machine, path: &Path) -> Result<String> {
    check_private(machine, path)?;
    if let Some(identity) = read(path)?.first() {
        return Ok(identity.to_public().to_string());
    }
    #[expect(deprecated, reason = "agentsync and the `age` of most systems know only X25519 keys")]
    let identity = Identity::generate();
    let (recipient, mut draft) = (identity.to_public().to_string(), Draft::beside(path, Access::Private)?);
    writeln!(draft, "# public key: {recipient}\n{}", identity.to_string().expose_secret()).at(path)?;
    draft.as_file().sync_data().at(path)?;
    draft.create().map(|()| recipient)
}
