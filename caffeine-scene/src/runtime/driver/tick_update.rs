//! The updates that the logic thread sends to the render thread, and camera interpolation between
//! them.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use caffeine_ecs::{ChangeSet, Replica, World, profile::ScopeTiming};
use caffeine_render::{Display, FrameSettings, SceneCamera};

use super::TickDriver;
use crate::{
    components::settings::frame_settings,
    runtime::{Level, PreloadHandle},
};

/// A buffer into which a [`TickDriver`] collects the changes of its world.
pub trait ChangeSink: Send + 'static {
    /// Collects the changes of `world` since the last call. If `is_unread`, the current contents
    /// have not been consumed and must be kept too.
    fn collect_changes(&mut self, world: &mut World, is_unread: bool);

    /// Returns whether some changes were left for the next call.
    fn is_partial(&self) -> bool {
        false
    }
}

impl ChangeSink for ChangeSet {
    fn collect_changes(&mut self, world: &mut World, is_unread: bool) {
        if is_unread { world.merge_changes(self) } else { world.take_changes(self) }
    }

    fn is_partial(&self) -> bool {
        Self::is_partial(self)
    }
}

impl ChangeSink for Replica {
    fn collect_changes(&mut self, world: &mut World, is_unread: bool) {
        Self::collect_changes(self, world, is_unread);
    }
}

/// Discards the changes, for a headless run.
impl ChangeSink for () {
    fn collect_changes(&mut self, _: &mut World, _: bool) {}
}

/// All changes since the previous update was received.
pub struct TickUpdate<F> {
    /// The changes of the world, merged.
    pub changes: F,
    /// The view state of the last tick.
    pub view: TickView,
    /// The number of ticks covered. It is 0 for edits of a paused game.
    pub tick_count: u32,
}

impl<F> TickUpdate<F> {
    /// Creates an update that covers no tick, with the sink `changes`.
    pub fn new(changes: F) -> Self {
        Self { changes, view: TickView::default(), tick_count: 0 }
    }
}

/// An update into which ticks are merged until the presenter reads it.
pub(super) struct PendingUpdate<F> {
    update: TickUpdate<F>,
    is_unread: bool,
}

impl<F: ChangeSink> PendingUpdate<F> {
    pub(super) fn new(changes: F) -> Self {
        Self { update: TickUpdate::new(changes), is_unread: false }
    }

    pub(super) fn is_unread(&self) -> bool {
        self.is_unread
    }

    pub(super) fn is_partial(&self) -> bool {
        self.update.changes.is_partial()
    }

    pub(super) fn publish(&mut self, driver: &mut TickDriver) {
        driver.write_update(&mut self.update, std::mem::replace(&mut self.is_unread, true));
    }

    /// Calls `read` with the update if it is unread.
    pub(super) fn read<T>(&mut self, read: impl FnOnce(&mut TickUpdate<F>) -> T) -> Option<T> {
        std::mem::take(&mut self.is_unread).then(|| read(&mut self.update))
    }
}

/// The state of a tick that rendering needs in addition to the world's changes.
#[derive(Clone, Debug, Default)]
pub struct TickView {
    /// The scene's camera.
    pub camera: SceneCamera,
    /// The scene's render settings.
    pub settings: FrameSettings,
    /// How the view is scaled to the window.
    pub display: Display,
    /// Whether the game requests fullscreen.
    pub is_fullscreen: bool,
    /// The number of ticks that have run.
    pub tick: u64,
    /// The number of scenes that have started.
    pub scene_number: u64,
    /// The scene preload that the game has requested, if any.
    pub preload: Option<PreloadHandle>,
    /// The execution time of the last tick.
    pub tick_duration: Duration,
    /// The profiling scopes of the last tick, in depth-first order. It is empty unless
    /// [`RunConfig::is_profiled`](super::RunConfig::is_profiled) is set.
    pub scope_timings: Arc<[ScopeTiming]>,
    /// The deadline of the last tick and its timestep in seconds. `None` if the clock did not
    /// schedule the tick.
    pub(super) deadline_and_dt: Option<(Instant, f32)>,
    camera_cut_count: u64,
}

impl TickView {
    pub(super) fn from_level(
        level: &Level,
        deadline: Option<Instant>,
        tick_duration: Duration,
        scope_timings: Arc<[ScopeTiming]>,
    ) -> Self {
        Self {
            camera: level.camera.clone(),
            settings: frame_settings(&level.world),
            display: level.settings.display,
            is_fullscreen: level.settings.window.fullscreen,
            tick: level.ticks(),
            scene_number: level.scene_number(),
            preload: level.preload.get_handle(),
            tick_duration,
            scope_timings,
            deadline_and_dt: deadline.map(|deadline| (deadline, level.dt())),
            camera_cut_count: level.camera_cuts.count(),
        }
    }
}

/// Interpolates the camera between the last two updates.
#[derive(Clone, Debug, Default)]
pub struct CameraInterpolator {
    previous: SceneCamera,
    latest: TickView,
    tick_count: u32,
}

impl CameraInterpolator {
    /// Makes `update` the latest update.
    pub fn advance<F>(&mut self, update: &TickUpdate<F>) {
        let previous_view = std::mem::replace(&mut self.latest, update.view.clone());
        let is_cut = previous_view.camera_cut_count != update.view.camera_cut_count
            || previous_view.camera.entity() != update.view.camera.entity();
        self.previous = if is_cut { update.view.camera.clone() } else { previous_view.camera };
        self.tick_count = update.tick_count;
    }

    /// Returns the view state of the latest update.
    pub fn view(&self) -> &TickView {
        &self.latest
    }

    /// Returns the interpolation factor at time `now`: 0.0 is the previous update and 1.0 the
    /// latest. Rendering is one tick behind the logic, so it never extrapolates.
    pub fn compute_interpolation_factor(&self, now: Instant) -> f32 {
        let Some((deadline, dt)) = self.latest.deadline_and_dt else { return 1.0 };
        let remaining_ticks =
            1.0 - (now.saturating_duration_since(deadline).as_secs_f32() / dt).min(1.0);
        1.0 - remaining_ticks / self.tick_count.max(1) as f32
    }

    /// Returns the camera interpolated by `factor`: 0.0 is the previous update and 1.0 the latest.
    pub fn interpolate_camera(&self, factor: f32) -> SceneCamera {
        let mut interpolated = self.latest.camera.clone();
        let previous_weight = 1.0 - factor;

        let previous = &self.previous.camera;
        let camera_2d = &mut interpolated.camera;
        let rotation_delta =
            (previous.rotation() - camera_2d.rotation() + 180.0).rem_euclid(360.0) - 180.0;
        camera_2d
            .set_zoom(camera_2d.zoom() + (previous.zoom() - camera_2d.zoom()) * previous_weight);
        camera_2d.set_rotation(camera_2d.rotation() + rotation_delta * previous_weight);
        let latest_position = self.latest.camera.camera.position();
        camera_2d.set_position(
            latest_position + (previous.position() - latest_position) * previous_weight,
        );

        let previous = &self.previous.camera_3d;
        let camera_3d = &mut interpolated.camera_3d;
        if previous.rotation() != camera_3d.rotation() {
            let rotation = previous.rotation().try_slerp(&camera_3d.rotation(), factor, 1e-6);
            camera_3d.set_rotation(rotation.unwrap_or(camera_3d.rotation()));
        }
        let latest_position = self.latest.camera.camera_3d.position();
        camera_3d.set_position(
            latest_position + (previous.position() - latest_position) * previous_weight,
        );
        interpolated
    }
}
