//! A studio that extends Caffeine through its public API alone: an asset type, a component with a
//! Lua function, a render pass and a panel.
//!
//! Run `cargo run --example extension`, put a `.palette` file with one `#rrggbb` colour on each
//! line in a project, add a Glow to an entity, and drop the file on its Palette field.

mod glow;

use caffeine_editor::CommandLine;
use caffeine_scene::Game;

fn main() -> std::process::ExitCode {
    let mut game = Game::new();
    game.add_plugin(glow::GlowPlugin);
    CommandLine::new(game).with_editor(glow::extend_editor).run()
}
