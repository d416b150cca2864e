//! End-to-end tests of the binaries (commands and windows), and of the workspace's dependency
//! rules.
#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod commands;
mod export;
mod extension;
mod file_history;
mod git;
mod layering;
mod run;
mod templates;
mod window;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const STUDIO: &str = env!("CARGO_BIN_EXE_caffeine-studio");
const SCENE: &str = "Game/Scenes/Main.caffeine.scene";

/// A temporary working directory for commands, which run without a display. It contains the project
/// `Game`, whose `hero.png` is red.
struct CliFixture(tempfile::TempDir);

struct CommandOutput {
    status: i32,
    stdout: String,
    stderr: String,
}

impl CliFixture {
    fn new() -> Self {
        let fixture = Self(tempfile::tempdir().unwrap());
        assert_eq!(fixture.run("new Game").status, 0);
        let red = caffeine_render::Image::filled(40, 20, [255, 0, 0, 255]).unwrap();
        caffeine_assets::save_png(&fixture.path("Game/hero.png"), &red).unwrap();
        fixture
    }

    fn path(&self, relative_path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(relative_path)
    }

    fn read(&self, relative_path: &str) -> String {
        fs::read_to_string(self.path(relative_path)).unwrap()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("WAYLAND_SOCKET");
        command
            .env("HOME", self.0.path())
            .env("XDG_CONFIG_HOME", self.path("config"))
            .env("XDG_RUNTIME_DIR", self.0.path());
        command
    }

    fn run(&self, arguments: &str) -> CommandOutput {
        run_command(self.command(STUDIO).args(arguments.split_whitespace()))
    }

    /// Writes the start scene. `HERO` in `entities` is replaced with the id of `hero.png`.
    fn write_scene(&self, entities: &str) {
        let hero_id = "0f8fad5bd9cb469fa16570867728950e";
        let entities = entities.replace("HERO", &format!("\"{hero_id}\""));
        let text = format!(
            r#"{{"formatVersion": 1, "assets": {{"{hero_id}": "hero.png"}}, "entities": [{entities}]}}"#
        );
        fs::write(self.path(SCENE), text).unwrap();
    }
}

fn run_command(command: &mut Command) -> CommandOutput {
    let output = command.output().unwrap();
    let decode = |bytes| String::from_utf8(bytes).unwrap();
    CommandOutput {
        status: output.status.code().unwrap(),
        stdout: decode(output.stdout),
        stderr: decode(output.stderr),
    }
}

impl CommandOutput {
    #[track_caller]
    fn assert_success(self) -> String {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    fn assert_failure(&self, message: &str) {
        assert!(
            self.status == 1 && self.stderr.contains(message),
            "status {}: {}",
            self.status,
            self.stderr
        );
    }
}
