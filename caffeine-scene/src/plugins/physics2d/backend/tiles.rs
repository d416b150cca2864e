//! Tile map colliders: one box for each rectangle of cells with the same collision type.
//!
//! Separate boxes allow one chunk to be rebuilt alone. The contact hooks hide the seams between
//! them.

use std::collections::BTreeMap;

use caffeine_ecs::{EntityId, EntityRef};
use caffeine_math::Vec2;
use caffeine_render::{Cell, CellRect, TileMap};
use rapier2d::prelude::{Pose, RigidBodyHandle};

use super::{
    PhysicsState,
    colliders::AttachedCollider,
    collision_grid::CollisionGrid,
    convert::{is_same_pose, to_rapier_pose},
};
use crate::components::physics2d::{Collider2D, TileCollider2D, shape::PlanarTransform};

#[derive(Default)]
pub(super) struct TileColliders {
    pub(super) grid: CollisionGrid,
    chunks: BTreeMap<Cell, Vec<AttachedCollider>>,
    layout: Option<TileColliderLayout>,
}

/// The inputs that all of a map's colliders depend on.
struct TileColliderLayout {
    body: Option<RigidBodyHandle>,
    pose: Pose,
    scale: Vec2,
    cell_size: Vec2,
    material: TileCollider2D,
}

/// The tile map cells that one collider covers.
#[derive(Clone, Copy)]
pub(super) struct TileColliderBlock {
    pub(super) map: EntityId,
    pub(super) cells: CellRect,
    /// Whether the map's columns run against the collider's X axis.
    pub(super) is_mirrored: bool,
}

impl PhysicsState {
    pub(super) fn sync_tiles(&mut self, entity: EntityRef, owner: Option<EntityRef>) {
        let id = entity.id();
        let Some(map) = entity.get::<TileMap>() else { return self.remove_tiles(id) };
        let mut tiles = self.tiles.remove(&id).unwrap_or_default();
        let mut stale = tiles.grid.update(map);

        let parent = self.resolve_collider_parent(entity, owner);
        let frame = PlanarTransform::from_affine(&parent.world_from_local);
        let material = entity.get::<TileCollider2D>().copied().unwrap_or_default();
        let pose = parent.body_pose.inv_mul(&to_rapier_pose(&frame));
        let scale = frame.scale;
        let is_unchanged = tiles.layout.as_ref().is_some_and(|old| {
            (old.body, old.cell_size, old.material) == (parent.body, map.cell_size, material)
                && (old.scale - scale).amax() <= scale.amin() * 1e-6
                && is_same_pose(&old.pose, &pose, frame.position.norm())
        });
        if !is_unchanged {
            tiles.layout = Some(TileColliderLayout {
                body: parent.body,
                pose,
                scale,
                cell_size: map.cell_size,
                material,
            });
            stale.extend(tiles.grid.list_chunk_origins());
            stale.sort_unstable();
            stale.dedup();
        }

        let TileCollider2D { friction, bounce, layers, mask } = material;
        let material = Collider2D { friction, bounce, layers, mask, ..Collider2D::default() };
        for origin in stale {
            // Old colliders are reused in order, so that those of unchanged blocks are not
            // modified.
            let mut old = tiles.chunks.remove(&origin).unwrap_or_default().into_iter();
            let blocks =
                tiles.grid.compute_blocks(origin).into_iter().filter_map(|(cells, one_way)| {
                    let area = map.block_rect(cells);
                    let component = Collider2D {
                        size: area.size(),
                        offset: area.center(),
                        one_way,
                        ..material
                    };
                    let tile_block =
                        TileColliderBlock { map: id, cells, is_mirrored: scale.x < 0.0 };
                    self.attach_collider(old.next(), &component, &parent, Some(tile_block))
                });
            let new: Vec<_> = blocks.collect();
            for unused in old {
                self.detach_collider(unused);
            }
            if !new.is_empty() {
                tiles.chunks.insert(origin, new);
            }
        }
        self.tiles.insert(id, tiles);
    }

    pub(super) fn remove_tiles(&mut self, id: EntityId) {
        let chunks =
            self.tiles.remove(&id).into_iter().flat_map(|tiles| tiles.chunks.into_values());
        chunks.flatten().for_each(|attached| self.detach_collider(attached));
    }
}
