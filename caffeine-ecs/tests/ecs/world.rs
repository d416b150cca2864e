//! Tests of components, queries, the hierarchy, transform propagation and `SlotSet`.

use caffeine_ecs::{
    EntityId, NameComponent, Parent, Slot, SlotSet, Transform, Without, World, WorldError,
};
use caffeine_math::Vec3;

#[derive(Debug, PartialEq)]
struct Speed(f32);

fn collect_names(world: &World) -> Vec<&str> {
    world.entities().map(|entity| entity.name()).collect()
}

fn get_world_x(world: &World, id: EntityId) -> f32 {
    world.world_transform(id).unwrap().translation().x
}

#[test]
fn table_components_are_added_read_and_queried_like_any_other() {
    let mut world = World::new();
    let root = world.spawn((NameComponent::new("root"),));
    let child = world.spawn((Speed(2.0),));
    world.insert(child, Parent(root)).unwrap();
    world.insert(child, Transform::from_xyz(1.0, 0.0, 0.0)).unwrap();
    world.get_mut::<NameComponent>(child).unwrap().0.push_str("child");

    assert_eq!(world.get::<Parent>(child), Some(&Parent(root)));
    assert_eq!(world.get::<Parent>(root), None);
    let found: Vec<_> = world.query::<(&NameComponent, &Parent, &Speed, &Transform)>().collect();
    let transform = Transform::from_xyz(1.0, 0.0, 0.0);
    assert_eq!(found, [(&NameComponent::new("child"), &Parent(root), &Speed(2.0), &transform)]);
    let speeds: Vec<_> = world.query::<(EntityId, Option<&Speed>)>().collect();
    assert_eq!(speeds, [(root, None), (child, Some(&Speed(2.0)))]);
    assert_eq!(world.query::<(EntityId, Without<Parent>)>().collect::<Vec<_>>(), [(root, ())]);
    assert_eq!(world.query::<(EntityId, Without<Speed>)>().collect::<Vec<_>>(), [(root, ())]);

    assert!(world.remove::<Parent>(child) && world.remove::<Speed>(child));
    assert!(!world.remove::<Speed>(child));
    assert_eq!(world.query::<&Parent>().count(), 0);
    assert_eq!(world.query::<&Transform>().count(), 2);
}

#[test]
fn entities_after_the_last_named_one_have_empty_names_that_can_be_written() {
    let mut world = World::new();
    world.spawn((NameComponent::new("first"),));
    let last = [(); 3].map(|()| world.spawn((Speed(1.0),)))[2];
    assert_eq!(world.get::<NameComponent>(last), Some(&NameComponent::default()));
    assert_eq!(world.query::<&NameComponent>().filter(|name| name.0.is_empty()).count(), 3);
    assert_eq!(world.query::<Without<Parent>>().count(), 4);
    world.query_mut::<(&mut NameComponent, &Speed)>().for_each(|(name, _)| name.0.push('!'));
    assert_eq!(collect_names(&world), ["first", "!", "!", "!"]);
}

#[test]
fn the_scene_entity_holds_settings_but_is_not_counted_or_queried() {
    let mut world = World::new();
    world.insert(EntityId::SCENE, Speed(1.0)).unwrap();
    assert_eq!(world.scene().get(), Some(&Speed(1.0)));
    assert!(!world.despawn(EntityId::SCENE));
    assert_eq!(
        (world.len(), world.query::<&Speed>().count(), world.query::<EntityId>().count()),
        (0, 0, 0)
    );
}

#[test]
fn writes_through_a_query_propagate_to_children() {
    let mut world = World::new();
    let parent = world.spawn((Speed(5.0),));
    let child = world.spawn((Transform::from_xyz(1.0, 0.0, 0.0), Parent(parent)));
    world.propagate_transforms();
    for (transform, speed) in world.query_mut::<(&mut Transform, &Speed)>() {
        transform.position.x += speed.0;
    }
    assert_eq!(get_world_x(&world, child), 6.0);
    world.propagate_transforms();
    assert_eq!(get_world_x(&world, child), 6.0);
}

#[test]
#[should_panic(expected = "borrows a type twice")]
fn a_query_cannot_alias() {
    World::new().query_mut::<(&mut Speed, Option<&Speed>)>().count();
}

#[test]
fn cycles_duplicate_ids_and_non_siblings_are_rejected() {
    let mut world = World::new();
    let root = world.spawn(());
    let child = world.spawn((Parent(root),));
    assert_eq!(world.insert(root, Parent(child)), Err(WorldError::ParentCycle(root)));
    assert_eq!(world.insert(root, Parent(root)), Err(WorldError::ParentCycle(root)));
    assert_eq!(world.spawn_with_id(root).err(), Some(WorldError::DuplicateId(root)));
    let result = world.entity_mut(root).unwrap().set_parent(None, Some(child));
    assert_eq!(result, Err(WorldError::NotASibling(child)));
    assert!(world.get_mut::<Parent>(child).is_none());
}

#[test]
fn siblings_reorder_and_subtrees_despawn() {
    let mut world = World::new();
    let [a, b, c] = ["a", "b", "c"].map(|name| world.spawn((NameComponent::new(name),)));
    world.entity_mut(c).unwrap().set_parent(None, Some(a)).unwrap();
    world.insert(b, Parent(c)).unwrap();
    assert_eq!(collect_names(&world), ["c", "b", "a"]);
    assert!(world.despawn(c));
    assert_eq!(collect_names(&world), ["a"]);
    assert!(!world.contains(b));
}

#[test]
fn a_very_deep_chain_propagates_and_despawns_in_either_slot_order() {
    for parents_first in [true, false] {
        let mut world = World::new();
        let mut chain: Vec<_> =
            (0..100_000).map(|_| world.spawn((Transform::from_xyz(1.0, 0.0, 0.0),))).collect();
        if !parents_first {
            chain.reverse();
        }
        for pair in chain.windows(2) {
            world.insert(pair[1], Parent(pair[0])).unwrap();
        }
        world.propagate_transforms();
        assert_eq!(get_world_x(&world, chain[99_999]), 100_000.0);
        world.despawn(chain[0]);
        assert!(world.is_empty());
    }
}

#[test]
fn seeded_ids_are_deterministic() {
    assert_eq!(World::with_seed(7).spawn(()), World::with_seed(7).spawn(()));
    assert_ne!(World::new().spawn(()), World::new().spawn(()));
}

#[test]
fn unparenting_from_a_mirrored_parent_adds_no_rotation() {
    let mut world = World::new();
    let mirrored =
        Transform { scale: Vec3::new(-1.0, 1.0, 1.0), ..Transform::from_xyz(100.0, 0.0, 0.0) };
    let parent = world.spawn((mirrored,));
    let local = Transform::from_xyz(10.0, 0.0, 0.0);
    let child = world.spawn((local, Parent(parent)));
    let unparented = local.fit_to_affine(&world.world_transform(child).unwrap());
    assert_eq!(unparented, Transform { position: Vec3::new(90.0, 0.0, 0.0), ..mirrored });
}

#[test]
fn a_slot_set_matches_a_btree_set_at_any_density() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut set = SlotSet::default();
    for slot_count in [70, 300_000, 3000] {
        let mut expected = std::collections::BTreeSet::new();
        for slot in std::iter::repeat_with(|| Slot(random.u32(..slot_count))).take(300) {
            match slot.0 % 3 {
                0 => assert_eq!(set.insert(slot), !expected.contains(&slot)),
                1 => set.inserter(slot_count as usize).insert(slot),
                _ => set.extend([slot]),
            }
            expected.insert(slot);
        }
        set.remove(expected.pop_first().unwrap());
        assert!(set.iter().eq(expected.iter().copied()) && set.count() == expected.len());
        assert!(set.runs().flatten().eq(expected.iter().map(|slot| slot.index())));
        set.clear();
        assert!(set.is_clear() && !expected.iter().any(|&slot| set.contains(slot)));
    }
}

#[test]
fn a_slot_inserted_as_a_component_does_not_redirect_queries() {
    let mut world = World::new();
    let first = world.spawn((Transform::from_xyz(1.0, 0.0, 0.0), 7_u8));
    let second = world.spawn((Transform::from_xyz(2.0, 0.0, 0.0), Slot(1)));
    assert_eq!(world.get::<Slot>(first), None);

    world.insert(first, Slot(1_000_000)).unwrap();
    world.insert(EntityId::SCENE, Slot(2_000_000)).unwrap();
    for slot in world.query_mut::<&mut Slot>() {
        slot.0 += 1_000_000;
    }
    assert_eq!(world.get::<Slot>(first), Some(&Slot(2_000_000)));
    assert!(world.entity_mut(second).unwrap().remove::<Slot>());

    for transform in world.query_mut::<&mut Transform>() {
        transform.position.x += 10.0;
    }
    let positions = [first, second].map(|id| world.entity(id).unwrap().transform().position.x);
    assert_eq!(positions, [11.0, 12.0]);
}
