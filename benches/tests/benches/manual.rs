//! Tests that no Rust example of the manual escapes compilation.

use std::{fs, path::Path};

#[test]
fn every_page_with_rust_code_is_a_doctest() {
    let mut page_count = 0;
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs")).unwrap() {
        let page = entry.unwrap().path();
        let name = page.file_name().unwrap().to_str().unwrap();
        if !name.ends_with(".md") {
            continue;
        }
        let text = fs::read_to_string(&page).unwrap();
        if text.contains("```rust") {
            assert!(!text.contains("```rust,ignore"), "{name} has an ignored example");
            let is_listed = include_str!("../../src/manual.rs").contains(&format!("/{name}\""));
            assert!(is_listed, "add {name} to benches/src/manual.rs");
            page_count += 1;
        }
    }
    assert!(page_count > 0);
}
