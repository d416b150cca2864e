//! Project-relative paths, and validation of file names for portability.

use std::{
    borrow::Cow,
    fmt, fs,
    path::{Path, PathBuf},
    str::FromStr,
};

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{
    DATA_DIRECTORY,
    asset_type::{PREFAB_SUFFIX, SCENE_SUFFIX},
    diagnostic::{FileError, FormatError},
};

/// A path that cannot escape its project: relative, with `/` separators. The default value is the
/// project root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ProjectPath(String);

impl ProjectPath {
    /// Returns `path` relative to `root`, or `None` if it is outside `root` or is not a valid
    /// project path.
    pub fn from_disk_path(root: &Path, path: &Path) -> Option<Self> {
        let names: Option<Vec<&str>> =
            path.strip_prefix(root).ok()?.iter().map(|name| name.to_str()).collect();
        let text = names?.join("/");
        text.parse().ok().filter(|parsed: &Self| parsed.0 == text)
    }

    /// Returns the path as it is serialized.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the file system path for the project at `root`.
    pub fn to_disk_path(&self, root: &Path) -> PathBuf {
        let mut path = root.to_owned();
        path.extend(self.0.split_terminator('/'));
        path
    }

    /// Like [`to_disk_path`](Self::to_disk_path), but fails if a symbolic link points outside the
    /// project. It finds a file whose name has another Unicode normalization form.
    pub fn resolve(&self, root: &Path) -> Result<PathBuf, FileError> {
        let mut file = root.to_owned();
        for name in self.0.split_terminator('/') {
            file.push(find_equivalent_name(&file, name).as_deref().unwrap_or(name));
        }
        // `root` is usually canonical already, which avoids the second `canonicalize` call.
        let is_inside = |canonical_path: PathBuf| {
            canonical_path.starts_with(root)
                || fs::canonicalize(root)
                    .is_ok_and(|canonical_root| canonical_path.starts_with(canonical_root))
        };
        match fs::canonicalize(&file).map(is_inside) {
            Ok(false) => Err(FileError::new(&file, "the symbolic link leaves the project")),
            _ => Ok(file),
        }
    }

    /// Returns the last component.
    pub fn name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// Splits the last component before its extension. Scenes and prefabs have a two-part
    /// extension.
    pub fn stem_and_extension(&self) -> (&str, &str) {
        split_extension(self.name())
    }

    /// Returns the parent directory, or `None` for the project root.
    pub fn parent(&self) -> Option<Self> {
        (!self.0.is_empty())
            .then(|| Self(self.0.rsplit_once('/').map_or("", |(directory, _)| directory).into()))
    }

    /// Appends the component `name`. Fails if [`check_file_name`] rejects it.
    pub fn join(&self, name: &str) -> Result<Self, FormatError> {
        check_file_name(name).map(|()| self.join_unchecked(name))
    }

    /// Appends the last component of `item`.
    pub fn join_file_name(&self, item: &Self) -> Self {
        self.join_unchecked(item.name())
    }

    fn join_unchecked(&self, rest: &str) -> Self {
        let slash = if self.0.is_empty() || rest.is_empty() { "" } else { "/" };
        Self(format!("{}{slash}{rest}", self.0))
    }

    /// Returns whether this path equals `directory` or is inside it.
    pub fn starts_with(&self, directory: &Self) -> bool {
        self.strip_prefix(directory).is_some()
    }

    /// Replaces the prefix `from` with `to`. Returns `None` if this path does not start with
    /// `from`.
    pub fn replace_prefix(&self, from: &Self, to: &Self) -> Option<Self> {
        Some(to.join_unchecked(self.strip_prefix(from)?))
    }

    /// Returns the path in lowercase and Unicode NFC. Paths that Windows or macOS treat as the same
    /// file have the same result.
    pub fn to_case_folded(&self) -> String {
        fold_case(&self.0)
    }

    /// Returns whether the paths are equal after [`normalize_unicode`].
    pub fn is_equivalent(&self, other: &Self) -> bool {
        normalize_unicode(&self.0) == normalize_unicode(&other.0)
    }

    /// Returns the element of `files` that equals this path, or else one that is equal after
    /// [`to_case_folded`](Self::to_case_folded).
    pub fn find_in<'a>(&self, files: impl IntoIterator<Item = &'a Self>) -> Option<&'a Self> {
        let folded = self.to_case_folded();
        let matches = files.into_iter().filter(|file| file.to_case_folded() == folded);
        matches.min_by_key(|file| *file != self)
    }

    /// Returns whether this path is a `.caffeine` directory or is inside one.
    pub fn is_internal(&self) -> bool {
        self.0.split('/').any(|name| name == DATA_DIRECTORY)
    }

    fn strip_prefix(&self, directory: &Self) -> Option<&str> {
        let rest = self.0.strip_prefix(&directory.0)?;
        if rest.is_empty() || directory.0.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }
}

impl FromStr for ProjectPath {
    type Err = FormatError;

    /// Also accepts backslashes, and `.` and `..` components that stay inside the project.
    fn from_str(text: &str) -> Result<Self, FormatError> {
        let mut names = Vec::new();
        for name in text.split(['/', '\\']) {
            match name {
                "" | "." => {}
                ".." if names.pop().is_some() => {}
                ".." => {
                    return Err(FormatError::new(format_args!(
                        "the path {text:?} leaves the project"
                    )));
                }
                name => names.push(name),
            }
        }
        let is_drive = |name: &&str| matches!(name.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
        if text.starts_with(['/', '\\']) || names.iter().any(is_drive) {
            let cause =
                format_args!("the path {text:?} is absolute; it must be relative to the project");
            return Err(FormatError::new(cause));
        }
        Ok(Self(names.join("/")))
    }
}

impl TryFrom<String> for ProjectPath {
    type Error = FormatError;

    fn try_from(text: String) -> Result<Self, FormatError> {
        text.parse()
    }
}

impl fmt::Display for ProjectPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Returns `text` in Unicode NFC. macOS and some archivers decompose a name such as `é` into two
/// characters, whereas keyboards type one.
pub fn normalize_unicode(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// Returns `text` in lowercase and Unicode NFC.
pub(crate) fn fold_case(text: &str) -> String {
    let lowercase = text.to_lowercase();
    if lowercase.is_ascii() { lowercase } else { lowercase.nfc().collect() }
}

/// Returns the spelling of `name` in `directory`, if only another normalization form of it exists.
fn find_equivalent_name(directory: &Path, name: &str) -> Option<String> {
    if name.is_ascii() || directory.join(name).exists() {
        return None;
    }
    let name = normalize_unicode(name);
    let entries = fs::read_dir(directory).ok()?.flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|other| normalize_unicode(other) == name).min()
}

/// Validates the `name` of a new file or directory. It must be valid on every platform, and must
/// not be hidden by the asset browser.
pub fn check_file_name(name: &str) -> Result<(), FormatError> {
    let lowercase_name = name.to_ascii_lowercase();
    let is_device = matches!(
        lowercase_name.split('.').next().unwrap_or_default().as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'1'..=b'9']
            | [b'l', b'p', b't', b'1'..=b'9']
    );
    let cause = if name.trim().is_empty() {
        "a name cannot be empty".into()
    } else if let Some(character) =
        name.chars().find(|&c| c.is_control() || r#"/\:*?"<>|"#.contains(c))
    {
        format!("a name cannot contain {character:?}")
    } else if name.starts_with(['.', ' ']) || name.ends_with(['.', ' ']) {
        "a name cannot start or end with a dot or a space".into()
    } else if is_device || is_hidden_name(name) {
        format!("the name {name:?} is reserved")
    } else {
        return Ok(());
    };
    Err(FormatError::new(cause))
}

/// Returns whether `name` is that of a backup, a temporary file or a version control directory.
pub fn is_hidden_name(name: &str) -> bool {
    [".tmp", ".bak", ".importing"].iter().any(|suffix| has_suffix(name, suffix))
        || [".git", ".hg", ".svn", ".jj"].contains(&name)
}

/// Returns the last component of `path`, with invalid UTF-8 replaced.
pub fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

pub(crate) fn split_extension(name: &str) -> (&str, &str) {
    let compound_suffix =
        [PREFAB_SUFFIX, SCENE_SUFFIX].into_iter().find(|suffix| has_suffix(name, suffix));
    let dot_index = compound_suffix.map(|suffix| name.len() - suffix.len()).or(name.rfind('.'));
    name.split_at(dot_index.filter(|&dot_index| dot_index > 0).unwrap_or(name.len()))
}

/// Returns whether `name` ends with `suffix`, ignoring ASCII case.
pub fn has_suffix(name: &str, suffix: &str) -> bool {
    let start = name.len().saturating_sub(suffix.len());
    name.as_bytes()[start..].eq_ignore_ascii_case(suffix.as_bytes())
}
