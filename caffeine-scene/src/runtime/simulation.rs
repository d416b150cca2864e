//! The deterministic simulation: the order of a tick, scene changes and edits between ticks.

use std::{
    cell::{Ref, RefCell, RefMut},
    rc::Rc,
    sync::Arc,
};

use caffeine_assets::{AssetReader, FileError, ProjectPath};
use caffeine_ecs::{World, profile};

use super::{
    InputChange, Launch, Level, Phase, ScriptEngine, WatchdogConfig, WatchdogState,
    system::ScheduledSystem,
};
use crate::document::edit::Edit;

/// The profiling scope of all script code, including the callbacks that follow each system.
const SCRIPTS_SCOPE: &str = "Scripts";

/// A running game. Its results depend on no clock or thread, so the same launch, scene and input give identical
/// results.
///
/// ```
/// use caffeine_assets::AssetManager;
/// use caffeine_ecs::World;
/// use caffeine_scene::{Game, Launch, Simulation};
///
/// let directory = tempfile::tempdir()?;
/// let script = "return { on_tick = function(actor) actor:translate(2, 0, 0) end }";
/// std::fs::write(directory.path().join("mover.lua"), script)?;
/// let mut assets = AssetManager::open(directory.path())?;
/// assets.refresh();
///
/// let mut game = Simulation::new(Launch::new(Game::new(), assets.reader()), World::new())?;
/// let mover = game.scripts().spawn("mover.lua")?;
/// for _ in 0..10 {
///     game.tick(&[]);
/// }
/// assert_eq!(game.level().world.entity(mover).unwrap().transform().position.x, 20.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Simulation {
    pub(crate) script_engine: Box<dyn ScriptEngine>,
    systems: Vec<ScheduledSystem>,
    level: Rc<RefCell<Level>>,
    /// The number of the last scene that was [released](Self::release_scene).
    pub(super) released_scene_number: u64,
}

/// The first scene of a run.
pub enum StartScene {
    /// An existing world, used unchanged.
    World(Box<World>),
    /// A scene of the project.
    Scene(ProjectPath),
    /// A [clone](super::clone_world_for_play) of the editor's scene. It is used instead of the file
    /// at this path whenever the game loads that path. A scene with no file has the empty path.
    Snapshot(Box<World>, ProjectPath),
}

impl From<World> for StartScene {
    fn from(world: World) -> Self {
        Self::World(world.into())
    }
}

impl From<ProjectPath> for StartScene {
    fn from(scene: ProjectPath) -> Self {
        Self::Scene(scene)
    }
}

impl Simulation {
    /// Starts a world or a scene. Its scripts' `on_spawn` has run when this returns.
    pub fn new(launch: Launch, start: impl Into<StartScene>) -> Result<Self, FileError> {
        Self::with_watchdog_state(launch, start.into(), Arc::default())
    }

    pub(super) fn with_watchdog_state(
        launch: Launch,
        start: StartScene,
        watchdog_state: Arc<WatchdogState>,
    ) -> Result<Self, FileError> {
        let mut simulation = Self::without_scene(launch, watchdog_state)?;
        let (world, path) = match start {
            StartScene::World(world) => (*world, ProjectPath::default()),
            StartScene::Scene(path) => (simulation.level_mut().read_scene(&path)?, path),
            StartScene::Snapshot(world, path) => {
                simulation.level_mut().scenes.set_snapshot(path.clone(), *world);
                (simulation.level_mut().read_scene(&path)?, path)
            }
        };
        simulation.start_scene(world, path);
        Ok(simulation)
    }

    /// Creates a simulation that has no scene yet.
    pub(crate) fn without_scene(
        launch: Launch,
        watchdog_state: Arc<WatchdogState>,
    ) -> Result<Self, FileError> {
        let systems = launch.game.create_systems();
        let create_script_engine = launch.game.create_script_engine;
        let watchdog =
            WatchdogConfig { state: watchdog_state, has_thread: launch.has_watchdog_thread };
        let level = Rc::new(RefCell::new(Level::new(launch)));
        Ok(Self {
            script_engine: create_script_engine(&level, watchdog)?,
            systems,
            level,
            released_scene_number: 0,
        })
    }

    /// Returns the running scene.
    pub fn level(&self) -> Ref<'_, Level> {
        self.level.borrow()
    }

    /// Returns the running scene mutably, for changes between ticks.
    pub fn level_mut(&mut self) -> RefMut<'_, Level> {
        self.level.borrow_mut()
    }

    /// Runs one tick. `input` holds the input changes since the previous tick.
    pub fn tick(&mut self, input: &[InputChange]) {
        self.begin_tick(input);
        self.run_phase(Phase::Early);
        run_in_scope(SCRIPTS_SCOPE, || self.script_engine.tick());
        self.run_phase(Phase::Update);
        self.run_phase(Phase::Physics);
        self.run_phase(Phase::Late);
        run_in_scope("Destruction", || self.flush_pending_destroy());
        let dt = self.level().dt();
        run_in_scope("Camera", || self.level_mut().update_camera(dt));
        self.run_phase(Phase::Last);
        self.level_mut().run.tick_count += 1;
        self.load_next_scene();
    }

    /// Applies the editor's `edits` between ticks. An edit that no longer applies to the world is
    /// skipped.
    pub fn apply(&mut self, edits: &[Edit]) {
        for edit in edits {
            match edit {
                Edit::WithPrefabs { edits, .. } => self.apply(edits),
                Edit::UsePrefabs(_) => {}
                Edit::Despawn { entity } => self.destroy_immediately(*entity),
                edit => {
                    let Level { world, game, .. } = &mut *self.level_mut();
                    edit.apply(world, game.registry()).ok();
                }
            }
        }
        self.script_engine.flush_pending_calls();
        self.level_mut().update_camera(0.0);
    }

    /// Replaces the asset reader with a newer one, and reloads the scripts that have changed.
    pub fn set_assets(&mut self, assets: AssetReader) {
        let mut level = self.level_mut();
        level.assets = assets;
        level.prefab_spawners.clear();
        drop(level);
        self.script_engine.reload_changed();
    }

    /// Lets the scene `scene_number` tick, in a run that
    /// [holds new scenes](super::RunConfig::holds_new_scenes).
    pub fn release_scene(&mut self, scene_number: u64) {
        self.released_scene_number = scene_number;
    }

    /// Notifies the systems that the game is paused or resumed.
    pub fn set_paused(&mut self, is_paused: bool) {
        let level = &mut self.level.borrow_mut();
        for scheduled in &mut self.systems {
            scheduled.system.notify_paused(level, is_paused);
        }
    }

    /// Ends the run by destroying the entities that remain.
    pub fn finish(&mut self) {
        self.level_mut().destroy_all();
        self.flush_pending_destroy();
    }

    fn begin_tick(&mut self, input: &[InputChange]) {
        let mut level = self.level_mut();
        level.input.advance(input);
        level.advance_preload(input);
        level.run.time += 1.0 / f64::from(level.tick_rate());
        level.update_viewport();
        drop(level);
        run_in_scope(SCRIPTS_SCOPE, || self.script_engine.flush_pending_calls());
    }

    fn run_phase(&mut self, phase: Phase) {
        let system_count = self.systems.len();
        for scheduled in self.systems.iter_mut().filter(|scheduled| scheduled.phase == phase) {
            run_in_scope(scheduled.name, || {
                scheduled.system.run(&self.level, &mut *self.script_engine)
            });
            run_in_scope(SCRIPTS_SCOPE, || self.script_engine.flush_pending_calls());
            self.level.borrow_mut().events.end_system_run(system_count);
        }
    }

    /// Switches to the requested scene, if any. It is read first, so that the current scene
    /// continues if reading fails.
    fn load_next_scene(&mut self) {
        let Some(path) = self.level_mut().scenes.take_request() else { return };
        let _scope = profile::scope("Scene loading");
        let world = self.level_mut().read_scene(&path);
        match world {
            Ok(world) => {
                self.finish();
                self.start_scene(world, path);
            }
            Err(error) => self.level_mut().report_error(error),
        }
    }

    fn start_scene(&mut self, world: World, path: ProjectPath) {
        self.level_mut().replace_scene(world, path);
        self.script_engine.flush_pending_calls();
        // Scripts may have moved the camera's target.
        let mut level = self.level_mut();
        level.camera_cuts.request_cut();
        level.update_camera(0.0);
    }
}

#[inline]
fn run_in_scope(name: &'static str, work: impl FnOnce()) {
    let _scope = profile::scope(name);
    work();
}
