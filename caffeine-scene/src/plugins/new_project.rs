//! Creates projects, with the scene settings and Lua annotations of the built-in plugins.

use std::path::Path;

use caffeine_assets::FileError;

use crate::{
    project::{Project, template::Template},
    runtime::Game,
};

impl Project {
    /// Creates an empty project in `directory`, named after it. The directory must be new, or empty
    /// except for `.git`.
    pub fn create(directory: &Path) -> Result<Self, FileError> {
        Self::create_from_template(directory, Template::Empty)
    }

    /// Like [`create`](Self::create), with the files and settings of a template.
    pub fn create_from_template(directory: &Path, template: Template) -> Result<Self, FileError> {
        let game = Game::new();
        let project = Self::write_template(directory, template, game.registry())?;
        project.write_lua_annotations(&game).map(|()| project)
    }
}
