//! The asset types that a game defines: their names, file name suffixes and loaders.

use std::collections::BTreeSet;

use crate::{
    AssetId,
    asset_type::AssetType,
    diagnostic::FileError,
    loading::{AssetFacts, AssetLoader, LoadContext, dependencies::Dependencies},
    project_path::{ProjectPath, has_suffix},
    reader::AssetReader,
};

/// The asset types that a game defines. See [`AssetLoader`] for an example.
#[derive(Clone, Debug, Default)]
pub struct AssetTypes(Vec<CustomType>);

#[derive(Clone, Debug)]
struct CustomType {
    kind: AssetType,
    suffixes: Vec<String>,
    describe: fn(&AssetReader, AssetId) -> Result<AssetDescription, FileError>,
}

/// What loading an asset of a custom type showed.
#[derive(Clone, Debug, PartialEq)]
pub struct AssetDescription {
    /// The type's name under `type`, and what [`AssetLoader::describe`] added.
    pub facts: AssetFacts,
    /// The files that the loader read or resolved, including the asset's own.
    pub files: BTreeSet<ProjectPath>,
}

impl AssetTypes {
    /// Adds the type `L::ASSET_TYPE` for the files whose names end in one of `suffixes`, ignoring
    /// case. The longest matching suffix decides, so `.height.png` takes those files from `Texture`.
    /// Adding a type again replaces it.
    ///
    /// # Panics
    ///
    /// If the type is not [`AssetType::Custom`] with a name of its own, or if a suffix does not start
    /// with a dot or is that of a built-in type.
    pub fn add<L: AssetLoader>(&mut self, suffixes: &[&str]) {
        let kind = L::ASSET_TYPE;
        let name = kind.name();
        assert!(
            matches!(AssetType::from_type_name(name), AssetType::Custom(_)),
            "cannot add the asset type {name:?}: a built-in type has that name"
        );
        for suffix in suffixes {
            let extension = suffix.strip_prefix('.').filter(|extension| !extension.is_empty());
            let is_available = |extension: &str| match AssetType::from_name(suffix) {
                Some(AssetType::Unknown) => true,
                Some(AssetType::Scene | AssetType::Prefab | AssetType::Manifest) | None => false,
                Some(_) => extension.contains('.'),
            };
            assert!(
                extension.is_some_and(is_available),
                "cannot add the asset type {name:?}: the suffix {suffix:?} must start with a dot, \
                 and must not be that of a built-in type"
            );
        }
        self.0.retain(|custom_type| custom_type.kind != kind);
        let suffixes = suffixes.iter().map(|&suffix| suffix.into()).collect();
        self.0.push(CustomType { kind, suffixes, describe: describe_asset::<L> });
    }

    /// Iterates over the types, in insertion order.
    pub fn iter(&self) -> impl Iterator<Item = AssetType> {
        self.0.iter().map(|custom_type| custom_type.kind)
    }

    /// Returns the custom type of the file `name`, if it has one.
    pub fn find_by_file_name(&self, name: &str) -> Option<AssetType> {
        let matches = self.0.iter().flat_map(|custom_type| {
            let suffixes = custom_type.suffixes.iter().filter(|suffix| has_suffix(name, suffix));
            suffixes.map(|suffix| (suffix.len(), custom_type.kind))
        });
        let (_, kind) = matches.max_by_key(|&(suffix_length, _)| suffix_length)?;
        // `._name` is a metadata file of macOS.
        (!name.starts_with("._")).then_some(kind)
    }

    /// Loads asset `id` with the loader of its type. Returns `None` if its type is not one of these.
    pub fn describe(
        &self,
        reader: &AssetReader,
        id: AssetId,
    ) -> Option<Result<AssetDescription, FileError>> {
        let kind = reader.catalog().record(id)?.kind;
        let custom_type = self.0.iter().find(|custom_type| custom_type.kind == kind)?;
        Some((custom_type.describe)(reader, id))
    }
}

fn describe_asset<L: AssetLoader>(
    reader: &AssetReader,
    id: AssetId,
) -> Result<AssetDescription, FileError> {
    let mut dependencies = Dependencies::default();
    let asset = LoadContext::run_loader::<L>(reader, id, &mut dependencies)?;
    let mut facts = AssetFacts::from_iter([("type".into(), L::ASSET_TYPE.name().into())]);
    L::describe(&asset, &mut facts);
    Ok(AssetDescription { facts, files: dependencies.into_required_files(reader.catalog()) })
}
