//! A game's own studio, with its component, a drawer for that, and its system.
//!
//! `cargo build --examples`, then `target/debug/examples/my_studio`.

mod my_game;

use caffeine_editor::{CommandLine, Gui, imgui::ProgressBar};
use my_game::Health;

fn draw_health(gui: &Gui, health: &mut Health) {
    ProgressBar::new(health.current / health.maximum).build(gui);
    gui.slider("Current", 0.0, health.maximum, &mut health.current);
    gui.slider("Maximum", 1.0, 500.0, &mut health.maximum);
}

fn main() -> std::process::ExitCode {
    CommandLine::new(my_game::game())
        .with_editor(|editor| editor.inspector().register_drawer(draw_health))
        .with_player("my_player")
        .run()
}
