//! Runs Lua for the editor: reads the properties that scripts declare, and evaluates Console
//! commands.
//!
//! A script can run indefinitely, so both use background threads that are polled and never joined.

use std::{collections::HashMap, sync::Arc};

use caffeine_assets::{AssetId, AssetManager, AssetRecord, AssetType, Catalog};
use caffeine_ecs::{EntityId, World};
use caffeine_scene::{
    Edit, Game, Launch, PrefabFiles, ScriptProperty, clone_world_for_play, evaluate_in_world,
    read_script_properties,
};

use crate::gui::{Gui, task::BackgroundTask};

/// The properties that a script declares, or its load error.
pub(crate) type DeclaredProperties = Result<Arc<[ScriptProperty]>, String>;

#[derive(Default)]
pub(crate) struct ScriptTasks {
    declarations: HashMap<AssetId, CachedDeclaration>,
    /// The records of all project scripts when `declarations` was last invalidated.
    files: Vec<AssetRecord>,
    /// Running Console commands: the task, which returns its edits to a copy of the scene, its log,
    /// and the scene generation.
    evaluations: Vec<(BackgroundTask<Vec<Edit>>, u64)>,
}

#[derive(Default)]
struct CachedDeclaration {
    is_current: bool,
    task: Option<BackgroundTask<DeclaredProperties>>,
    last_result: Option<DeclaredProperties>,
}

impl ScriptTasks {
    /// Invalidates all declarations if any script was added, removed or modified, since any script
    /// may `require` any other.
    pub(super) fn invalidate_if_changed(&mut self, catalog: &Catalog) {
        let scripts = catalog.entries().filter(|entry| entry.kind == AssetType::Script);
        let files =
            scripts.filter_map(|entry| catalog.get_available_record(entry.id?)).cloned().collect();
        if std::mem::replace(&mut self.files, files) != self.files {
            for declaration in self.declarations.values_mut() {
                declaration.is_current = false;
            }
        }
    }

    /// Returns the properties of `script`, or `None` until it has been read. Starts reading it on
    /// the first call and after each change.
    pub(crate) fn request_properties(
        &mut self,
        gui: &Gui,
        assets: &AssetManager,
        game: &Game,
        script: AssetId,
    ) -> Option<DeclaredProperties> {
        assets.catalog().get_available_record(script)?.fingerprint?;
        let declaration = self.declarations.entry(script).or_default();
        if !std::mem::replace(&mut declaration.is_current, true) {
            let reader = assets.reader();
            let game = game.clone();
            declaration.task = Some(BackgroundTask::spawn(move || {
                read_script_properties(&game, &reader, script).map(Into::into)
            }));
        }
        if let Some(result) = declaration.task.as_ref().and_then(|task| task.poll(gui)) {
            declaration.task = None;
            declaration.last_result = result;
        }
        declaration.last_result.clone()
    }

    /// Starts evaluating `line` on a copy of `world`, the scene of `scene_generation`. If that is a
    /// prefab, `open_prefab` is its id.
    pub(super) fn start_evaluation(
        &mut self,
        launch: Launch,
        world: &World,
        line: String,
        actor: Option<EntityId>,
        open_prefab: Option<AssetId>,
        scene_generation: u64,
    ) {
        let registry = launch.game.registry().clone();
        let before = clone_world_for_play(world, &registry);
        let log = launch.log.clone();
        let task = BackgroundTask::spawn(move || {
            let after =
                evaluate_in_world(launch, clone_world_for_play(&before, &registry), &line, actor);
            let prefabs = PrefabFiles::from_world(&after);
            if open_prefab.is_some_and(|id| prefabs.contains(id)) {
                log.error("level:spawn: a prefab cannot contain itself, so nothing was changed");
                return Vec::new();
            }
            let edits = Edit::diff_worlds(&before, &after, &registry);
            if edits.is_empty() { edits } else { Edit::with_prefabs(prefabs, edits) }
        });
        self.evaluations.push((task, scene_generation));
    }

    /// Returns the edits of each evaluation that has finished on the scene of `scene_generation`.
    pub(super) fn poll_evaluations(&mut self, gui: &Gui, scene_generation: u64) -> Vec<Vec<Edit>> {
        let mut results = Vec::new();
        self.evaluations.retain(|(task, generation)| {
            let Some(edits) = task.poll(gui) else { return true };
            results.extend(edits.filter(|_| *generation == scene_generation));
            false
        });
        results
    }
}
