//! Tests of image decoding, the `.caf` container and thumbnails.

use caffeine_assets::{CafKind, Thumbnail, ThumbnailLoader, decode_texture, texture_to_caf};
use caffeine_render::Image;

use crate::support::*;

fn create_noise_image(width: u32, height: u32) -> Image {
    let mut random = fastrand::Rng::with_seed(1);
    Image::from_fn(width, height, |_, _| random.u32(..).to_le_bytes()).unwrap()
}

fn create_jpeg() -> Vec<u8> {
    let mut bytes = Vec::new();
    image::codecs::jpeg::JpegEncoder::new(&mut bytes)
        .encode(
            &create_noise_image(24, 24).bytes()[..24 * 24 * 3],
            24,
            24,
            image::ExtendedColorType::Rgb8,
        )
        .unwrap();
    bytes
}

#[test]
fn a_truncated_or_corrupt_caf_file_is_rejected() {
    let image = create_noise_image(3, 2);
    let caf = texture_to_caf(&image).unwrap();
    assert_eq!(decode_texture(&caf), Ok(image));
    assert!(decode_texture(&[]).is_err());
    for length in 1..caf.len() {
        assert_fails(decode_texture(&caf[..length]), &[&format!("byte {length}"), "truncated"]);
    }
    for bit in 0..8 * caf.len() {
        let mut damaged = caf.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(decode_texture(&damaged).is_err(), "bit {bit}");
    }
    assert_fails(decode_texture(&[&caf[..], b"more"].concat()), &["damaged"]);
}

#[test]
fn a_caf_file_reports_a_newer_version_or_a_wrong_kind() {
    let mut newer = texture_to_caf(&create_noise_image(1, 1)).unwrap();
    newer[8] = 2;
    assert_fails(decode_texture(&newer), &["byte 8", "newer"]);
    assert_fails(
        decode_texture(&CafKind::Mesh.encode_file(&[]).unwrap()),
        &["a mesh, not a texture"],
    );
}

#[test]
fn a_truncated_png_or_jpeg_never_decodes_to_a_different_image() {
    for file in [encode_png(&create_noise_image(8, 8)), create_jpeg()] {
        let expected_image = decode_texture(&file).unwrap();
        for length in 0..file.len() {
            let image = decode_texture(&file[..length]).ok();
            assert!(
                image.is_none_or(|image| image == expected_image),
                "{length} of {}",
                file.len()
            );
        }
        assert_fails(decode_texture(&file[..file.len() - 40]), &["truncated"]);
    }
}

#[test]
fn an_image_over_the_limit_is_rejected_from_its_header() {
    for side in [16_385_u32, 60_000, 1 << 30] {
        let mut file = create_png(1);
        file[16..24].copy_from_slice([side.to_be_bytes(); 2].as_flattened());
        let checksum = crc32fast::hash(&file[12..29]);
        file[29..33].copy_from_slice(&checksum.to_be_bytes());
        assert_fails(decode_texture(&file), &["16384 pixels"]);
    }
    let mut file = create_jpeg();
    let frame = file.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    file[frame + 5..frame + 9].fill(0xf0);
    assert_fails(decode_texture(&file), &["16384 pixels"]);
}

fn load_thumbnail(project: &ProjectDirectory, name: &str) -> Thumbnail {
    let mut assets = project.scan();
    assets.request::<ThumbnailLoader>(get_asset_id(&assets, name));
    wait_for_result::<ThumbnailLoader>(&mut assets).unwrap()
}

#[test]
fn a_thumbnail_is_downscaled_and_keeps_its_aspect_ratio() {
    let project = ProjectDirectory::new();
    for (size, expected_size) in [([600, 300], [256, 128]), ([1, 900], [1, 256]), ([8, 4], [8, 4])]
    {
        project.write("a.caf", texture_to_caf(&create_noise_image(size[0], size[1])).unwrap());
        let Thumbnail { image, full_size } = load_thumbnail(&project, "a.caf");
        assert_eq!(([image.width(), image.height()], full_size), (expected_size, size));
    }
}

#[test]
fn thumbnails_are_cached_and_a_truncated_entry_is_regenerated() {
    let project = ProjectDirectory::new();
    project.write("a.png", encode_png(&create_noise_image(512, 2)));
    let first = load_thumbnail(&project, "a.png");
    let cache = ".caffeine/cache/thumbnails";
    let entry = format!("{cache}/{}", list_file_names(&project.get_path(cache))[0]);
    let entry_bytes = project.read(&entry);

    project.write(&entry, [&[7, 0, 0, 0], &entry_bytes[4..]].concat());
    assert_eq!(load_thumbnail(&project, "a.png").full_size, [7, 2], "the cache entry must be used");
    project.write(&entry, &entry_bytes[..entry_bytes.len() / 2]);
    assert_eq!(load_thumbnail(&project, "a.png").image, first.image);
    assert_eq!(project.read(&entry), entry_bytes);
}
