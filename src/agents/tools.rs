//! What the tool calls of several agents have in common.

use std::borrow::Cow;
use std::path::Path;

use super::chats::Origin;
use super::conversation::{Action, FileEdit};
use crate::files::json::Node;

/// Answers whether what came from an origin may travel.
pub type Keeps<'a> = dyn FnMut(Origin<'_>) -> bool + 'a;

/// Whether every file that a call names may travel. Each of `members` holds a path, or a list of them.
pub fn keeps_files(arguments: Node<'_>, members: &[&str], cwd: &Path, keeps: &mut Keeps<'_>) -> bool {
    let mut paths =
        members.iter().flat_map(|member| arguments.get(member).descendants()).filter_map(Node::string);
    paths.all(|path| keeps_file(&path, cwd, keeps))
}

/// A path from the home folder, or a URI, is not in the work tree, though it looks relative.
pub fn keeps_file(path: &str, cwd: &Path, keeps: &mut Keeps<'_>) -> bool {
    if path.starts_with('~') || path.contains("://") {
        return keeps(Origin::Mcp);
    }
    keeps(Origin::File(&cwd.join(path)))
}

/// One replacement, from the members that hold its path, its old text and its new text.
pub fn edit(arguments: Node<'_>, members: [&str; 3]) -> Action {
    let [path, old, new] = members.map(|member| arguments.get(member));
    Action::Edit(vec![FileEdit::from_nodes(path, old, new)])
}

/// Cuts out each stretch from `open` to `close`, or to the end where it is not closed.
pub fn without_sections<'a>(mut text: Cow<'a, str>, open: &str, close: &str) -> Cow<'a, str> {
    while let Some((before, rest)) = text.split_once(open) {
        let after = rest.split_once(close).map_or("", |(_, after)| after);
        text = [before, after].concat().trim().to_owned().into();
    }
    text
}
