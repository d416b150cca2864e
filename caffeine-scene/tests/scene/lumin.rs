//! Tests for the Lumin project importer, using fixtures written from its format description.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use caffeine_assets::{AssetId, FileError, save_png};
use caffeine_ecs::{EntityRef, World};
use caffeine_math::{Rotation, Vec3};
use caffeine_render::{Camera3DComponent, Image, Light, LightKind, Material, MeshRenderer};
use caffeine_scene::{
    Project, ProjectSettings, SceneSerializer, Scripts, builtin_registry, check, import,
    open_assets,
};

const MESH: &str = "0F8FAD5BD9CB469FA16570867728950E";
const SCRIPT: &str = "7c9e6679742540de944be07fc1f90ae7";
const MAIN: &str = "Scenes/Main.lumin.scene";
const REGISTRY: &str = ".lumin/AssetRegistry.json";

struct LuminFixture(tempfile::TempDir);

struct ImportedProject {
    project: Project,
    world: World,
    warnings: String,
}

impl LuminFixture {
    /// Creates a project with a version 1 registry and a start scene with the JSON keys in `scene`.
    fn new(scene: &str) -> Self {
        let source = Self(tempfile::tempdir().unwrap());
        source.write("Old.luminproject", r#"{"formatVersion": 1, "name": "Old Town"}"#);
        let faces = "usemtl wood\nf 1 2 3\nusemtl iron\nf 3 2 1";
        source.write(
            "Content/box.obj",
            &format!("mtllib box.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n{faces}"),
        );
        source.write("Content/box.mtl", "newmtl wood\nnewmtl iron");
        source.write("Content/spin.lua", "return {}");
        save_png(&source.path("Content/Wood.png"), &Image::filled(1, 1, [255; 4]).unwrap())
            .unwrap();
        source.write(
            REGISTRY,
            r#"{"formatVersion": 1, "assets": [
                {"id": MESH, "type": "Mesh", "path": "Content/box.obj", "name": "box"},
                {"id": SCRIPT, "type": "Script", "path": "Content\\spin.lua", "name": "spin"}]}"#,
        );
        source.write(MAIN, &format!(r#"{{"formatVersion": 1, {scene}}}"#));
        source
    }

    fn path(&self, relative_path: &str) -> PathBuf {
        self.0.path().join("Old").join(relative_path)
    }

    fn write(&self, relative_path: &str, text: &str) {
        let text =
            text.replace("MESH", &format!("{MESH:?}")).replace("SCRIPT", &format!("{SCRIPT:?}"));
        fs::create_dir_all(self.path(relative_path).parent().unwrap()).unwrap();
        fs::write(self.path(relative_path), text).unwrap();
    }

    fn import_to(&self, directory: &str) -> Result<ImportedProject, FileError> {
        let registry = builtin_registry();
        let directory = self.0.path().join(directory);
        let (project, warnings) =
            import::convert_lumin_project(&self.path("Old.luminproject"), &directory, &registry)?;
        let world = SceneSerializer::new(&registry).load(&project.start_scene_path())?.world;
        Ok(ImportedProject {
            project,
            world,
            warnings: warnings.iter().map(|warning| format!("{warning}\n")).collect(),
        })
    }

    fn import(&self) -> ImportedProject {
        self.import_to("New").unwrap()
    }

    /// Asserts that importing to `directory` fails without changing any file, and returns the error
    /// message.
    fn get_import_error(&self, directory: &str) -> String {
        let before = snapshot_directory(self.0.path());
        let error = self.import_to(directory).err().unwrap();
        assert_eq!(snapshot_directory(self.0.path()), before);
        error.to_string()
    }
}

impl ImportedProject {
    fn find_entity(&self, name: &str) -> EntityRef<'_> {
        self.world.entities().find(|entity| entity.name() == name).unwrap()
    }

    fn get_asset_path(&self, id: AssetId) -> String {
        let mut assets = open_assets(self.project.root()).unwrap();
        assets.refresh();
        assets.catalog().record(id).unwrap().path.to_string()
    }

    #[track_caller]
    fn assert_warns(&self, texts: &[&str]) {
        for text in texts {
            assert!(self.warnings.contains(text), "{text} is not in\n{}", self.warnings);
        }
    }
}

fn snapshot_directory(directory: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(directory).into_iter().flatten();
    entries.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).ok())).collect()
}

#[track_caller]
fn assert_near(actual: Vec3, expected: Vec3) {
    assert!((actual - expected).norm() < 1e-4, "{actual} is not {expected}");
}

#[test]
fn actors_keep_assets_and_source_project_is_unmodified() {
    let source = LuminFixture::new(
        r#""actors": [{"id": SCRIPT, "name": "Box", "mesh": MESH, "meshPart": "iron",
            "material": {"albedo": [0.5, 0, 1], "surfaceModel": 1, "shininess": 48,
                         "textures": {"baseColor": "content\\wood.PNG", "normal": ""}},
            "light": {"type": "spot", "luminousIntensityCandela": 50},
            "scripts": [{"asset": SCRIPT}, {"asset": SCRIPT, "enabled": false}]},
          {"id": MESH, "mesh": MESH}]"#,
    );
    let before = snapshot_directory(&source.path(""));
    let imported = source.import();
    assert_eq!(snapshot_directory(&source.path("")), before);
    let registry = builtin_registry();
    assert_eq!((&*imported.project.name(), &*imported.warnings), ("Old Town", ""));
    assert_eq!(check(&imported.project, &registry).unwrap(), []);

    let full = imported.find_entity("Box");
    let plain = imported.find_entity("Actor");
    let mesh = MESH.parse().ok();
    assert_eq!(full.get(), Some(&MeshRenderer { mesh, mesh_part: "iron".into() }));
    assert_eq!(plain.get(), Some(&MeshRenderer { mesh, mesh_part: String::new() }));
    assert!(plain.get::<Material>().is_none() && plain.get::<Light>().is_none());
    assert_eq!(imported.get_asset_path(mesh.unwrap()), "Content/box.obj");
    assert_eq!(imported.get_asset_path(SCRIPT.parse().unwrap()), "Content/spin.lua");
    let material: &Material = full.get().unwrap();
    assert_near(material.base_color.to_linear().into(), Vec3::new(0.5, 0.0, 1.0));
    assert_eq!((material.roughness, material.normal_texture), (0.2, None));
    assert_eq!(imported.get_asset_path(material.base_color_texture.unwrap()), "Content/Wood.png");
    let &Light { kind, intensity, range, inner_angle, outer_angle, .. } = full.get().unwrap();
    assert_eq!(
        (kind, [intensity, range, inner_angle, outer_angle]),
        (LightKind::Spot, [50.0, 10.0, 20.0, 30.0])
    );
    let scripts =
        full.get::<Scripts>().unwrap().scripts.iter().map(|script| (script.script, script.enabled));
    assert!(scripts.eq([true, false].map(|enabled| (SCRIPT.parse().ok(), enabled))));

    let again = source.import_to("Deep/Down/Again").unwrap();
    let text =
        |import: &ImportedProject| fs::read_to_string(import.project.start_scene_path()).unwrap();
    assert_eq!(text(&again), text(&imported));
}

#[test]
fn actor_camera_and_sun_orientations_are_preserved() {
    let imported = LuminFixture::new(
        r#""camera": {"position": [1, 2, 3], "yaw": 30, "pitch": -20},
           "environment": {"sunDirection": [2, -2, 1], "illuminanceLux": 500},
           "actors": [{"name": "Tilted", "transform": {"rotation": [30, 40, 50]}},
                      {"name": "Typed", "transform": {"rotation": [0, 370, 5], "scale": [1, -2, 3]}}]"#,
    )
    .import();
    let rotate_axis =
        |name, axis: Vec3| imported.find_entity(name).transform().rotation.quat() * axis;
    let [x, y, z] = [(30.0, 0.0, 0.0), (0.0, 40.0, 0.0), (0.0, 0.0, 50.0)]
        .map(|(x, y, z)| Rotation::from_degrees(x, y, z).quat());
    for axis in [Vec3::x(), Vec3::y()] {
        assert_near(rotate_axis("Tilted", axis), x * y * z * axis);
    }
    assert_eq!(
        imported.find_entity("Typed").transform().rotation.degrees(),
        Vec3::new(0.0, 370.0, 5.0)
    );
    let (yaw, pitch) = (30f32.to_radians(), -20f32.to_radians());
    let forward = Vec3::new(yaw.cos() * pitch.cos(), pitch.sin(), yaw.sin() * pitch.cos());
    assert_near(rotate_axis("Camera", -Vec3::z()), forward);
    assert_eq!(imported.find_entity("Camera").get::<Camera3DComponent>().unwrap().fov, 60.0);
    assert_near(rotate_axis("Sun", -Vec3::z()), Vec3::new(2.0, -2.0, 1.0) / 3.0);
    assert_eq!(imported.find_entity("Sun").get::<Light>().unwrap().intensity, 500.0);
}

#[test]
fn legacy_render_settings_apply_only_without_project_settings() {
    let old = r#""actors": [], "renderSettings": {"exposure": 4, "shadows": false}"#;
    let new = format!(r#"{old}, "projectSettings": {{"logicTickHz": 500, "render": {{}}}}"#);
    for (keys, expected) in [(old, (13.0, 60, false)), (&new, (15.0, 240, true))] {
        let imported = LuminFixture::new(keys).import();
        let settings: &ProjectSettings = imported.world.scene().get().unwrap();
        let shadows = imported.find_entity("Sun").get::<Light>().unwrap().casts_shadows;
        assert_eq!((settings.render.ev100, settings.logic_tick_hz, shadows), expected);
    }
}

#[test]
fn unsupported_content_is_reported_as_warnings() {
    let source = LuminFixture::new(
        r#""projectSettings": {"render": {"rayTracing": true, "taa": false}},
           "actors": [{"id": MESH, "name": "A", "material": {"textureScale": 4}, "light": {"range": -1}},
             {"id": MESH, "name": "B", "cloth": {}, "mesh": "1111111111111111111111111111111f", "material":
               {"textureScale": 2, "textures": {"normal": "gone.png", "baseColor": "../secret.png"}}}]"#,
    );
    source.write("Scenes/Torn.lumin.scene", r#"{"formatVersion": 1, "actors": ["#);
    #[cfg(unix)]
    std::os::unix::fs::symlink(source.0.path(), source.path("outside")).unwrap();
    let imported = source.import();
    imported.assert_warns(&[
        "render: \"rayTracing\" has no counterpart",
        "actor \"A\" and 1 more: \"textureScale\"",
        "actor \"A\": Light.range",
        "actor \"B\": \"cloth\"",
        "\"../secret.png\" leaves the project",
        "gone.png is missing",
        "no asset has the id 1111111111111111111111111111111f",
        "Torn.lumin.scene: line 1, column 32: the file is truncated",
        #[cfg(unix)]
        "outside: not copied",
    ]);
    assert!(!imported.warnings.contains("taa"));
    assert_eq!(imported.world.len(), 4);
    assert!(imported.project.root().join("Scenes/Torn.lumin.scene").is_file());
}

#[test]
fn moved_file_is_found_by_fingerprint() {
    let source = LuminFixture::new(r#""actors": []"#);
    source.write("Content/moved.lua", "a");
    source.write(
        REGISTRY,
        r#"{"formatVersion": 2, "assets": [{"id": SCRIPT, "type": "Script", "path": "was.lua",
            "fingerprint": {"size": 1, "hash": "af63dc4c8601ec8c"}}]}"#,
    );
    assert_eq!(source.import().get_asset_path(SCRIPT.parse().unwrap()), "Content/moved.lua");
}

#[test]
fn nfd_encoded_file_name_keeps_its_id() {
    let source = LuminFixture::new(r#""actors": []"#);
    source.write("cafe\u{301}.lua", "return {}");
    let record = r#"{"id": SCRIPT, "type": "Script", "path": "caf\u00e9.lua"}"#;
    source.write(REGISTRY, &format!(r#"{{"formatVersion": 1, "assets": [{record}]}}"#));
    assert_eq!(source.import().get_asset_path(SCRIPT.parse().unwrap()), "cafe\u{301}.lua");
}

#[test]
fn failed_import_writes_nothing() {
    let outside =
        r#"{"formatVersion": 2, "assets": [{"id": MESH, "type": "Mesh", "path": "../a.obj"}]}"#;
    for (file, text, message) in [
        ("Old.luminproject", r#"{"formatVersion": 2}"#, "Lumin's format version 2 is unknown"),
        ("Old.luminproject", r#"{"formatVersion": 1, "defaultScene": "/a"}"#, "is absolute"),
        (REGISTRY, outside, "leaves the project"),
        (MAIN, r#"{"formatVersion": 1}"#, "missing field `actors`"),
    ] {
        let source = LuminFixture::new(r#""actors": []"#);
        source.write(file, text);
        let error = source.get_import_error("New");
        assert!(error.contains(file) && error.contains(message), "{error}");
    }
    let source = LuminFixture::new(r#""actors": []"#);
    assert!(source.get_import_error("Old/New").contains("outside the Lumin project"));
    source.import();
    assert!(source.get_import_error("New").contains("not empty"));
}

#[test]
fn lumin_project_is_detected_by_manifest_or_directory() {
    let source = LuminFixture::new(r#""actors": []"#);
    for path in [source.path("Old.luminproject"), source.path("")] {
        assert!(import::is_lumin_project(&path));
        assert!(import::suggest_lumin_destination(&path).ends_with("Old (Caffeine)"));
    }
    assert!(!import::is_lumin_project(source.import().project.root()));
}
