//! Creates entities from the assets and Tiled maps that are dropped on the viewport.

use caffeine_assets::{AssetId, AssetType, FileError, ModelLoader, ProjectPath};
use caffeine_ecs::{Transform, World};
use caffeine_math::Vec3;
use caffeine_render::{Filter, SpriteRenderer};
use caffeine_scene::{Edit, EntityRecord, import};

use super::ViewportCamera;
use crate::{
    context::EditorContext,
    gui::{Gui, task::BackgroundTask},
};

/// The scale of a sprite dropped in 3D. Unscaled, each texel would be one metre.
const SPRITE_SCALE_IN_3D: f32 = 0.01;
/// The maximum side, in texels, of an image that is assumed to be pixel art and gets nearest
/// filtering.
const MAX_PIXEL_ART_SIDE: u32 = 64;

/// The dropped models and maps that are still loading, each with its position.
#[derive(Default)]
pub(super) struct PendingDrops {
    models: Vec<(AssetId, Vec3)>,
    maps: Vec<(BackgroundTask<Result<import::TiledMap, FileError>>, Vec3)>,
    /// The scene generation that they were dropped in.
    scene_generation: u64,
}

impl PendingDrops {
    /// Creates an entity from `asset` at `position`, or else at the centre of the view.
    pub(super) fn instantiate(
        &mut self,
        world: &mut World,
        camera: &mut ViewportCamera,
        context: &mut EditorContext,
        asset: AssetId,
        position: Option<Vec3>,
    ) {
        let Some(kind) =
            context.assets.catalog().get_available_record(asset).map(|record| record.kind)
        else {
            return;
        };
        // In 2D, a model that is a metre wide would be one pixel.
        let switches_to_3d = kind == AssetType::Mesh && !std::mem::replace(&mut camera.is_3d, true);
        let position = position.filter(|_| !switches_to_3d).unwrap_or_else(|| camera.focus_point());
        let record = EntityRecord::new(world.generate_id(), get_asset_name(context, asset));
        let is_2d_asset = matches!(kind, AssetType::Texture | AssetType::Font);
        let scale =
            Vec3::repeat(if is_2d_asset && camera.is_3d { SPRITE_SCALE_IN_3D } else { 1.0 });
        let mut record = record.with(&Transform { position, scale, ..Transform::default() });
        match kind {
            AssetType::Texture => {
                let size = context.previews.get_texture_size(asset);
                let is_pixel_art =
                    size.is_some_and(|size| size.iter().all(|&side| side <= MAX_PIXEL_ART_SIDE));
                let filter = if is_pixel_art || context.manifest.display_settings().pixel_art {
                    Filter::Nearest
                } else {
                    Filter::Linear
                };
                context.spawn_entity(
                    world,
                    record.with(&SpriteRenderer { filter, ..SpriteRenderer::new(asset) }),
                );
            }
            AssetType::Prefab => {
                let position =
                    context.compute_prefab_position(world, asset, position).unwrap_or(position);
                let instance = context.instantiate_prefab(world, asset, position);
                if let Some(instance) = instance {
                    context.selection.set([instance]);
                }
            }
            AssetType::Mesh => {
                self.models.push((asset, position));
                // Retry a model that failed to load, so that its error is logged again.
                if context.previews.get_model_metadata(asset).is_none() {
                    context.assets.release::<ModelLoader>(asset);
                }
                context.assets.request::<ModelLoader>(asset);
            }
            _ => {
                record.components.extend(context.build_asset_component(asset, None));
                context.spawn_entity(world, record);
            }
        }
    }

    /// Reads a Tiled map in the background, to add it at `position`.
    pub(super) fn import_map(
        &mut self,
        context: &EditorContext,
        path: ProjectPath,
        position: Vec3,
    ) {
        let reader = context.assets.reader();
        let registry = context.registry.clone();
        self.maps.push((
            BackgroundTask::spawn(move || import::load_tiled_map(&reader, &path, &registry)),
            position,
        ));
    }

    /// Cancels the pending drops of `model`, which failed to load.
    pub(super) fn cancel_model(&mut self, model: AssetId) {
        self.models.retain(|(pending_id, _)| *pending_id != model);
    }

    /// Adds the models and maps that have finished loading to `world`.
    pub(super) fn update(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        if self.scene_generation != context.document.scene_generation {
            *self = Self { scene_generation: context.document.scene_generation, ..Self::default() };
        }
        self.models.retain(|&(id, position)| {
            let Some(metadata) = context.previews.get_model_metadata(id) else { return true };
            let name = get_asset_name(context, id);
            let transform = Transform { position, ..Transform::default() };
            let (entity, edit) = Edit::instantiate(world, id, metadata, &name, transform);
            context.perform_and_select(world, &format!("Create {name}"), vec![entity], vec![edit]);
            false
        });
        self.maps.retain(|(task, position)| {
            let Some(result) = task.poll(gui) else { return true };
            let imported =
                context.log.ok_or_log(result.ok_or("Import Tiled Map: the importer panicked"));
            if let Some(mut map) = imported.and_then(|map| context.log.ok_or_log(map)) {
                for warning in map.warnings.drain(..) {
                    context.log.push_diagnostic(warning);
                }
                let (entity, edit) = map.into_edit(world, *position);
                context.perform_and_select(world, "Import Tiled Map", vec![entity], vec![edit]);
            }
            false
        });
    }
}

fn get_asset_name(context: &EditorContext, asset: AssetId) -> String {
    let record = context.assets.catalog().record(asset);
    record.map(|record| record.path.stem_and_extension().0.to_owned()).unwrap_or_default()
}
