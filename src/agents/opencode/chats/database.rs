//! Reads OpenCode's sessions, messages and parts. Its other tables hold credentials, and are never queried.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rusqlite::{Connection, Params, Row};

use crate::agents::opencode::home;
use crate::agents::sqlite;
use crate::error::{Context, Error, Result};
use crate::files::json::quote;
use crate::machine::Machine;

pub fn path(machine: &Machine) -> PathBuf {
    home(machine).join(machine.var("OPENCODE_DB").unwrap_or("opencode.db"))
}

pub fn unsupported_version() -> Error {
    Error::new("OpenCode 2 is not supported")
        .hint("use OpenCode 1, or install again without `--agent opencode`")
}

pub struct Session {
    pub directory: String,
    pub title: String,
    pub metadata: String,
    pub is_subagent: bool,
}

pub struct Message {
    pub id: String,
    pub created: i64,
    pub data: String,
}

#[derive(Clone)]
pub struct Database {
    path: PathBuf,
    connection: Rc<Connection>,
    /// Older versions lack the column.
    has_metadata: bool,
}

thread_local! {
    /// Opening costs more than all of a hook's queries.
    static OPEN: RefCell<Option<Database>> = const { RefCell::new(None) };
}

impl Database {
    /// `None` if OpenCode has not made it yet.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        OPEN.with_borrow_mut(|open| {
            if open.as_ref().is_none_or(|open| open.path != path) {
                *open = if path.is_file() { Self::connect(path).at(path).hint(NEXT_STEP)? } else { None };
            }
            Ok(open.clone())
        })
    }

    /// The database in a chat's path.
    pub fn holding(chat: &Path) -> Result<Option<Self>> {
        chat.parent().map_or(Ok(None), Self::open)
    }

    fn connect(path: &Path) -> Result<Option<Self>> {
        let connection = sqlite::open_to_read(path)?;
        if connection.table_exists(None, "session_v2")? {
            return Err(unsupported_version());
        }
        if !connection.table_exists(None, "session")? {
            return Ok(None);
        }
        let has_metadata = connection.column_exists(None, "session", "metadata")?;
        Ok(Some(Self { path: path.to_owned(), connection: Rc::new(connection), has_metadata }))
    }

    /// The first answer that `pick` gives for a row.
    fn find<R, T>(
        &self,
        (sql, params): (&str, impl Params),
        convert: impl FnMut(&Row<'_>) -> rusqlite::Result<R>,
        mut pick: impl FnMut(R) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mut statement = self.connection.prepare_cached(sql).at(&self.path).hint(NEXT_STEP)?;
        for row in statement.query_map(params, convert).at(&self.path).hint(NEXT_STEP)? {
            if let Some(found) = pick(row.at(&self.path).hint(NEXT_STEP)?)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn all<R>(
        &self,
        query: (&str, impl Params),
        convert: impl FnMut(&Row<'_>) -> rusqlite::Result<R>,
    ) -> Result<Vec<R>> {
        let mut rows = Vec::new();
        self.find(query, convert, |row| {
            rows.push(row);
            Ok(None::<()>)
        })?;
        Ok(rows)
    }

    /// The id of each session that is no subagent's, and when it last changed.
    pub fn chats(&self) -> Result<Vec<(String, i64)>> {
        self.all(("SELECT id, time_updated FROM session WHERE +parent_id IS NULL", []), |row| row.try_into())
    }

    pub fn children(&self, session: &str) -> Result<Vec<String>> {
        self.all(("SELECT id FROM session WHERE parent_id = ?", [session]), |row| row.get(0))
    }

    pub fn session(&self, id: &str) -> Result<Option<Session>> {
        let metadata = if self.has_metadata { "coalesce(metadata, '')" } else { "''" };
        let sql =
            format!("SELECT directory, title, {metadata}, parent_id IS NOT NULL FROM session WHERE id = ?");
        let session = |row: &Row<'_>| {
            let (directory, title, metadata, is_subagent) = row.try_into()?;
            Ok(Session { directory, title, metadata, is_subagent })
        };
        Ok(self.all((&sql, [id]), session)?.pop())
    }

    /// In their order.
    /// The model of the chat that was used last, as `provider/model`.
    pub fn last_model(&self) -> Result<Option<String>> {
        let sql = "SELECT (model ->> 'providerID') || '/' || (model ->> 'id') FROM session WHERE model IS NOT NULL ORDER BY time_updated DESC LIMIT 1";
        Ok(self.all((sql, []), |row| row.get(0))?.pop())
    }

    pub fn message_ids(&self, session: &str) -> Result<Vec<String>> {
        let sql = "SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id";
        self.all((sql, [session]), |row| row.get(0))
    }

    /// Goes through the messages from the one with this time and id.
    pub fn forward<T>(
        &self,
        session: &str,
        (created, id): (i64, &str),
        pick: impl FnMut(Message) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let sql = "SELECT id, time_created, data FROM message WHERE session_id = ? AND (time_created, id) >= (?, ?) \
                   ORDER BY time_created, id";
        self.find((sql, (session, created, id)), message, pick)
    }

    pub fn backward<T>(
        &self,
        session: &str,
        pick: impl FnMut(Message) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let sql = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC";
        self.find((sql, [session]), message, pick)
    }

    /// A message with its parts, on one line.
    pub fn record(&self, message: &Message) -> Result<String> {
        let sql = "SELECT data FROM part WHERE message_id = ? ORDER BY id";
        let parts: Vec<String> = self.all((sql, [&message.id]), |row| row.get(0))?;
        let record = format!(
            r#"{{"id":{},"info":{},"parts":[{}]}}"#,
            quote(&message.id),
            message.data,
            parts.join(",")
        );
        Ok(if record.contains('\n') { record.replace(['\n', '\r'], " ") } else { record })
    }
}

const NEXT_STEP: &str =
    "try again when OpenCode has finished; if `opencode session list` works, upgrade ridealong";

fn message(row: &Row<'_>) -> rusqlite::Result<Message> {
    let (id, created, data) = row.try_into()?;
    Ok(Message { id, created, data })
}
