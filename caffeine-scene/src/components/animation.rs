//! The `SpriteAnimator` component and its clips.

use caffeine_ecs::{Component, Field};
use caffeine_math::{Rect2D, Vec2};

/// Divides the SpriteRenderer's texture into a grid of frames, and plays clips of them.
///
/// Frames are numbered from 0 at the top left, row by row.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct SpriteAnimator {
    /// The width and height of a frame, in texels.
    #[field(min = 1, max = 16_384, step = 0.25)]
    pub frame_size: Vec2,
    /// The number of frames in each row of the sheet.
    #[field(min = 1, max = 16_384)]
    pub columns: u32,
    /// The texels left of and above the first frame.
    #[field(min = 0, max = 16_384, step = 0.25)]
    pub margin: Vec2,
    /// The texels between frames.
    #[field(min = 0, max = 16_384, step = 0.25)]
    pub spacing: Vec2,
    /// The clips that it can play.
    pub clips: Vec<AnimationClip>,
    /// The name of the clip that is shown. Empty means the first.
    pub clip: String,
    /// Turn off to pause on the current frame.
    pub playing: bool,
    /// Multiplies every clip's rate.
    #[field(min = 0, max = 100)]
    pub speed: f32,
}

/// A named sequence of frames.
#[derive(Field, Clone, Debug, PartialEq)]
pub struct AnimationClip {
    /// The name that scripts use to play the clip.
    pub name: String,
    /// The frames of the sheet, in the order shown. Repeat one to hold it.
    pub frames: Vec<u32>,
    /// Frames per second.
    #[field(min = 0, max = 1000, step = 0.1)]
    pub rate: f32,
    /// Starts again when it ends, instead of staying on its last frame.
    pub looping: bool,
    /// Events that are sent to scripts during playback.
    pub events: Vec<FrameEvent>,
}

/// An event that a clip sends each time it reaches a frame.
#[derive(Field, Clone, Debug, Default, PartialEq, Eq)]
pub struct FrameEvent {
    /// The index into the clip's frames, from 0.
    pub frame: u32,
    /// The name that is passed to `on_animation_event`.
    pub name: String,
}

impl SpriteAnimator {
    /// Returns the texel rectangle of the sheet's `frame`, for use as a sprite's region.
    pub fn region(&self, frame: u32) -> Rect2D {
        let columns = self.columns.max(1);
        let cell = Vec2::new((frame % columns) as f32, (frame / columns) as f32);
        let corner = self.margin + cell.component_mul(&(self.frame_size + self.spacing));
        Rect2D::new(corner.x, corner.y, self.frame_size.x, self.frame_size.y)
    }

    /// Returns the number of whole columns and rows of frames in an image of `width` × `height`
    /// texels.
    pub fn compute_grid_size(&self, width: u32, height: u32) -> (u32, u32) {
        let usable_size = Vec2::new(width as f32, height as f32) - self.margin + self.spacing;
        let cells = usable_size.component_div(&(self.frame_size + self.spacing));
        (cells.x as u32, cells.y as u32)
    }

    /// Returns the first clip called `name`.
    pub fn find(&self, name: &str) -> Option<&AnimationClip> {
        self.clips.iter().find(|clip| clip.name == name)
    }

    /// The clip that [`clip`](Self::clip) names.
    pub fn current(&self) -> Option<&AnimationClip> {
        if self.clip.is_empty() { self.clips.first() } else { self.find(&self.clip) }
    }
}

impl Default for SpriteAnimator {
    fn default() -> Self {
        Self {
            frame_size: Vec2::new(32.0, 32.0),
            columns: 4,
            margin: Vec2::zeros(),
            spacing: Vec2::zeros(),
            clips: vec![AnimationClip::new("idle", 0..4)],
            clip: String::new(),
            playing: true,
            speed: 1.0,
        }
    }
}

impl AnimationClip {
    /// Creates a looping clip at ten frames per second.
    pub fn new(name: impl Into<String>, frames: impl IntoIterator<Item = u32>) -> Self {
        Self {
            name: name.into(),
            frames: frames.into_iter().collect(),
            rate: 10.0,
            looping: true,
            events: Vec::new(),
        }
    }

    /// Returns the duration of one playthrough, in seconds. It is not finite if `rate` is 0.
    pub fn seconds(&self) -> f32 {
        self.frames.len() as f32 / self.rate
    }

    /// Returns the index into [`frames`](Self::frames) at `seconds` after the start.
    pub fn get_frame_index_at(&self, seconds: f64) -> Option<usize> {
        self.get_frame_index_after(floor_frame_count(seconds * f64::from(self.rate)))
    }

    /// Returns the sheet frame at `seconds` after the start, or `None` if the clip has no frames.
    pub fn frame_at(&self, seconds: f64) -> Option<u32> {
        Some(self.frames[self.get_frame_index_at(seconds)?])
    }

    pub(crate) fn get_frame_index_after(&self, steps: u64) -> Option<usize> {
        let last = (self.frames.len() as u64).checked_sub(1)?;
        Some(if self.looping { steps % (last + 1) } else { steps.min(last) } as usize)
    }
}

impl Default for AnimationClip {
    fn default() -> Self {
        Self::new("clip", [0])
    }
}

/// Rounds `frames` down, with a tolerance so that six ticks of 1/60 s count as a tenth of a second.
pub(crate) fn floor_frame_count(frames: f64) -> u64 {
    (frames + 1e-4) as u64
}
