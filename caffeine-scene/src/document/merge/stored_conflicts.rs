//! Merges the unresolved conflicts that the three versions of a file already store.

use crate::document::conflict::MergeConflict;

/// The stored conflicts of a file's three versions, by what became of them.
pub(crate) struct StoredConflicts {
    /// Those that the merged file keeps, since no side has resolved them.
    pub(crate) unresolved: Vec<MergeConflict>,
    /// Those of the base that both sides have resolved. The base has our value for them, so it must
    /// be reverted to its own base, or two different resolutions would merge without a conflict.
    /// Git creates such a base for a criss-cross history.
    pub(crate) resolved_by_both: Vec<MergeConflict>,
}

impl StoredConflicts {
    pub(crate) fn from_versions([base, ours, theirs]: [Vec<MergeConflict>; 3]) -> Self {
        let kept_by_ours =
            ours.iter().filter(|conflict| theirs.contains(conflict) || !base.contains(conflict));
        let only_theirs =
            theirs.iter().filter(|conflict| !ours.contains(conflict) && !base.contains(conflict));
        let resolved =
            base.iter().filter(|conflict| !ours.contains(conflict) && !theirs.contains(conflict));
        Self {
            unresolved: kept_by_ours.chain(only_theirs).cloned().collect(),
            resolved_by_both: resolved.cloned().collect(),
        }
    }
}
