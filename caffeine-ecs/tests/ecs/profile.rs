//! Tests of the structure of profile recordings.

use caffeine_ecs::profile::{ScopeTiming, record, scope};

fn list_scopes(timings: &[ScopeTiming]) -> Vec<(&str, usize)> {
    timings.iter().map(|timing| (timing.name, timing.depth)).collect()
}

#[test]
fn repeated_scopes_are_merged_under_their_parent() {
    let ((), timings) = record(|| {
        for child in ["first", "second"] {
            {
                let _parent = scope("parent");
                let _child = scope(child);
            }
            let _sibling = scope("sibling");
        }
    });
    assert_eq!(list_scopes(&timings), [("parent", 0), ("first", 1), ("second", 1), ("sibling", 0)]);
}

#[test]
fn recordings_are_independent() {
    let unrecorded = scope("unrecorded");
    let (inner, outer) = record(|| {
        drop(unrecorded);
        let _outer = scope("outer");
        let (escaped, inner) = record(|| scope("inner"));
        drop(escaped);
        let _after = scope("after");
        inner
    });
    assert_eq!(list_scopes(&inner), [("inner", 0)]);
    assert_eq!(list_scopes(&outer), [("outer", 0), ("after", 1)]);
}
