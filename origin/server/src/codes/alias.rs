use hopline_settings::Aliases;

use super::words;
use crate::http::Problem;

pub fn check(alias: &str, rule: Aliases) -> Result<(), Problem> {
    let refuse = |code, detail: &str| Err(Problem::invalid(code, "customAlias", detail));
    if !alias.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')) {
        return refuse(
            "invalid_alias",
            "An alias may hold only the letters A to Z and a to z, digits, - and _.",
        );
    }
    if words::is_reserved(alias) {
        return refuse("reserved_alias", &format!("`{alias}` is reserved. Choose another alias."));
    }
    match rule {
        Aliases::Separated if !(4..=20).contains(&alias.len()) || !alias.contains(['-', '_']) => refuse(
            "invalid_alias",
            "An alias is 4 to 20 characters with at least one - or _, such as my-link. \
             The setting aliases = \"any\" allows 1 to 64 with no separator.",
        ),
        Aliases::Any if !(1..=64).contains(&alias.len()) => {
            refuse("invalid_alias", "An alias is 1 to 64 characters.")
        }
        _ => Ok(()),
    }
}
