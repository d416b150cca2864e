//! Error and diagnostic types that carry a file path and a location within the file.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use crate::logging::Severity;

/// An error in a file's content, with its location but without the file's path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct FormatError {
    /// The location in the content, such as `line 12, column 3`.
    pub location: Option<String>,
    /// The error message.
    pub cause: String,
}

impl FormatError {
    /// Creates an error without a location.
    #[cold]
    pub fn new(cause: impl ToString) -> Self {
        Self { location: None, cause: cause.to_string() }
    }

    /// Creates an error at `location`.
    #[cold]
    pub fn at(location: impl ToString, cause: impl ToString) -> Self {
        Self { location: Some(location.to_string()), cause: cause.to_string() }
    }

    /// Attaches the `path` of the file that contains the error.
    pub fn in_file(self, path: &Path) -> FileError {
        FileError { path: path.to_owned(), error: self }
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        f.write_str(&self.cause)
    }
}

/// An error in a file, or a failed operation on one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {}", self.path.display(), self.error)]
pub struct FileError {
    /// The path of the file.
    pub path: PathBuf,
    /// The location and cause.
    pub error: FormatError,
}

impl FileError {
    /// Creates an error for `path` without a location.
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        FormatError::new(cause).in_file(path)
    }

    /// Returns a `map_err` adapter that formats an I/O error on `path` as `cannot {action}:
    /// {cause}`.
    pub fn io(path: &Path, action: &str) -> impl Fn(std::io::Error) -> Self + Copy {
        move |cause| Self::new(path, format_args!("cannot {action}: {cause}"))
    }
}

/// A non-fatal warning or error, reported alongside the result of an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether this is a warning or an error.
    pub severity: Severity,
    /// The file, location and cause.
    pub error: FileError,
}

impl Diagnostic {
    /// Creates a diagnostic with [`Severity::Warning`].
    pub fn warning(error: FileError) -> Self {
        Self { severity: Severity::Warning, error }
    }

    /// Creates a diagnostic with [`Severity::Error`].
    pub fn error(error: FileError) -> Self {
        Self { severity: Severity::Error, error }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity, self.error)
    }
}
