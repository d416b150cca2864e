//! [`AssetReferences`], the set of assets that entities use.

use std::collections::BTreeSet;

use caffeine_ecs::{AssetId, EntityRef, Registry};

use super::references::{ReferenceTarget, visit_entity_references};

/// The assets that entities reference, for [`AssetUploader`](crate::AssetUploader) to preload.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AssetReferences {
    /// Assets of any type. A texture among them is loaded for sprites.
    pub assets: BTreeSet<AssetId>,
    /// The textures that materials use.
    pub material_textures: BTreeSet<AssetId>,
}

impl AssetReferences {
    /// Collects the references in the components of `entities`.
    pub fn from_entities<'a>(
        entities: impl IntoIterator<Item = EntityRef<'a>>,
        registry: &'a Registry,
    ) -> Self {
        let mut references = Self::default();
        for entity in entities {
            visit_entity_references(entity, registry, &mut |reference| {
                match (reference.to, reference.component) {
                    (ReferenceTarget::Asset(id), "Material") => {
                        references.material_textures.insert(id)
                    }
                    (ReferenceTarget::Asset(id), _) => references.assets.insert(id),
                    (ReferenceTarget::Entity(_), _) => false,
                };
            });
        }
        references
    }
}
