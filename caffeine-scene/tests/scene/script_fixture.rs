//! Test fixture that runs scripts and systems in a project in a temporary directory.

use caffeine_assets::{AssetId, AssetManager, Log, Severity};
use caffeine_ecs::{EntityId, NameComponent, World};
use caffeine_scene::{
    Game, Launch, Project, SceneSerializer, Script, Scripts, Simulation, open_assets,
};

pub(crate) struct ScriptFixture {
    pub(crate) project: Project,
    pub(crate) game: Game,
    pub(crate) world: World,
    pub(crate) log: Log,
    assets: AssetManager,
    _directory: tempfile::TempDir,
}

impl ScriptFixture {
    pub(crate) fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let project = Project::create(&directory.path().join("Game")).unwrap();
        let mut assets = open_assets(project.root()).unwrap();
        assets.refresh();
        let game = Game::new();
        let world = World::with_seed(1);
        let log = Log::buffered();
        Self { project, game, world, log, assets, _directory: directory }
    }

    /// Writes `bytes` to the project file `path`, and returns its id if it is an asset.
    pub(crate) fn write(&mut self, path: &str, bytes: impl AsRef<[u8]>) -> Option<AssetId> {
        let file = self.project.root().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, bytes).unwrap();
        self.assets.refresh();
        self.assets.catalog().id_of(&path.parse().unwrap())
    }

    /// Saves `world` to `path` as a scene or prefab, and replaces it with an empty world.
    pub(crate) fn save_as(&mut self, path: &str) -> Option<AssetId> {
        let world = std::mem::take(&mut self.world);
        let text = SceneSerializer::new(self.game.registry()).to_text(&world).unwrap();
        self.write(path, text)
    }

    /// Writes `source` to `{name}.lua` and spawns an entity called `name` with that script.
    pub(crate) fn spawn_scripted(&mut self, name: &str, source: &str) -> EntityId {
        let script = self.write(&format!("{name}.lua"), source).unwrap();
        self.spawn_with_scripts(name, vec![Script::new(script)])
    }

    pub(crate) fn spawn_with_scripts(&mut self, name: &str, scripts: Vec<Script>) -> EntityId {
        self.world.spawn((NameComponent::new(name), Scripts { scripts }))
    }

    pub(crate) fn launch(&self) -> Launch {
        Launch { log: self.log.clone(), ..Launch::new(self.game.clone(), self.assets.reader()) }
    }

    /// Moves `world` into a new simulation.
    pub(crate) fn start(&mut self) -> Simulation {
        Simulation::new(self.launch(), std::mem::take(&mut self.world)).unwrap()
    }

    /// Starts a simulation and runs `tick_count` ticks with no input.
    pub(crate) fn run_ticks(&mut self, tick_count: usize) -> Simulation {
        let mut simulation = self.start();
        for _ in 0..tick_count {
            simulation.tick(&[]);
        }
        simulation
    }

    /// Drains the log. Warnings and errors are prefixed as in terminal output.
    pub(crate) fn take_log(&self) -> Vec<String> {
        let prefix = |kind| match kind {
            Severity::Info => "",
            Severity::Warning => "warning: ",
            Severity::Error => "error: ",
        };
        self.log
            .take()
            .into_iter()
            .map(|message| format!("{}{}", prefix(message.severity), message.text))
            .collect()
    }
}

/// Runs `body` as a script's `on_spawn`, and returns the log after the first tick.
pub(crate) fn run_spawn_script(body: &str) -> Vec<String> {
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted(
        "test",
        &format!("return {{ on_spawn = function(actor, level) {body}\nend }}"),
    );
    let _simulation = fixture.run_ticks(1);
    fixture.take_log()
}
