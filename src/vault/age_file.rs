//! One encrypted file.
#![expect(deprecated, reason = "agentsync and the `age` of most systems know only X25519 keys")]

use std::io::{BufRead, Read, Write};
use std::path::{Path, PathBuf};

use age::armor::ArmoredReader;
use age::x25519::{Identity, Recipient};
use age::{DecryptError, Decryptor, Encryptor};
use serde::{Deserialize, Serialize};

use super::{Contents, identity, tree};
use crate::error::{Context, Error, Result};
use crate::files::{self, Access, Stamp};
use crate::machine::Machine;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AgeFile {
    pub path: PathBuf,
    pub identity: Option<PathBuf>,
}

pub struct Readers(Vec<Recipient>);

impl AgeFile {
    /// An absent vault is an empty one.
    pub fn open(&self, machine: &Machine) -> Result<Contents> {
        Contents::parse(&self.text(machine)?).at(&self.path)
    }

    /// The plain text, whatever it says.
    pub fn text(&self, machine: &Machine) -> Result<String> {
        let Some(sealed) = self.sealed()? else { return Ok(String::new()) };
        let (path, identities) = self.identities(machine)?;
        decrypt(&sealed, &identities).at(&self.path)?.ok_or_else(|| {
            Error::new(format!("the identity {} does not open it", path.display())).at(&self.path).hint(
                format!(
                    "correct `identity_file`, or have someone who can open it add {} to `recipients` and run {}",
identities[0].to_public(), self.command(machine, "rekey")
                ),
            )
        })
    }

    /// What this machine can read of it, which is all that could get into a chat.
    pub(super) fn readable(&self) -> Result<Contents> {
        let (Some(sealed), Some(identity)) = (self.sealed()?, &self.identity) else {
            return Ok(Contents::default());
        };
        let text = decrypt(&sealed, &identity::read(identity)?).at(&self.path)?;
        Contents::parse(&text.unwrap_or_default()).at(&self.path)
    }

    /// How many keys it was encrypted to. Its header does not say which.
    pub fn reader_count(&self) -> Option<usize> {
        let sealed = self.sealed().ok()??;
        let lines = ArmoredReader::new(&sealed[..]).lines().map_while(Result::ok);
        Some(
            lines
                .take_while(|line| !line.starts_with("---"))
                .filter(|line| line.starts_with("-> X25519 "))
                .count(),
        )
    }

    /// A `secret` command for this vault, to put in a hint.
    pub(super) fn command(&self, machine: &Machine, words: &str) -> String {
        let is_projects =
            self.path.ancestors().any(|it| it.ends_with(tree::FOLDER) && it != tree::users(machine));
        format!("`ridealong config secret {words} --scope {}`", if is_projects { "project" } else { "user" })
    }

    /// Refuses a list with which the writer could not open the file again.
    pub fn readers<'a>(
        &self,
        machine: &Machine,
        recipients: impl Iterator<Item = &'a str>,
    ) -> Result<Readers> {
        let parse = |(text, number): (&str, usize)| {
            text.parse::<Recipient>().map_err(|_| {
                Error::new(format!("recipient {number} under [secrets] is not an X25519 age key"))
                    .hint(format!("use the `age1…` key that {} prints", self.command(machine, "init")))
            })
        };
        let recipients = recipients.zip(1..).map(parse).collect::<Result<Vec<_>>>()?;
        let (path, identities) = self.identities(machine)?;
        if !identities.iter().any(|identity| recipients.contains(&identity.to_public())) {
            return Err(Error::new(format!("the identity {} could not open the result", path.display()))
                .hint(format!("add {} to `recipients` under [secrets]", identities[0].to_public())));
        }
        Ok(Readers(recipients))
    }

    pub fn save(&self, contents: &Contents, Readers(recipients): &Readers) -> Result<()> {
        let encryptor = Encryptor::with_recipients(recipients.iter().map(|it| it as _));
        let mut writer =
            encryptor.map_err(|_| Error::new("cannot encrypt")).at(&self.path)?.wrap_output(Vec::new())?;
        writer.write_all(contents.text().as_bytes())?;
        let sealed = writer.finish()?;
        check_size(sealed.len() as u64).at(&self.path)?;
        let real = files::optional(self.path.canonicalize()).at(&self.path)?;
        files::write(real.as_ref().unwrap_or(&self.path), &sealed, Access::Private)
    }

    fn sealed(&self) -> Result<Option<Vec<u8>>> {
        let Some(stamp) = Stamp::of(&self.path).filter(|_| self.path.is_file()) else { return Ok(None) };
        check_size(stamp.len).and_then(|()| Ok(Some(std::fs::read(&self.path)?))).at(&self.path)
    }

    /// The identity file, and its one or more keys.
    fn identities(&self, machine: &Machine) -> Result<(&Path, Vec<Identity>)> {
        let Some(path) = &self.identity else {
            return Err(Error::new("no `identity_file` is set to open it with")
                .at(&self.path)
                .hint(format!("run {}", self.command(machine, "init"))));
        };
        identity::check_private(machine, path)?;
        match identity::read(path)? {
            none if none.is_empty() => Err(Error::new("there is no X25519 identity here")
                .at(path)
                .hint("copy yours to this place, or correct `identity_file` under [secrets]")),
            identities => Ok((path, identities)),
        }
    }
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_BYTES {
        let cause = format!("a vault holds at most {} MB", MAX_BYTES >> 20);
        return Err(Error::new(cause).hint("keep large files out of it"));
    }
    Ok(())
}

/// `None` if it is for other identities.
fn decrypt(sealed: &[u8], identities: &[Identity]) -> Result<Option<String>> {
    let damaged = || Error::new("not an age file, or a damaged one").hint("restore it from git or a backup");
    let identities = identities.iter().map(|identity| identity as _);
    let mut text = String::new();
    match Decryptor::new_buffered(ArmoredReader::new(sealed)).and_then(|it| it.decrypt(identities)) {
        Ok(mut reader) => reader.read_to_string(&mut text).map(|_| Some(text)).map_err(|_| damaged()),
        Err(DecryptError::NoMatchingKeys) => Ok(None),
        Err(_) => Err(damaged()),
    }
}
