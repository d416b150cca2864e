//! Shared fixtures and assertions: a temporary project directory, generated images and polling.

use std::{
    fmt::{Debug, Display},
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use caffeine_assets::{
    AssetEvent, AssetId, AssetLoader, AssetManager, FileError, Model, ProjectPath,
};
use caffeine_render::Image;
use image::ImageEncoder;

pub(crate) const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

/// A temporary project directory. Its parent is temporary too, for files outside the project.
pub(crate) struct ProjectDirectory {
    _parent_directory: tempfile::TempDir,
    pub(crate) root: PathBuf,
}

impl ProjectDirectory {
    pub(crate) fn new() -> Self {
        let parent_directory = tempfile::tempdir().unwrap();
        let root = parent_directory.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { _parent_directory: parent_directory, root }
    }

    /// Creates a project with a PNG for each of `names`, with widths 1, 2, 3 and so on.
    pub(crate) fn with_images(names: &[&str]) -> Self {
        let project = Self::new();
        for (name, width) in names.iter().zip(1..) {
            project.write(name, create_png(width));
        }
        project
    }

    pub(crate) fn get_path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.create_parent_directories(name), bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.get_path(name)).unwrap()
    }

    pub(crate) fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub(crate) fn rename(&self, from: &str, to: &str) {
        fs::rename(self.get_path(from), self.create_parent_directories(to)).unwrap();
    }

    pub(crate) fn remove(&self, name: &str) {
        fs::remove_file(self.get_path(name)).unwrap();
    }

    pub(crate) fn clear_cache(&self) {
        fs::remove_dir_all(self.get_path(".caffeine/cache")).unwrap();
    }

    /// Opens and scans the project, and asserts that there are no diagnostics.
    pub(crate) fn scan(&self) -> AssetManager {
        let mut assets = AssetManager::open(&self.root).unwrap();
        assert_eq!(assets.refresh(), []);
        assets
    }

    pub(crate) fn load_model(&self, name: &str) -> Result<Model, FileError> {
        let assets = self.scan();
        assets.load_model(get_asset_id(&assets, name))
    }

    fn create_parent_directories(&self, name: &str) -> PathBuf {
        fs::create_dir_all(self.get_path(name).parent().unwrap()).unwrap();
        self.get_path(name)
    }
}

pub(crate) fn parse_path(text: &str) -> ProjectPath {
    text.parse().unwrap()
}

#[track_caller]
pub(crate) fn get_asset_id(assets: &AssetManager, name: &str) -> AssetId {
    assets.catalog().id_of(&parse_path(name)).unwrap()
}

/// Returns a PNG of `width` by 1 pixels. Tests identify images by their width.
pub(crate) fn create_png(width: u32) -> Vec<u8> {
    encode_png(&Image::filled(width, 1, [200, 100, 50, 255]).unwrap())
}

pub(crate) fn encode_png(image: &Image) -> Vec<u8> {
    let mut bytes = Vec::new();
    image::codecs::png::PngEncoder::new(&mut bytes)
        .write_image(image.bytes(), image.width(), image.height(), image::ExtendedColorType::Rgba8)
        .unwrap();
    bytes
}

/// Writes `bytes` as `name` in an empty directory, and loads it as a model.
pub(crate) fn load_standalone_model(
    name: &str,
    bytes: impl AsRef<[u8]>,
) -> Result<Model, FileError> {
    let project = ProjectDirectory::new();
    project.write(name, bytes);
    caffeine_assets::load_model(&project.get_path(name))
}

pub(crate) fn list_file_names(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

pub(crate) fn get_part_names(model: &Model) -> Vec<&str> {
    model.mesh.parts.iter().map(|part| part.name.as_str()).collect()
}

/// Polls until `is_done` returns true, and returns all events except `CatalogChanged`.
pub(crate) fn poll_until(
    assets: &mut AssetManager,
    mut is_done: impl FnMut(&mut AssetManager, &[AssetEvent]) -> bool,
) -> Vec<AssetEvent> {
    let mut events = Vec::new();
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        events.extend(
            assets.poll().into_iter().filter(|event| !matches!(event, AssetEvent::CatalogChanged)),
        );
        if is_done(assets, &events) {
            return events;
        }
        assert!(Instant::now() < deadline, "timed out polling; events so far: {events:?}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Requests a scan, and returns the events of the loads that it triggers.
pub(crate) fn wait_until_idle(assets: &mut AssetManager) -> Vec<AssetEvent> {
    assets.request_scan();
    poll_until(assets, |assets, _| assets.progress().is_none())
}

/// Requests a scan, and returns the only result of `L` that it leads to.
#[track_caller]
pub(crate) fn wait_for_result<L: AssetLoader>(
    assets: &mut AssetManager,
) -> Result<L::Output, FileError> {
    assert!(wait_until_idle(assets).is_empty());
    let mut results = assets.take::<L>();
    assert_eq!(results.len(), 1);
    results.remove(0).1
}

#[track_caller]
pub(crate) fn assert_contains_all(message: impl Display, fragments: &[&str]) {
    let message = message.to_string();
    assert!(
        fragments.iter().all(|fragment| message.contains(fragment)),
        "{message:?} lacks one of {fragments:?}"
    );
}

#[track_caller]
pub(crate) fn assert_fails<T: Debug, E: Display>(result: Result<T, E>, fragments: &[&str]) {
    assert_contains_all(result.map(|value| format!("{value:?}")).unwrap_err(), fragments);
}

/// Asserts that there is exactly one message, and that it contains all of `fragments`.
#[track_caller]
pub(crate) fn assert_single_message(messages: &[impl Display + Debug], fragments: &[&str]) {
    assert_eq!(messages.len(), 1, "{messages:?}");
    assert_contains_all(&messages[0], fragments);
}

#[track_caller]
pub(crate) fn assert_close(actual: impl AsRef<[f32]>, expected: impl AsRef<[f32]>) {
    let (actual, expected) = (actual.as_ref(), expected.as_ref());
    let is_close = actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3);
    assert!(is_close && actual.len() == expected.len(), "expected {expected:?}, found {actual:?}");
}

/// Asserts the invariants that the renderer relies on: indices in range, unit vectors and finite
/// values.
#[track_caller]
pub(crate) fn assert_valid_model(model: &Model) {
    for part in &model.mesh.parts {
        assert!(part.indices.iter().all(|&index| (index as usize) < part.vertices.len()));
        for vertex in &part.vertices {
            let [x, y, z, sign] = vertex.tangent;
            let lengths = [vertex.normal, [x, y, z]].map(|v| caffeine_math::Vec3::from(v).norm());
            assert_close([lengths[0], lengths[1], sign.abs()], [1.0; 3]);
            assert!(vertex.position.iter().chain(&vertex.uv).all(|number| number.is_finite()));
        }
    }
}
