//! Tests on real files from the directory in `CAFFEINE_CORPUS`.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use caffeine_assets::{decode_texture, load_model, load_texture};

use crate::support::*;

fn list_corpus_files(kind: &str, extensions: &[&str]) -> Vec<PathBuf> {
    let corpus = std::env::var_os("CAFFEINE_CORPUS").expect("CAFFEINE_CORPUS is not set");
    let entries = walkdir::WalkDir::new(Path::new(&corpus).join(kind)).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = paths
        .filter(|path| {
            extensions.iter().any(|&extension| path.extension() == Some(extension.as_ref()))
        })
        .collect();
    assert!(!files.is_empty(), "the corpus has no {extensions:?} file under {kind:?}");
    files
}

/// Returns each file in the `expected.tsv` tables under `kind`, with its row keyed by column name.
fn read_expected_rows(kind: &str) -> Vec<(PathBuf, HashMap<String, String>)> {
    let mut rows = Vec::new();
    for table in list_corpus_files(kind, &["tsv"]) {
        let text = std::fs::read_to_string(&table).unwrap();
        let mut lines = text.lines().map(|line| line.split('\t').map(String::from));
        let columns = lines.next().unwrap();
        for line in lines {
            let row: HashMap<_, _> = columns.clone().zip(line).collect();
            rows.push((table.with_file_name(&row["file"]), row));
        }
    }
    assert!(!rows.is_empty(), "the tables under {kind:?} have no rows");
    rows
}

#[test]
#[ignore = "needs the directory of real files that CAFFEINE_CORPUS names"]
fn every_image_loads_at_its_size() {
    for (file, row) in ["png", "jpeg", "sprites"].into_iter().flat_map(read_expected_rows) {
        let image = load_texture(&file).unwrap();
        let size = [image.width(), image.height()].map(|side| side.to_string());
        assert_eq!(size, [&*row["width"], &*row["height"]], "{file:?}");
    }
}

#[test]
#[ignore = "needs the directory of real files that CAFFEINE_CORPUS names"]
fn every_jpeg_orientation_decodes_to_the_same_image() {
    let images: Vec<_> = list_corpus_files("jpeg", &["jpg"])
        .iter()
        .map(|file| load_texture(file).unwrap())
        .collect();
    for (index, image) in images.iter().enumerate() {
        let pairs = image.bytes().iter().zip(images[0].bytes());
        let difference: usize = pairs.map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
        // The tolerance allows for the orientation number drawn on each image.
        assert!(difference / image.bytes().len() < 4, "image {index}");
    }
}

#[test]
#[ignore = "needs the directory of real files that CAFFEINE_CORPUS names"]
fn every_obj_gives_its_expected_result() {
    for (file, row) in read_expected_rows("obj") {
        let model = match (load_model(&file), &*row["status"]) {
            (Err(error), "invalid" | "lenient") => {
                assert_contains_all(error, &[&row["file"], "line "]);
                continue;
            }
            (Ok(model), "ok" | "no_faces" | "lenient") => model,
            (result, status) => panic!("{file:?} is {status}, but gave {:?}", result.map(drop)),
        };
        assert_valid_model(&model);
        let counts =
            [model.triangle_count(), model.mesh.parts.len()].map(|count| count.to_string());
        assert_eq!(counts, [&*row["triangles"], &*row["parts"]], "{file:?}");
        let Some(bounds) = model.bounds() else { continue };
        let columns = ["min_x", "min_y", "min_z", "max_x", "max_y", "max_z"];
        for (actual, column) in bounds.min.iter().chain(&bounds.max).zip(columns) {
            let expected: f32 = row[column].parse().unwrap();
            assert!((actual - expected).abs() <= 1e-5 * expected.abs(), "{column} of {file:?}");
        }
    }
}

#[test]
#[ignore = "needs the directory of real files that CAFFEINE_CORPUS names"]
fn every_gltf_loads_with_its_textures() {
    for file in list_corpus_files("gltf", &["gltf", "glb"]) {
        let model = load_model(&file).unwrap();
        assert_valid_model(&model);
        assert!(model.triangle_count() > 0, "{file:?}");
        for warning in &model.warnings {
            assert_contains_all(warning, &["not supported"]);
        }
        for image in &model.images {
            decode_texture(&image.bytes).unwrap();
        }
    }
}
