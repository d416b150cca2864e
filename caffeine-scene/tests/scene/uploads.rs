//! Tests of the uploader that supplies a renderer with assets.

use caffeine_assets::{AssetRequests, LoadProgress};
use caffeine_ecs::{AssetId, Transform, World};
use caffeine_render::{RenderDevice, SceneRenderer, SpriteRenderer};
use caffeine_scene::{AssetUploader, UploadEvent};

use crate::{export::ProjectFixture, save};

fn create_sprite_world(texture: AssetId) -> World {
    let mut world = World::new();
    world.spawn((
        Transform::default(),
        SpriteRenderer { texture: Some(texture), ..Default::default() },
    ));
    world
}

#[test]
fn a_failed_reload_keeps_the_last_good_texture_and_is_reported_once() {
    let fixture = ProjectFixture::new();
    fixture.write_png("a.png", 4, 2);
    let id = fixture.get_asset_id("a.png");
    let mut renderer = SceneRenderer::new(&RenderDevice::noop());
    renderer.sync(&mut create_sprite_world(id));
    let mut requests = AssetRequests::new(fixture.reader());
    let mut uploader = AssetUploader::default();
    uploader.wait_until_ready(&mut renderer, &mut requests);
    assert!(uploader.is_ready());
    assert_eq!(renderer.sprites().texture_size(id), Some([4, 2]));

    let mut reload = || {
        requests.set_reader(fixture.reader());
        requests.poll();
        requests.wait_for_load();
        let events = uploader.update(&mut renderer, &mut requests).into_iter();
        let messages =
            events.filter_map(UploadEvent::into_diagnostic).map(|error| error.to_string());
        (renderer.sprites().texture_size(id).unwrap(), messages.collect::<Vec<_>>())
    };
    fixture.write("a.png", "damaged");
    let (size, messages) = reload();
    assert_eq!((size, messages.len()), ([4, 2], 1));
    assert!(messages[0].contains("a.png") && messages[0].contains("last good version"));
    assert_eq!(reload(), ([4, 2], Vec::new()));
    fixture.write_png("a.png", 8, 8);
    assert_eq!(reload(), ([8, 8], Vec::new()));
}

#[test]
fn a_missing_texture_does_not_block_the_first_frame() {
    let mut renderer = SceneRenderer::new(&RenderDevice::noop());
    renderer.sync(&mut create_sprite_world(AssetId::from_bits(77)));
    let fixture = ProjectFixture::new();
    let mut uploader = AssetUploader::default();
    let events = uploader.update(&mut renderer, &mut AssetRequests::new(fixture.reader()));
    assert!(uploader.is_ready() && matches!(events[..], [UploadEvent::Failed(_)]));
}

#[test]
fn preloading_a_prefab_uploads_its_textures_and_reports_progress() {
    let fixture = ProjectFixture::new();
    fixture.write_png("a.png", 4, 2);
    let texture = fixture.get_asset_id("a.png");
    fixture.write("a.caffeine.prefab", save(&create_sprite_world(texture)));
    let mut renderer = SceneRenderer::new(&RenderDevice::noop());
    let mut requests = AssetRequests::new(fixture.reader());
    let mut uploader = AssetUploader::default();
    uploader.preload([fixture.get_asset_id("a.caffeine.prefab")]);
    assert_eq!(uploader.preload_progress(), LoadProgress { done: 0, total: 1 });
    uploader.update(&mut renderer, &mut requests);
    while requests.wait_for_load() {
        uploader.update(&mut renderer, &mut requests);
    }
    assert_eq!(uploader.preload_progress(), LoadProgress { done: 2, total: 2 });
    assert_eq!(renderer.sprites().texture_size(texture), Some([4, 2]));
}
