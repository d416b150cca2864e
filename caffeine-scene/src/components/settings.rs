//! Per-scene settings. Each settings group is a component of
//! the scene entity, saved at the top level of the file.

use std::ops::RangeInclusive;

use caffeine_ecs::{Component, Field, World};
use caffeine_math::{Color, Vec2, Vec3};
use caffeine_render::FrameSettings;
pub use caffeine_render::ToneMapping;

/// Returns the renderer's settings, built from the scene settings of `world`.
pub fn frame_settings(world: &World) -> FrameSettings {
    let Environment { background, ambient } = world.scene().get().cloned().unwrap_or_default();
    let ProjectSettings { render, .. } = world.scene().get().cloned().unwrap_or_default();
    FrameSettings {
        background,
        ambient,
        ev100: render.ev100,
        tone_mapping: render.tone_mapping,
        samples: if render.multisampling { FrameSettings::MULTISAMPLES } else { 1 },
        shadow_distance: render.shadow_distance,
        ..FrameSettings::default()
    }
}

/// A scene's simulation and rendering settings.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(name = "projectSettings")]
pub struct ProjectSettings {
    /// Logic ticks per second.
    #[field(min = 15, max = 240, clamp)]
    pub logic_tick_hz: u32,
    /// Exposure, anti-aliasing and shadow settings.
    pub render: RenderSettings,
}

impl ProjectSettings {
    /// The valid range of tick rates, in hertz.
    pub const TICK_RATES: RangeInclusive<u32> = 15..=240;

    /// Returns the tick rate of `world` in hertz, clamped to [`Self::TICK_RATES`].
    pub fn get_tick_rate(world: &World) -> u32 {
        let requested_rate = world.scene().get().map_or_else(
            || Self::default().logic_tick_hz,
            |settings: &Self| settings.logic_tick_hz,
        );
        requested_rate.clamp(*Self::TICK_RATES.start(), *Self::TICK_RATES.end())
    }
}

impl Default for ProjectSettings {
    fn default() -> Self {
        Self { logic_tick_hz: 60, render: RenderSettings::default() }
    }
}

/// Rendering settings for meshes. Sprites are not affected.
#[derive(Field, Clone, Debug, PartialEq)]
pub struct RenderSettings {
    /// The exposure value at ISO 100. A higher one is darker.
    #[field(step = 0.02)]
    pub ev100: f32,
    /// How light that is too bright for the screen is brought into range.
    pub tone_mapping: ToneMapping,
    /// Smooths the edges of meshes, with four samples for each pixel.
    pub multisampling: bool,
    /// How far from the camera a directional light casts shadows, in metres. Less is sharper.
    #[field(min = 0, step = 0.5)]
    pub shadow_distance: f32,
}

impl Default for RenderSettings {
    fn default() -> Self {
        let FrameSettings { ev100, tone_mapping, samples, shadow_distance, .. } =
            FrameSettings::default();
        Self { ev100, tone_mapping, multisampling: samples > 1, shadow_distance }
    }
}

/// The scene's background and ambient light.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(name = "environment")]
pub struct Environment {
    /// The colour behind everything.
    pub background: Color,
    /// Light that reaches meshes from every side, in candela per square metre.
    #[field(min = 0, step = 1)]
    pub ambient: f32,
}

impl Default for Environment {
    fn default() -> Self {
        let FrameSettings { background, ambient, .. } = FrameSettings::default();
        Self { background, ambient }
    }
}

/// The editor's viewport camera at the time that the scene was saved.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "editorCamera")]
pub struct EditorCamera {
    /// The centre of the 2D view.
    #[field(hidden)]
    pub position: Vec2,
    /// Screen pixels per world unit.
    #[field(min = 0.0001, max = 10_000, clamp, hidden)]
    pub zoom: f32,
    /// Whether the view is the 3D one.
    #[field(name = "is3D", hidden)]
    pub is_3d: bool,
    /// The point that the 3D view orbits.
    #[field(hidden)]
    pub pivot: Vec3,
    /// The 3D view's yaw in degrees, positive to the left.
    #[field(hidden)]
    pub yaw: f32,
    /// The 3D view's pitch in degrees, positive upwards.
    #[field(hidden)]
    pub pitch: f32,
    /// The distance from the 3D camera to `pivot`, in metres.
    #[field(hidden)]
    pub distance: f32,
}

impl Default for EditorCamera {
    fn default() -> Self {
        Self {
            position: Vec2::zeros(),
            zoom: 1.0,
            is_3d: false,
            pivot: Vec3::zeros(),
            yaw: 35.0,
            pitch: -25.0,
            distance: 10.0,
        }
    }
}
