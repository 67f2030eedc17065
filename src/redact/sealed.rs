//! The parts of a record that are not text: signatures, ciphertext, images and other attachments.

use super::shapes::Alphabet;
use super::text::is_media_type_byte;
use crate::files::json::Node;

const MEDIA_TYPE_KEYS: [&str; 6] = ["media_type", "mediaType", "mimeType", "mime_type", "mime", "type"];

/// Whether a value must never be edited: a whole signed block, or an encrypted or image string.
pub fn is_sealed(node: Node<'_>) -> bool {
    is_signed_block(node) || is_sealed_string(node)
}

/// Whether it is reasoning whose text the model's provider has signed.
pub(super) fn is_signed_block(node: Node<'_>) -> bool {
    node.is_object()
        && match node.get("type").word() {
            "thinking" => is_sealed_string(node.get("signature")),
            "redacted_thinking" => is_sealed_string(node.get("data")),
            "reasoning" => is_sealed_string(node.get("metadata").get("anthropic").get("signature")),
            _ => false,
        }
}

pub fn is_sealed_string(node: Node<'_>) -> bool {
    if !node.is_string() {
        return false;
    }
    if let Some(media_type) = data_url_type(node) {
        return media_type.starts_with("image");
    }
    let holder = node.parent();
    let is_in_place = match &*node.key() {
        "signature" => holder.get("type").word() == "thinking" || holder.key() == "anthropic",
        "data" | "base64" => {
            holder.get("type").word() == "redacted_thinking"
                || media_type(holder).is_some_and(|it| it.starts_with("image"))
        }
        "thoughtSignature"
        | "encrypted_content"
        | "encryptedContent"
        | "reasoningEncryptedContent"
        | "reasoningOpaque"
        | "redactedData" => true,
        _ => false,
    };
    is_in_place && is_encoded(node.word()) && !is_tool_input(node)
}

/// Whether the model wrote it for a tool, and so could give it any shape.
pub fn is_tool_input(node: Node<'_>) -> bool {
    std::iter::successors(Some(node), |node| Some(node.parent()).filter(|parent| parent.exists()))
        .any(|node| matches!(&*node.key(), "input" | "arguments" | "args" | "tool_input"))
}

/// The block of an attachment that is no image, if `holder` has its bytes as a member.
pub fn unscannable_block(holder: Node<'_>) -> Option<Node<'_>> {
    let is_payload = |member: Node<'_>| match &*member.key() {
        "url" | "file_data" => data_url_type(member).is_some_and(|it| !it.starts_with("image")),
        key @ ("data" | "blob" | "base64") if !member.word().is_empty() => {
            let is_base64 = key == "base64" || holder.get("type").word() == "base64";
            media_type(holder).map_or(is_base64, |it| !it.starts_with("image"))
                && holder.get("type").word() != "text"
                && is_encoded(member.word())
        }
        _ => false,
    };
    let is_wrapped = matches!(&*holder.key(), "source" | "inlineData" | "resource" | "file");
    (holder.children().any(is_payload) && !is_tool_input(holder))
        .then(|| if is_wrapped { holder.parent() } else { holder })
}

fn media_type<'a>(holder: Node<'a>) -> Option<&'a str> {
    MEDIA_TYPE_KEYS.iter().map(|key| holder.get(key).word()).find(|value| value.contains('/'))
}

/// The media type of a string that is one base64 `data:` URL and nothing more.
fn data_url_type<'a>(node: Node<'a>) -> Option<&'a str> {
    let (head, data) = node.word().strip_prefix("data:")?.split_once(',')?;
    let media_type = head.strip_suffix(";base64")?.split(';').next()?;
    (media_type.bytes().all(|byte| is_media_type_byte(byte) || byte == b'\\') && is_encoded(data))
        .then_some(media_type)
}

fn is_encoded(text: &str) -> bool {
    text.bytes().all(|byte| Alphabet::Base64.has(byte) || byte == b'\\')
}
