//! Kinematic character controllers, which move after the solver has stepped the other bodies.

use caffeine_ecs::{EntityId, World};
use caffeine_math::Vec2;
use rapier2d::{
    parry::bounding_volume::BoundingVolume,
    prelude::{ColliderHandle, Pose, RigidBodyHandle, Vector},
};

use super::{
    MAX_CARRY_DISTANCE, Physics, PhysicsState,
    bodies::BodyKind,
    contacts::{ContactKey, build_collision_event},
    convert::{ColliderIds, get_body_entity, to_rapier_vector, to_rounded_box, to_vec2},
    crowds::Crowds,
    hooks::get_point_velocity,
    slide::{CharacterMove, Obstacle},
};
use crate::components::physics2d::{CharacterContacts, CharacterController2D};

/// The separation that a character keeps from obstacles, in metres.
const SKIN_WIDTH: f32 = 0.001;

/// How far below the top of a one-way platform a character still counts as on it, in skin widths.
const ONE_WAY_TOLERANCE: f32 = 4.0;

pub(super) struct Character {
    state: CharacterController2D,
    /// The floor collider, and its pose at the end of the last tick.
    floor: Option<(ColliderHandle, Pose)>,
    is_dropping: bool,
    pub(super) contact_pairs: Vec<ContactKey>,
}

impl Character {
    pub(super) fn new(state: CharacterController2D) -> Self {
        Self { state, floor: None, is_dropping: false, contact_pairs: Vec::new() }
    }

    /// Applies a write to the component, keeping the current contacts.
    pub(super) fn apply_component(&mut self, component: CharacterController2D) {
        self.state = CharacterController2D { contacts: self.state.contacts, ..component };
    }

    /// Records an external move. The floor is cleared, since the same write may have moved it too.
    pub(super) fn record_external_move(&mut self, is_teleport: bool) {
        self.floor = None;
        if is_teleport {
            self.state.contacts = CharacterContacts::default();
        }
    }

    /// Adds `dt` seconds of gravity to the velocity, and returns the unit up direction.
    fn apply_gravity(&mut self, gravity: Vec2, dt: f32) -> Vec2 {
        let state = &mut self.state;
        let gravity = if state.top_down { Vec2::zeros() } else { gravity * state.gravity_scale };
        let down = gravity.try_normalize(0.0).filter(|direction| direction.sum().is_finite());
        let Some(down) = down else { return Vec2::y() };
        let speed_margin = (state.max_fall_speed - state.velocity.dot(&down)).max(0.0);
        state.velocity += down * speed_margin.min(gravity.norm() * dt);
        Vec2::zeros() - down
    }
}

/// The obstacles near a character. `colliders[i]` holds the character's collider and the other
/// collider of `obstacles[i]`.
#[derive(Default)]
struct ObstacleSet {
    obstacles: Vec<Obstacle>,
    colliders: Vec<[ColliderHandle; 2]>,
}

impl Physics {
    /// Drops character `id` through the one-way platform that it stands on. Returns `false` if it
    /// is not on one.
    pub fn drop_through(&mut self, world: &mut World, id: EntityId) -> bool {
        self.sync(world);
        let PhysicsState { characters, surfaces, .. } = &mut self.state;
        let Some(character) = characters.get_mut(&id) else { return false };
        let floor = character.floor.and_then(|(floor, _)| surfaces.get(&floor));
        character.is_dropping = floor.is_some_and(|floor| floor.is_one_way);
        character.is_dropping
    }
}

impl PhysicsState {
    pub(super) fn move_characters(&mut self, world: &mut World, dt: f32) {
        let mut characters = std::mem::take(&mut self.characters);
        let handles = characters.keys().map(|id| self.bodies.get(id).map(|body| body.handle));
        let mut crowds = Crowds::find(handles, &self.rapier);
        for (&id, character) in &mut characters {
            self.move_character(id, character, &mut crowds, world, dt);
            if world.get(id) != Some(&character.state) {
                world.insert(id, character.state).ok();
            }
        }
        self.characters = characters;
        self.pair_stats.character_pairs += crowds.visited_count;
    }

    fn move_character(
        &mut self,
        id: EntityId,
        character: &mut Character,
        crowds: &mut Crowds,
        world: &mut World,
        dt: f32,
    ) {
        let Some(handle) = self.bodies.get(&id).map(|body| body.handle) else { return };
        let mut pose = *self.rapier.bodies[handle].position();
        // Far from the origin, `f32` precision is too low for the default skin width.
        let skin =
            self.metres_to_units(SKIN_WIDTH).max(pose.translation.abs().max_element() * 1e-6);
        let up = character.apply_gravity(self.settings.gravity, dt);
        character.state.velocity =
            to_vec2(self.clamp_velocity(to_rapier_vector(character.state.velocity)));
        let mut carry = self.compute_floor_displacement(character, pose.translation);
        if character.is_dropping {
            carry -= up * (ONE_WAY_TOLERANCE + 2.0) * skin;
        }
        let range =
            CharacterMove::compute_max_range(&character.state, dt) + carry.norm() + 8.0 * skin;
        let nearby = self.collect_obstacles(handle, character, crowds, range, skin);
        let mut slide = CharacterMove {
            obstacles: &nearby.obstacles,
            character: character.state,
            up,
            skin,
            offset: Vec2::zeros(),
            hits: Vec::new(),
            floor: None,
        };
        slide.move_and_slide(carry, dt);
        self.dispatch_contacts(character, &slide, &nearby, pose.translation);
        self.push_bodies(&character.state, &slide, &nearby, dt);

        let floor = slide.floor.map(|obstacle| nearby.colliders[obstacle][1]);
        character.floor = floor.map(|floor| (floor, *self.rapier.colliders[floor].position()));
        character.state = slide.character;
        character.is_dropping = false;
        pose.translation += to_rapier_vector(slide.offset);
        if let Some(body) =
            self.bodies.get_mut(&id).filter(|body| body.synced_pose != pose && pose.is_finite())
        {
            body.write_pose(&pose, id, world);
            let simulated = &mut self.rapier.bodies[handle];
            simulated.set_position(pose, true);
            self.broad_phase_dirty.extend(simulated.colliders());
            self.update_broad_phase();
            self.record_body_move(handle, to_rapier_vector(slide.offset));
        }
    }

    /// Returns the displacement of the character's floor at `position` since the last tick.
    fn compute_floor_displacement(&self, character: &Character, position: Vector) -> Vec2 {
        let carry = character.floor.and_then(|(floor, previous_pose)| {
            let floor = self.rapier.colliders.get(floor)?;
            let current_pose = floor.position();
            let local_point = previous_pose.inverse_transform_point(position);
            let rotation_offset = current_pose.transform_vector(local_point)
                - previous_pose.transform_vector(local_point);
            (!self.teleported.contains(&ColliderIds::from_collider(floor).collider)).then(|| {
                to_vec2(current_pose.translation - previous_pose.translation + rotation_offset)
            })
        });
        carry
            .filter(|carry| carry.norm() <= self.metres_to_units(MAX_CARRY_DISTANCE))
            .unwrap_or_default()
    }

    fn collect_obstacles(
        &self,
        body: RigidBodyHandle,
        character: &Character,
        crowds: &mut Crowds,
        range: f32,
        skin: f32,
    ) -> ObstacleSet {
        let bodies = &self.rapier.bodies;
        let colliders = &self.rapier.colliders;
        let origin = bodies[body].translation();
        let dt = self.rapier.integration_parameters.dt;
        let mut nearby = ObstacleSet::default();
        for &own_handle in bodies[body].colliders() {
            let groups = colliders[own_handle].collision_groups();
            let own = to_rounded_box(&colliders[own_handle], origin);
            let aabb = colliders[own_handle].compute_aabb();
            // Stepping onto a ledge can advance a round shape by up to its radius.
            let range = range + own.radius;
            let bounds = aabb.loosened(range.max(0.0));
            for handle in crowds.list_nearby_colliders(body, bounds, &self.rapier) {
                let collider = &colliders[handle];
                if collider.parent() == Some(body) || !collider.collision_groups().test(groups) {
                    continue;
                }
                let other = to_rounded_box(collider, origin);
                let kind = collider
                    .parent()
                    .and_then(|parent| self.bodies.get(&get_body_entity(&bodies[parent])))
                    .map_or(BodyKind::Static, |parent| parent.kind);
                if kind == BodyKind::Character
                    && crowds.is_deferred(body)
                    && own.compute_separation(&other).distance < 0.0
                {
                    continue;
                }
                let is_one_way =
                    self.surfaces.get(&handle).is_some_and(|surface| surface.is_one_way);
                if is_one_way {
                    // The platform blocks only if the character was above it before the platform's
                    // last move.
                    let platform_motion = match character.floor {
                        Some((floor, _)) if floor == handle => {
                            self.compute_floor_displacement(character, origin)
                        }
                        _ => to_vec2(get_point_velocity(collider, origin, bodies)) * dt,
                    };
                    let height = own.compute_axis_separation(&other, other.up)
                        + platform_motion.dot(&other.up).max(0.0);
                    if character.is_dropping || height < -ONE_WAY_TOLERANCE * skin {
                        continue;
                    }
                }
                nearby.obstacles.push(Obstacle { own, other, is_one_way, kind });
                nearby.colliders.push([own_handle, handle]);
            }
        }
        nearby
    }

    fn dispatch_contacts(
        &mut self,
        character: &mut Character,
        slide: &CharacterMove,
        nearby: &ObstacleSet,
        origin: Vector,
    ) {
        let mut touching = Vec::new();
        for hit in slide.iter_contacts() {
            let colliders =
                nearby.colliders[hit.obstacle_index].map(|handle| &self.rapier.colliders[handle]);
            let Obstacle { own, other, .. } = &nearby.obstacles[hit.obstacle_index];
            let point = other.find_closest_point(own.center + slide.offset) + to_vec2(origin);
            let other_velocity = to_vec2(get_point_velocity(
                colliders[1],
                to_rapier_vector(point),
                &self.rapier.bodies,
            ));
            let speed = (other_velocity - character.state.velocity).dot(&hit.normal);
            let event = build_collision_event(colliders, point, hit.normal, speed);
            let pair = ContactKey::from_event(&event);
            if !touching.contains(&pair) {
                touching.push(pair);
                if !character.contact_pairs.contains(&pair) {
                    self.contacts.begin_contact(event);
                }
            }
        }
        for &pair in character.contact_pairs.iter().filter(|pair| !touching.contains(pair)) {
            self.contacts.end_contact(pair);
        }
        character.contact_pairs = touching;
    }

    /// Applies a force to the dynamic body that the character walked into, accelerating it up to
    /// the character's speed.
    fn push_bodies(
        &mut self,
        state: &CharacterController2D,
        slide: &CharacterMove,
        nearby: &ObstacleSet,
        dt: f32,
    ) {
        let Some(wall) = slide.character.contacts.wall else { return };
        let hit = slide.hits.iter().find(|hit| {
            hit.normal == wall && nearby.obstacles[hit.obstacle_index].kind == BodyKind::Dynamic
        });
        let collider =
            hit.map(|hit| &self.rapier.colliders[nearby.colliders[hit.obstacle_index][1]]);
        let Some(handle) = collider.and_then(|collider| collider.parent()) else { return };
        let body = &mut self.rapier.bodies[handle];
        let speed_deficit = (to_vec2(body.linvel()) - state.velocity).dot(&wall);
        let force = (speed_deficit * body.mass() / dt).min(state.push_force);
        if force > 0.0 {
            body.add_force(to_rapier_vector(wall * -force), true);
            self.bodies_with_forces.push(handle);
        }
    }
}
