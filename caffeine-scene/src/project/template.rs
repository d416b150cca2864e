//! Project templates, embedded in the executable.

use caffeine_assets::AssetRegistry;
use include_dir::{Dir, DirEntry, include_dir};

static PLATFORMER: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/platformer");
static SHOWROOM: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/showroom");

/// The path of a template's asset registry. It is not in `.caffeine/`, since Cargo may omit a
/// hidden directory from a package.
const REGISTRY_PATH: &str = "AssetRegistry.json";

/// The initial content of a new project.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Template {
    /// One empty scene
    #[default]
    Empty,
    /// A small, finished 2D game
    Platformer,
    /// A lit 3D scene
    Showroom,
}

impl Template {
    /// Every template.
    pub const ALL: &[Self] = &[Self::Empty, Self::Platformer, Self::Showroom];

    /// Returns the display name.
    pub fn title(self) -> &'static str {
        match self {
            Self::Empty => "Empty",
            Self::Platformer => "Platformer",
            Self::Showroom => "Showroom",
        }
    }

    /// Returns a one-line description.
    pub fn description(self) -> &'static str {
        match self {
            Self::Empty => "One empty scene.",
            Self::Platformer => "A small, finished 2D game: two levels, menus, a score and sound.",
            Self::Showroom => "A lit 3D scene: models, materials, shadows and scripted movers.",
        }
    }

    /// Returns the template's files as `(project path, content)`. They replace the default files of
    /// an empty project, and a manifest among them supplies the settings and the start scene.
    pub(crate) fn list_files(self) -> Vec<(String, &'static [u8])> {
        match self {
            Self::Empty => Vec::new(),
            Self::Platformer => collect_files(&PLATFORMER),
            Self::Showroom => collect_files(&SHOWROOM),
        }
    }
}

fn collect_files(directory: &'static Dir) -> Vec<(String, &'static [u8])> {
    let files = directory.entries().iter().flat_map(|entry| match entry {
        DirEntry::Dir(subdirectory) => collect_files(subdirectory),
        DirEntry::File(file) => {
            let path = file.path().to_string_lossy();
            let path = if path == REGISTRY_PATH { AssetRegistry::PATH } else { &path };
            vec![(path.to_owned(), file.contents())]
        }
    });
    files.collect()
}
