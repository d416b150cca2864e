//! Computes where an editor's camera draws anchored and parallax entities.

use caffeine_ecs::EntityRef;
use caffeine_math::{Affine, Vec2};

use super::{anchor::Anchor, sprite::Parallax};
use crate::camera::staging::Staging;

impl Staging {
    /// Returns the transform from the world space of `entity` to the space in which it is drawn.
    pub fn drawn_from_world(&self, entity: EntityRef) -> Affine {
        self.drawn_from_world_with_parent(entity, entity.parent())
    }

    /// Returns [`drawn_from_world`](Self::drawn_from_world) as it would be if `entity` were a child
    /// of `parent`.
    pub fn drawn_from_world_with_parent(
        &self,
        entity: EntityRef,
        parent: Option<EntityRef>,
    ) -> Affine {
        let translate = |offset: Vec2| Affine::from_translation(offset.push(0.0));
        let anchor = entity.get().copied().or_else(|| Anchor::find_inherited(parent?));
        match (anchor, entity.get().copied().or_else(|| Parallax::from_entity(parent?))) {
            (Some(anchor), _) => self.world_from_screen * translate(anchor.offset(self.screen)),
            (None, Some(parallax)) => translate(parallax.compute_offset(self.scroll)),
            (None, None) => Affine::IDENTITY,
        }
    }

    /// Returns the transform that `entity` is drawn with.
    pub fn compute_drawn_transform(&self, entity: EntityRef) -> Affine {
        self.drawn_from_world(entity) * entity.world_transform()
    }
}
