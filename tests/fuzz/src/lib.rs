//! What must hold for any input. Each function takes a fuzzer's bytes, and panics if something does not.

#[cfg(feature = "import")]
mod import;
#[cfg(feature = "logpush")]
mod logpush;
mod path;
mod record;

#[cfg(feature = "import")]
pub use import::import;
#[cfg(feature = "logpush")]
pub use logpush::logpush;
pub use path::path;
pub use record::record;

fn fits_a_header(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic())
}

#[cfg(all(test, feature = "import"))]
mod tests {
    use std::path::Path;

    fn on_seeds(folder: &str, check: fn(&[u8])) {
        let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
        for seed in seeds.map(|entry| entry.unwrap().path()) {
            println!("{}", seed.display());
            check(&std::fs::read(seed).unwrap());
        }
    }

    #[test]
    fn the_path_seeds_pass() {
        on_seeds("seeds/path", crate::path);
    }

    #[test]
    fn the_record_seeds_pass() {
        on_seeds("seeds/record", crate::record);
    }

    #[test]
    fn the_logpush_seeds_pass() {
        on_seeds("seeds/logpush", crate::logpush);
    }

    #[test]
    fn the_import_seeds_pass() {
        for folder in ["seeds/import", "../tests/e2e/transfer/samples"] {
            on_seeds(folder, crate::import::for_real);
        }
    }
}
