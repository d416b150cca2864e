//! Selects the versions to evict from a history that exceeds its limits.
//!
//! Protected and ordinary versions have separate limits, so that one class never evicts the other.

use std::{cmp::Reverse, time::Duration};

use foldhash::HashMap;

use super::FileVersion;

/// The maximum number of versions in each class.
const MAX_VERSION_COUNT: usize = 500;
const MAX_ORDINARY_VERSIONS_PER_FILE: usize = 50;
const MAX_ORDINARY_BYTES: u128 = 256 << 20;
const MAX_PROTECTED_BYTES: u128 = 1 << 30;
/// When a limit is exceeded, versions of this age are evicted before any other.
const STALE_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Returns the elements of `versions`, which is sorted newest first, to evict for `added`.
///
/// `added` is never evicted and does not count towards the size limit, so that one very large file
/// neither goes without a version nor empties the history.
pub(super) fn select_evictions<'a>(
    versions: &'a [FileVersion],
    added: &FileVersion,
) -> Vec<&'a FileVersion> {
    let is_candidate = |version: &&FileVersion| {
        version.is_protected == added.is_protected && version.id != added.id
    };
    let mut retained: Vec<_> = versions.iter().filter(is_candidate).collect();
    let mut evicted = Vec::new();
    if !added.is_protected {
        let mut file_version_count = 1;
        evicted.extend(retained.extract_if(.., |version| {
            file_version_count += usize::from(version.path == added.path);
            version.path == added.path && file_version_count > MAX_ORDINARY_VERSIONS_PER_FILE
        }));
    }
    while retained.len() >= MAX_VERSION_COUNT {
        evicted.push(retained.remove(find_eviction_index(&retained, |_| 1)));
    }
    let max_bytes = if added.is_protected { MAX_PROTECTED_BYTES } else { MAX_ORDINARY_BYTES };
    let get_size = |version: &FileVersion| u128::from(version.size);
    while retained.iter().copied().map(get_size).sum::<u128>() > max_bytes {
        evicted.push(retained.remove(find_eviction_index(&retained, get_size)));
    }
    evicted
}

/// Returns the index of the oldest version if it is stale, and otherwise that of the oldest version
/// of the file with the highest total cost. `versions` must not be empty.
fn find_eviction_index(
    versions: &[&FileVersion],
    get_cost: impl Fn(&FileVersion) -> u128,
) -> usize {
    let oldest_index = versions.len() - 1;
    if versions[oldest_index].get_age() >= STALE_AGE {
        return oldest_index;
    }
    let mut file_costs = HashMap::<&str, u128>::default();
    for version in versions {
        *file_costs.entry(&version.path).or_default() += get_cost(version);
    }
    let indices = (0..versions.len()).rev();
    indices.min_by_key(|&index| Reverse(file_costs[versions[index].path.as_str()])).unwrap_or(0)
}
