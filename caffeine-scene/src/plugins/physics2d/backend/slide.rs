//! Move-and-slide: one tick of a character's movement among fixed obstacles.

use caffeine_math::{Vec2, libm};

use super::{
    bodies::BodyKind,
    rounded_box::{RoundedBox, Separation, rotate_clockwise},
};
use crate::components::physics2d::CharacterController2D;

/// The maximum number of direction changes in one movement.
const MAX_DEFLECTIONS: usize = 4;

/// The depth, in skin widths, to which a character can graze an obstacle. It rests one skin width
/// from one side of a gap of its own size, and so overlaps the other side by as much.
const GRAZE_DEPTH: f32 = 1.5;

/// One of the character's shapes, and a shape that may block it.
pub(super) struct Obstacle {
    pub(super) own: RoundedBox,
    pub(super) other: RoundedBox,
    pub(super) is_one_way: bool,
    /// The kind of body that `other` belongs to.
    pub(super) kind: BodyKind,
}

/// A hit: the index in `obstacles`, and the surface normal.
#[derive(Clone, Copy)]
pub(super) struct ObstacleHit {
    pub(super) obstacle_index: usize,
    pub(super) normal: Vec2,
}

/// The state of a character's move in progress. All shapes are relative to its start position.
pub(super) struct CharacterMove<'a> {
    pub(super) obstacles: &'a [Obstacle],
    /// The character's settings, and its current velocity and contacts.
    pub(super) character: CharacterController2D,
    pub(super) up: Vec2,
    /// The separation to keep from obstacles.
    pub(super) skin: f32,
    /// The displacement so far.
    pub(super) offset: Vec2,
    /// The hits that stopped or deflected the character.
    pub(super) hits: Vec<ObstacleHit>,
    /// The index of the obstacle that the character stands on.
    pub(super) floor: Option<usize>,
}

#[derive(PartialEq)]
enum SurfaceKind {
    Floor,
    Wall,
    Ceiling,
}

impl CharacterMove<'_> {
    /// Returns the maximum distance that a move of `dt` seconds can probe, excluding floor
    /// displacement.
    pub(super) fn compute_max_range(character: &CharacterController2D, dt: f32) -> f32 {
        let motion = character.velocity.norm() * dt;
        motion * (1.0 + 3.0 * compute_max_gradient(character))
            + character.step_height
            + character.snap_distance
    }

    /// Moves by the floor's displacement `carry`, and then by the velocity for `dt` seconds.
    pub(super) fn move_and_slide(&mut self, carry: Vec2, dt: f32) {
        let old_floor = std::mem::take(&mut self.character.contacts).floor;
        self.slide_along_obstacles(carry);
        // Hits during the floor's displacement do not affect the character's own movement.
        self.hits.clear();
        self.depenetrate();
        if self.character.top_down {
            self.slide_along_obstacles(self.character.velocity * dt);
            for ObstacleHit { normal, .. } in self.hits.clone() {
                self.character.contacts.wall = Some(normal);
                self.clip_velocity(normal);
            }
            return;
        }
        let velocity = self.character.velocity;
        let horizontal = velocity.dot(&rotate_clockwise(self.up)) * dt;
        let vertical = velocity.dot(&self.up) * dt;
        let floor_normal = old_floor.filter(|&normal| {
            vertical <= 0.0 && self.classify_surface(normal) == SurfaceKind::Floor
        });
        self.move_horizontally(horizontal, floor_normal);
        self.move_vertically(vertical);
        if vertical <= 0.0 && self.floor.is_none() {
            // At a peak the character overshoots the rising slope, and must also descend the
            // falling one.
            let slope = 2.0 * horizontal.abs() * compute_max_gradient(&self.character);
            self.snap_to_floor(floor_normal.map_or(0.0, |_| self.character.snap_distance + slope));
        }
    }

    /// Returns the hits, and the other obstacles that the character now rests against.
    pub(super) fn iter_contacts(&self) -> impl Iterator<Item = ObstacleHit> {
        let resting = self.obstacles.iter().enumerate().filter_map(|(index, obstacle)| {
            let separation =
                obstacle.own.translate(self.offset).compute_separation(&obstacle.other);
            (separation.distance <= self.skin * 2.0 && obstacle.is_blocking(separation.normal))
                .then_some(ObstacleHit { obstacle_index: index, normal: separation.normal })
        });
        self.hits.iter().copied().chain(resting)
    }

    /// Resolves overlaps. In a gap too narrow for a skin on each side, moves to the middle.
    fn depenetrate(&mut self) {
        let start = self.offset;
        let mut last_normal = Vec2::zeros();
        let mut gap_normal = Vec2::zeros();
        for _ in 0..MAX_DEFLECTIONS {
            let Some((kind, Separation { distance, normal })) = self.find_overlap(gap_normal)
            else {
                break;
            };
            let direction = match self.classify_surface(normal) {
                SurfaceKind::Floor => self.up / normal.dot(&self.up),
                _ => normal,
            };
            let mut push = direction * (self.skin - distance);
            if normal.dot(&last_normal) < -0.95 && distance >= -2.0 * GRAZE_DEPTH * self.skin {
                push /= 2.0;
                gap_normal = normal;
            } else if kind == BodyKind::Character {
                // Another character must not push this one through a wall.
                let hit =
                    self.find_first_hit(push, |obstacle| obstacle.kind != BodyKind::Character);
                push *= hit.map_or(1.0, |(fraction, _)| fraction.max(0.0));
            }
            last_normal = normal;
            self.offset += push;
        }
        // Rounding alone must not move a character that is at rest in a gap.
        if (self.offset - start).norm() < self.skin * 0.1 {
            self.offset = start;
        }
    }

    /// Returns the overlap to resolve next, ignoring the sides of a gap whose normal is
    /// `gap_normal`. The deepest comes first, since that usually resolves the adjacent ones too.
    fn find_overlap(&self, gap_normal: Vec2) -> Option<(BodyKind, Separation)> {
        let overlaps = self.obstacles.iter().filter_map(|obstacle| {
            let own = obstacle.own.translate(self.offset);
            let mut separation = own.compute_separation(&obstacle.other);
            // Characters at the same position are all pushed in one direction. If rounding chose it,
            // one could bounce between two others forever.
            if obstacle.kind == BodyKind::Character
                && separation.normal.sum() < 0.0
                && (own.center - obstacle.other.center).dot(&separation.normal) < self.skin
            {
                separation.normal = -separation.normal;
            }
            let Separation { distance, normal } = separation;
            let is_gap_side =
                normal.dot(&gap_normal).abs() > 0.95 && distance >= -GRAZE_DEPTH * self.skin;
            // The solver pushes a dynamic body out of an overlap.
            let pushes = distance < self.skin * 0.75
                && (obstacle.kind != BodyKind::Dynamic
                    || self.classify_surface(normal) == SurfaceKind::Floor);
            (pushes && !is_gap_side && obstacle.is_blocking(normal))
                .then_some((obstacle.kind, separation))
        });
        // Characters come last, since a wall can prevent their overlaps from being resolved.
        overlaps.min_by(|(a_kind, a), (b_kind, b)| {
            let by_kind = (*a_kind == BodyKind::Character).cmp(&(*b_kind == BodyKind::Character));
            by_kind.then(a.distance.total_cmp(&b.distance))
        })
    }

    /// Moves by `motion`, sliding along the obstacles that it hits.
    fn slide_along_obstacles(&mut self, mut motion: Vec2) {
        for _ in 0..MAX_DEFLECTIONS {
            let Some((hit, remaining)) = self.move_until_hit(motion) else { return };
            self.hits.push(hit);
            motion = project_onto_surface(motion * remaining, hit.normal);
        }
    }

    /// Moves horizontally by `distance`, following floor slopes.
    fn move_horizontally(&mut self, mut distance: f32, mut floor_normal: Option<Vec2>) {
        let right = rotate_clockwise(self.up);
        for _ in 0..MAX_DEFLECTIONS {
            let tangent = floor_normal
                .map_or(right, |normal| rotate_clockwise(normal) / normal.dot(&self.up));
            let Some((hit, remaining)) = self.move_until_hit(tangent * distance) else { return };
            distance *= remaining;
            let surface = self.classify_surface(hit.normal);
            let may_step =
                surface == SurfaceKind::Wall && floor_normal.is_some() && distance != 0.0;
            if may_step && self.try_step_up(right * distance, &self.obstacles[hit.obstacle_index]) {
                return;
            }
            self.hits.push(hit);
            match surface {
                SurfaceKind::Floor => floor_normal = Some(hit.normal),
                SurfaceKind::Ceiling if floor_normal.is_none() => {
                    self.character.contacts.ceiling = Some(hit.normal);
                    return self
                        .slide_along_obstacles(project_onto_surface(right * distance, hit.normal));
                }
                _ => {
                    self.character.contacts.wall = Some(hit.normal);
                    return self.clip_velocity(right * -distance.signum());
                }
            }
        }
    }

    /// Tries to move up, by `motion`, and down onto a floor. On failure, restores the position and
    /// returns `false`.
    fn try_step_up(&mut self, motion: Vec2, blocked: &Obstacle) -> bool {
        let CharacterController2D { step_height, max_slope, .. } = self.character;
        // A round shape must overhang an edge before the edge's normal counts as a floor.
        let radius = blocked.own.radius;
        let overhang = motion.normalize() * radius * (1.0 - libm::sinf(max_slope.to_radians()));
        let start = self.offset;
        [motion, motion + overhang].into_iter().any(|motion| {
            self.move_until_hit(self.up * step_height);
            let lifted = self.offset - start;
            let is_stuck =
                self.move_until_hit(motion).is_some_and(|(_, remaining)| remaining == 1.0);
            let landing = self.move_until_hit(-lifted - self.up * self.skin).filter(|_| !is_stuck);
            let has_landed = landing.is_some_and(|(ObstacleHit { normal, .. }, _)| {
                let ledge =
                    (self.offset - start).dot(&self.up) + radius * (1.0 - normal.dot(&self.up));
                self.classify_surface(normal) == SurfaceKind::Floor
                    && ledge <= step_height + self.skin
            });
            if !has_landed {
                self.offset = start;
            }
            has_landed
        })
    }

    /// Moves up by `distance`, or down if it is negative, sliding along walls.
    fn move_vertically(&mut self, distance: f32) {
        let mut motion = self.up * distance;
        let mut first_wall = None::<Vec2>;
        let right = rotate_clockwise(self.up);
        for _ in 0..MAX_DEFLECTIONS {
            let Some((hit, remaining)) = self.move_until_hit(motion) else { return };
            self.hits.push(hit);
            let faces = |wall: Vec2| wall.dot(&right) * hit.normal.dot(&right) < 0.0;
            let normal = match self.classify_surface(hit.normal) {
                SurfaceKind::Wall if first_wall.is_some_and(faces) => self.up * -distance.signum(),
                SurfaceKind::Wall => {
                    first_wall = first_wall.or(Some(hit.normal));
                    self.character.contacts.wall = Some(hit.normal);
                    motion = project_onto_surface(motion * remaining, hit.normal);
                    continue;
                }
                _ => hit.normal,
            };
            if distance < 0.0 {
                return self.land_on_floor(ObstacleHit { normal, ..hit });
            }
            self.character.contacts.ceiling = Some(normal);
            return self.clip_velocity(-self.up);
        }
    }

    fn snap_to_floor(&mut self, distance: f32) {
        let start = self.offset;
        match self.move_until_hit(-self.up * (distance + self.skin)) {
            Some((hit, _)) if self.classify_surface(hit.normal) == SurfaceKind::Floor => {
                self.hits.push(hit);
                self.land_on_floor(hit);
            }
            _ => self.offset = start,
        }
    }

    fn land_on_floor(&mut self, hit: ObstacleHit) {
        self.character.contacts.floor = Some(hit.normal);
        self.floor = Some(hit.obstacle_index);
        self.clip_velocity(self.up);
    }

    /// Removes the velocity component that opposes `normal`.
    fn clip_velocity(&mut self, normal: Vec2) {
        self.character.velocity -= normal * self.character.velocity.dot(&normal).min(0.0);
    }

    /// Moves by `motion` up to the first hit. Returns that hit and the remaining fraction of
    /// `motion`.
    fn move_until_hit(&mut self, motion: Vec2) -> Option<(ObstacleHit, f32)> {
        let Some((fraction, hit)) = self.find_first_hit(motion, |_| true) else {
            self.offset += motion;
            return None;
        };
        // Rounding alone must not move a character that is at rest.
        let fraction = if fraction * motion.norm() < self.skin * 0.25 { 0.0 } else { fraction };
        self.offset += motion * fraction;
        Some((hit, 1.0 - fraction))
    }

    /// Returns the first obstacle on the path of `motion` that satisfies `is_included`, and the
    /// fraction of `motion` before it.
    fn find_first_hit(
        &self,
        motion: Vec2,
        is_included: impl Fn(&Obstacle) -> bool,
    ) -> Option<(f32, ObstacleHit)> {
        if motion == Vec2::zeros() {
            return None;
        }
        let obstacles = self.obstacles.iter().enumerate();
        let hits = obstacles.filter(|(_, obstacle)| is_included(obstacle)).filter_map(
            |(index, obstacle)| {
                let own = obstacle.own.translate(self.offset);
                let (fraction, normal) = own.sweep(motion, &obstacle.other, self.skin)?;
                let is_grazing = own.is_grazing(motion, &obstacle.other, GRAZE_DEPTH * self.skin);
                // Characters that a wall keeps overlapped must be able to walk apart.
                let is_inside_character = obstacle.kind == BodyKind::Character
                    && own.compute_separation(&obstacle.other).distance
                        < -2.0 * GRAZE_DEPTH * self.skin;
                (obstacle.is_blocking(normal) && !is_grazing && !is_inside_character)
                    .then_some((fraction, ObstacleHit { obstacle_index: index, normal }))
            },
        );
        hits.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn classify_surface(&self, normal: Vec2) -> SurfaceKind {
        let cosine = normal.dot(&self.up);
        let min_floor_cosine = libm::cosf(self.character.max_slope.to_radians()) - 1e-4;
        match cosine {
            _ if self.character.top_down || cosine.abs() < min_floor_cosine.max(0.01) => {
                SurfaceKind::Wall
            }
            0.0.. => SurfaceKind::Floor,
            _ => SurfaceKind::Ceiling,
        }
    }
}

impl Obstacle {
    fn is_blocking(&self, normal: Vec2) -> bool {
        !self.is_one_way || normal.dot(&self.other.up) > 0.5
    }
}

/// Projects `motion` onto the surface with this `normal`.
fn project_onto_surface(motion: Vec2, normal: Vec2) -> Vec2 {
    motion - normal * motion.dot(&normal)
}

/// Returns the gradient of the steepest floor, capped at 4 to limit the snap distance.
fn compute_max_gradient(character: &CharacterController2D) -> f32 {
    libm::tanf(character.max_slope.to_radians()).clamp(0.0, 4.0)
}
