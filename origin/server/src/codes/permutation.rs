//! From a counter's id to a code that cannot be guessed from its neighbours.

use aes::Aes256;
use fpe::ff1::{FF1, FlexibleNumeralString};

use super::{base62_char, base62_digits};

const SHORTEST_CODE: u32 = 7;

pub struct Permutation(FF1<Aes256>);

impl Permutation {
    pub fn new(key: &[u8; 32]) -> Self {
        Self(FF1::new(key, 62).expect("62 is a valid radix"))
    }

    /// Distinct ids give distinct codes: FF1 permutes the strings of each length.
    pub fn code(&self, id: u64) -> String {
        let length = SHORTEST_CODE.max(id.checked_ilog(62).unwrap_or(0) + 1);
        let digits = FlexibleNumeralString::from(base62_digits(id.into(), length).collect::<Vec<_>>());
        let shuffled = self.0.encrypt(&[], &digits).expect("seven base62 digits are enough for FF1");
        Vec::from(shuffled).into_iter().map(base62_char).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use hopline_resolve::{Route, route};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::codes::counter::FIRST_LONG_ID;

    /// If this changes, a store's counter would issue its old codes again.
    #[test]
    fn the_mapping_is_fixed() {
        let permutation = Permutation::new(&[7; 32]);
        assert_eq!([0, FIRST_LONG_ID].map(|id| permutation.code(id)), ["z01nKhA", "Pc1OhuJk"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn neighbouring_ids_give_distinct_unrelated_codes_that_a_path_leaves_alone(
            key in any::<[u8; 32]>(),
            first in prop_oneof![0..FIRST_LONG_ID * 2, Just(FIRST_LONG_ID - 25)],
        ) {
            let permutation = Permutation::new(&key);
            let (mut codes, mut starts, mut ends) = (HashSet::new(), HashSet::new(), HashSet::new());
            for id in first..first + 50 {
                let code = permutation.code(id);
                prop_assert_eq!(code.len(), if id < FIRST_LONG_ID { 7 } else { 8 });
                prop_assert_eq!(route(&code), Route::Code(code.as_str().into()));
                starts.insert(code[..3].to_owned());
                ends.insert(code[4..].to_owned());
                prop_assert!(codes.insert(code));
            }
            prop_assert!(starts.len() > 45 && ends.len() > 45);
        }
    }
}
