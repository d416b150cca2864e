//! Sprite animation.
//!
//! A running game plays each [`SpriteAnimator`] through its [`Animations`] resource, and sends
//! [`AnimationEvent`]s.

mod animations;
mod system;
mod track;

pub use self::animations::{AnimationEvent, Animations, PlayError};
pub use crate::components::animation::{AnimationClip, FrameEvent, SpriteAnimator};
use crate::runtime::{Game, Phase, Plugin};

/// Plays sprite animators.
pub(super) struct SpriteAnimationPlugin;

impl Plugin for SpriteAnimationPlugin {
    fn build(&self, game: &mut Game) {
        game.register::<SpriteAnimator>()
            .add_named_system("Sprite animation", Phase::Late, || system::tick)
            .add_lua_bindings(system::bind_lua_api);
    }
}
