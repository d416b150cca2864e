//! The `Button` component and its hit testing.

use caffeine_ecs::{Component, EntityId, EntityRef, World};
use caffeine_math::{Color, Ray, Rect2D, Vec2, Vec3};

use crate::{
    camera::Camera,
    draw2d::{
        anchor::Anchor,
        sprite::{Parallax, SpriteRenderer},
        text::Text,
    },
    spatial::radix_sort::float_to_sort_key,
};

/// A rectangle that can be clicked, in the HUD or in the world. It tints its entity's sprite and text.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Button {
    /// Whether it can be clicked.
    pub enabled: bool,
    /// The width and height that can be clicked, placed by the pivot of the entity's sprite or text.
    #[field(min = 0)]
    pub size: Vec2,
    /// The tint under the pointer.
    pub hover_tint: Color,
    /// The tint while it is held.
    pub pressed_tint: Color,
    /// The tint while it is not enabled.
    pub disabled_tint: Color,
    /// The pointer interaction state. A running game sets it, and it is not saved.
    #[field(skip)]
    pub state: ButtonState,
}

/// The pointer interaction state of a [`Button`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ButtonState {
    /// Neither hovered nor pressed.
    #[default]
    Idle,
    /// The pointer is over the button.
    Hovered,
    /// The pointer is held down on the button.
    Pressed,
}

impl Button {
    /// Returns the colour that multiplies the entity's sprite and text in the current state.
    pub fn tint(&self) -> Color {
        match self.state {
            _ if !self.enabled => self.disabled_tint,
            ButtonState::Idle => Color::WHITE,
            ButtonState::Hovered => self.hover_tint,
            ButtonState::Pressed => self.pressed_tint,
        }
    }

    /// Returns the clickable rectangle in the local space of `entity`, which has this button.
    pub fn rect(&self, entity: EntityRef) -> Rect2D {
        let min = -self.size.component_mul(&get_pivot_and_layer(entity).0);
        Rect2D::from_corners(min, min + self.size)
    }

    /// Returns the topmost button at the screen `point` of `camera`, or `None` if that button is
    /// disabled. The HUD fills the camera's viewport, and its buttons are above the world's. No GPU
    /// is needed.
    pub fn at(world: &World, camera: &dyn Camera, point: Vec2) -> Option<EntityId> {
        let viewport = camera.viewport();
        let hud_point = (point - viewport.center()).component_mul(&Vec2::new(1.0, -1.0));
        let world_ray = camera.screen_to_ray(point);
        let test_hit = |(id, button): (EntityId, &Self)| {
            let entity = world.entity(id).filter(|entity| !entity.is_hidden())?;
            let pose = entity.world_transform();
            let anchor = Anchor::find_inherited(entity);
            let ray = match anchor {
                Some(anchor) => {
                    Ray::new((hud_point - anchor.offset(viewport.size())).push(0.0), -Vec3::z())
                }
                None => {
                    let shift = Parallax::from_entity(entity)
                        .map(|parallax| parallax.compute_offset(camera.eye().xy()));
                    let origin = world_ray.origin - shift.unwrap_or_default().push(0.0);
                    Ray::new(origin, world_ray.direction)
                }
            };
            let (local, distance) =
                ray.intersect_parametric_plane(pose.translation(), pose.column(0), pose.column(1));
            let is_hit =
                (anchor.is_some() || distance >= 0.0) && button.rect(entity).contains(local.into());
            let sort_key = (
                anchor.is_some(),
                get_pivot_and_layer(entity).1,
                float_to_sort_key(pose.translation().z),
            );
            is_hit.then_some((sort_key, entity, button.enabled))
        };
        let hits = world.query::<(EntityId, &Self)>().filter_map(test_hit);
        let (_, top, enabled) = hits.max_by(|(a, first, _), (b, second, _)| {
            a.cmp(b)
                .then_with(|| compute_hierarchy_key(*first).cmp(&compute_hierarchy_key(*second)))
        })?;
        (enabled && viewport.contains(point)).then(|| top.id())
    }
}

impl Default for Button {
    fn default() -> Self {
        Self {
            enabled: true,
            size: Vec2::new(160.0, 48.0),
            hover_tint: Color::new(0.85, 0.85, 0.85, 1.0),
            pressed_tint: Color::new(0.65, 0.65, 0.65, 1.0),
            disabled_tint: Color::new(0.6, 0.6, 0.6, 0.5),
            state: ButtonState::Idle,
        }
    }
}

fn get_pivot_and_layer(entity: EntityRef) -> (Vec2, i32) {
    let sprite = entity.get::<SpriteRenderer>().map(|sprite| (sprite.pivot, sprite.layer));
    let text = || entity.get::<Text>().map(|text| (text.pivot, text.layer));
    sprite.or_else(text).unwrap_or((Vec2::repeat(0.5), 0))
}

/// Returns a key that sorts entities in hierarchy order.
fn compute_hierarchy_key(entity: EntityRef) -> Vec<isize> {
    let count_remaining_siblings = |first: EntityRef| {
        std::iter::successors(Some(first), |sibling| sibling.next_sibling()).count()
    };
    let mut path: Vec<_> = entity
        .ancestors_inclusive()
        .map(|ancestor| -(count_remaining_siblings(ancestor) as isize))
        .collect();
    path.reverse();
    path
}
