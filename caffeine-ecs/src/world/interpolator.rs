//! Interpolation of world transforms between fixed ticks.

use caffeine_math::Affine;

use super::{ChangeSet, changes::clear_for_reuse};
use crate::slot::Slot;

/// Interpolates poses between two ticks, so that motion is smooth at any frame rate.
///
/// Pass each tick's changes through [`advance`](Self::advance) before applying them. Then, each
/// frame, also apply the result of [`interpolate`](Self::interpolate). The cost is proportional to
/// the number of moving entities.
#[derive(Default)]
pub struct Interpolator {
    interpolated: ChangeSet,
    /// Scratch buffers: the slots that were interpolated in the previous tick, and their end poses.
    previous_tick: (Vec<Slot>, Vec<Affine>),
    /// The last interpolation factor that was passed to `interpolate` in this tick.
    last_factor: Option<f32>,
}

impl Interpolator {
    /// Creates an empty interpolator.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves the poses to interpolate out of `changes`. It is left with the poses of
    /// [teleported](ChangeSet::is_teleported) entities, and of entities that stopped moving, which
    /// may since have been despawned or lost their watched components.
    ///
    /// `get_current_pose` returns the pose that the reader last applied to an entity. An entity
    /// that starts moving is interpolated from that pose, so no state is stored for stationary
    /// entities.
    pub fn advance(
        &mut self,
        changes: &mut ChangeSet,
        get_current_pose: impl Fn(Slot) -> Option<Affine>,
    ) {
        self.last_factor = None;
        if changes.is_reset() {
            *self = Self::default();
        }
        let interpolated = &mut self.interpolated;
        if changes.teleported.is_clear() && changes.moved == interpolated.moved {
            // Fast path: the same entities are still moving, so the buffers are swapped, not
            // copied.
            std::mem::swap(&mut interpolated.start_poses, &mut interpolated.poses);
            std::mem::swap(&mut interpolated.poses, &mut changes.poses);
            std::mem::swap(&mut interpolated.local_transforms, &mut changes.local_transforms);
            changes.moved.clear();
            changes.poses.clear();
            changes.local_transforms.clear();
        } else {
            self.partition_poses(changes, get_current_pose);
        }
    }

    /// Returns the poses at `interpolation_factor`: 0.0 is the previous tick and 1.0 the latest.
    /// Returns `None` if nothing is moving, or if the factor is the same as in the previous call of
    /// this tick.
    pub fn interpolate(&mut self, interpolation_factor: f32) -> Option<&ChangeSet> {
        self.interpolated.start_weight = 1.0 - interpolation_factor;
        let is_new = self.last_factor.replace(interpolation_factor) != Some(interpolation_factor);
        (is_new && !self.interpolated.moved.is_empty()).then_some(&self.interpolated)
    }

    fn partition_poses(
        &mut self,
        changes: &mut ChangeSet,
        get_current_pose: impl Fn(Slot) -> Option<Affine>,
    ) {
        let Self { interpolated, previous_tick: (last_moved, last_ends), .. } = self;
        std::mem::swap(last_moved, &mut interpolated.moved);
        std::mem::swap(last_ends, &mut interpolated.poses);
        let moved = clear_for_reuse(&mut interpolated.moved);
        let ends = clear_for_reuse(&mut interpolated.poses);
        let starts = clear_for_reuse(&mut interpolated.start_poses);
        let mut teleported_count = 0;
        let mut previous = last_moved.iter().zip(&*last_ends).peekable();
        let mut stopped = Vec::new();
        for index in 0..changes.moved.len() {
            let (slot, pose) = (changes.moved[index], changes.poses[index]);
            stopped.extend(std::iter::from_fn(|| previous.next_if(|&(&other, _)| other < slot)));
            let last_end = previous.next_if(|&(&other, _)| other == slot).map(|(_, end)| *end);
            if changes.is_teleported(slot) {
                (changes.moved[teleported_count], changes.poses[teleported_count]) = (slot, pose);
                teleported_count += 1;
            } else {
                moved.push(slot);
                starts.push(last_end.or_else(|| get_current_pose(slot)).unwrap_or(pose));
                ends.push(pose);
            }
        }
        stopped.extend(previous);
        changes.moved.truncate(teleported_count);
        changes.poses.truncate(teleported_count);
        changes.moved.extend(stopped.iter().map(|(slot, _)| *slot));
        changes.poses.extend(stopped.iter().map(|(_, end)| *end));

        let moving_locals = changes
            .local_transforms
            .extract_if(.., |(slot, _)| !changes.teleported.contains(*slot));
        let previous_locals =
            std::mem::replace(&mut interpolated.local_transforms, moving_locals.collect());
        changes.local_transforms.extend(
            previous_locals
                .into_iter()
                .filter(|(slot, _)| changes.moved[teleported_count..].binary_search(slot).is_ok()),
        );
    }
}
