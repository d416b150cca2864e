//! Tests of background loading and hot reloading.

use caffeine_assets::{
    AssetEvent, AssetId, AssetLoader, AssetManager, AssetRequests, AssetType, FileChange,
    FileError, FontLoader, MaterialTextureLoader, ModelLoader, PreparedModel, SpriteTextureLoader,
};

use crate::{gltf, support::*};

#[track_caller]
fn wait_for_width(assets: &mut AssetManager) -> Result<u32, FileError> {
    wait_for_result::<SpriteTextureLoader>(assets).map(|texture| texture.size()[0])
}

#[track_caller]
fn wait_for_material_width(assets: &mut AssetManager) -> Result<u32, FileError> {
    wait_for_result::<MaterialTextureLoader>(assets).map(|texture| texture.size()[0])
}

#[track_caller]
fn wait_for_model(assets: &mut AssetManager) -> Result<PreparedModel, FileError> {
    wait_for_result::<ModelLoader>(assets)
}

/// Polls until a sprite texture arrives, without requesting a scan.
fn poll_for_width(assets: &mut AssetManager) -> Result<u32, FileError> {
    let mut results = Vec::new();
    poll_until(assets, |assets, _| {
        results = assets.take::<SpriteTextureLoader>();
        !results.is_empty()
    });
    results.remove(0).1.map(|texture| texture.size()[0])
}

#[track_caller]
fn assert_no_reload<L: AssetLoader>(assets: &mut AssetManager) {
    assert!(wait_until_idle(assets).is_empty());
    assert!(assets.take::<L>().is_empty());
}

#[test]
fn a_watched_file_that_is_deleted_and_written_again_reloads_with_its_id() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    let mut assets = AssetManager::open(&project.root).unwrap();
    let (waker, wakes) = std::sync::mpsc::channel();
    assets.watch(move || _ = waker.send(()));
    wakes.recv().unwrap();
    assets.poll();
    let a = get_asset_id(&assets, "a.png");
    assets.request::<SpriteTextureLoader>(a);
    assert_eq!(wait_for_width(&mut assets), Ok(1));

    project.remove("a.png");
    assert!(
        poll_until(&mut assets, |assets, _| assets.catalog().get_available_record(a).is_none())
            .is_empty()
    );
    project.write("a.png.tmp", create_png(5));
    project.rename("a.png.tmp", "a.png");
    assert_eq!(poll_for_width(&mut assets), Ok(5));
    assert_eq!(get_asset_id(&assets, "a.png"), a);
}

#[test]
fn a_corrupt_rewrite_reports_one_error_and_a_valid_one_reloads() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    let mut assets = project.scan();
    let a = get_asset_id(&assets, "a.png");
    assets.request::<MaterialTextureLoader>(a);
    assert_eq!(wait_for_material_width(&mut assets), Ok(1));
    project.write("a.png", &create_png(2)[..45]);
    assert_fails(wait_for_material_width(&mut assets), &["a.png", "truncated"]);
    project.write("other.png", create_png(9));
    assert_no_reload::<MaterialTextureLoader>(&mut assets);
    project.write("a.png", create_png(3));
    assert_eq!(wait_for_material_width(&mut assets), Ok(3));

    project.rename("a.png", "b.png");
    assert_no_reload::<MaterialTextureLoader>(&mut assets);
    assets.release::<MaterialTextureLoader>(a);
    project.write("b.png", create_png(4));
    assert_no_reload::<MaterialTextureLoader>(&mut assets);
}

#[test]
fn a_request_for_a_missing_asset_fails_and_loads_when_it_is_restored() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    let a = get_asset_id(&project.scan(), "a.png");
    project.remove("a.png");
    let mut assets = project.scan();
    assets.request::<SpriteTextureLoader>(AssetId::from_bits(7));
    assert_fails(wait_for_width(&mut assets), &["no asset has the id"]);
    assets.request::<SpriteTextureLoader>(a);
    assert_fails(wait_for_width(&mut assets), &["a.png", "missing"]);
    project.write("a.png", create_png(2));
    assert_eq!(wait_for_width(&mut assets), Ok(2));
}

#[test]
fn a_load_that_races_with_a_move_is_retried() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    let mut assets = project.scan();
    assets.request::<SpriteTextureLoader>(get_asset_id(&assets, "a.png"));
    project.rename("a.png", "b.png");
    assert!(poll_for_width(&mut assets).is_err());
    assert_eq!(wait_for_width(&mut assets), Ok(1));
}

#[test]
fn a_model_reloads_when_its_mtl_or_texture_references_change() {
    let project = ProjectDirectory::new();
    project.write("m.obj", format!("mtllib look.mtl\n{TRIANGLE}usemtl a\nf 1 2 3"));
    let mut assets = project.scan();
    assets.request::<ModelLoader>(get_asset_id(&assets, "m.obj"));
    assert_single_message(
        &wait_for_model(&mut assets).unwrap().metadata.warnings,
        &["look.mtl is missing"],
    );

    project.write("look.mtl", "newmtl a\nKd 0.5\nmap_Kd wood.png");
    let model = wait_for_model(&mut assets).unwrap();
    assert_eq!(model.mesh.mesh().parts[0].material.base_color.r, 0.5);
    assert_single_message(&model.metadata.warnings, &["wood.png is missing"]);

    project.write("wood.png", create_png(1));
    let textures = wait_for_model(&mut assets).unwrap().metadata.textures();
    assert_eq!(textures, [get_asset_id(&assets, "wood.png")].into());
    project.write("wood.png", create_png(2));
    project.write("unrelated.mtl", "");
    // A change to a texture's content must not reload the model.
    assert_no_reload::<ModelLoader>(&mut assets);

    assets.apply(FileChange::new_move(parse_path("wood.png"), parse_path("oak.png"))).unwrap();
    let model = wait_for_model(&mut assets).unwrap().metadata;
    assert_eq!(model.textures(), textures);
    assert_single_message(
        &model.warnings,
        &["look.mtl", "line 3", "wood.png is missing", "oak.png is used"],
    );

    project.remove("oak.png");
    project.write("art/spare.png", create_png(9));
    assets.refresh();
    assert!(wait_for_model(&mut assets).unwrap().metadata.textures().is_empty());
    let spare = assets.catalog().record(get_asset_id(&assets, "art/spare.png")).unwrap();
    assets.apply(FileChange::new_relink(*textures.first().unwrap(), spare)).unwrap();
    assert_single_message(
        &wait_for_model(&mut assets).unwrap().metadata.warnings,
        &["art/spare.png is used"],
    );

    for (text, cause) in [("v 0 0 0\nf 1 2 3", "line 2"), (TRIANGLE, "no faces")] {
        project.write("m.obj", text);
        assert_fails(wait_for_model(&mut assets), &["m.obj", cause]);
    }
}

#[test]
fn a_gltf_reloads_when_its_buffer_changes() {
    let project = ProjectDirectory::new();
    let mut file = gltf::GltfBuilder::with_triangle();
    file.write(&project, "m.gltf", "data.bin");
    let mut assets = project.scan();
    assets.request::<ModelLoader>(get_asset_id(&assets, "m.gltf"));
    assert_eq!(wait_for_model(&mut assets).unwrap().bounds.min.x, 0.0);
    project.write("data.bin", &file.buffer[..10]);
    assert_fails(wait_for_model(&mut assets), &["m.gltf", "truncated"]);
    file.buffer[..4].copy_from_slice(&(-2_f32).to_le_bytes());
    project.write("data.bin", &file.buffer);
    assert_eq!(wait_for_model(&mut assets).unwrap().bounds.min.x, -2.0);
}

#[test]
fn an_embedded_image_loads_and_reloads_by_its_id_alone() {
    let project = ProjectDirectory::new();
    project.write("m.glb", gltf::GltfBuilder::with_texture(3).to_glb());
    let image = project.load_model("m.glb").unwrap().images[0].id;
    project.rename("m.glb", "moved/n.glb");
    let mut assets = project.scan();
    assert_eq!(
        assets.catalog().get_embedding_model(image).unwrap().path,
        parse_path("moved/n.glb")
    );
    assets.request::<MaterialTextureLoader>(image);
    assert_eq!(wait_for_material_width(&mut assets), Ok(3));
    project.write("moved/n.glb", gltf::GltfBuilder::with_texture(4).to_glb());
    assert_eq!(wait_for_material_width(&mut assets), Ok(4));
    project.write("moved/n.glb", gltf::GltfBuilder::with_triangle().to_glb());
    assert_fails(wait_for_material_width(&mut assets), &["n.glb", "image 0 does not exist"]);
}

#[test]
fn a_font_is_parsed_by_its_loader() {
    let project = ProjectDirectory::new();
    project.write("a.TTF", "not a font");
    let mut assets = project.scan();
    let a = get_asset_id(&assets, "a.TTF");
    assets.request::<FontLoader>(a);
    assert_fails(wait_for_result::<FontLoader>(&mut assets).map(drop), &["a.TTF", "font"]);
    assert_fails(assets.reader().read_asset(a, AssetType::Audio), &["a.TTF", "not a sound"]);
}

#[test]
fn requests_load_from_a_reader_alone_and_reload_from_a_newer_one() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    let assets = project.scan();
    let mut requests = AssetRequests::new(assets.reader());
    requests.request::<SpriteTextureLoader>(get_asset_id(&assets, "a.png"));
    for width in [1, 6] {
        project.write("a.png", create_png(width));
        requests.set_reader(project.scan().reader());
        requests.poll();
        assert!(requests.wait_for_load() && !requests.wait_for_load());
        assert!(requests.take::<MaterialTextureLoader>().is_empty());
        assert_eq!(requests.take::<SpriteTextureLoader>().remove(0).1.unwrap().size(), [width, 1]);
    }
}

#[test]
fn models_and_material_textures_can_arrive_as_events() {
    let project = ProjectDirectory::with_images(&["a.png"]);
    project.write("m.obj", format!("{TRIANGLE}f 1 2 3"));
    let mut assets = project.scan();
    assets.request_model(get_asset_id(&assets, "m.obj"));
    assert!(matches!(wait_until_idle(&mut assets)[..], [AssetEvent::Model(_, Ok(_))]));
    assets.request_material_texture(get_asset_id(&assets, "a.png"));
    assert!(matches!(wait_until_idle(&mut assets)[..], [AssetEvent::MaterialTexture(_, Ok(_))]));
}

#[test]
#[cfg(unix)]
fn a_reader_does_not_follow_a_link_out_of_its_project() {
    let (project, outside) = (ProjectDirectory::new(), ProjectDirectory::new());
    outside.write("a.lua", "return {}");
    std::os::unix::fs::symlink(&outside.root, project.get_path("linked")).unwrap();
    assert_fails(
        project.scan().reader().read(&parse_path("linked/a.lua")),
        &["leaves the project"],
    );
}

#[test]
fn file_events_wake_the_scan() {
    let project = ProjectDirectory::with_images(&[]);
    let mut assets = project.scan();
    let (waker, wakes) = std::sync::mpsc::channel();
    assets.watch(move || _ = waker.send(()));
    wakes.recv().unwrap();

    // With only the periodic scan, each file would take a second and this would time out.
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(20);
    for index in 0..30 {
        let name = format!("{index}.lua");
        project.write(&name, "return {}");
        while assets.catalog().id_of(&name.parse().unwrap()).is_none() {
            let timeout = deadline.saturating_duration_since(std::time::Instant::now());
            wakes.recv_timeout(timeout).unwrap();
            assets.poll();
        }
    }
}
