//! Play mode. The game runs on a copy of the scene, on the logic thread. The panels are given a
//! mirror (a replica of that copy), and their edits go to the game instead of the history.

mod apply_play_changes;
mod input;
mod session;

use caffeine_assets::{AssetManager, Log};
use caffeine_ecs::{Registry, World};
use caffeine_scene::{Edit, EditError, Game, Gamepads, Launch, PlayChange, Project};

pub(crate) use self::{
    apply_play_changes::{collect_valid_edits, get_entity_name},
    session::PlaySession,
};
use crate::{
    document::{Environment, history::Transaction, selection::Selection},
    gui::Gui,
};

/// Marker component on a mirror's scene entity. Edits are routed by the world that they apply to,
/// so play mode edits never enter the history, and scene edits always do.
struct MirrorMarker;

pub(crate) fn is_mirror(world: &World) -> bool {
    world.scene().get::<MirrorMarker>().is_some()
}

/// What changed in one call of [`PlayState::sync`].
#[derive(Default)]
pub(crate) struct SyncResult {
    pub(crate) is_world_updated: bool,
    pub(crate) is_world_replaced: bool,
    pub(crate) is_first_update: bool,
    pub(crate) has_ended: bool,
}

#[derive(Default)]
pub(crate) struct PlayState {
    /// The systems that Play runs.
    pub(crate) game: Game,
    /// The drag or text edit in progress on the mirror. It never enters the history.
    pub(crate) transaction: Option<Transaction>,
    pub(crate) session: Option<PlaySession>,
    /// The user's changes in play mode. They remain until they are kept or discarded.
    pub(crate) changes: Vec<PlayChange>,
    /// Sessions that were asked to stop, whose scripts may still log messages.
    stopping_sessions: Vec<PlaySession>,
    /// The scene's selection when the game started.
    pub(crate) saved_selection: Selection,
    /// Opened on first use.
    gamepads: Option<Gamepads>,
}

impl PlayState {
    /// Returns the launch configuration of the game, with the editor's `registry` and `log`.
    pub(crate) fn create_launch(
        &self,
        registry: &Registry,
        assets: &AssetManager,
        project: Option<&Project>,
        log: &Log,
    ) -> Launch {
        let mut game = self.game.clone();
        *game.registry_mut() = registry.clone();
        let launch = match project {
            Some(project) => project.launch(game, assets.reader()),
            None => Launch { has_sound: true, ..Launch::new(game, assets.reader()) },
        };
        Launch { log: log.clone(), ..launch }
    }

    /// Makes `session` the running game.
    pub(crate) fn start(&mut self, session: PlaySession) {
        // Discard gamepad events from before the session.
        self.poll_gamepads();
        self.session = Some(session);
    }

    /// Stops the game, and returns whether the panels were showing its world.
    pub(crate) fn stop(&mut self) -> bool {
        let Some(session) = self.session.take() else { return false };
        let had_started = session.has_started;
        session.request_stop();
        self.stopping_sessions.extend((!session.has_ended).then_some(session));
        had_started
    }

    /// Synchronizes `mirror` with the game, and the game with `assets` and `project`.
    pub(crate) fn sync(
        &mut self,
        gui: &Gui,
        mirror: &mut Option<World>,
        assets: &AssetManager,
        project: Option<&Project>,
        log: &Log,
    ) -> SyncResult {
        self.stopping_sessions.retain(|session| {
            gui.request_redraw();
            !session.poll_exit(log)
        });
        let Some(session) = &mut self.session else { return SyncResult::default() };
        let had_started = session.has_started;
        session.has_ended = session.poll_exit(log);
        session.sync_project(assets, project);
        let mirror = mirror.get_or_insert_default();
        let update = session.receive_update(gui, mirror);
        let is_world_replaced = update == Some(true);
        if is_world_replaced {
            log.ok_or_log(mirror.scene_mut().insert(MirrorMarker));
        }
        SyncResult {
            is_world_updated: update.is_some(),
            is_world_replaced,
            is_first_update: !had_started && update.is_some(),
            has_ended: session.has_ended,
        }
    }

    /// Applies `edits` as the open transaction of `widget_id`, and returns whether they succeeded.
    pub(crate) fn begin_transaction(
        &mut self,
        env: &Environment,
        mirror: &mut World,
        label: &str,
        widget_id: u32,
        edits: Vec<Edit>,
    ) -> bool {
        let result = self.apply_edits(&edits, mirror, env.registry);
        self.transaction = Transaction::from_result(env, label, widget_id, edits, result);
        self.transaction.is_some()
    }

    /// Records the open transaction for Keep Changes.
    pub(crate) fn commit_transaction(&mut self) {
        if let Some(transaction) = self.transaction.take().filter(|open| !open.is_noop()) {
            self.record_change(transaction.label, transaction.edits);
        }
    }

    /// Returns whether there are edits that have been neither kept nor discarded.
    pub(crate) fn has_changes(&self) -> bool {
        !self.changes.is_empty() || self.transaction.as_ref().is_some_and(|open| !open.is_noop())
    }

    /// Reverts the open transaction, if there is one.
    pub(crate) fn roll_back(&mut self, mirror: &mut World, registry: &Registry) {
        if let Some(transaction) = self.transaction.take() {
            // The game may have destroyed the entity meanwhile.
            self.apply_edits(&transaction.undo, mirror, registry).ok();
        }
    }

    /// Returns the session once the panels show its world.
    pub(crate) fn active_session(&self) -> Option<&PlaySession> {
        self.session.as_ref().filter(|session| session.has_started)
    }

    /// Returns the session while the viewport renders through its camera and sends it input.
    pub(crate) fn displayed_session(&self) -> Option<&PlaySession> {
        self.active_session().filter(|session| session.is_displayed)
    }

    /// Returns the name and value of each gamepad control that changed since the last call.
    pub(crate) fn poll_gamepads(&mut self) -> Vec<(String, f32)> {
        let mut changes = Vec::new();
        let gamepads = self.gamepads.get_or_insert_with(Gamepads::open);
        gamepads.poll(|control, value| changes.push((control.to_owned(), value)));
        changes
    }

    /// Applies `edits` to `mirror` immediately and to the game before its next tick. Returns their
    /// inverse.
    fn apply_edits(
        &self,
        edits: &[Edit],
        mirror: &mut World,
        registry: &Registry,
    ) -> Result<Vec<Edit>, EditError> {
        let edits = Edit::flatten_prefabs(edits, registry)?;
        let undo = Edit::apply_all(&edits, mirror, registry)?;
        if let Some(session) = self.active_session() {
            session.run_between_ticks(move |game| game.apply(&edits));
        }
        Ok(undo)
    }
}
