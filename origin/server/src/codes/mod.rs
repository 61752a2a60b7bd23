//! Making codes: generated ones, private ones, and the rules for aliases.

pub mod alias;
mod counter;
mod derived;
mod generator;
mod permutation;
mod words;

pub use counter::{ids_issued, jump_past_lost_ids, lengthen, space_left};
pub use derived::Deriver;
pub use generator::Generator;

const BASE62: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

pub const UNGUESSABLE_CHARS: usize = 22;

/// From 128 random bits.
pub fn unguessable() -> String {
    base62_digits(rand::random(), UNGUESSABLE_CHARS as u32).map(base62_char).collect()
}

fn base62_digits(mut number: u128, length: u32) -> impl Iterator<Item = u16> {
    (0..length).map(move |_| {
        let digit = (number % 62) as u16;
        number /= 62;
        digit
    })
}

fn base62_char(digit: u16) -> char {
    BASE62[usize::from(digit)].into()
}
