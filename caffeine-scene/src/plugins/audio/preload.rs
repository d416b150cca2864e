//! Decodes the sounds of a preloaded scene.

use std::collections::BTreeSet;

use caffeine_assets::{AssetReader, AssetType};
use caffeine_ecs::World;

use super::{Audio, AudioSource, clip::AudioClip};
use crate::{document::asset_references::AssetReferences, runtime::PreloadInstaller};

/// Loads the clip of each source, and of each other sound that the scene references, such as a
/// script's property. A clip that fails is left out, so that its first use reports the error.
pub(super) fn preload_clips(
    world: &World,
    references: &AssetReferences,
    assets: &AssetReader,
) -> PreloadInstaller {
    let sources = world.entities().filter_map(|entity| entity.get::<AudioSource>());
    let mut keys: BTreeSet<_> =
        sources.filter_map(|source| Some((source.sound?, source.stream))).collect();
    for &id in &references.assets {
        if !keys.contains(&(id, true)) {
            keys.insert((id, false));
        }
    }
    let load_clip = |(id, stream)| {
        let record = assets.catalog().get_available_record(id);
        let fingerprint = record.filter(|record| record.kind == AssetType::Audio)?.fingerprint;
        Some(((id, stream), (fingerprint, Some(AudioClip::load(assets, id, stream).ok()?))))
    };
    let clips = keys.into_iter().filter_map(load_clip).collect();
    Box::new(move |level| level.resources.get_or_default::<Audio>().clip_cache.preloaded = clips)
}
