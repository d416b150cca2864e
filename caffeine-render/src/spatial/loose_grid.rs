//! A hierarchical loose grid, the spatial index for culling and picking sprites and text.

use caffeine_math::Rect2D;
use foldhash::HashMap;

/// The finest cells are 2^8 units wide, and each level's are four times as wide as the previous
/// level's.
const FINEST_SHIFT: u32 = 8;
const LEVEL_COUNT: usize = 12;
/// The list index of a sprite that is in no cell.
const NO_LIST: u32 = u32::MAX;
/// The list index of a sprite that is excluded because it is drawn separately.
const EXCLUDED: u32 = u32::MAX - 1;

/// A loose grid. Each sprite is in the cell that contains its position, on the finest level whose
/// cell size is at least twice its radius (its half extent along X or Y). Queries are expanded by
/// that radius, so most moves need no update.
#[derive(Default)]
pub(crate) struct LooseGrid {
    /// The index in `lists` of each occupied cell.
    cells: HashMap<GridCell, u32>,
    lists: Vec<(GridCell, Vec<u32>)>,
    free_lists: Vec<u32>,
    /// For each sprite, its list index and its index in that list.
    locations: Vec<(u32, u32)>,
    levels: [GridLevel; LEVEL_COUNT],
    /// The cells in view at the last [`update_view`](Self::update_view).
    view: CellSelection,
    /// Whether a sprite entered or left those cells since then.
    view_changed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct GridCell {
    level: u32,
    coordinates: [i32; 2],
}

#[derive(Clone, Copy, Default)]
struct GridLevel {
    /// The maximum radius of any sprite ever inserted on this level.
    max_radius: f32,
    /// The bounds of all cells ever used on this level.
    extent: Option<CellRange>,
}

/// An inclusive rectangle of cells.
#[derive(Clone, Copy, PartialEq)]
struct CellRange {
    min: [i32; 2],
    max: [i32; 2],
}

#[derive(Clone, Copy, Default, PartialEq)]
struct CellSelection([Option<CellRange>; LEVEL_COUNT]);

impl CellSelection {
    fn contains(&self, cell: GridCell) -> bool {
        self.0[cell.level as usize].is_some_and(|span| {
            (0..2).all(|i| (span.min[i]..=span.max[i]).contains(&cell.coordinates[i]))
        })
    }
}

/// Adding this to a float leaves the nearest integer in the low bits of the sum, which is much
/// faster than a cast.
const ROUNDING_BIAS: f32 = (3 << 22) as f32;
const MAX_COORDINATE: f32 = 1e9;

#[inline(always)]
fn compute_finest_cell(coordinate: f32) -> u32 {
    ((coordinate / (1 << FINEST_SHIFT) as f32 - 0.5) + ROUNDING_BIAS).to_bits()
}

#[inline]
fn compute_cell(position: [f32; 2], level: usize) -> [i32; 2] {
    position.map(|coordinate| {
        let finest = compute_finest_cell(coordinate.clamp(-MAX_COORDINATE, MAX_COORDINATE));
        finest.wrapping_sub(ROUNDING_BIAS.to_bits()).cast_signed() >> (2 * level)
    })
}

impl LooseGrid {
    /// Whether a sprite that moved between these points may have changed cell.
    #[inline]
    pub(crate) fn crosses_cells(from: [f32; 2], to: [f32; 2]) -> bool {
        (compute_finest_cell(from[0]) != compute_finest_cell(to[0]))
            | (compute_finest_cell(from[1]) != compute_finest_cell(to[1]))
    }

    /// Returns whether `sprite` is on the finest level and can stay there with `radius`.
    #[inline]
    pub(crate) fn fits_finest_level(&self, sprite: u32, radius: f32) -> bool {
        self.get_cell(sprite).is_some_and(|cell| cell.level == 0)
            && radius <= self.levels[0].max_radius
    }

    /// Inserts `sprite`, or moves it to the cell for `position` and `radius`.
    pub(crate) fn insert(&mut self, sprite: u32, position: [f32; 2], radius: f32) {
        let fits =
            |level: &usize| radius * 2.0 <= (1_u32 << (FINEST_SHIFT + 2 * *level as u32)) as f32;
        let level = (0..LEVEL_COUNT).find(fits).unwrap_or(LEVEL_COUNT - 1);
        let cell = GridCell { level: level as u32, coordinates: compute_cell(position, level) };
        self.levels[level].max_radius = self.levels[level].max_radius.max(radius);
        self.locations.resize(self.locations.len().max(sprite as usize + 1), (NO_LIST, 0));
        if self.get_cell(sprite) == Some(cell) || self.locations[sprite as usize].0 == EXCLUDED {
            return;
        }
        let CellRange { min, max } = self.levels[level]
            .extent
            .get_or_insert(CellRange { min: cell.coordinates, max: cell.coordinates });
        (0..2).for_each(|i| {
            (min[i], max[i]) = (min[i].min(cell.coordinates[i]), max[i].max(cell.coordinates[i]))
        });
        self.view_changed |= self.is_in_view(sprite) != self.view.contains(cell);
        self.remove_from_list(sprite);
        let list_index = *self.cells.entry(cell).or_insert_with(|| {
            self.free_lists.pop().unwrap_or_else(|| {
                self.lists.push((cell, Vec::new()));
                self.lists.len() as u32 - 1
            })
        });
        let (list_cell, list) = &mut self.lists[list_index as usize];
        *list_cell = cell;
        self.locations[sprite as usize] = (list_index, list.len() as u32);
        list.push(sprite);
    }

    pub(crate) fn remove(&mut self, sprite: u32) {
        if (sprite as usize) < self.locations.len() {
            self.view_changed |= self.is_in_view(sprite);
            self.remove_from_list(sprite);
        }
    }

    /// Excludes `sprite` from all cells until it is [removed](Self::remove).
    pub(crate) fn exclude(&mut self, sprite: u32) {
        self.remove(sprite);
        self.locations.resize(self.locations.len().max(sprite as usize + 1), (NO_LIST, 0));
        self.locations[sprite as usize].0 = EXCLUDED;
    }

    fn remove_from_list(&mut self, sprite: u32) {
        let (list_index, index) =
            std::mem::replace(&mut self.locations[sprite as usize], (NO_LIST, 0));
        let Some((cell, list)) = self.lists.get_mut(list_index as usize) else { return };
        list.swap_remove(index as usize);
        match list.get(index as usize) {
            Some(&moved) => self.locations[moved as usize].1 = index,
            None if list.is_empty() => {
                *list = Vec::new();
                self.free_lists.extend(self.cells.remove(cell));
            }
            None => {}
        }
    }

    #[inline]
    fn get_cell(&self, sprite: u32) -> Option<GridCell> {
        Some(self.lists.get(self.locations.get(sprite as usize)?.0 as usize)?.0)
    }

    /// Whether a sprite is in a cell.
    pub(crate) fn contains(&self, sprite: u32) -> bool {
        self.get_cell(sprite).is_some()
    }

    /// Returns whether `sprite` is in a cell that was in view at the last
    /// [`update_view`](Self::update_view).
    #[inline]
    pub(crate) fn is_in_view(&self, sprite: u32) -> bool {
        self.get_cell(sprite).is_some_and(|cell| self.view.contains(cell))
    }

    /// Sets the view to `area`. Returns whether the set of sprites in view may have changed.
    pub(crate) fn update_view(&mut self, area: Rect2D) -> bool {
        let view = self.select_cells(area);
        (std::mem::replace(&mut self.view, view) != view) | std::mem::take(&mut self.view_changed)
    }

    /// Calls `visit` with lists that include every sprite that may intersect `area`, in unspecified
    /// order.
    pub(crate) fn query_area(&self, area: Rect2D, mut visit: impl FnMut(&[u32])) {
        let selection = self.select_cells(area);
        let spans =
            || selection.0.iter().zip(0..).filter_map(|(span, level)| Some(((*span)?, level)));
        let side = |span: CellRange, i: usize| {
            (i64::from(span.max[i]) - i64::from(span.min[i]) + 1).max(0)
        };
        if spans().map(|(span, _)| side(span, 0) * side(span, 1)).sum::<i64>()
            > self.cells.len() as i64
        {
            let inside = self.cells.iter().filter(|(cell, _)| selection.contains(**cell));
            return inside.for_each(|(_, &list)| visit(&self.lists[list as usize].1));
        }
        for (CellRange { min, max }, level) in spans() {
            let cells = (min[1]..=max[1]).flat_map(|y| {
                (min[0]..=max[0]).map(move |x| GridCell { level, coordinates: [x, y] })
            });
            cells
                .filter_map(|cell| self.cells.get(&cell))
                .for_each(|&list| visit(&self.lists[list as usize].1));
        }
    }

    fn select_cells(&self, area: Rect2D) -> CellSelection {
        CellSelection(std::array::from_fn(|level| {
            let GridLevel { max_radius: radius, extent } = self.levels[level];
            let extent = extent?;
            let min = compute_cell(area.min().add_scalar(-radius).into(), level);
            let max = compute_cell(area.max().add_scalar(radius).into(), level);
            let span = CellRange {
                min: [0, 1].map(|i| min[i].max(extent.min[i])),
                max: [0, 1].map(|i| max[i].min(extent.max[i])),
            };
            (span.min[0] <= span.max[0] && span.min[1] <= span.max[1]).then_some(span)
        }))
    }
}
