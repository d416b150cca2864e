//! Tests of change sets, interpolation and replication, mostly under random mutations.

use std::collections::BTreeMap;

use caffeine_ecs::{
    ChangeSet, EntityId, EntityRef, Interpolator, Parent, Registry, Replica, Slot, Transform, World,
};
use caffeine_math::{Affine, Rotation};

#[derive(Clone, Debug, PartialEq)]
struct Tag(u32);

/// A copy of the tagged entities, built only from change sets.
struct Mirror {
    changes: ChangeSet,
    tagged: BTreeMap<Slot, (Tag, Affine, u64)>,
}

impl Mirror {
    fn new() -> Self {
        Self { changes: ChangeSet::new().watch::<Tag>(), tagged: BTreeMap::new() }
    }

    fn synchronize(&mut self, world: &mut World) {
        world.take_changes(&mut self.changes);
        self.apply();
    }

    fn apply(&mut self) {
        if self.changes.is_reset() {
            self.tagged.clear();
        }
        for slot in self.changes.despawned() {
            self.tagged.remove(slot);
        }
        for (slot, tag) in self.changes.components::<Tag>() {
            match tag {
                Some(tag) => {
                    self.tagged.entry(*slot).or_insert((Tag(0), Affine::IDENTITY, 0)).0 =
                        tag.clone()
                }
                None => drop(self.tagged.remove(slot)),
            }
        }
        for (slot, pose) in self.changes.poses() {
            self.tagged.entry(slot).and_modify(|tagged| tagged.1 = pose);
        }
        for (slot, rank) in self.changes.ranks() {
            self.tagged.entry(*slot).and_modify(|tagged| tagged.2 = *rank);
        }
    }

    fn assert_matches(&self, world: &World) {
        let mut mirrored: Vec<_> = self.tagged.iter().collect();
        mirrored.sort_by_key(|(_, (_, _, rank))| *rank);
        let mirrored: Vec<_> =
            mirrored.into_iter().map(|(slot, (tag, pose, _))| (*slot, tag, *pose)).collect();
        let expected = world.entities().filter(|entity| !entity.is_hidden()).filter_map(|entity| {
            let locals: Vec<_> = entity
                .ancestors_inclusive()
                .map(|ancestor| ancestor.transform().to_affine())
                .collect();
            let pose = locals.into_iter().rev().reduce(|parent, local| parent * local)?;
            Some((entity.slot(), entity.get::<Tag>()?, pose))
        });
        assert_eq!(mirrored, expected.collect::<Vec<_>>());
    }
}

fn mutate_randomly(world: &mut World, random: &mut fastrand::Rng) {
    let ids: Vec<EntityId> = world.entities().map(|entity| entity.id()).collect();
    let (Some(&id), Some(&other)) = (random.choice(&ids), random.choice(&ids)) else {
        world.spawn(());
        return;
    };
    match random.u8(..12) {
        0..=2 => _ = world.spawn((Tag(random.u32(..)), Parent(id))),
        3 => _ = world.spawn((Transform::from_xyz(random.f32(), 0.0, 0.0),)),
        4 if random.bool() => _ = world.despawn(id),
        5 => _ = world.insert(id, Parent(other)),
        6 => {
            let parent = world.get::<Parent>(other).map(|parent| parent.0);
            world.entity_mut(id).unwrap().set_parent(parent, Some(other)).ok();
        }
        7 if random.bool() => world.entity_mut(id).unwrap().set_hidden(random.bool()),
        7 => world.insert(id, Tag(random.u32(..))).unwrap(),
        8 => _ = world.remove::<Tag>(id),
        9 => world.query_mut::<(&mut Tag, &mut Transform)>().for_each(|(tag, transform)| {
            tag.0 ^= 1;
            transform.position.y += 1.0;
        }),
        _ => {
            world.get_mut::<Transform>(id).unwrap().rotation =
                Rotation::from_degrees(0.0, 9.0, random.f32())
        }
    }
}

#[test]
fn readers_at_different_rates_mirror_random_changes() {
    for seed in 0..20 {
        let mut world = World::with_seed(seed);
        let mut random = fastrand::Rng::with_seed(!seed);
        let mut mirrors = [(Mirror::new(), 1), (Mirror::new(), 17)];
        for step in 1..600 {
            mutate_randomly(&mut world, &mut random);
            let mut ids: Vec<_> =
                world.entities().map(|entity| entity.id()).skip(step % 7).step_by(9).collect();
            ids.reverse();
            assert_eq!(world.find_first_in_hierarchy(&ids), ids.last().copied());
            for (mirror, _) in mirrors.iter_mut().filter(|(_, interval)| step % *interval == 0) {
                mirror.synchronize(&mut world);
                mirror.assert_matches(&world);
            }
        }
    }
}

#[test]
fn ranks_stay_ordered_after_many_insertions_at_one_position() {
    let mut world = World::new();
    let mut mirror = Mirror::new();
    world.spawn((Tag(0),));
    let mut next = world.spawn((Tag(1),));
    for _ in 0..100 {
        let new = world.spawn((Tag(2),));
        world.entity_mut(new).unwrap().set_parent(None, Some(next)).unwrap();
        next = new;
        mirror.synchronize(&mut world);
        mirror.assert_matches(&world);
    }
}

#[test]
fn only_what_changed_is_reported() {
    let mut world = World::new();
    let mut mirror = Mirror::new();
    let ids: Vec<_> = (0..1000).map(|i| world.spawn((Tag(i),))).collect();
    mirror.synchronize(&mut world);
    let child = world.spawn((Tag(0), Parent(ids[3])));
    mirror.synchronize(&mut world);
    assert_eq!((mirror.changes.ranks().len(), mirror.changes.spawned().count()), (1, 1));
    assert!(mirror.changes.spawned().contains(world.entity(child).unwrap().slot()));

    world.get_mut::<Transform>(ids[3]).unwrap().position.x = 1.0;
    mirror.synchronize(&mut world);
    assert_eq!((mirror.changes.poses().len(), mirror.changes.components::<Tag>().len()), (2, 0));
    mirror.synchronize(&mut world);
    assert_eq!(mirror.changes.poses().len(), 0);
}

#[test]
fn another_world_resets_the_reader() {
    let mut mirror = Mirror::new();
    for count in [5, 2] {
        let mut world = World::new();
        for index in 0..count {
            world.spawn((Tag(index),));
        }
        mirror.synchronize(&mut world);
        assert!(mirror.changes.is_reset());
        mirror.assert_matches(&world);
    }
}

#[test]
fn merged_change_sets_lose_nothing() {
    for seed in 0..20 {
        let mut world = World::with_seed(seed);
        let mut random = fastrand::Rng::with_seed(!seed);
        let mut mirror = Mirror::new();
        for _ in 0..60 {
            for step in 0..random.usize(1..12) {
                mutate_randomly(&mut world, &mut random);
                let collect_changes =
                    if step == 0 { World::take_changes } else { World::merge_changes };
                collect_changes(&mut world, &mut mirror.changes);
            }
            mirror.apply();
            mirror.assert_matches(&world);
        }
    }
}

#[test]
fn batches_are_bounded_and_complete_while_the_world_changes() {
    for seed in 0..20 {
        let mut world = World::with_seed(seed);
        let mut random = fastrand::Rng::with_seed(!seed);
        let mut mirror = Mirror::new();
        let mut partial_count = 0;
        mirror.changes = mirror.changes.with_batch_size(3);
        for _ in 0..20 {
            for _ in 0..random.usize(..60) {
                mutate_randomly(&mut world, &mut random);
            }
            loop {
                world.take_changes(&mut mirror.changes);
                mutate_randomly(&mut world, &mut random);
                world.merge_changes(&mut mirror.changes);
                assert!(mirror.changes.spawned().count() <= 4);
                mirror.apply();
                if !mirror.changes.is_partial() {
                    break;
                }
                partial_count += 1;
            }
            mirror.assert_matches(&world);
        }
        assert!(partial_count > 20);
    }
}

#[test]
fn a_reader_catches_up_when_spawns_exceed_the_batch_size() {
    let mut world = World::new();
    let mut mirror = Mirror::new();
    mirror.changes = mirror.changes.with_batch_size(10);
    let batch_count = (1..100).find(|_| {
        for index in 0..50 {
            world.spawn((Tag(index),));
        }
        mirror.synchronize(&mut world);
        !mirror.changes.is_partial()
    });
    assert_eq!(batch_count, Some(5));
    mirror.assert_matches(&world);
}

#[test]
fn interpolated_poses_match_the_world_at_factor_one() {
    for seed in 0..20 {
        let mut world = World::with_seed(seed);
        let mut random = fastrand::Rng::with_seed(!seed);
        let mut mirror = Mirror::new();
        let mut interpolator = Interpolator::new();
        for _ in 0..400 {
            mutate_randomly(&mut world, &mut random);
            world.take_changes(&mut mirror.changes);
            interpolator.advance(&mut mirror.changes, |slot| Some(mirror.tagged.get(&slot)?.1));
            mirror.apply();
            let interpolation_factor = random.choice([0.3, 1.0]).unwrap();
            for (slot, pose) in interpolator
                .interpolate(interpolation_factor)
                .into_iter()
                .flat_map(ChangeSet::poses)
            {
                mirror.tagged.get_mut(&slot).unwrap().1 = pose;
            }
            if interpolation_factor == 1.0 {
                mirror.assert_matches(&world);
            }
        }
    }
}

#[test]
fn motion_is_interpolated_but_not_a_spawn_a_teleport_or_a_flip() {
    let mut world = World::new();
    let mut changes = ChangeSet::new().watch::<Tag>();
    let parent = world.spawn((Transform::from_xyz(10.0, 0.0, 0.0),));
    world.spawn((Tag(0), Parent(parent)));
    let mut interpolator = Interpolator::new();
    let mut current_pose = None;
    let mut sample_midpoint = |world: &mut World| {
        world.take_changes(&mut changes);
        interpolator.advance(&mut changes, |_| current_pose);
        let (_, pose) = interpolator.interpolate(0.5).unwrap_or(&changes).poses().next().unwrap();
        current_pose = Some(pose);
        (pose.translation().x, pose.column(0).x)
    };
    assert_eq!(sample_midpoint(&mut world), (10.0, 1.0));
    for x in [20.0, 30.0] {
        world.get_mut::<Transform>(parent).unwrap().position.x = x;
        assert_eq!(sample_midpoint(&mut world), (x - 5.0, 1.0));
    }
    assert_eq!(sample_midpoint(&mut world), (30.0, 1.0));
    world.get_mut::<Transform>(parent).unwrap().position.x = 500.0;
    world.entity_mut(parent).unwrap().mark_teleported();
    assert_eq!(sample_midpoint(&mut world), (500.0, 1.0));
    world.get_mut::<Transform>(parent).unwrap().scale.x = -1.0;
    assert_eq!(sample_midpoint(&mut world), (500.0, -1.0));
}

#[test]
fn a_replica_keeps_a_mirror_the_same_through_random_changes() {
    let snapshot = |world: &World| -> Vec<_> {
        let row = |entity: EntityRef| {
            (
                entity.id(),
                entity.get::<Parent>().copied(),
                *entity.transform(),
                entity.name().to_owned(),
            )
        };
        world.entities().map(row).collect()
    };
    for seed in 0..20 {
        let mut world = World::with_seed(seed);
        let mut random = fastrand::Rng::with_seed(!seed);
        let mut mirror = World::new();
        let mut replica = Replica::new(&Registry::new());
        for round in 0..80 {
            for step in 0..random.usize(1..12) {
                mutate_randomly(&mut world, &mut random);
                let ids: Vec<_> = world.entities().map(EntityRef::id).collect();
                for &id in &ids {
                    world.entity_mut(id).unwrap().set_hidden(false);
                }
                if let Some(id) = random.choice(ids) {
                    world.entity_mut(id).unwrap().set_name(round.to_string());
                }
                replica.collect_changes(&mut world, step > 0);
            }
            replica.apply(&mut mirror);
            assert_eq!(snapshot(&mirror), snapshot(&world));
        }
    }
}
