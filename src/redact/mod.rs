//! Finds credentials in text and replaces them with `[redacted:<rule>]`.

use serde::Deserialize;

/// The `[redact]` table of `.ridealong.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}
