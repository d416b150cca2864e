//! Tests of change tracking for inherited components.

use std::collections::HashMap;

use caffeine_ecs::{ChangeSet, Parent, World};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Team(u8);

#[test]
fn each_entity_inherits_from_its_nearest_owning_ancestor() {
    let mut world = World::with_seed(1);
    let mut random = fastrand::Rng::with_seed(1);
    let mut changes = ChangeSet::new().watch_inherited::<Team>();
    let mut reported = HashMap::new();
    for _ in 0..5000 {
        let ids: Vec<_> = world.entities().map(|entity| entity.id()).collect();
        match (random.u8(..10), [(); 2].map(|()| random.choice(&ids).copied())) {
            (0..=2, [Some(parent), _]) => _ = world.spawn((Parent(parent),)),
            (3, [Some(id), _]) => _ = world.insert(id, Team(random.u8(..))),
            (4, [Some(id), Some(parent)]) => _ = world.insert(id, Parent(parent)),
            (5, [Some(id), _]) => _ = world.remove::<Team>(id),
            (6, [Some(id), _]) => _ = world.despawn(id),
            _ => _ = world.spawn(()),
        }
        if random.bool() {
            continue;
        }
        world.take_changes(&mut changes);
        for slot in changes.despawned() {
            reported.remove(slot);
        }
        reported.extend(changes.inherited::<Team>().iter().copied());
        for entity in world.entities() {
            let expected = entity
                .ancestors_inclusive()
                .find_map(|ancestor| Some((ancestor.slot(), *ancestor.get::<Team>()?)));
            let actual = reported.get(&entity.slot()).copied().flatten();
            assert_eq!(actual.map(|inherited| (inherited.source, inherited.component)), expected);
        }
    }
}

#[test]
fn nothing_is_reported_without_the_component_or_without_changes() {
    let mut world = World::new();
    let mut changes = ChangeSet::new().watch_inherited::<Team>();
    let root = world.spawn(());
    (0..100_000).fold(root, |parent, _| world.spawn((Parent(parent),)));
    world.take_changes(&mut changes);
    assert!(changes.inherited::<Team>().is_empty());

    world.insert(root, Team(1)).unwrap();
    world.take_changes(&mut changes);
    assert_eq!(
        changes.inherited::<Team>().iter().filter(|(_, inherited)| inherited.is_some()).count(),
        100_001
    );
    world.take_changes(&mut changes);
    assert!(changes.is_empty());
}
