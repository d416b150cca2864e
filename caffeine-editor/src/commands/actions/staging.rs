//! Positions entities by their drawn transform, which anchors and parallax offset from their world
//! transform.

use caffeine_assets::AssetId;
use caffeine_ecs::{EntityId, EntityRef, World};
use caffeine_math::{Rect2D, Vec2, Vec3};
use caffeine_render::{Anchor, SceneCamera, Staging};
use caffeine_scene::Edit;

use crate::context::EditorContext;

impl EditorContext {
    /// Returns the offsets of HUD and parallax layers: those of the running game, or else those
    /// that Play would start with.
    pub(crate) fn get_staging(&self, world: &World) -> Staging {
        let screen = Rect2D::from_corners(Vec2::zeros(), self.manifest.display_settings().size());
        match self.play.active_session() {
            Some(session) => Staging::from_camera(&session.camera_interpolator.view().camera),
            None => Staging::from_camera(&SceneCamera::preview(world, screen)),
        }
    }

    /// Returns the position that makes an instance of `prefab` draw at `point`. A prefab with an
    /// `Anchor` keeps its own position instead.
    pub(crate) fn compute_prefab_position(
        &self,
        world: &World,
        prefab: AssetId,
        point: Vec3,
    ) -> Option<Vec3> {
        let path = &self.assets.catalog().get_available_record(prefab)?.path;
        let prefab_world = self.serializer().read(path).ok()?.world;
        let root = prefab_world.scene().children().next()?;
        Some(match prefab_world.query::<&Anchor>().next() {
            Some(_) => root.transform().position,
            None => point - self.get_staging(world).drawn_from_world(root).translation(),
        })
    }
}

/// Returns the edits that move `entity` under `parent` and preserve its drawn transform.
pub(crate) fn build_reparent_edits(
    staging: &Staging,
    entity: EntityRef,
    parent: Option<EntityRef>,
    before: Option<EntityId>,
) -> Vec<Edit> {
    let new_drawn_from_world = staging.drawn_from_world_with_parent(entity, parent);
    let drawn_from_parent =
        new_drawn_from_world * parent.map(EntityRef::world_transform).unwrap_or_default();
    let has_offset_changed = new_drawn_from_world != staging.drawn_from_world(entity);
    let Some(parent_from_drawn) =
        drawn_from_parent.generalized_inverse().filter(|_| has_offset_changed)
    else {
        return Edit::reparent(entity, parent, before);
    };
    let local_transform = entity
        .transform()
        .fit_to_affine(&(parent_from_drawn * staging.compute_drawn_transform(entity)));
    let mut edits =
        vec![Edit::Move { entity: entity.id(), parent: parent.map(EntityRef::id), before }];
    edits.extend(Edit::diff_components(entity.id(), entity.transform(), &local_transform));
    edits
}
