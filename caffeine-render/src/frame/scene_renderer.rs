//! The top-level renderer, which owns the retained 2D and 3D content and the passes that draw it.

use std::collections::BTreeSet;

use caffeine_ecs::{AssetId, ChangeSet, Slot, World, profile};
use caffeine_math::{Aabb, Affine, Ray};

use super::{
    batch_renderer::BatchRenderer,
    builtin_passes,
    context::MeshContent,
    frame_renderer::{FrameInputs, FrameRenderer},
    pass::RenderPass,
    pass_list::PassEntry,
    render_passes::RenderPasses,
};
use crate::{
    camera::{Camera, frame_views::ViewState, settings::FrameSettings, view::CameraView},
    draw3d::{
        forward::{ForwardRenderer, MeshScene},
        instances::{MeshInstances, RayCast, RayHit},
        light::{Light, LightStore},
        mesh::{
            AlphaMode, Material, MaterialTextureCache, Mesh, MeshCache, MeshRenderer, PreparedMesh,
        },
    },
    gpu::{device::RenderDevice, error::RenderError, stats::DrawStats, target::RenderTarget},
    texture::mesh_texture::MeshTexture,
};

/// Draws a world's meshes, lights and sprites, and picks entities with rays.
///
/// Instance data is retained on the GPU, so the cost of a frame depends on what changed and what is
/// visible. A scene without meshes costs the same as its [`BatchRenderer`].
///
/// ```
/// use caffeine_ecs::{Transform, World};
/// use caffeine_math::Vec2;
/// use caffeine_render::*;
///
/// let device = RenderDevice::noop();
/// let (mut renderer, mut world) = (SceneRenderer::new(&device), World::new());
/// let cube = world.spawn((Transform::from_xyz(0.0, 0.0, -5.0), MeshRenderer::default()));
/// world.spawn((Transform::from_xyz(2.0, 2.0, -3.0), Light::point()));
///
/// let camera = Camera3D::new();
/// renderer.sync(&mut world);
/// renderer.set_camera(&camera);
/// let stats = renderer.draw(&RenderTarget::new(&device, 1280, 720)?, &FrameSettings::default())?;
/// assert_eq!((stats.meshes, stats.lights), (1, 1));
///
/// let picked = renderer.pick(camera.screen_to_ray(Vec2::new(640.0, 360.0)));
/// assert_eq!(picked, world.entity(cube).map(|entity| entity.slot()));
/// # Ok::<(), RenderError>(())
/// ```
pub struct SceneRenderer {
    device: RenderDevice,
    sprites: BatchRenderer,
    scene: MeshScene,
    /// Created on first use, so that a 2D game never allocates it.
    forward: Option<ForwardRenderer>,
    frame: FrameRenderer,
    changes: ChangeSet,
}

impl SceneRenderer {
    /// Creates a renderer with only the [built-in meshes](crate::BuiltinMesh) and a default
    /// [`Camera2D`](crate::Camera2D).
    pub fn new(device: &RenderDevice) -> Self {
        Self {
            device: device.clone(),
            sprites: BatchRenderer::new(device),
            scene: MeshScene {
                instances: MeshInstances::new(device),
                lights: LightStore::default(),
                mesh_cache: MeshCache::new(device),
                material_textures: MaterialTextureCache::new(device),
            },
            changes: Self::change_set(),
            forward: None,
            frame: FrameRenderer::new(device, builtin_passes::create_scene_passes()),
        }
    }

    /// Creates a renderer with a new instance of each of `passes`.
    pub fn with_passes(device: &RenderDevice, passes: &RenderPasses) -> Self {
        let mut renderer = Self::new(device);
        for entry in passes.instantiate(device) {
            renderer.add_pass_entry(entry);
        }
        renderer
    }

    /// Adds `pass` after the other passes of its stage.
    ///
    /// The next [`sync`](Self::sync) reads the whole world again. A change set that is passed to
    /// [`apply`](Self::apply) must be replaced by a [new one](Self::create_change_set).
    pub fn add_pass(&mut self, pass: impl RenderPass) {
        self.add_pass_entry(PassEntry::from_custom(pass));
    }

    /// Returns the first added pass of type `P`.
    pub fn get_pass_mut<P: RenderPass>(&mut self) -> Option<&mut P> {
        self.frame.passes.get_mut()
    }

    /// Applies the changes to `world` since the last call. If `world` is a different world, the
    /// previous one's entities are removed.
    pub fn sync(&mut self, world: &mut World) {
        let mut changes = std::mem::take(&mut self.changes);
        world.apply_changes(&mut changes, |part| self.apply(part));
        self.changes = changes;
    }

    /// Creates a change set that watches the components of the built-in passes. It
    /// collects a large world [in parts](ChangeSet::with_batch_size).
    pub fn change_set() -> ChangeSet {
        BatchRenderer::change_set()
            .watch::<MeshRenderer>()
            .watch::<Material>()
            .watch_with_locals::<Light>()
    }

    /// Like [`change_set`](Self::change_set), and also watches the components of the added passes.
    pub fn create_change_set(&self) -> ChangeSet {
        self.frame.passes.watch_components(Self::change_set())
    }

    /// Like [`sync`](Self::sync), for a world on another thread. Use one change set, and apply it
    /// each time it is filled, in order.
    pub fn apply(&mut self, changes: &ChangeSet) {
        let _scope = profile::scope("Apply changes");
        self.sprites.apply(changes);
        self.scene.instances.apply(changes, &self.scene.mesh_cache);
        self.scene.lights.apply(changes);
        self.frame.passes.apply(changes);
    }

    /// Returns the last pose applied to the entity in `slot`, for an
    /// [`Interpolator`](caffeine_ecs::Interpolator).
    #[inline]
    pub fn pose(&self, slot: Slot) -> Option<Affine> {
        let MeshScene { instances, lights, .. } = &self.scene;
        let mesh = instances
            .allocator
            .get_index(slot)
            .map(|instance_index| instances.pose(instance_index));
        // A sprite is last, since its pose has no Z axis.
        mesh.or_else(|| lights.pose(slot))
            .or_else(|| self.frame.passes.pose(slot))
            .or_else(|| self.sprites.pose(slot))
    }

    /// Returns the sprite renderer.
    pub fn sprites(&self) -> &BatchRenderer {
        &self.sprites
    }

    /// Returns the sprite renderer, for setting textures, fonts and the display, or submitting
    /// sprites. Do not call `sync` on it.
    pub fn sprites_mut(&mut self) -> &mut BatchRenderer {
        &mut self.sprites
    }

    /// Sets or replaces the mesh for `id`. If it exceeds the adapter's buffer size, it is marked
    /// missing and an error is returned. Built-in meshes cannot be replaced.
    pub fn set_mesh(&mut self, id: AssetId, mesh: &PreparedMesh) -> Result<(), RenderError> {
        self.update_mesh_cache(id, |mesh_cache| mesh_cache.set(id, mesh))
    }

    /// Marks `id` as failed to load. Entities that use it are drawn as magenta cubes.
    pub fn set_mesh_missing(&mut self, id: AssetId) {
        self.update_mesh_cache(id, |mesh_cache| mesh_cache.set_missing(id));
    }

    /// Frees a mesh. If entities still use it, [`wanted_meshes`](Self::wanted_meshes) lists it
    /// again.
    pub fn remove_mesh(&mut self, id: AssetId) {
        self.update_mesh_cache(id, |mesh_cache| mesh_cache.remove(id));
    }

    /// Returns the ids of the meshes that entities use and that are not set. Those entities are not
    /// drawn.
    pub fn wanted_meshes(&self) -> Vec<AssetId> {
        collect_sorted_unique(
            self.scene.instances.used_meshes().filter(|&id| !self.scene.mesh_cache.contains(id)),
        )
    }

    /// Returns the mesh for `id`, if it is built in or has been set.
    pub fn mesh(&self, id: AssetId) -> Option<&Mesh> {
        self.scene.mesh_cache.get_mesh(id).map(PreparedMesh::mesh)
    }

    /// Sets or replaces the material texture for `id`.
    pub fn set_material_texture(&mut self, id: AssetId, texture: &MeshTexture) {
        self.material_textures_mut().set(id, Some(texture));
    }

    /// Marks `id` as failed to load. As a base colour texture, it is drawn as a magenta
    /// checkerboard.
    pub fn set_material_texture_missing(&mut self, id: AssetId) {
        self.material_textures_mut().set(id, None);
    }

    /// Frees a texture. If materials still use it,
    /// [`wanted_material_textures`](Self::wanted_material_textures) lists it again.
    pub fn remove_material_texture(&mut self, id: AssetId) {
        self.material_textures_mut().remove(id);
    }

    /// Returns the ids of the textures that materials use and that are not set. Setting a mesh can
    /// add ids.
    pub fn wanted_material_textures(&self) -> Vec<AssetId> {
        let used = self.scene.instances.batches.keys().flat_map(|key| key.textures.iter_ids());
        collect_sorted_unique(used.filter(|&id| !self.scene.material_textures.contains(id)))
    }

    /// Copies the view of `camera` for subsequent draws.
    pub fn set_camera(&mut self, camera: &dyn Camera) {
        self.sprites.set_camera(camera);
    }

    /// Clears `target` to the background, and draws everything in view into the camera's viewport.
    pub fn draw(
        &mut self,
        target: &RenderTarget,
        settings: &FrameSettings,
    ) -> Result<DrawStats, RenderError> {
        self.draw_view_states(target, settings, &[self.sprites.view_state])
    }

    /// Clears `target` once, and draws a view for each of `cameras` into its viewport, as for split
    /// screen. Each view has its own HUD. The returned counters are summed over the views.
    pub fn draw_views(
        &mut self,
        target: &RenderTarget,
        settings: &FrameSettings,
        cameras: &[&dyn Camera],
    ) -> Result<DrawStats, RenderError> {
        let views: Vec<_> = cameras
            .iter()
            .map(|&camera| ViewState {
                view: CameraView::from_camera(camera),
                ..self.sprites.view_state
            })
            .collect();
        self.draw_view_states(target, settings, &views)
    }

    /// Returns the size in bytes of the depth, multisampled and HDR textures that the last frame
    /// needed. No others are kept.
    pub fn get_attachment_bytes(&self) -> u64 {
        self.frame.get_attachment_bytes()
    }

    /// Returns the local-space bounding box of an entity's mesh, sprite, tiles and text.
    pub fn local_bounds(&self, slot: Slot) -> Option<Aabb> {
        let quad = self.sprites.local_bounds(slot);
        let sprite =
            quad.map(|quad| Aabb::from_corners(quad.min().push(0.0), quad.max().push(0.0)));
        self.scene.instances.local_bounds(slot).into_iter().chain(sprite).reduce(|a, b| a.union(&b))
    }

    /// Returns the entity of the nearest triangle along `ray`, or of the topmost sprite, tile or
    /// text in front of it. Culled back faces are ignored.
    pub fn pick(&self, ray: Ray) -> Option<Slot> {
        Some(self.cast_ray(ray).hit?.slot)
    }

    /// Like [`pick`](Self::pick), but also returns the distance and the intersection test count.
    pub fn cast_ray(&self, ray: Ray) -> RayCast {
        self.cast_ray_filtered(ray, &|_| true)
    }

    /// Like [`cast_ray`](Self::cast_ray), but ignores the entities for which `filter` returns
    /// false.
    pub fn cast_ray_filtered(&self, ray: Ray, filter: &dyn Fn(Slot) -> bool) -> RayCast {
        let cast = self.scene.instances.cast_ray(&ray, &self.scene.mesh_cache, filter);
        let sprite = self.sprites.quads.cast_ray(
            &self.sprites.view_state,
            ray,
            0.0..=cast.hit.map_or(f32::MAX, |hit| hit.distance),
            filter,
        );
        let sprite = sprite.filter(|sprite| sprite.is_opaque || cast.hit.is_none());
        let sprite = sprite.map(|sprite| RayHit { slot: sprite.slot, distance: sprite.distance });
        RayCast { hit: sprite.or(cast.hit), ..cast }
    }

    fn add_pass_entry(&mut self, entry: PassEntry) {
        self.frame.passes.insert(entry);
        self.changes = self.create_change_set();
    }

    fn draw_view_states(
        &mut self,
        target: &RenderTarget,
        settings: &FrameSettings,
        views: &[ViewState],
    ) -> Result<DrawStats, RenderError> {
        let Self { device, sprites, scene, forward, frame, .. } = self;
        let meshes = if scene.instances.allocator.is_empty() {
            None
        } else {
            let forward = forward.get_or_insert_with(|| ForwardRenderer::new(device, scene));
            Some(MeshContent { scene, forward })
        };
        frame.draw(FrameInputs {
            target,
            settings,
            clears_target: true,
            views,
            quads: &mut sprites.quads,
            meshes,
        })
    }

    fn update_mesh_cache<T>(&mut self, id: AssetId, update: impl FnOnce(&mut MeshCache) -> T) -> T {
        let result = update(&mut self.scene.mesh_cache);
        self.scene.instances.handle_mesh_change(id, &self.scene.mesh_cache);
        result
    }

    fn material_textures_mut(&mut self) -> &mut MaterialTextureCache {
        let instances = &mut self.scene.instances;
        // The shadow of a cutout material depends on its texture.
        if instances.batches.keys().any(|key| key.alpha_mode == AlphaMode::Cutout) {
            instances.dirty_regions.mark_all_dirty();
        }
        &mut self.scene.material_textures
    }
}

fn collect_sorted_unique(ids: impl Iterator<Item = AssetId>) -> Vec<AssetId> {
    ids.collect::<BTreeSet<_>>().into_iter().collect()
}
