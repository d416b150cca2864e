//! A game's own component and system, which its studio and its player share.

use caffeine_ecs::{Component, EntityId};
use caffeine_scene::{Game, Level, Phase};

/// Hit points. An entity that has none left is destroyed.
#[derive(Component, Clone)]
pub(crate) struct Health {
    /// What is left. Scripts reach it as `actor.Health.current`.
    pub(crate) current: f32,
    /// What it heals up to.
    #[field(min = 1)]
    pub(crate) maximum: f32,
}

impl Default for Health {
    fn default() -> Self {
        Self { current: 100.0, maximum: 100.0 }
    }
}

fn heal_or_die(level: &mut Level) {
    let (dt, mut dead) = (level.dt(), Vec::new());
    for (id, health) in level.world.query_mut::<(EntityId, &mut Health)>() {
        dead.extend((health.current <= 0.0).then_some(id));
        health.current = (health.current + dt).min(health.maximum);
    }
    dead.into_iter().for_each(|id| level.destroy(id));
}

pub(crate) fn game() -> Game {
    let mut game = Game::new();
    game.register::<Health>().add_system(Phase::Update, || heal_or_die);
    game
}
