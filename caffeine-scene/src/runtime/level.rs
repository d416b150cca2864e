//! [`Level`], the state of the running scene that systems and scripts read and modify.

use std::sync::Arc;

use caffeine_assets::{AssetCache, AssetReader, FormatError, Log, ProjectPath};
use caffeine_ecs::{AssetId, EntityId, EntityRef, Key, Registry, Value, World};
use caffeine_math::Vec2;
use caffeine_render::{SceneCamera, ScreenFit};
use foldhash::HashMap;

use super::{
    Events, Game, Input, Launch, Resources, ScriptCall, camera_cuts::CameraCuts,
    destruction::DestructionQueue, name_index::NameIndex, prefab_spawner::PrefabSpawner,
    preload::PreloadState, run_state::RunState, scene_state::SceneState,
};
use crate::{
    components::{scripts::Scripts, settings::ProjectSettings},
    document::format::MAX_ENTITIES,
    project::game_settings::GameSettings,
};

/// A running scene, with all the state that systems and scripts can access.
pub struct Level {
    /// The entities. Remove them with [`destroy`](Self::destroy), so that their `on_destroy`
    /// callbacks run.
    pub world: World,
    /// The actions and the mouse, as of this tick.
    pub input: Input,
    /// The scene's camera.
    pub camera: SceneCamera,
    /// Typed messages between systems.
    pub events: Events,
    /// Singleton resources, keyed by type. They persist across scene loads.
    pub resources: Resources,
    /// The project's files.
    pub assets: AssetReader,
    /// The destination of log messages.
    pub log: Log,
    /// The window settings and the input actions. Changes are applied to the window.
    pub settings: GameSettings,
    pub(crate) game: Game,
    pub(crate) run: RunState,
    pub(super) scenes: SceneState,
    pub(super) preload: PreloadState,
    pub(super) destruction: DestructionQueue,
    pub(super) prefab_spawners: HashMap<AssetId, PrefabSpawner>,
    pub(super) asset_cache: AssetCache,
    pub(super) camera_cuts: CameraCuts,
    script_calls: Vec<ScriptCall>,
    name_index: NameIndex,
}

impl Level {
    pub(super) fn new(launch: Launch) -> Self {
        let Launch { game, assets, settings, seed, log, has_sound, save_directory, .. } = launch;
        Self {
            world: World::with_seed(seed),
            input: Input::default(),
            camera: SceneCamera::default(),
            events: Events::default(),
            resources: Resources::default(),
            assets,
            log,
            settings,
            game,
            run: RunState {
                seed,
                has_sound,
                save_directory,
                former_save_directory: launch.former_save_directory,
                ..RunState::default()
            },
            scenes: SceneState::default(),
            preload: PreloadState::default(),
            destruction: DestructionQueue::default(),
            prefab_spawners: HashMap::default(),
            asset_cache: AssetCache::default(),
            camera_cuts: CameraCuts::default(),
            script_calls: Vec::new(),
            name_index: NameIndex::new(),
        }
    }

    /// Returns the component registry.
    pub fn registry(&self) -> &Arc<Registry> {
        &self.game.registry
    }

    /// Returns the ticks per second, from the scene's settings.
    pub fn tick_rate(&self) -> u32 {
        ProjectSettings::get_tick_rate(&self.world)
    }

    /// Returns the duration of one tick, in seconds.
    pub fn dt(&self) -> f32 {
        1.0 / self.tick_rate() as f32
    }

    /// Returns the number of ticks completed since the run began.
    pub fn ticks(&self) -> u64 {
        self.run.tick_count
    }

    /// Returns the game time in seconds from the start of the run to the end of this tick.
    pub fn time(&self) -> f64 {
        self.run.time
    }

    /// Returns the run's seed, for a system's own random number generator.
    pub fn seed(&self) -> u64 {
        self.run.seed
    }

    /// Returns whether audio is sent to an output device. Game logic must not depend on it.
    pub fn has_sound(&self) -> bool {
        self.run.has_sound
    }

    /// Returns the path of the scene file. It is empty for a world that was not loaded from a file.
    pub fn scene(&self) -> &ProjectPath {
        self.scenes.path()
    }

    /// Returns the number of scenes that have started in this run.
    #[inline]
    pub fn scene_number(&self) -> u64 {
        self.scenes.number()
    }

    /// Iterates over the entities named `name`, in hierarchy order. The cost is proportional to the
    /// changes since the last call.
    pub fn find(&mut self, name: &str) -> impl Iterator<Item = EntityId> {
        self.name_index.find(&mut self.world, name)
    }

    /// Returns the first entity below `root` that is named `name`, in hierarchy order.
    pub(crate) fn find_descendant(&mut self, root: EntityId, name: &str) -> Option<EntityId> {
        self.name_index.find_descendant(&mut self.world, root, name)
    }

    /// Returns the mouse position in design pixels from the top left of the view, the coordinate
    /// space of cameras and the HUD.
    pub fn mouse(&self) -> Vec2 {
        self.compute_screen_fit().design_from_window(self.input.mouse())
    }

    /// Returns the point of the world's XY plane under the screen position `point`.
    pub fn screen_to_world(&self, point: Vec2) -> Vec2 {
        let ray = self.camera.active().screen_to_ray(point);
        let distance = -ray.origin.z / ray.direction.z;
        if distance.is_finite() { ray.point_at(distance).xy() } else { ray.origin.xy() }
    }

    /// Marks entity `id` as teleported: its movement in this tick is not interpolated, and a camera
    /// that follows it cuts.
    pub fn mark_teleported(&mut self, id: EntityId) {
        if let Ok(mut entity) = self.world.entity_mut(id) {
            entity.mark_teleported();
        }
        let SceneCamera { camera, camera_3d, .. } = &self.camera;
        let targets =
            [camera.target(), camera_3d.target(), self.camera.entity()].into_iter().flatten();
        let mut ancestors = targets
            .filter_map(|target| self.world.entity(target))
            .flat_map(EntityRef::ancestors_inclusive);
        if ancestors.any(|ancestor| ancestor.id() == id) {
            self.camera_cuts.request_cut();
        }
    }

    /// Queues a call of the function `callback` in each script of entity `id`. It runs after the
    /// current system, with `actor`, `level` and then `arguments`. Entity values are passed as
    /// actors.
    pub fn call_scripts(&mut self, id: EntityId, callback: impl Into<Key>, arguments: Vec<Value>) {
        if self.world.get::<Scripts>(id).is_some() {
            self.script_calls.push(ScriptCall { entity: id, callback: callback.into(), arguments });
        }
    }

    /// Ends the run after this tick.
    pub fn quit(&mut self) {
        self.run.has_quit = true;
    }

    /// Returns whether [`quit`](Self::quit) has been called.
    pub fn has_quit(&self) -> bool {
        self.run.has_quit
    }

    /// Returns whether a script has raised an error or a scene has failed to load.
    pub fn has_failed(&self) -> bool {
        self.run.has_failed
    }

    /// Logs `message` as an error and marks the run as failed.
    pub(crate) fn report_error(&mut self, message: impl std::fmt::Display) {
        self.mark_failed();
        self.log.error(message);
    }

    pub(crate) fn mark_failed(&mut self) {
        self.run.has_failed = true;
    }

    pub(crate) fn take_script_calls(&mut self) -> Vec<ScriptCall> {
        std::mem::take(&mut self.script_calls)
    }

    /// Replaces the world, and resets the state that belongs to one scene.
    pub(super) fn replace_scene(&mut self, world: World, path: ProjectPath) {
        self.preload.end_request(&path);
        self.scenes.start_scene(path);
        let seed = self.seed() ^ self.scene_number().wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.world = world;
        self.world.set_seed(seed);
        self.destruction = DestructionQueue::default();
        self.script_calls.clear();
        // The old scene has seen this tick's presses, releases and wheel movement.
        self.input.advance(&[]);
        self.camera = SceneCamera::default();
        self.camera.camera.set_shake_seed(seed);
        self.camera.camera_3d.set_shake_seed(seed);
        self.update_viewport();
        self.update_camera(0.0);
    }

    pub(super) fn update_camera(&mut self, dt: f32) {
        self.camera_cuts.apply_pending_cut(&mut self.camera, &mut self.world);
        self.camera.update(dt, &mut self.world);
    }

    pub(super) fn update_viewport(&mut self) {
        let viewport = self.compute_screen_fit().camera_viewport();
        if self.camera.camera.viewport() != viewport {
            self.camera.camera.set_viewport(viewport);
        }
    }

    /// Returns an error if adding `added_count` entities would exceed [`MAX_ENTITIES`].
    pub(crate) fn check_entity_limit(&self, added_count: usize) -> Result<(), FormatError> {
        let entity_count = self.world.len();
        if entity_count + added_count > MAX_ENTITIES {
            return Err(FormatError::new(format_args!(
                "cannot add {added_count} to the scene's {entity_count} entities: \
                 the limit is {MAX_ENTITIES}"
            )));
        }
        Ok(())
    }

    fn compute_screen_fit(&self) -> ScreenFit {
        self.settings.display.fit_scaled(self.input.window_size(), self.input.scale_factor())
    }
}
