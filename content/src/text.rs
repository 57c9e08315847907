use std::borrow::Cow;

/// The text of a file as people's editors save it: UTF-8 or UTF-16 by its byte-order mark, and
/// without one UTF-8, or else Windows-1252.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let is_utf8 = str::from_utf8(bytes).is_ok();
    if is_utf8 { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 }.decode(bytes).0
}
