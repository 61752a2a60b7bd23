//! From a request's path to the one code it names.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use crate::key::encode_code;

/// With `@` and the longest host name, an encoded code of this length still fits KV's 512-byte key.
const MAX_ENCODED_CODE_BYTES: usize = 255;

/// Sentences end around printed links, and mail and chat programs take the punctuation along.
const TRAILING_PUNCTUATION: [char; 10] = ['.', ',', ';', ':', '!', ')', ']', '>', '\'', '"'];

const ORIGIN_SEGMENTS: [&str; 3] = ["api", "admin", "-"];

#[derive(Debug, PartialEq, Eq)]
pub enum Route<'a> {
    /// The API, the dashboard or a service route.
    Origin,
    Code(Cow<'a, str>),
    /// No link can live at this path.
    NoCode,
}

fn first_segment(path: &str) -> &str {
    let path = path.strip_prefix('/').unwrap_or(path);
    &path[..path.bytes().position(|byte| byte == b'/').unwrap_or(path.len())]
}

pub fn is_origin_route(path: &str) -> bool {
    ORIGIN_SEGMENTS.contains(&first_segment(path))
}

/// Classifies a raw path, given without its query.
pub fn route(path: &str) -> Route<'_> {
    let segment = first_segment(path);
    if ORIGIN_SEGMENTS.contains(&segment) {
        return Route::Origin;
    }
    let code = match percent_decode_str(segment).decode_utf8() {
        Ok(Cow::Borrowed(text)) => Cow::Borrowed(text.trim_end_matches(TRAILING_PUNCTUATION)),
        Ok(Cow::Owned(text)) => Cow::Owned(text.trim_end_matches(TRAILING_PUNCTUATION).to_owned()),
        Err(_) => return Route::NoCode,
    };
    if is_code(&code) { Route::Code(code) } else { Route::NoCode }
}

/// Whether a visit can reach a link with this code.
pub fn is_code(code: &str) -> bool {
    !code.is_empty()
        && !code.ends_with(TRAILING_PUNCTUATION)
        && !code.contains(|c: char| c == '/' || c.is_control())
        && !ORIGIN_SEGMENTS.contains(&code)
        && (code.len() * 3 <= MAX_ENCODED_CODE_BYTES
            || encode_code(code).map(str::len).sum::<usize>() <= MAX_ENCODED_CODE_BYTES)
}
