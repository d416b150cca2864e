//! The one log that the engine, scripts, tools and the editor write to.

mod library_messages;

use std::{
    collections::VecDeque,
    fmt::{self, Display},
    io::Write,
    path::{MAIN_SEPARATOR, Path},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

const MAX_ENTRIES: usize = 10_000;
const MAX_ENTRY_BYTES: usize = 8 << 10;

/// The severity of a [`LogEntry`] or a [`Diagnostic`](crate::Diagnostic).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    /// Normal output, such as a script's `print`.
    Info,
    /// A problem that did not prevent the operation.
    Warning,
    /// A failed operation.
    Error,
}

impl Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// One message of a buffered [`Log`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogEntry {
    /// The severity.
    pub severity: Severity,
    /// The message, truncated to 8 KiB.
    pub text: Arc<str>,
}

/// A handle to a log, which either writes to the terminal or buffers its last 10,000 entries.
///
/// Clones share the buffer, so a game's logic thread can write to the log that the Console shows.
///
/// ```
/// use caffeine_assets::{Log, Severity};
///
/// let log = Log::buffered();
/// log.clone().warn("the door has no key");
/// let entries = log.entries();
/// assert_eq!((entries[0].severity, &*entries[0].text), (Severity::Warning, "the door has no key"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Log {
    /// `None` if messages are written to the terminal.
    buffer: Option<Arc<Mutex<Buffer>>>,
    /// The project directory and a separator, which is stripped from paths in messages.
    path_prefix: Option<Arc<str>>,
}

#[derive(Debug, Default)]
struct Buffer {
    entries: VecDeque<LogEntry>,
    revision: u64,
}

impl Log {
    /// Creates a log that writes info messages to stdout, and warnings and errors to stderr.
    pub fn terminal() -> Self {
        Self::default()
    }

    /// Creates a log that buffers its messages.
    pub fn buffered() -> Self {
        Self { buffer: Some(Arc::default()), path_prefix: None }
    }

    /// Makes the paths in messages relative to `project_directory`.
    #[must_use]
    pub fn with_project_directory(self, project_directory: &Path) -> Self {
        let prefix = format!("{}{MAIN_SEPARATOR}", project_directory.display());
        Self { path_prefix: Some(prefix.into()), ..self }
    }

    /// Logs an info message.
    pub fn info(&self, text: impl Display) {
        self.push(Severity::Info, text);
    }

    /// Logs a warning.
    pub fn warn(&self, text: impl Display) {
        self.push(Severity::Warning, text);
    }

    /// Logs an error.
    pub fn error(&self, text: impl Display) {
        self.push(Severity::Error, text);
    }

    /// Logs `diagnostic` with its own severity.
    pub fn push_diagnostic(&self, diagnostic: crate::Diagnostic) {
        self.push(diagnostic.severity, diagnostic.error);
    }

    /// Converts `result` to an `Option`, and logs its error, if any.
    pub fn ok_or_log<T>(&self, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.error(error)).ok()
    }

    /// Logs a message. A full buffer drops its oldest entry.
    pub fn push(&self, severity: Severity, text: impl Display) {
        let text = self.strip_project_path(text);
        let Some(mut buffer) = self.lock_buffer() else {
            // Write errors are ignored, so that a closed pipe does not stop the game.
            _ = match severity {
                Severity::Info => writeln!(std::io::stdout(), "{text}"),
                _ => std::io::stderr().write_all(format!("{severity}: {text}\n").as_bytes()),
            };
            return;
        };
        if buffer.entries.len() == MAX_ENTRIES {
            buffer.entries.pop_front();
        }
        let text = text[..text.floor_char_boundary(MAX_ENTRY_BYTES)].into();
        buffer.entries.push_back(LogEntry { severity, text });
        buffer.revision += 1;
    }

    /// Returns a copy of the buffered entries, oldest first.
    pub fn entries(&self) -> Vec<LogEntry> {
        self.lock_buffer().map_or_else(Vec::new, |buffer| buffer.entries.iter().cloned().collect())
    }

    /// Returns the newest buffered entry.
    pub fn last_entry(&self) -> Option<LogEntry> {
        self.lock_buffer()?.entries.back().cloned()
    }

    /// Removes and returns the buffered entries, oldest first.
    pub fn take(&self) -> Vec<LogEntry> {
        let Some(mut buffer) = self.lock_buffer() else { return Vec::new() };
        buffer.revision += 1;
        buffer.entries.drain(..).collect()
    }

    /// Returns a counter that changes whenever the buffered entries do.
    pub fn revision(&self) -> u64 {
        self.lock_buffer().map_or(0, |buffer| buffer.revision)
    }

    /// Returns `text` with paths made relative to the
    /// [project directory](Self::with_project_directory).
    pub fn strip_project_path(&self, text: impl Display) -> String {
        match &self.path_prefix {
            Some(prefix) => text.to_string().replace(&**prefix, ""),
            None => text.to_string(),
        }
    }

    fn lock_buffer(&self) -> Option<MutexGuard<'_, Buffer>> {
        Some(self.buffer.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
