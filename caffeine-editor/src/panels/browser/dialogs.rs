//! The asset browser's dialogs, and the one that names a file or directory.

use caffeine_assets::{
    AssetType, ExpectedContent, FileChange, FileError, ProjectPath, file_name, find_unused_path,
    has_suffix, save_file,
};
use caffeine_ecs::World;
use caffeine_scene::{Refactoring, SCRIPT_TEMPLATE};

use super::usage_dialog::UsageDialog;
use crate::{
    context::EditorContext,
    gui::{Gui, NamePrompt},
};

pub(super) enum BrowserDialog {
    Name(NameDialog),
    Usage(UsageDialog),
}

pub(super) struct NameDialog {
    directory: ProjectPath,
    target: NameTarget,
    prompt: NamePrompt,
}

enum NameTarget {
    NewDirectory,
    NewScript,
    Rename { path: ProjectPath, is_scene: bool },
    Duplicate(ProjectPath),
}

impl BrowserDialog {
    pub(super) fn new_directory(directory: ProjectPath) -> Self {
        Self::with_name_target(directory, NameTarget::NewDirectory, String::new())
    }

    pub(super) fn new_script(directory: ProjectPath) -> Self {
        Self::with_name_target(directory, NameTarget::NewScript, String::new())
    }

    pub(super) fn rename(path: ProjectPath, context: &EditorContext) -> Self {
        let directory = path.parent().unwrap_or_default();
        let name = path.stem_and_extension().0.into();
        let entry = context.assets.catalog().find_entry(&path);
        let is_scene = entry.is_some_and(|entry| entry.kind == AssetType::Scene);
        Self::with_name_target(directory, NameTarget::Rename { path, is_scene }, name)
    }

    pub(super) fn duplicate(path: ProjectPath, context: &EditorContext) -> Self {
        let directory = path.parent().unwrap_or_default();
        let disk_directory = directory.to_disk_path(context.assets.root());
        let unused_path = find_unused_path(&disk_directory, path.name(), false);
        let name = file_name(&unused_path).trim_end_matches(path.stem_and_extension().1).to_owned();
        Self::with_name_target(directory, NameTarget::Duplicate(path), name)
    }

    fn with_name_target(directory: ProjectPath, target: NameTarget, name: String) -> Self {
        Self::Name(NameDialog { directory, target, prompt: NamePrompt::new(name) })
    }

    /// Creates a dialog that lists the references to `asset`. If `is_deleting` is set and there are
    /// none, the asset is moved to the trash.
    pub(super) fn find_usage(
        asset: ProjectPath,
        is_deleting: bool,
        context: &EditorContext,
    ) -> Self {
        Self::Usage(UsageDialog::new(asset, is_deleting, context))
    }

    /// Draws the dialog, and returns it unless it has closed.
    pub(super) fn draw(
        mut self,
        gui: &Gui,
        world: &World,
        context: &mut EditorContext,
        selected: &mut Option<ProjectPath>,
    ) -> Option<Self> {
        let closed = match &mut self {
            Self::Name(name_dialog) => name_dialog.draw(gui, world, context, selected),
            Self::Usage(usage_dialog) => usage_dialog.draw(gui, world, context),
        };
        closed.is_none().then_some(self)
    }
}

impl NameDialog {
    fn draw(
        &mut self,
        gui: &Gui,
        world: &World,
        context: &mut EditorContext,
        selected: &mut Option<ProjectPath>,
    ) -> Option<()> {
        let (title, verb) = match self.target {
            NameTarget::NewDirectory => ("New Folder", "Create"),
            NameTarget::NewScript => ("New Script", "Create"),
            NameTarget::Rename { is_scene: false, .. } => ("Rename Asset", "Rename"),
            NameTarget::Rename { is_scene: true, .. } => ("Rename Scene", "Rename"),
            NameTarget::Duplicate(_) => ("Duplicate Scene", "Duplicate"),
        };
        self.prompt.draw(gui, title, verb, |name| {
            let result = self.target.apply(&self.directory, name, world, context);
            *selected = Some(result.map_err(|error| context.log.strip_project_path(error))?);
            Ok(())
        })
    }
}

impl NameTarget {
    fn apply(
        &self,
        directory: &ProjectPath,
        name: &str,
        world: &World,
        context: &mut EditorContext,
    ) -> Result<ProjectPath, Box<dyn std::error::Error>> {
        let extension = match self {
            NameTarget::NewDirectory => "",
            NameTarget::NewScript => ".lua",
            NameTarget::Rename { path, .. } | NameTarget::Duplicate(path) => {
                path.stem_and_extension().1
            }
        };
        let typed_extension_length = if has_suffix(name, extension) { extension.len() } else { 0 };
        let stem = name.get(..name.len() - typed_extension_length).filter(|stem| !stem.is_empty());
        let path =
            directory.join(&stem.map(|stem| format!("{stem}{extension}")).unwrap_or_default())?;
        match self {
            NameTarget::NewDirectory => context.change_files(
                &format!("Create {}", path.name()),
                FileChange::CreateDirectory(path.clone()),
            )?,
            NameTarget::NewScript => {
                let file = path.to_disk_path(context.assets.root());
                if file.exists() {
                    return Err(FileError::new(
                        &file,
                        "cannot create the script: the file already exists",
                    )
                    .into());
                }
                save_file(&file, SCRIPT_TEMPLATE.as_bytes(), ExpectedContent::Nothing)?;
                // Attaching the script needs its asset id, which a scan assigns.
                for diagnostic in context.assets.refresh() {
                    context.log.push_diagnostic(diagnostic);
                }
            }
            NameTarget::Rename { path: from, .. } if path == *from => {}
            NameTarget::Rename { path: from, .. } => context.start_refactoring(
                &format!("Rename {}", from.name()),
                Refactoring::move_file(from.clone(), path.clone()),
            )?,
            NameTarget::Duplicate(source) => {
                // A copy of the open scene includes its unsaved edits.
                let bytes = if context.get_scene_project_path().as_ref() == Some(source) {
                    let file = path.to_disk_path(context.assets.root());
                    context.serializer().to_file_bytes(world, &file)?
                } else {
                    context.assets.reader().read(source)?
                };
                let label = format!("Duplicate {}", source.name());
                context.change_files(&label, FileChange::Create(path.clone(), bytes))?;
                context.copy_visibility(source, &path);
                context.log.info(format_args!("Created {path}"));
            }
        }
        Ok(path)
    }
}
