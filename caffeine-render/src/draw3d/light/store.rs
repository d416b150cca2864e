//! The retained lights of a world, with their world poses and frustum culling.

use caffeine_ecs::{ChangeSet, Slot, SlotSet};
use caffeine_math::{Affine, Vec3};
use foldhash::HashMap;

use super::{Light, LightKind};
use crate::camera::view::CameraView;

/// The maximum number of lights in one frame.
const MAX_VISIBLE_LIGHTS: usize = 1024;

/// Every light of a world.
#[derive(Default)]
pub(crate) struct LightStore {
    lights: HashMap<Slot, LightInstance>,
    /// The keys of `lights` as a bit set, because every changed pose is tested against them.
    slots: SlotSet,
    /// Whether anything changed since this was last reset.
    pub(crate) changed: bool,
}

/// A light with its world pose.
#[derive(Clone, Copy)]
pub(crate) struct LightInstance {
    pub(crate) light: Light,
    pub(crate) slot: Slot,
    pub(crate) position: Vec3,
    pub(crate) direction: Vec3,
    pose: Affine,
    rank: u64,
}

impl LightStore {
    pub(crate) fn apply(&mut self, changes: &ChangeSet) {
        if changes.is_reset() {
            *self = Self { changed: true, ..Self::default() };
        }
        for &slot in changes.despawned() {
            self.remove(slot);
        }
        for &(slot, light) in changes.components::<Light>() {
            match light.filter(|_| slot != Slot::SCENE) {
                Some(light) => {
                    self.lights.entry(slot).or_insert(LightInstance::new(light, slot)).light =
                        light;
                    self.slots.insert(slot);
                    self.changed = true;
                }
                None => self.remove(slot),
            }
        }
        if self.lights.is_empty() {
            return;
        }
        changes.for_each_pose(
            |slot| self.slots.contains(slot).then_some(slot),
            |slot, pose| {
                if let Some(light_instance) = self.lights.get_mut(&slot) {
                    self.changed = true;
                    light_instance.position = pose.translation();
                    light_instance.direction = Light::direction(pose);
                    light_instance.pose = *pose;
                }
            },
        );
        // Scale must not affect a light, so undo the reversal caused by a negative local Z scale.
        for (slot, _) in changes.local_transforms().iter().filter(|(_, local)| local.scale.z < 0.0)
        {
            if let Some(light_instance) = self.get_mut(*slot) {
                light_instance.direction.neg_mut();
            }
        }
        for &(slot, rank) in changes.ranks() {
            if let Some(light_instance) = self.get_mut(slot) {
                light_instance.rank = rank;
            }
        }
    }

    #[inline]
    pub(crate) fn pose(&self, slot: Slot) -> Option<Affine> {
        self.slots.contains(slot).then(|| self.lights[&slot].pose)
    }

    pub(crate) fn has_enabled_light(&self) -> bool {
        self.lights.values().any(|light_instance| light_instance.light.enabled)
    }

    /// Iterates over the lights that emit any light, in unspecified order.
    pub(crate) fn iter_active(&self) -> impl Iterator<Item = &LightInstance> {
        self.lights.values().filter(|light_instance| light_instance.is_active())
    }

    /// Returns the lights that affect `view`: directional ones, then the others from near to far.
    pub(crate) fn collect_visible(&self, view: &CameraView) -> Vec<LightInstance> {
        let frustum = view.frustum();
        let intersects_view = |light_instance: &&LightInstance| {
            light_instance
                .compute_bounding_sphere()
                .is_none_or(|(center, radius)| frustum.intersects_sphere(center, radius))
        };
        let mut visible: Vec<_> = self.iter_active().filter(intersects_view).copied().collect();
        // The bits of positive floats sort as the floats do.
        visible.sort_by_cached_key(|light_instance| {
            let distance = light_instance
                .compute_bounding_sphere()
                .map(|_| (light_instance.position - view.eye).norm().to_bits());
            (distance, light_instance.rank)
        });
        visible.truncate(MAX_VISIBLE_LIGHTS);
        visible
    }

    #[inline]
    fn get_mut(&mut self, slot: Slot) -> Option<&mut LightInstance> {
        if !self.slots.contains(slot) {
            return None;
        }
        self.changed = true;
        self.lights.get_mut(&slot)
    }

    fn remove(&mut self, slot: Slot) {
        if self.get_mut(slot).is_some() {
            self.lights.remove(&slot);
            self.slots.remove(slot);
        }
    }
}

impl LightInstance {
    /// Creates a light at the origin that points along −Z.
    pub(crate) fn new(light: Light, slot: Slot) -> Self {
        Self {
            light,
            slot,
            position: Vec3::zeros(),
            direction: -Vec3::z(),
            pose: Affine::IDENTITY,
            rank: 0,
        }
    }

    /// Returns the colour times the intensity, clamped so that no sum in a shader overflows.
    pub(crate) fn compute_color_intensity(&self) -> Vec3 {
        self.light
            .color
            .map(|channel| (channel.max(0.0) * self.light.intensity.min(1e20)).min(1e20))
    }

    pub(crate) fn range(&self) -> f32 {
        self.light.range.clamp(1e-3, 1e9)
    }

    /// A spot's inner and outer half-angles in radians, the inner one no wider than the outer.
    pub(crate) fn get_cone_angles(&self) -> [f32; 2] {
        let clamp_angle =
            |degrees: f32, limit: f32| if degrees > 0.0 { degrees.min(limit) } else { 0.0 };
        let outer = clamp_angle(self.light.outer_angle, 90.0);
        [clamp_angle(self.light.inner_angle, outer), outer].map(f32::to_radians)
    }

    /// Returns the centre and radius of the lit volume's bounding sphere, or `None` for a
    /// directional light.
    pub(crate) fn compute_bounding_sphere(&self) -> Option<(Vec3, f32)> {
        let cos_outer = self.get_cone_angles()[1].cos();
        match self.light.kind {
            LightKind::Directional => None,
            LightKind::Spot if cos_outer > 0.5 => {
                let radius = self.range() / (2.0 * cos_outer);
                Some((self.position + self.direction * radius, radius))
            }
            _ => Some((self.position, self.range())),
        }
    }

    fn is_active(&self) -> bool {
        let Light { kind, enabled, color, intensity, range, .. } = self.light;
        let mut numbers = self.position.iter().chain(&self.direction).chain(&color);
        let has_range = kind == LightKind::Directional || range > 0.0;
        enabled && intensity > 0.0 && has_range && numbers.all(|number| number.is_finite())
    }
}
