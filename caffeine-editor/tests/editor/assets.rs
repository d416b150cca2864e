//! The asset browser: file watching, file operations, relinking and hot reload.

use std::{fs, time::Duration};

use caffeine_assets::AssetType;
use caffeine_editor::imgui::Key;
use caffeine_render::{RenderDevice, SpriteRenderer};

use crate::harness::{RED, StudioFixture, write_png};

fn open_content_directory() -> StudioFixture {
    let mut ui = StudioFixture::new("");
    ui.click("folder:Content");
    ui
}

fn list_entry_names(ui: &mut StudioFixture) -> Vec<String> {
    ui.project()
        .editor
        .browser()
        .entries()
        .iter()
        .map(|entry| entry.path.name().to_owned())
        .collect()
}

fn get_asset_id(ui: &mut StudioFixture, path: &str) -> Option<caffeine_assets::AssetId> {
    ui.context().assets.catalog().id_of(&path.parse().unwrap())
}

#[test]
fn each_asset_type_has_a_distinct_icon() {
    let mut ui = open_content_directory();
    let files = ["a.lua", "b.wav", "c.ttf", "d.tmx", "e.caffeine.scene", "f.txt"];
    for name in files.iter() {
        ui.add_file(&format!("Content/{name}"), "");
    }
    let icons = ["FileCode", "Volume2", "Type", "Map", "Clapperboard", "File"];
    for (name, icon) in files.into_iter().zip(icons).chain([("Meshes", "Folder")]) {
        ui.wait_for_rect(&format!("icon of {name}:{icon}"));
    }

    // These show type icons until their thumbnails are generated.
    let mut seen_labels = Vec::new();
    let others = [("g.png", "Image"), ("h.obj", "Box")];
    for (name, _) in others.iter() {
        fs::write(ui.resolve_path("Content").join(name), "").unwrap();
    }
    ui.wait_until("the broken files to be marked", |ui| {
        seen_labels.extend(ui.labels());
        ui.shows_text("g.png:AlertTriangle") && ui.shows_text("h.obj:AlertTriangle")
    });
    assert!(
        others.iter().all(|(name, icon)| seen_labels.contains(&format!("icon of {name}:{icon}")))
    );
}

#[test]
fn browser_detects_file_changes_without_refresh() {
    let mut ui = open_content_directory();
    fs::write(ui.resolve_path("Content/new.lua"), "return {}").unwrap();
    ui.wait_until("the new file", |ui| ui.shows_text("asset:new.lua"));
    fs::remove_file(ui.resolve_path("Content/hero.png")).unwrap();
    ui.wait_until("the old file to go", |ui| !ui.shows_text("asset:hero.png"));
}

#[test]
fn browser_navigates_searches_and_previews() {
    let mut ui = StudioFixture::new("");
    assert_eq!(
        list_entry_names(&mut ui),
        [
            ".caffeine",
            "Content",
            "Scenes",
            ".gitattributes",
            ".gitignore",
            ".luarc.json",
            "Game.caffeineproject"
        ]
    );
    ui.double_click("asset:Content");
    let hero = ui.project().editor.browser().entries().last().cloned().unwrap();
    assert_eq!(
        (hero.path.as_str(), hero.kind, hero.thumbnail.is_some()),
        ("Content/hero.png", AssetType::Texture, true)
    );
    ui.move_to("asset:hero.png");
    ui.advance(Duration::from_secs(1));
    ui.wait_for_rect("asset preview");
    ui.click_sequence(&["Show as a list", "crumb:Game", "asset:Game.caffeineproject"]);
    ui.press(&[Key::Delete]);
    ui.press(&[Key::F2]);
    assert!(!ui.shows_text("Rename Asset") && ui.resolve_path("Game.caffeineproject").exists());
    ui.fill("Search the project", "HERO content");
    assert_eq!(list_entry_names(&mut ui), ["hero.png"]);
}

#[test]
fn rename_move_and_delete_preserve_the_id_and_are_undoable() {
    let mut ui = open_content_directory();
    let id = get_asset_id(&mut ui, "Content/hero.png");
    let bytes = fs::read(ui.resolve_path("Content/hero.png")).unwrap();
    ui.add_file("Content/taken.png", "other");
    ui.click("asset:hero.png");
    ui.press(&[Key::F2]);
    for (name, expected_error) in
        [("taken", "the name is already in use"), ("a/b", "cannot contain")]
    {
        ui.fill("New name", name);
        assert!(ui.shows_text(expected_error));
    }
    ui.fill("New name", "Hero");
    ui.click("New Folder");
    ui.submit_text("Cast");
    ui.drag("asset:Hero.png", "asset:Cast");
    assert_eq!(get_asset_id(&mut ui, "Content/Cast/Hero.png"), id);
    ui.click("folder:Cast");
    ui.right_click("asset:Hero.png");
    ui.click("Delete");
    assert!(
        list_entry_names(&mut ui).is_empty()
            && ui.resolve_path(".caffeine/trash").exists()
            && !ui.context().is_dirty()
    );

    for _ in 0..4 {
        ui.press_ctrl(Key::Z);
    }
    assert_eq!(
        (
            get_asset_id(&mut ui, "Content/hero.png"),
            fs::read(ui.resolve_path("Content/hero.png")).unwrap()
        ),
        (id, bytes)
    );
    assert_eq!(
        list_entry_names(&mut ui),
        ["Meshes", "Scripts", "Textures", "hero.png", "taken.png"]
    );
}

#[test]
fn referenced_asset_cannot_be_deleted() {
    let mut ui = open_content_directory();
    ui.double_click("asset:hero.png");
    ui.right_click("asset:hero.png");
    ui.click_sequence(&["Used By…", "hero (SpriteRenderer) in the open scene"]);
    ui.press_ctrl(Key::S);
    ui.press_ctrl(Key::N);
    ui.click("asset:hero.png");
    ui.press(&[Key::Delete]);
    assert!(
        ui.shows_text("cannot be deleted")
            && ui.shows_text("hero (SpriteRenderer) in Scenes/Main.caffeine.scene")
    );
    assert!(ui.resolve_path("Content/hero.png").exists());
}

#[test]
fn dropped_files_are_copied_without_overwriting() {
    let mut ui = open_content_directory();
    let external_path = ui.home.path().join("hero.png");
    write_png(&external_path, 2, [1; 4]);
    ui.app.drop_files(vec![external_path.clone()]);
    ui.wait_for_rect("asset:hero 2.png");
    assert_eq!(
        fs::read(ui.resolve_path("Content/hero 2.png")).unwrap(),
        fs::read(external_path).unwrap()
    );
}

#[test]
fn missing_asset_is_reported_and_relinked_in_one_undo_step() {
    let mut ui = open_content_directory();
    for _ in 0..2 {
        ui.double_click("asset:hero.png");
    }
    ui.press_ctrl(Key::S);
    let mut ui =
        ui.crash_and_reopen(|root| fs::remove_file(root.join("Content/hero.png")).unwrap());
    ui.wait_for_log("Content/hero.png is missing");
    write_png(&ui.resolve_path("new.png"), 4, RED);
    ui.click_sequence(&["Refresh", "entity:hero", "Relink…", "pick:new.png  ()"]);
    let texture = ui.entity("hero").get::<SpriteRenderer>().unwrap().texture.unwrap();
    assert_eq!(
        ui.context().assets.catalog().get_available_record(texture).unwrap().path.as_str(),
        "new.png"
    );
    ui.press_ctrl(Key::Z);
    assert!(ui.shows_text("slot:Missing: hero.png"));
}

#[test]
fn texture_hot_reloads_and_keeps_the_last_valid_version_on_error() {
    const GREEN: [u8; 4] = [0, 255, 0, 255];
    let device = RenderDevice::new().unwrap();
    let mut ui = StudioFixture::with_device(&device, "");
    ui.click("folder:Content");
    ui.double_click("asset:hero.png");
    ui.wait_for_pixel(&device, |pixel| pixel == RED);
    ui.add_file("Content/hero.png", "half a picture");
    ui.wait_for_log("Content/hero.png: this is not a PNG, JPEG or .caf image. The last good version is still shown");
    ui.wait_for_pixel(&device, |pixel| pixel == RED);

    // Some image editors save by deleting and recreating the file. No Refresh click is needed.
    fs::remove_file(ui.resolve_path("Content/hero.png")).unwrap();
    ui.wait_until("the file to go", |driver| driver.find("asset:hero.png").is_none());
    write_png(&ui.resolve_path("Content/hero.png"), 40, GREEN);
    ui.wait_for_pixel(&device, |pixel| pixel == GREEN);
}
