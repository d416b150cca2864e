//! Coordinates play mode with the document and the selection.

use caffeine_ecs::World;
use caffeine_scene::{Launch, PlayChange};

use super::EditorContext;
use crate::{
    gui::{Gui, raw},
    play::{PlaySession, collect_valid_edits},
};

impl EditorContext {
    /// Returns whether a game is running or paused.
    pub fn is_playing(&self) -> bool {
        self.play.session.is_some()
    }

    /// Starts a game on a copy of `scene`, unless there is one already.
    pub(crate) fn start_playing(&mut self, scene: &World) {
        if !self.is_playing() {
            self.commit_transaction();
            let (document, env) = self.borrow_document();
            document.ensure_base(&env, scene);
            self.manifest.reload_if_changed(&self.log);
            self.manifest.ensure_project_id(&self.log);
            let launch = self.create_launch();
            let session =
                PlaySession::start(launch, &self.registry, &self.assets, scene, self.scene_path());
            self.play.start(session);
        }
    }

    /// Stops the game. The panels return to the scene, which the game never modified.
    pub(crate) fn stop_playing(&mut self) {
        self.commit_transaction();
        if self.play.stop() {
            self.invalidate_world_state();
            if self.selection.is_empty() {
                self.selection = std::mem::take(&mut self.play.saved_selection);
            }
        }
    }

    /// Synchronizes `mirror` with the game.
    pub(crate) fn sync_game(&mut self, gui: &Gui, mirror: &mut Option<World>) {
        let project = self.manifest.project.as_ref();
        let result = self.play.sync(gui, mirror, &self.assets, project, &self.log);
        self.document.edit_count += u64::from(result.is_world_updated);
        if result.is_world_replaced {
            self.commit_transaction();
            self.invalidate_world_state();
        }
        if result.is_first_update {
            self.play.saved_selection = self.selection.clone();
        }
        // A drag or text edit must not continue in the other world.
        if result.has_ended || result.is_first_update {
            raw::release_active_item(gui);
        }
        if result.has_ended {
            self.stop_playing();
            self.log.info("The game has ended");
        }
    }

    /// Applies `changes` to `scene` as one undo entry. Logs and skips each change that fails.
    pub(crate) fn apply_play_changes(&mut self, scene: &mut World, changes: Vec<PlayChange>) {
        self.commit_transaction();
        let edits = collect_valid_edits(changes, scene, &self.registry, &self.log);
        self.perform(scene, "Keep Changes", edits);
    }

    /// Evaluates the Lua code `line` with the primary selection as `actor`: in the game if one is
    /// running, and otherwise on a copy of `world`, whose changes then become an undo entry.
    pub(crate) fn evaluate_lua(&mut self, world: &World, line: String) {
        self.log.info(format_args!("> {line}"));
        let actor = self.selection.primary();
        if let Some(session) = &self.play.session {
            return session.run_between_ticks(move |game| game.scripts().evaluate(&line, actor));
        }
        self.manifest.ensure_project_id(&self.log);
        let launch = Launch { has_sound: false, ..self.create_launch() };
        let open_prefab = self.scene_path().and_then(|path| self.serializer().find_asset_id(path));
        let scene_generation = self.document.scene_generation;
        self.scripts.start_evaluation(launch, world, line, actor, open_prefab, scene_generation);
    }

    pub(super) fn create_launch(&self) -> Launch {
        self.play.create_launch(&self.registry, &self.assets, self.project(), &self.log)
    }

    fn invalidate_world_state(&mut self) {
        self.hovered = None;
        self.document.invalidate_world_state();
    }
}
