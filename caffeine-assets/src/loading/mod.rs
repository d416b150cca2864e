//! The [`AssetLoader`] trait, and the ways to run a loader: on worker threads, or through a cache.

mod builtin;
mod cache;
mod context;
pub(crate) mod dependencies;
mod requests;

pub use self::{
    builtin::{
        FontLoader, MaterialTextureLoader, ModelLoader, PreparedModel, SpriteTextureLoader,
        ThumbnailLoader,
    },
    cache::AssetCache,
    context::LoadContext,
    requests::{AssetRequests, LoadProgress},
};
use crate::{asset_type::AssetType, diagnostic::FileError};

/// The JSON object that the `inspect` command prints for an asset.
pub type AssetFacts = serde_json::Map<String, serde_json::Value>;

/// Converts the file of an asset into a value. It may run on any thread.
///
/// One asset type can have several loaders: a texture loads for sprites, for materials and as a
/// thumbnail.
///
/// ```
/// use caffeine_assets::{AssetLoader, AssetManager, AssetType, AssetTypes, FileError, LoadContext};
///
/// struct DialogueLoader;
///
/// impl AssetLoader for DialogueLoader {
///     const ASSET_TYPE: AssetType = AssetType::Custom("Dialogue");
///     type Output = Vec<String>;
///
///     fn load(context: &mut LoadContext) -> Result<Vec<String>, FileError> {
///         Ok(context.read_text()?.lines().map(String::from).collect())
///     }
/// }
///
/// let directory = tempfile::tempdir()?;
/// std::fs::write(directory.path().join("intro.dialogue"), "Hello\nGoodbye")?;
///
/// let mut types = AssetTypes::default();
/// types.add::<DialogueLoader>(&[".dialogue"]);
/// let mut assets = AssetManager::open(directory.path())?;
/// assets.set_asset_types(&types);
/// assets.refresh();
/// let intro = assets.catalog().id_of(&"intro.dialogue".parse()?).unwrap();
/// assert_eq!(assets.reader().load::<DialogueLoader>(intro)?, ["Hello", "Goodbye"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait AssetLoader: 'static {
    /// The type of the assets that it loads. Loading an asset of another type is an error.
    const ASSET_TYPE: AssetType;

    /// The loaded value.
    type Output: Send + 'static;

    /// Loads the asset of `context`. The load is repeated when a file that it read through
    /// `context` changes.
    fn load(context: &mut LoadContext) -> Result<Self::Output, FileError>;

    /// Adds what the `inspect` command prints about `asset` to `facts`.
    fn describe(_asset: &Self::Output, _facts: &mut AssetFacts) {}
}
