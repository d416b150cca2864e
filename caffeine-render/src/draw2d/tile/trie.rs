//! A copy-on-write trie of cell chunks. Its depth is fixed, so lookup cost is independent of a
//! map's size.

use std::sync::{Arc, OnceLock};

use super::{Cell, CellRect, Tile};

/// A chunk is 2^5 cells a side, and a branch has 2^3 children a side.
pub(super) const CHUNK_BITS: u32 = 5;
const BRANCH_BITS: u32 = 3;
pub(super) const CHUNK_SIZE: usize = 1 << CHUNK_BITS;

pub(super) type ChunkRows = [[Option<Tile>; CHUNK_SIZE]; CHUNK_SIZE];
/// Empty nodes are removed, so equal grids have equal trees.
pub(super) type NodeLink = Option<Arc<TrieNode>>;

#[derive(Clone)]
pub(super) struct TrieNode {
    pub(super) cell_count: u64,
    pub(super) chunk_count: u64,
    bounds: OnceLock<Option<CellRect>>,
    content: NodeContent,
}

#[derive(Clone)]
enum NodeContent {
    Branch(Box<[NodeLink; 1 << (2 * BRANCH_BITS)]>),
    Leaf(Box<ChunkRows>),
}

/// The square of cells that a node covers.
#[derive(Clone, Copy)]
pub(super) struct NodeRegion {
    pub(super) min: Cell,
    log2_size: u32,
}

impl NodeRegion {
    pub(super) const ROOT: Self = Self { min: [i32::MIN; 2], log2_size: 32 };

    fn rect(self) -> CellRect {
        let max_offset = u32::MAX >> (32 - self.log2_size);
        CellRect { min: self.min, max: self.min.map(|low| low.wrapping_add_unsigned(max_offset)) }
    }

    /// Returns the children that intersect `area`, with their indices in the branch.
    #[inline]
    fn children(self, area: CellRect) -> impl Iterator<Item = (usize, Self)> {
        let log2_size = self.log2_size - BRANCH_BITS;
        let step = |cell: Cell| [0, 1].map(|i| (cell[i].abs_diff(self.min[i]) >> log2_size) as i32);
        let steps = self.rect().intersection(area);
        let steps = steps.map(|part| CellRect { min: step(part.min), max: step(part.max) });
        steps.into_iter().flat_map(CellRect::cells).map(move |step| {
            let min = [0, 1].map(|i| self.min[i].wrapping_add(step[i] << log2_size));
            ((step[1] << BRANCH_BITS | step[0]) as usize, Self { min, log2_size })
        })
    }
}

/// The rows of the chunk that holds `cell`.
#[inline]
pub(super) fn find_chunk(root: &NodeLink, cell: Cell) -> Option<&ChunkRows> {
    let [x, y] = cell.map(|coordinate| coordinate.abs_diff(i32::MIN) as usize);
    let (mut node, mut log2_size) = (root.as_deref()?, 32);
    loop {
        log2_size -= BRANCH_BITS;
        let step = |coordinate: usize| (coordinate >> log2_size) % (1 << BRANCH_BITS);
        match &node.content {
            NodeContent::Branch(children) => {
                node = children[step(y) << BRANCH_BITS | step(x)].as_deref()?;
            }
            NodeContent::Leaf(rows) => return Some(rows),
        }
    }
}

/// Calls `visit_chunk` with the origin and rows of each chunk that intersects `area`, until it returns
/// true. Returns whether it stopped early.
pub(super) fn visit_chunks<'a>(
    link: &'a NodeLink,
    square: NodeRegion,
    area: CellRect,
    visit_chunk: &mut impl FnMut(Cell, &'a ChunkRows) -> bool,
) -> bool {
    match link.as_deref().map(|node| &node.content) {
        Some(NodeContent::Branch(children)) => square
            .children(area)
            .any(|(index, child)| visit_chunks(&children[index], child, area, visit_chunk)),
        Some(NodeContent::Leaf(rows)) => visit_chunk(square.min, rows),
        None => false,
    }
}

/// Sets every cell in the intersection of `area` and `square` to `tile`.
pub(super) fn fill_cells(
    link: &mut NodeLink,
    square: NodeRegion,
    area: CellRect,
    tile: Option<Tile>,
) {
    let Some(part) = square.rect().intersection(area) else { return };
    if tile.is_none() && (link.is_none() || part == square.rect()) {
        return *link = None;
    }
    let node = Arc::make_mut(link.get_or_insert_with(|| Arc::new(TrieNode::empty(square))));
    node.bounds.take();
    match &mut node.content {
        NodeContent::Branch(children) => {
            let counts = |link: &NodeLink| {
                link.as_ref().map_or((0, 0), |node| (node.cell_count, node.chunk_count))
            };
            for (index, child) in square.children(part) {
                let before = counts(&children[index]);
                fill_cells(&mut children[index], child, part, tile);
                let after = counts(&children[index]);
                node.cell_count = node.cell_count + after.0 - before.0;
                node.chunk_count = node.chunk_count + after.1 - before.1;
            }
        }
        NodeContent::Leaf(rows) => {
            let within =
                |i: usize| part.min[i] as usize % CHUNK_SIZE..=part.max[i] as usize % CHUNK_SIZE;
            for cell in rows[within(1)].iter_mut().flat_map(|row| &mut row[within(0)]) {
                node.cell_count =
                    node.cell_count + u64::from(tile.is_some()) - u64::from(cell.is_some());
                *cell = tile;
            }
        }
    }
    if node.cell_count == 0 {
        *link = None;
    }
}

/// Replaces the chunk whose origin is `min`.
pub(super) fn replace_chunk(
    link: &mut NodeLink,
    square: NodeRegion,
    min: Cell,
    new: Box<ChunkRows>,
) {
    let node = Arc::make_mut(link.get_or_insert_with(|| Arc::new(TrieNode::empty(square))));
    node.bounds.take();
    match &mut node.content {
        NodeContent::Branch(children) => {
            if let Some((index, child)) = square.children(CellRect { min, max: min }).next() {
                replace_chunk(&mut children[index], child, min, new);
            }
            node.cell_count = children.iter().flatten().map(|child| child.cell_count).sum();
            node.chunk_count = children.iter().flatten().map(|child| child.chunk_count).sum();
        }
        NodeContent::Leaf(rows) => {
            node.cell_count = new.as_flattened().iter().flatten().count() as u64;
            *rows = new;
        }
    }
    if node.cell_count == 0 {
        *link = None;
    }
}

/// Appends to `changed` the origin of each chunk that differs between `a` and `b`. Shared nodes are
/// skipped.
pub(super) fn collect_changed_chunks(
    a: &NodeLink,
    b: &NodeLink,
    square: NodeRegion,
    changed: &mut Vec<Cell>,
) {
    if a.as_ref().map(Arc::as_ptr) == b.as_ref().map(Arc::as_ptr) {
        return;
    }
    fn child(link: &NodeLink, index: usize) -> &NodeLink {
        match link.as_deref().map(|node| &node.content) {
            Some(NodeContent::Branch(children)) => &children[index],
            _ => &None,
        }
    }
    match [a, b].map(|link| link.as_deref().map(|node| &node.content)) {
        [Some(NodeContent::Leaf(a)), Some(NodeContent::Leaf(b))] if a == b => {}
        _ if square.log2_size == CHUNK_BITS => changed.push(square.min),
        _ => {
            for (index, square) in square.children(CellRect::ALL) {
                collect_changed_chunks(child(a, index), child(b, index), square, changed);
            }
        }
    }
}

/// Returns the bounds of the occupied cells. Nodes cache their bounds, so only changed nodes are
/// recomputed.
pub(super) fn bounds(link: &NodeLink, square: NodeRegion) -> Option<CellRect> {
    let node = link.as_deref()?;
    *node.bounds.get_or_init(|| match &node.content {
        NodeContent::Branch(children) => square
            .children(CellRect::ALL)
            .filter_map(|(index, child)| bounds(&children[index], child))
            .reduce(CellRect::union),
        NodeContent::Leaf(rows) => {
            let used = rows.iter().zip(0..).filter_map(|(row, y)| {
                let ends =
                    [row.iter().position(Option::is_some)?, row.iter().rposition(Option::is_some)?];
                let [min, max] = ends.map(|x| [square.min[0] + x as i32, square.min[1] + y]);
                Some(CellRect { min, max })
            });
            used.reduce(CellRect::union)
        }
    })
}

impl TrieNode {
    fn empty(square: NodeRegion) -> Self {
        let (body, chunks) = match square.log2_size {
            CHUNK_BITS => (NodeContent::Leaf(Box::default()), 1),
            _ => (NodeContent::Branch(Box::new([const { None }; _])), 0),
        };
        Self { cell_count: 0, chunk_count: chunks, bounds: OnceLock::new(), content: body }
    }
}
