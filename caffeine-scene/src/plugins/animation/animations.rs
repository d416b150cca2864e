//! The `Animations` resource, which plays the sprite animators of a world.

use caffeine_ecs::{ChangeSet, EntityId, Slot, World};
use foldhash::{HashMap, HashSet};

use super::track::AnimationTrack;
use crate::components::animation::SpriteAnimator;

/// An event from an animator. None is skipped, however many frames pass in a tick.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AnimationEvent {
    /// A clip has reached a frame that has a [`FrameEvent`](super::FrameEvent).
    Frame {
        /// The entity with the animator.
        entity: EntityId,
        /// The clip's name.
        clip: String,
        /// The event's name.
        name: String,
    },
    /// A clip that does not loop has shown its last frame for its full time.
    End {
        /// The entity with the animator.
        entity: EntityId,
        /// The clip's name.
        clip: String,
    },
}

/// Why a clip cannot be played.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlayError {
    /// The entity has no [`SpriteAnimator`].
    #[error("this actor has no SpriteAnimator")]
    NoAnimator,
    /// Its animator has no clip of that name.
    #[error("unknown clip {name:?}; expected one of {known:?}")]
    NoSuchClip {
        /// The requested clip name.
        name: String,
        /// The names of the animator's clips.
        known: Vec<String>,
    },
}

/// Plays a world's [`SpriteAnimator`]s. A running game has one as a resource.
///
/// ```
/// use caffeine_ecs::World;
/// use caffeine_render::SpriteRenderer;
/// use caffeine_scene::animation::{Animations, SpriteAnimator};
///
/// let (mut world, mut animations) = (World::new(), Animations::default());
/// let hero = world.spawn((SpriteRenderer::default(), SpriteAnimator::default()));
/// for _ in 0..7 {
///     animations.advance(&mut world, 1.0 / 60.0);
/// }
/// assert_eq!(world.get::<SpriteRenderer>(hero).unwrap().region.unwrap().x, 32.0);
/// ```
pub struct Animations {
    changes: ChangeSet,
    tracks: Vec<AnimationTrack>,
    /// The index in `tracks` of each entity.
    track_indices: HashMap<Slot, usize>,
    warnings: Vec<String>,
    reported_warnings: HashSet<String>,
}

impl Animations {
    /// Advances every clip by `dt` seconds, writes the sprite regions that change, and returns the
    /// events.
    pub fn advance(&mut self, world: &mut World, dt: f32) -> Vec<AnimationEvent> {
        self.sync(world);
        let mut events = Vec::new();
        for track in &mut self.tracks {
            track.advance(dt.into(), world, &mut events);
        }
        events
    }

    /// Plays `clip` on entity `id`. The current clip continues if playing or paused, and restarts
    /// if it has ended.
    pub fn play(&mut self, world: &mut World, id: EntityId, clip: &str) -> Result<(), PlayError> {
        let animator = world.get::<SpriteAnimator>(id).ok_or(PlayError::NoAnimator)?;
        animator.find(clip).ok_or_else(|| create_no_such_clip_error(animator, clip))?;
        let is_current = animator.current().is_some_and(|current| current.name == clip);
        // Scripts request the same clip every tick, which must not mark the component as changed.
        if !(is_current && animator.playing)
            && let Some(animator) = world.get_mut::<SpriteAnimator>(id)
        {
            animator.clip = clip.into();
            animator.playing = true;
        }
        if let Some(track) = self.find_track(world, id).filter(|track| track.has_finished) {
            track.restart();
        }
        Ok(())
    }

    /// Rewinds the clip of entity `id` to its first frame.
    pub fn restart(&mut self, world: &World, id: EntityId) {
        if let Some(track) = self.find_track(world, id) {
            track.restart();
        }
    }

    /// Whether an entity's clip is neither paused nor at its end.
    pub fn is_playing(&mut self, world: &mut World, id: EntityId) -> bool {
        self.sync(world);
        world.get::<SpriteAnimator>(id).is_some_and(|animator| animator.playing)
            && self
                .find_track(world, id)
                .is_some_and(|track| !track.has_finished && track.frame_index().is_some())
    }

    /// Returns the current index into the clip's `frames` for entity `id`.
    pub fn position(&mut self, world: &mut World, id: EntityId) -> Option<usize> {
        self.sync(world);
        self.find_track(world, id)?.frame_index()
    }

    /// Takes the warnings about animators whose `clip` names no clip. Each is returned once.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    fn find_track(&mut self, world: &World, id: EntityId) -> Option<&mut AnimationTrack> {
        let index = self.track_indices.get(&world.entity(id)?.slot())?;
        self.tracks.get_mut(*index).filter(|track| track.id == id)
    }

    fn sync(&mut self, world: &mut World) {
        let mut changes = std::mem::take(&mut self.changes);
        world.take_changes(&mut changes);
        if changes.is_reset() {
            self.tracks.clear();
            self.track_indices.clear();
        }
        for &slot in changes.despawned() {
            self.remove_track(slot);
        }
        for (slot, animator) in changes.components::<SpriteAnimator>() {
            let Some((entity, animator)) = world.entity_at(*slot).zip(animator.as_ref()) else {
                self.remove_track(*slot);
                continue;
            };
            if animator.current().is_none() && !animator.clip.is_empty() {
                let cause = create_no_such_clip_error(animator, &animator.clip);
                let message =
                    format!("the SpriteAnimator of {:?} cannot play: {cause}", entity.name());
                self.warnings
                    .extend(self.reported_warnings.insert(message.clone()).then_some(message));
            }
            match self.track_indices.get(slot) {
                Some(&index) => self.tracks[index].apply_component(animator, world),
                None => {
                    self.track_indices.insert(*slot, self.tracks.len());
                    self.tracks.push(AnimationTrack::new(
                        entity.id(),
                        *slot,
                        animator,
                        self.tracks.last(),
                    ));
                }
            }
        }
        self.changes = changes;
    }

    fn remove_track(&mut self, slot: Slot) {
        if let Some(index) = self.track_indices.remove(&slot) {
            self.tracks.swap_remove(index);
            self.track_indices.extend(self.tracks.get(index).map(|moved| (moved.slot, index)));
        }
    }
}

impl Default for Animations {
    fn default() -> Self {
        Self {
            changes: ChangeSet::new().watch::<SpriteAnimator>().without_poses(),
            tracks: Vec::new(),
            track_indices: HashMap::default(),
            warnings: Vec::new(),
            reported_warnings: HashSet::default(),
        }
    }
}

fn create_no_such_clip_error(animator: &SpriteAnimator, name: &str) -> PlayError {
    let known = animator.clips.iter().map(|clip| clip.name.clone()).collect();
    PlayError::NoSuchClip { name: name.into(), known }
}
