//! How VS Code names its folders, as pure functions of the system, so that each rule is tested everywhere.

use std::path::PathBuf;

use base64::Engine;
use md5::{Digest, Md5};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::machine::Machine;

const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_A_PATH: &AsciiSet = &UNRESERVED.remove(b'/');

/// Each product's folder, the scheme of its links, and its Flatpak.
const PRODUCTS: &[(&str, &str, Option<&str>)] = &[
    ("Code", "vscode", Some("com.visualstudio.code")),
    ("Code - Insiders", "vscode-insiders", None),
    ("VSCodium", "vscodium", Some("com.vscodium.codium")),
    ("VSCodium - Insiders", "vscodium-insiders", None),
    ("Code - OSS", "code-oss", None),
];
/// The far side of an SSH, WSL or container window, under the home folder.
pub const SERVERS: &[&str] =
    &[".vscode-server", ".vscode-server-insiders", ".vscodium-server", ".vscode-remote"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    Linux,
    Mac,
    Windows,
}

impl System {
    pub const HERE: Self = match (cfg!(windows), cfg!(target_os = "macos")) {
        (true, _) => Self::Windows,
        (_, true) => Self::Mac,
        _ => Self::Linux,
    };

    /// Every place where a user data folder may be. The first is where VS Code would make one.
    pub fn data_folders(self, machine: &Machine) -> Vec<PathBuf> {
        let base = match self {
            Self::Linux => machine.folder("XDG_CONFIG_HOME", ".config"),
            Self::Mac => machine.home.join("Library/Application Support"),
            Self::Windows => machine.folder("APPDATA", "AppData/Roaming"),
        };
        let mut folders =
            Vec::from_iter(machine.var("VSCODE_PORTABLE").map(|at| machine.cwd.join(at).join("user-data")));
        for base in machine.var("VSCODE_APPDATA").map(|at| machine.cwd.join(at)).into_iter().chain([base]) {
            folders.extend(PRODUCTS.iter().map(|(product, ..)| base.join(product)));
        }
        if self == Self::Linux {
            folders.extend(PRODUCTS.iter().filter_map(|(product, _, flatpak)| {
                Some(machine.home.join(".var/app").join((*flatpak)?).join("config").join(product))
            }));
        }
        folders.push(match self {
            Self::Windows => machine.folder("LOCALAPPDATA", "AppData/Local").join("code-server/Data"),
            _ => machine.folder("XDG_DATA_HOME", ".local/share").join("code-server"),
        });
        folders.extend(SERVERS.iter().map(|server| machine.home.join(server).join("data")));
        folders
    }

    /// The name of a folder's storage. `born` is in nanoseconds since 1970.
    pub fn workspace_id(self, folder: &str, inode: u64, born: u128) -> String {
        let text = match self {
            Self::Linux => format!("{folder}{inode}"),
            Self::Mac => format!("{folder}{}", (born + 500_000) / 1_000_000),
            Self::Windows => format!("{}{}", lower_drive(folder).replace('/', "\\"), born / 1_000_000),
        };
        base16ct::lower::encode_string(&Md5::digest(text))
    }

    /// The path that a `file:` URI names. Any other names a folder of another machine.
    pub fn path_of(self, uri: &str) -> Option<String> {
        let rest = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8().ok()?;
        match (self, rest.strip_prefix('/')) {
            (Self::Windows, Some(on_drive)) => Some(on_drive.replace('/', "\\")),
            (Self::Windows, None) => Some(format!("//{rest}").replace('/', "\\")),
            (_, local) => local.is_some().then(|| rest.to_string()),
        }
    }

    pub fn uri_of(self, path: &str) -> String {
        let path = match self {
            Self::Windows => lower_drive(path).replace('\\', "/"),
            _ => path.to_owned(),
        };
        let path = path
            .strip_prefix("//")
            .map_or_else(|| format!("/{}", path.trim_start_matches('/')), str::to_owned);
        format!("file://{}", utf8_percent_encode(&path, IN_A_PATH))
    }

    /// The link that opens a chat, whether or not the index has it.
    pub fn link(self, product: &str, folder: &str, id: &str) -> String {
        let scheme =
            PRODUCTS.iter().find(|(name, ..)| *name == product).map_or("vscode", |(_, scheme, _)| scheme);
        let folder = self.uri_of(folder).replacen("file://", "file", 1);
        format!("{scheme}://{folder}?session={}", utf8_percent_encode(&session_uri(id), UNRESERVED))
    }
}

fn lower_drive(path: &str) -> String {
    match path.trim_start_matches(r"\\?\").split_once(':') {
        Some((drive, rest)) if drive.len() == 1 => format!("{}:{rest}", drive.to_ascii_lowercase()),
        _ => path.to_owned(),
    }
}

pub fn session_uri(id: &str) -> String {
    format!("vscode-chat-session://local/{}", base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(id))
}

/// The name of a folder's storage when a browser opens it at `host`.
pub fn browser_id(host: &str, folder: &str) -> String {
    let uri = format!("vscode-remote://{host}{}", utf8_percent_encode(folder, IN_A_PATH));
    let hash = uri.bytes().fold(149_417i32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    format!("{}{:x}", if hash < 0 { "-" } else { "" }, hash.unsigned_abs())
}

#[cfg(test)]
mod tests {
    use super::System::{Linux, Mac, Windows};
    use super::*;

    #[test]
    fn each_system_has_its_own_data_folder() {
        let first = |system: System, vars: &[(&str, &str)]| {
            let vars = vars.iter().map(|&(name, value)| (name.into(), value.into())).collect();
            system.data_folders(&Machine { home: "/h".into(), vars, ..Machine::default() }).swap_remove(0)
        };
        for (found, expected) in [
            (first(Linux, &[]), "/h/.config/Code"),
            (first(Linux, &[("XDG_CONFIG_HOME", "/x")]), "/x/Code"),
            (first(Mac, &[("XDG_CONFIG_HOME", "/x")]), "/h/Library/Application Support/Code"),
            (first(Windows, &[("APPDATA", "/r")]), "/r/Code"),
            (first(Windows, &[("VSCODE_APPDATA", "/a")]), "/a/Code"),
            (first(Mac, &[("VSCODE_APPDATA", "/a"), ("VSCODE_PORTABLE", "/p")]), "/p/user-data"),
        ] {
            assert_eq!(found, PathBuf::from(expected));
        }
    }

    #[test]
    fn uris_name_paths_both_ways() {
        for (system, uri, path) in [
            (Linux, "file:///a/my%20app/%C3%A9%23", "/a/my app/é#"),
            (Mac, "file:///Users/me/a%2Bb", "/Users/me/a+b"),
            (Windows, "file:///c%3A/my%20app", r"c:\my app"),
            (Windows, "file://host/share/app", r"\\host\share\app"),
        ] {
            assert_eq!(system.path_of(uri).as_deref(), Some(path));
            assert_eq!(system.uri_of(path), uri);
        }
        assert_eq!(Windows.uri_of(r"\\?\C:\app"), "file:///c%3A/app");
        assert_eq!(Linux.path_of("vscode-remote://wsl%2Bubuntu/a/app"), None);
        assert_eq!(Linux.path_of("file://host/a/app"), None);
    }

    #[test]
    fn ids_follow_the_inode_or_the_birth_time() {
        assert_eq!(Linux.workspace_id("/a/app", 42, 7), "d9b637426d5149cdc1ce6454668e9668");
        assert_eq!(Mac.workspace_id("/a/app", 7, 41_500_000), "d9b637426d5149cdc1ce6454668e9668");
        assert_eq!(Windows.workspace_id("C:/app", 7, 42_900_000), "19017dffb9a4a9dfdeaa1f25fb7335d6");
    }

    #[test]
    fn a_link_names_the_product_the_folder_and_the_chat() {
        assert_eq!(
            Windows.link("Code - Insiders", r"C:\my app", "ab"),
            "vscode-insiders://file/c%3A/my%20app?session=vscode-chat-session%3A%2F%2Flocal%2FYWI"
        );
    }
}
