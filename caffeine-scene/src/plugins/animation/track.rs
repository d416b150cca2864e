//! The playback state of one sprite animator.

use std::sync::Arc;

use caffeine_ecs::{EntityId, Slot, World};
use caffeine_math::Rect2D;
use caffeine_render::SpriteRenderer;

use super::AnimationEvent;
use crate::components::animation::{AnimationClip, SpriteAnimator, floor_frame_count};

/// The maximum frames per second: the highest rate at the highest speed.
const MAX_RATE: f32 = 100_000.0;

/// The playback state of one animator. Most ticks read only the first three fields.
pub(super) struct AnimationTrack {
    /// Frames per second, or 0 while paused or finished.
    rate: f32,
    /// Frames since the clip began.
    progress: f64,
    /// The whole part of `progress` when a frame was last shown. `None` before the first frame.
    steps: Option<u64>,
    pub(super) has_finished: bool,
    pub(super) id: EntityId,
    pub(super) slot: Slot,
    /// The component's speed, or 0 while it is paused.
    speed: f32,
    /// The component's other fields, shared between equal animators to reduce cache misses.
    animator: Arc<SpriteAnimator>,
    /// The region last written to the sprite.
    region: Option<Rect2D>,
}

impl AnimationTrack {
    pub(super) fn new(
        id: EntityId,
        slot: Slot,
        animator: &SpriteAnimator,
        last: Option<&Self>,
    ) -> Self {
        let speed = get_effective_speed(animator);
        let animator = share_animator(animator, last);
        Self {
            speed,
            rate: 0.0,
            progress: 0.0,
            steps: None,
            has_finished: false,
            id,
            slot,
            animator,
            region: None,
        }
    }

    pub(super) fn restart(&mut self) {
        self.progress = 0.0;
        self.steps = None;
        self.has_finished = false;
    }

    /// Applies a write to the component. Only a change of clip restarts playback.
    pub(super) fn apply_component(&mut self, animator: &SpriteAnimator, world: &mut World) {
        if animator.current().map(|clip| &clip.name) != self.clip().map(|clip| &clip.name) {
            self.restart();
        }
        self.speed = get_effective_speed(animator);
        self.animator = share_animator(animator, Some(self));
        self.has_finished &= self.clip().is_some_and(|clip| !clip.looping);
        if self.steps.is_some() {
            self.update_sprite(world);
        }
    }

    pub(super) fn clip(&self) -> Option<&AnimationClip> {
        self.animator.current()
    }

    /// Returns the current index into the clip's frames.
    pub(super) fn frame_index(&self) -> Option<usize> {
        self.clip()?.get_frame_index_after(self.steps.unwrap_or(0))
    }

    /// Advances by `dt` seconds, except in the tick that starts the clip, so that the first frame
    /// has its full duration.
    #[inline]
    pub(super) fn advance(&mut self, dt: f64, world: &mut World, events: &mut Vec<AnimationEvent>) {
        let Some(shown) = self.steps else { return self.run_steps(0, 0, world, events) };
        self.progress += f64::from(self.rate) * dt;
        let steps = floor_frame_count(self.progress);
        if steps > shown {
            self.run_steps(shown + 1, steps, world, events);
        }
    }

    /// Emits the events of the steps `first..=last`, and shows the frame of step `last`.
    fn run_steps(
        &mut self,
        first: u64,
        last: u64,
        world: &mut World,
        events: &mut Vec<AnimationEvent>,
    ) {
        self.steps = Some(last);
        if let Some(clip) = self.animator.current().filter(|clip| !clip.frames.is_empty()) {
            let entity = self.id;
            let frame_count = clip.frames.len() as u64;
            let passed = (first..=last).take_while(|&step| {
                !clip.events.is_empty() && (clip.looping || step < frame_count)
            });
            for step in passed {
                let due =
                    clip.events.iter().filter(|event| u64::from(event.frame) == step % frame_count);
                events.extend(due.map(|event| AnimationEvent::Frame {
                    entity,
                    clip: clip.name.clone(),
                    name: event.name.clone(),
                }));
            }
            if !clip.looping && last >= frame_count {
                self.has_finished = true;
                events.push(AnimationEvent::End { entity, clip: clip.name.clone() });
            }
        }
        self.update_sprite(world);
    }

    /// Updates `rate`, and writes the sprite's region if it has changed.
    fn update_sprite(&mut self, world: &mut World) {
        let Self { animator, steps, .. } = self;
        let clip = animator.current();
        let rate = clip.filter(|_| !self.has_finished).map(|clip| clip.rate * self.speed);
        self.rate = rate.filter(|&rate| rate > 0.0).map_or(0.0, |rate| rate.min(MAX_RATE));
        let frame = clip.and_then(|clip| Some(clip.frames[clip.get_frame_index_after((*steps)?)?]));
        let region = frame.map(|frame| animator.region(frame));
        if region.is_some()
            && region != self.region
            && let Some(sprite) = world.get_mut::<SpriteRenderer>(self.id)
        {
            sprite.region = region;
            self.region = region;
        }
    }
}

fn get_effective_speed(animator: &SpriteAnimator) -> f32 {
    if animator.playing { animator.speed } else { 0.0 }
}

/// Returns the animator of `other` if only `speed` and `playing` differ, or else a new copy.
fn share_animator(
    animator: &SpriteAnimator,
    other: Option<&AnimationTrack>,
) -> Arc<SpriteAnimator> {
    let normalized = SpriteAnimator { speed: 1.0, playing: true, ..animator.clone() };
    other
        .map(|track| &track.animator)
        .filter(|shared| ***shared == normalized)
        .cloned()
        .unwrap_or_else(|| normalized.into())
}
