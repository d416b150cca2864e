//! Tests for exporting a game and reading its data file.

use std::{
    fs,
    path::{Path, PathBuf},
};

use caffeine_assets::{AssetId, AssetReader, AssetType, FileHistory, save_png, write_file};
use caffeine_render::Image;
use caffeine_scene::{
    Project, SceneSerializer, builtin_registry, check,
    export::{ExportError, ExportedGame, export, get_data_file_path},
    open_assets,
};

use crate::{make_scene_json, save};

const MAIN: &str = "Scenes/Main.caffeine.scene";
const TRIANGLE: &str =
    "mtllib box.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl wood\nf 1/1 2/1 3/1";

/// A project called `Game` in a temporary directory, next to a stub player executable.
pub(crate) struct ProjectFixture {
    pub(crate) directory: tempfile::TempDir,
    pub(crate) project: Project,
}

impl ProjectFixture {
    pub(crate) fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("player"), "the player").unwrap();
        Self { project: Project::create(&directory.path().join("Game")).unwrap(), directory }
    }

    /// Returns the absolute path of the project file `path`, and creates its parent directory.
    pub(crate) fn path(&self, path: &str) -> PathBuf {
        let path = self.project.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(path), bytes).unwrap();
    }

    pub(crate) fn write_png(&self, path: &str, width: u32, height: u32) {
        save_png(&self.path(path), &Image::filled(width, height, [9, 8, 7, 255]).unwrap()).unwrap();
    }

    pub(crate) fn reader(&self) -> AssetReader {
        let mut assets = open_assets(self.project.root()).unwrap();
        assets.refresh();
        assets.reader()
    }

    pub(crate) fn get_asset_id(&self, path: &str) -> AssetId {
        self.reader().catalog().id_of(&path.parse().unwrap()).unwrap()
    }

    fn export_to(&self, output_directory: &Path) -> Result<ExportedGame, ExportError> {
        let player = self.directory.path().join("player");
        export(&self.project, &builtin_registry(), &player, output_directory, &mut |_| ())
    }

    pub(crate) fn export(&self) -> Result<ExportedGame, ExportError> {
        self.export_to(&self.directory.path().join("out"))
    }

    fn with_model(self) -> Self {
        self.write("Art/box.obj", TRIANGLE);
        self.write("Art/box.mtl", "newmtl wood\nKd 1 0 0\nmap_Kd wood.png");
        self.write_png("Art/wood.png", 4, 2);
        self
    }
}

fn list_data_files(data: &Path) -> Vec<String> {
    let reader = AssetReader::open_data(data).unwrap();
    let files = reader.catalog().entries().filter(|entry| entry.kind != AssetType::Folder);
    let mut paths: Vec<_> = files.map(|entry| entry.path.to_string()).collect();
    paths.sort();
    paths
}

#[test]
fn exported_data_matches_project_after_project_is_deleted() {
    let fixture = ProjectFixture::new().with_model();
    fixture.write("move.lua", "return {}");
    fixture
        .write("Coin.caffeine.prefab", make_scene_json(r#"{"id": #1}, {"id": #2, "parent": #1}"#));
    let [coin, model, wood, script] =
        ["Coin.caffeine.prefab", "Art/box.obj", "Art/wood.png", "move.lua"]
            .map(|path| fixture.get_asset_id(path));
    fixture.write(MAIN, make_scene_json(&format!(r#"{{"id": #3, "prefab": "{coin}"}}"#)));
    let contents = |reader: &AssetReader| {
        let registry = builtin_registry();
        let scene =
            SceneSerializer::new(&registry).with_reader(reader).read(&MAIN.parse().unwrap());
        let world = scene.unwrap().world;
        let cooked = reader.load_model(model).unwrap();
        assert_eq!((world.len(), reader.model_textures(model).unwrap()), (2, vec![wood]));
        let files = [(script, AssetType::Script), (wood, AssetType::Texture)];
        let files = files.map(|(id, kind)| reader.read_asset(id, kind).unwrap());
        (save(&world), cooked.mesh, cooked.nodes, reader.load_texture(wood).unwrap(), files)
    };
    let before = contents(&fixture.reader());

    let game = fixture.export().unwrap();
    fs::remove_dir_all(fixture.project.root()).unwrap();
    assert_eq!(fs::read(&game.executable).unwrap(), b"the player");
    let reader = AssetReader::open_data(&get_data_file_path(&game.executable)).unwrap();
    assert_eq!(contents(&reader), before);
    assert_eq!(reader.catalog().id_of(&"Art/wood.png".parse().unwrap()), Some(wood));
    let error = reader.read(&"Art/box.mtl".parse().unwrap()).unwrap_err().to_string();
    assert!(error.contains("box.mtl: not found in the game's data file"), "{error}");
}

#[test]
fn embedded_model_images_keep_their_ids() {
    let fixture = ProjectFixture::new().with_model();
    let [obj, caf] = ["Art/box.obj", "box.caf"].map(|path| fixture.path(path));
    caffeine_scene::convert(&obj, &caf, &builtin_registry()).unwrap();
    let id = fixture.get_asset_id("box.caf");
    let image = fixture.reader().load_model(id).unwrap().images[0].id;

    let reader = AssetReader::open_data(&fixture.export().unwrap().data).unwrap();
    assert_eq!(
        reader.load_model(id).unwrap().mesh.parts[0].material.base_color_texture,
        Some(image)
    );
    assert_eq!(reader.load_texture(image).unwrap().width(), 4);
}

#[test]
fn only_assets_are_exported_and_noexport_directory_keeps_referenced_ones() {
    let fixture = ProjectFixture::new().with_model();
    for secret in [".env", ".git/logo.png", "keys/steam.pem", "notes.txt", "old.lua.bak"] {
        fixture.write(secret, "secret");
    }
    fixture.write_png("named_by_a_script.png", 1, 1);
    fixture.write_png("Art/sketch.png", 1, 1);
    let model = fixture.get_asset_id("Art/box.obj");
    let entity =
        format!(r#"{{"id": #1, "components": {{"MeshRenderer": {{"mesh": "{model}"}}}}}}"#);
    fixture.write(MAIN, make_scene_json(&entity));
    let mut expected = vec!["Art/box.obj", "Art/sketch.png", "Art/wood.png"];
    expected.extend(["Game.caffeineproject", MAIN, "named_by_a_script.png"]);
    assert_eq!(list_data_files(&fixture.export().unwrap().data), expected);

    fixture.write("Art/.noexport", "");
    expected.remove(1);
    assert_eq!(list_data_files(&fixture.export().unwrap().data), expected);
}

#[test]
fn excluded_files_are_left_out_unchecked_and_reported() {
    let fixture = ProjectFixture::new();
    fixture.write(".gitignore", "/Private/\n*.draft.lua\n");
    fixture.write("Art/.gitignore", "!keep.draft.lua");
    fixture.write("Drafts/.noexport", "");
    fixture.write("Art/keep.draft.lua", r#"print(a .. "/" .. b, "Scenes/" .. c, d .. ".lua")"#);
    let excluded_files = [
        "Private/a.lua",
        "Private/b.png",
        "old.draft.lua",
        ".cache/a.lua",
        "Art/node_modules/x/a.lua",
        "Drafts/a.caffeine.scene",
        "Scenes/Main (recovered 2).caffeine.scene",
        "notes.txt",
    ];
    for path in excluded_files {
        fixture.write(path, "{ broken");
    }
    let game = fixture.export().unwrap();
    assert_eq!(list_data_files(&game.data), ["Art/keep.draft.lua", "Game.caffeineproject", MAIN]);
    let lines = game.contents.format_lines();
    for expected in [
        "Included Art/keep.draft.lua",
        "Left out 2 files in Private/ (ignored by git)",
        "Left out old.draft.lua (ignored by git)",
        "Left out 1 file in .cache/ (hidden)",
        "Left out 1 file in Art/node_modules/ (in node_modules)",
        "Left out 2 files in Drafts/ (marked with .noexport)",
        "Left out Scenes/Main (recovered 2).caffeine.scene (a recovered copy)",
        "Left out notes.txt (not an asset or a scene)",
    ] {
        assert!(lines.iter().any(|line| line == expected), "{expected}: {lines:#?}");
    }
    assert_eq!(check(&fixture.project, &builtin_registry()).unwrap().len(), 2);
}

#[test]
fn file_history_and_restored_scene_copies_are_not_exported() {
    let fixture = ProjectFixture::new();
    let scene = fixture.path(MAIN);
    let scene_bytes = fs::read(&scene).unwrap();
    fixture.write(MAIN, "{ broken");
    write_file(&scene, &scene_bytes).unwrap();
    let history = FileHistory::for_path(&scene);
    let version = &history.list_file_versions(&scene).unwrap()[0];
    history.copy_version(version, &history.find_copy_path(version).unwrap()).unwrap();

    let game = fixture.export().unwrap();
    assert_eq!(list_data_files(&game.data), ["Game.caffeineproject", MAIN]);
}

#[test]
fn excluded_files_are_exported_when_a_script_names_or_computes_them() {
    let fixture = ProjectFixture::new();
    fixture.write(".gitignore", "/Gen*/\n/Art/Drafts/\n/Art/*.png");
    fixture.write(
        "a.lua",
        r#"require("Gen1.lib") require("Gen2." .. name)
        x = { "Gen3/level" .. n .. ".png", ("Gen4/%02d.png"):format(n), "Art/" .. name }
        local directory = "Gen5" x = directory .. "/" .. name"#,
    );
    fixture.write("Gen1/lib.lua", "return 'Gen1/used.png'");
    fixture.write("Gen2/deep/b.lua", "");
    let used = ["Art/a.png", "Gen1/used.png", "Gen3/level1.png", "Gen4/01.png", "Gen5/x/a.png"];
    for path in
        used.into_iter().chain(["Art/Drafts/a.png", "Gen1/a.png", "Gen3/a.png", "Gen6/a.png"])
    {
        fixture.write_png(path, 1, 1);
    }
    let mut expected = used.to_vec();
    expected.extend(["Game.caffeineproject", "Gen1/lib.lua", "Gen2/deep/b.lua", MAIN, "a.lua"]);
    expected.sort_unstable();
    assert_eq!(list_data_files(&fixture.export().unwrap().data), expected);
}

#[test]
fn repository_rules_apply_unless_they_ignore_the_whole_project() {
    let fixture = ProjectFixture::new();
    fixture.write("secret.lua", "");
    fs::create_dir(fixture.directory.path().join(".git")).unwrap();
    for (rules, file_count) in [("secret.lua", 2), ("*", 3)] {
        fs::write(fixture.directory.path().join(".gitignore"), rules).unwrap();
        assert_eq!(fixture.export().unwrap().contents.included.len(), file_count, "{rules}");
    }
}

#[test]
fn data_file_is_compact_and_reproducible_even_when_exported_into_project() {
    let fixture = ProjectFixture::new();
    let noise = std::iter::repeat_with(|| fastrand::u8(..)).take(4 * 128 * 128).collect();
    save_png(&fixture.path("noise.png"), &Image::new(128, 128, noise).unwrap()).unwrap();
    fixture.write_png("plain.png", 1024, 1024);
    fixture.write("long.lua", "-- A comment.\n".repeat(10_000) + "return {}");
    let size = |path| fs::metadata(fixture.path(path)).unwrap().len() as usize;
    let data = || fs::read(fixture.export_to(&fixture.path("Build")).unwrap().data).unwrap();
    let first = data();
    assert!(first.len() < size("noise.png") + size("plain.png") + 2000, "{}", first.len());
    assert!(first == data());
    assert_eq!(check(&fixture.project, &builtin_registry()).unwrap(), []);
}

#[test]
fn progress_is_monotonic_and_reaches_total() {
    let fixture = ProjectFixture::new().with_model();
    let mut steps = Vec::new();
    let [player, output_directory] =
        ["player", "out"].map(|name| fixture.directory.path().join(name));
    export(&fixture.project, &builtin_registry(), &player, &output_directory, &mut |progress| {
        steps.push(progress)
    })
    .unwrap();
    assert!(steps.len() > 4 && steps.is_sorted_by_key(|step| step.done), "{steps:?}");
    assert_eq!(steps.last().unwrap().done, steps[0].total);
}

#[test]
fn invalid_project_reports_every_error_and_keeps_previous_export() {
    let fixture = ProjectFixture::new();
    let data = fixture.export().unwrap().data;
    let before = fs::read(&data).unwrap();
    fixture.write("torn.png", "not an image");
    fixture.write("Scenes/Other.caffeine.scene", "{");
    let error = fixture.export().unwrap_err();
    assert!(
        matches!(&error, ExportError::InvalidProject(problems) if problems.len() == 2),
        "{error}"
    );
    assert!(["torn.png", "Other.caffeine"].iter().all(|name| error.to_string().contains(name)));
    assert_eq!(fs::read(&data).unwrap(), before);
    assert_eq!(fs::read_dir(data.parent().unwrap()).unwrap().count(), 2);
}

#[test]
fn export_overwrites_only_previous_export_output() {
    let fixture = ProjectFixture::new();
    let ExportedGame { executable, data, .. } = fixture.export().unwrap();
    fs::write(fixture.directory.path().join("player"), "a newer player").unwrap();
    fixture.export().unwrap();
    assert_eq!(fs::read(&executable).unwrap(), b"a newer player");

    for file in [&executable, &data] {
        fs::write(file, "mine").unwrap();
        let error = fixture.export().unwrap_err().to_string();
        assert!(
            error.contains(&format!(
                "{}: cannot replace a file that no earlier export",
                file.display()
            )),
            "{error}"
        );
        assert_eq!(fs::read(file).unwrap(), b"mine");
        fs::remove_file(file).unwrap();
        fixture.export().unwrap();
    }
}

#[test]
fn project_name_is_sanitized_to_stay_in_output_directory() {
    let mut fixture = ProjectFixture::new();
    fixture.write("Game.caffeineproject", r#"{"formatVersion": 1, "name": "../Dash: Part 1.5?"}"#);
    fixture.project = Project::open(fixture.project.root()).unwrap();
    let game = fixture.export().unwrap();
    assert_eq!(game.data, fixture.directory.path().join("out/Dash Part 1.5.caf"));
}

#[test]
fn every_corrupted_byte_and_truncation_is_an_error() {
    let fixture = ProjectFixture::new().with_model();
    let file = fixture.export().unwrap().data;
    let valid = fs::read(&file).unwrap();
    let read_all = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        let reader = AssetReader::open_data(&file)?;
        let mut files = reader.catalog().entries().filter(|entry| entry.kind != AssetType::Folder);
        files.try_for_each(|entry| reader.read(&entry.path).map(drop))
    };
    read_all(&valid).unwrap();
    for offset in 0..valid.len() {
        let mut corrupted = valid.clone();
        corrupted[offset] ^= 0x10;
        assert!(read_all(&corrupted).is_err(), "byte {offset}");
        let error = read_all(&valid[..offset]).unwrap_err().to_string();
        assert!(error.contains("Game.caf") && error.contains("truncated"), "{error}");
    }
    assert!(read_all(&[&valid[..], b"more"].concat()).is_err());
}
