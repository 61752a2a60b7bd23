#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hopline_fuzz_checks::record(input));
