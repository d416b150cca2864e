//! Prefabs: single-root scenes that other scenes instantiate.
//!
//! In a file an instance is *collapsed*: one entity with the prefab's id and the overrides, whose
//! children are those added to the instance. That is a valid scene on its own, so code without a
//! project or without the prefab preserves it unchanged. In a world with the prefab it is
//! *expanded* into ordinary entities, and its overrides are their differences from the prefab's
//! template.

mod actions;
mod cache;
mod diff;
mod expand;
mod export;
mod field_overrides;
mod files;
mod ids;
mod item_renames;
mod keys;
mod metrics;
mod override_path;
mod template;

use caffeine_ecs::{AssetId, EntityId, EntityRef, Registry};

pub(crate) use self::{
    actions::build_entity_keys_edits,
    cache::{collect_prefab_errors, share_prefab_cache},
    diff::{SerializedEntity, collapse_instances},
    expand::sync_prefab_members,
    ids::{compute_member_id, remap_references},
    keys::is_instance_key,
    metrics::compute_world_size,
    template::PrefabMember,
};
pub use self::{
    export::PendingPrefab,
    field_overrides::{ComponentOverrides, list_overridden_fields},
    files::PrefabFiles,
    metrics::MAX_NESTING,
    override_path::format_field_path,
};
#[cfg(feature = "tools")]
pub(crate) use self::{
    keys::{OVERRIDES, UNDER, get_target_parent, set_target_parent},
    override_path::{ITEMS_SUFFIX, ORDER_SUFFIX, REMOVED_SUFFIX},
};

/// The outermost prefab instance that an entity belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrefabLink {
    /// The instance's root entity.
    pub root: EntityId,
    /// The prefab's asset id.
    pub prefab: AssetId,
}

impl PrefabLink {
    /// Returns the link of an instance's root, even if its prefab is missing, or of a prefab
    /// member. Returns `None` for a child that was added to an instance. It costs two lookups.
    pub fn from_entity(entity: EntityRef, registry: &Registry) -> Option<Self> {
        match entity.get::<PrefabMember>() {
            Some(member) => Some(Self { root: member.root, prefab: member.template.prefab }),
            None => {
                Some(Self { root: entity.id(), prefab: keys::get_prefab_id(entity, registry)? })
            }
        }
    }
}
