//! The `setup-git` command: makes a git clone merge a project's files with the `merge` command.

use std::{path::Path, process::Command};

use caffeine_assets::{ExpectedContent, FileError, decode_text, read_file, save_file};

use crate::project::{GITATTRIBUTES, Project};

/// The exit status of a merge that failed. Git takes a status up to 128 for a conflict.
pub const MERGE_FAILURE_STATUS: u8 = 255;

/// Configures the git clone that contains `project` to merge with the `studio` executable, and adds
/// the lines that the project's `.gitattributes` lacks. Returns whether it changed that file.
pub fn set_up_git(project: &Project, studio: &Path) -> Result<bool, FileError> {
    let studio = std::path::absolute(studio).map_err(FileError::io(studio, "resolve the path"))?;
    let studio_text = studio.to_str().ok_or_else(|| {
        FileError::new(&studio, "cannot configure git: the executable's path is not UTF-8")
    })?;
    // Git expands `%` placeholders, and runs the result in a POSIX shell on every platform.
    let quoted = format!("'{}'", studio_text.replace('\'', r"'\''").replace('%', "%%"));
    // The shell's own status for a missing executable is 127, which would look like a conflict.
    let driver = format!(
        "{quoted} merge %O %A %B; status=$?; test $status -le 1 || status={MERGE_FAILURE_STATUS}; exit $status"
    );
    set_git_config(project.root(), "merge.caffeine.name", "Caffeine")?;
    set_git_config(project.root(), "merge.caffeine.driver", &driver)?;
    // With several merge bases, git then uses their common ancestor instead of merging them.
    set_git_config(project.root(), "merge.caffeine.recursive", "binary")?;
    add_missing_attributes(&project.root().join(".gitattributes"))
}

fn set_git_config(directory: &Path, key: &str, value: &str) -> Result<(), FileError> {
    let output = Command::new("git")
        .current_dir(directory)
        .args(["config", "--local", "--replace-all", key, value])
        .output()
        .map_err(FileError::io(directory, "run git"))?;
    if output.status.success() {
        return Ok(());
    }
    let message = String::from_utf8_lossy(&output.stderr);
    Err(FileError::new(
        directory,
        format_args!("cannot set {key} in the git configuration: {}", message.trim()),
    ))
}

/// Appends each rule of a new project that the file at `path` lacks, and returns whether any did.
fn add_missing_attributes(path: &Path) -> Result<bool, FileError> {
    if path.is_symlink() {
        return Err(FileError::new(
            path,
            "cannot add the merge attributes: the file is a symbolic link",
        ));
    }
    let bytes = if path.exists() { read_file(path)? } else { Vec::new() };
    let old_text = decode_text(&bytes).map_err(|error| error.in_file(path))?;
    let is_missing = |rule: &&str| {
        let mut words = rule.split_whitespace();
        let pattern = words.next();
        let attribute = words.next();
        // A project may store `.caf` files differently, as with Git LFS.
        let is_equivalent = |line: &str| {
            let mut words = line.split_whitespace();
            words.next() == pattern
                && (attribute == Some("binary") || words.any(|word| Some(word) == attribute))
        };
        !rule.starts_with('#') && !old_text.lines().any(is_equivalent)
    };
    let missing: Vec<_> = GITATTRIBUTES.lines().filter(is_missing).collect();
    if missing.is_empty() {
        return Ok(false);
    }
    let separator = if old_text.is_empty() || old_text.ends_with('\n') { "" } else { "\n" };
    let text = format!("{old_text}{separator}{}\n", missing.join("\n"));
    save_file(path, text.as_bytes(), ExpectedContent::Anything)?;
    Ok(true)
}
