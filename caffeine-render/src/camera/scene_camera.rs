//! Selects a scene's active camera component, and drives a camera from it.

use caffeine_ecs::{EntityId, EntityRef, Transform, World};
use caffeine_math::{Affine, Rect2D, Vec3};

use super::{Camera, Camera2D, Camera2DComponent, Camera3D, Camera3DComponent};

/// The camera that a world's first enabled [`Camera2DComponent`] or [`Camera3DComponent`] drives.
///
/// The caller sets the viewport and shake; the component sets everything else.
#[derive(Clone, Debug, Default)]
pub struct SceneCamera {
    /// The camera of a 2D component, and of a scene that has none.
    pub camera: Camera2D,
    /// The camera of a 3D component. It takes its viewport from `camera` at each update.
    pub camera_3d: Camera3D,
    entity: Option<EntityId>,
    /// The inputs of the last configuration, so that an unchanged camera is not configured again.
    source: Option<(CameraComponent, Affine, Rect2D)>,
}

#[derive(Clone, Debug, PartialEq)]
enum CameraComponent {
    Orthographic(Camera2DComponent),
    Perspective(Camera3DComponent),
}

impl SceneCamera {
    /// Creates the camera for the start of a scene, snapped to its target. A scene without an
    /// enabled camera gets a default [`Camera2D`].
    pub fn start(world: &mut World, viewport: Rect2D) -> Self {
        let mut scene_camera = Self::preview(world, viewport);
        scene_camera.update(0.0, world);
        scene_camera
    }

    /// The view that [`start`](Self::start) would give, without moving the camera's entity.
    pub fn preview(world: &World, viewport: Rect2D) -> Self {
        let mut scene_camera = Self::default();
        scene_camera.camera.set_viewport(viewport);
        scene_camera.advance(0.0, world);
        scene_camera
    }

    /// The first entity in hierarchy order that has an enabled camera of either kind.
    pub fn find_first_enabled(world: &World) -> Option<EntityId> {
        let cameras_2d = world
            .query::<(EntityId, &Camera2DComponent)>()
            .map(|(id, camera)| (id, camera.enabled));
        let cameras_3d = world
            .query::<(EntityId, &Camera3DComponent)>()
            .map(|(id, camera)| (id, camera.enabled));
        let enabled: Vec<_> = cameras_2d
            .chain(cameras_3d)
            .filter_map(|(id, is_enabled)| is_enabled.then_some(id))
            .collect();
        world.find_first_in_hierarchy(&enabled)
    }

    /// The entity whose component is in use.
    pub fn entity(&self) -> Option<EntityId> {
        self.entity
    }

    /// The camera that shows the scene, as of the last update.
    pub fn active(&self) -> &dyn Camera {
        self.active_2d().map_or(&self.camera_3d, |camera_2d| camera_2d)
    }

    /// Returns the 2D camera, if it is the active one.
    pub fn active_2d(&self) -> Option<&Camera2D> {
        (!matches!(self.source, Some((CameraComponent::Perspective(_), ..))))
            .then_some(&self.camera)
    }

    /// Advances the camera by `dt` seconds, and moves its entity to where follow and bounds put it.
    pub fn update(&mut self, dt: f32, world: &mut World) {
        if let Some((id, position)) = self.advance(dt, world) {
            set_world_position(id, position, world);
        }
        if self.active_2d().is_some() {
            self.camera_3d.update_shake(dt)
        } else {
            self.camera.update_shake(dt)
        }
    }

    /// Advances the active camera. Returns its entity and new world position, if the entity must
    /// move.
    fn advance(&mut self, dt: f32, world: &World) -> Option<(EntityId, Vec3)> {
        let previous = std::mem::replace(&mut self.entity, Self::find_first_enabled(world));
        let entity = self.entity.and_then(|id| world.entity(id));
        let Some((entity, camera_component)) =
            entity.and_then(|entity| Some((entity, get_camera_component(entity)?)))
        else {
            self.source = None;
            self.camera.stop_following();
            self.camera.update(dt, world);
            return None;
        };
        let pose = entity.world_transform();
        let viewport = self.camera.viewport();
        let source = Some((camera_component.clone(), pose, viewport));
        let is_stale = std::mem::replace(&mut self.source, source) != self.source;
        let is_new = previous != self.entity;
        let position = match camera_component {
            CameraComponent::Orthographic(component) => {
                if is_stale {
                    component.configure(entity, &mut self.camera);
                }
                if is_new {
                    self.camera.snap_to_target(world);
                }
                self.camera.update(dt, world);
                self.camera.position().push(pose.translation().z)
            }
            CameraComponent::Perspective(component) => {
                if self.camera_3d.viewport() != viewport {
                    self.camera_3d.set_viewport(viewport);
                }
                if is_stale {
                    component.configure(entity, &mut self.camera_3d);
                }
                if is_new {
                    self.camera_3d.snap_to_target(world);
                }
                self.camera_3d.update(dt, world);
                self.camera_3d.position()
            }
        };
        (position != pose.translation()).then_some((entity.id(), position))
    }
}

/// An entity with both cameras enabled uses the 3D one.
fn get_camera_component(entity: EntityRef) -> Option<CameraComponent> {
    let perspective = entity.get::<Camera3DComponent>().filter(|camera| camera.enabled);
    perspective
        .cloned()
        .map(CameraComponent::Perspective)
        .or_else(|| entity.get().cloned().map(CameraComponent::Orthographic))
}

/// Sets the world `position` of entity `id`, unless it is unchanged or the parent's transform is
/// singular.
fn set_world_position(id: EntityId, position: Vec3, world: &mut World) -> Option<()> {
    let entity = world.entity(id)?;
    let parent = entity.parent().map(EntityRef::world_transform).unwrap_or_default();
    let local = parent.planar_inverse()?.transform_point(position);
    if local != entity.transform().position {
        world.get_mut::<Transform>(id)?.position = local;
    }
    Some(())
}
