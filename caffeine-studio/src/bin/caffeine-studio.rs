//! Caffeine Studio: the scene editor, and the tools that work on projects.

fn main() -> std::process::ExitCode {
    caffeine_editor::CommandLine::new(caffeine_scene::Game::new()).run()
}
