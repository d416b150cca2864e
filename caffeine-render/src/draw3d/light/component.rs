//! The `Light` component: point, spot and directional lights in photometric units.

use caffeine_ecs::{Component, Field};
use caffeine_math::{Affine, Vec3};

/// Lights meshes. A spot or directional light shines along its entity's −Z. Scale has no effect.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// The shape of the light.
    #[field(name = "type")]
    pub kind: LightKind,
    /// Whether the light is on.
    pub enabled: bool,
    /// Red, green and blue, in linear light.
    #[field(min = 0, step = 0.005, linear_color)]
    pub color: Vec3,
    /// In candela, or in lux for a directional light.
    #[field(min = 0, step = 20)]
    pub intensity: f32,
    /// The distance at which a point or spot light has faded to zero, in metres.
    #[field(min = 0, step = 0.05)]
    pub range: f32,
    /// The angle from a spot's axis within which it is at full strength, in degrees.
    #[field(min = 0, max = 90, clamp, step = 0.2)]
    pub inner_angle: f32,
    /// The angle from a spot's axis beyond which it is dark, in degrees.
    #[field(min = 0, max = 90, clamp, step = 0.2)]
    pub outer_angle: f32,
    /// Whether meshes cast shadows from it. A mesh on the light's own entity never does.
    pub casts_shadows: bool,
}

/// The shape of a [`Light`].
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LightKind {
    /// Shines in all directions from a point, like a bulb.
    #[default]
    Point,
    /// Shines in a cone, like a torch.
    Spot,
    /// Shines in one direction everywhere, like the sun.
    Directional,
}

impl Light {
    /// Creates a point light bright enough for a room at the default exposure.
    pub fn point() -> Self {
        Self {
            kind: LightKind::Point,
            enabled: true,
            color: Vec3::repeat(1.0),
            intensity: 20_000.0,
            range: 20.0,
            inner_angle: 25.0,
            outer_angle: 35.0,
            casts_shadows: true,
        }
    }

    /// Creates a spot light bright enough for objects a few metres away at the default exposure.
    pub fn spot() -> Self {
        Self { kind: LightKind::Spot, intensity: 40_000.0, ..Self::point() }
    }

    /// Creates a directional light under which a white surface is nearly white at the default
    /// exposure.
    pub fn directional() -> Self {
        Self { kind: LightKind::Directional, intensity: 2500.0, ..Self::point() }
    }

    /// Returns the unit −Z direction of `world_from_local`. A light shines along it unless its
    /// local Z scale is negative.
    pub fn direction(world_from_local: &Affine) -> Vec3 {
        let [x, y, z] = [0, 1, 2].map(|axis| world_from_local.column(axis).cast::<f64>());
        let back = z.try_normalize(0.0).or_else(|| x.cross(&y).try_normalize(0.0));
        -back.map_or(Vec3::z(), |back| back.cast())
    }
}

impl Default for Light {
    fn default() -> Self {
        Self::point()
    }
}
