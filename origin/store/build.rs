fn main() {
    // Migrations are compiled in, and cargo does not otherwise notice a new file.
    println!("cargo:rerun-if-changed=migrations");
}
