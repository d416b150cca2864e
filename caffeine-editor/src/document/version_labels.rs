//! The description of a file version, for the File History panel and the `history` command.

use caffeine_assets::FileVersion;
use indicatif::HumanBytes;

/// Returns the id, age, cause and size of `version` as one line.
pub(crate) fn describe_version(version: &FileVersion) -> String {
    let seconds = version.get_age().as_secs();
    let minutes = seconds / 60;
    let hours = minutes / 60;
    let age = match hours {
        0 if minutes == 0 => format!("{seconds} s"),
        0 => format!("{minutes} min"),
        1..24 => format!("{hours} h {} min", minutes % 60),
        _ => format!("{} d {} h", hours / 24, hours % 24),
    };
    let FileVersion { id, cause, size, .. } = version;
    format!("Version {id}: replaced {age} ago by {cause}, {}", HumanBytes(*size))
}
