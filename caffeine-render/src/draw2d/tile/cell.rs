//! Cell coordinates, rectangles of cells, and the packed tile reference that a cell holds.

use std::num::NonZeroU32;

/// A cell's column and row. Rows increase upwards, as Y does.
pub type Cell = [i32; 2];

/// An inclusive rectangle of cells. The default is the single cell (0, 0).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CellRect {
    /// The bottom left cell.
    pub min: Cell,
    /// The top right cell.
    pub max: Cell,
}

impl CellRect {
    /// The rectangle of all cells.
    pub const ALL: Self = Self { min: [i32::MIN; 2], max: [i32::MAX; 2] };

    /// Creates the rectangle between two opposite corners, given in either order.
    #[inline]
    pub fn from_corners(a: Cell, b: Cell) -> Self {
        Self { min: [0, 1].map(|i| a[i].min(b[i])), max: [0, 1].map(|i| a[i].max(b[i])) }
    }

    /// Returns the column count and the row count.
    #[inline]
    pub fn size(&self) -> [u64; 2] {
        [0, 1].map(|i| (i64::from(self.max[i]) - i64::from(self.min[i]) + 1).max(0) as u64)
    }

    /// Returns the cell count, saturating to `u64::MAX` for [`ALL`](Self::ALL).
    #[inline]
    pub fn area(&self) -> u64 {
        self.size()[0].saturating_mul(self.size()[1])
    }

    /// Whether `cell` is inside.
    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        (0..2).all(|i| (self.min[i]..=self.max[i]).contains(&cell[i]))
    }

    /// Returns the smallest rectangle that contains both.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: [0, 1].map(|i| self.min[i].min(other.min[i])),
            max: [0, 1].map(|i| self.max[i].max(other.max[i])),
        }
    }

    /// Returns the rectangle of every sum of a cell of `self` and a cell of `offsets`, saturating.
    #[inline]
    #[must_use]
    pub fn add_offsets(self, offsets: Self) -> Self {
        Self {
            min: [0, 1].map(|i| self.min[i].saturating_add(offsets.min[i])),
            max: [0, 1].map(|i| self.max[i].saturating_add(offsets.max[i])),
        }
    }

    /// Returns the rectangle of every difference of a cell of `self` and a cell of `offsets`,
    /// saturating.
    #[inline]
    #[must_use]
    pub fn subtract_offsets(self, offsets: Self) -> Self {
        Self {
            min: [0, 1].map(|i| self.min[i].saturating_sub(offsets.max[i])),
            max: [0, 1].map(|i| self.max[i].saturating_sub(offsets.min[i])),
        }
    }

    /// Returns the overlap, or `None` if there is none.
    #[inline]
    pub fn intersection(self, other: Self) -> Option<Self> {
        let min = [0, 1].map(|i| self.min[i].max(other.min[i]));
        let max = [0, 1].map(|i| self.max[i].min(other.max[i]));
        (min[0] <= max[0] && min[1] <= max[1]).then_some(Self { min, max })
    }

    /// Its cells, row by row from the bottom left.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let Self { min, max } = self;
        (min[1]..=max[1]).flat_map(move |y| (min[0]..=max[0]).map(move |x| [x, y]))
    }
}

/// The content of a cell: a tile set index, a tile index and flip flags. `Option<Tile>` takes four
/// bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tile(NonZeroU32);

const SET_SHIFT: u32 = 19;
const FLIP_SHIFT: u32 = 29;

impl Tile {
    /// The maximum number of tile sets in a map.
    pub const MAX_SETS: usize = 1 << (FLIP_SHIFT - SET_SHIFT);
    /// The maximum number of usable tiles in a tile set.
    pub const MAX_TILES: u32 = (1 << SET_SHIFT) - 1;

    /// Creates a reference to tile `index` (row by row from 0 at the top left) of the map's tile
    /// set at index `set`. Returns `None` if either exceeds its limit.
    #[inline]
    pub fn new(set: usize, index: u32) -> Option<Self> {
        let fits = set < Self::MAX_SETS && index < Self::MAX_TILES;
        NonZeroU32::new(if fits { (set as u32) << SET_SHIFT | (index + 1) } else { 0 }).map(Self)
    }

    /// The same tile with exactly these flips. As in Tiled, `diagonal` comes first, and swaps the
    /// image's top right and bottom left corners; with `x` it makes a quarter turn clockwise.
    #[inline]
    #[must_use]
    pub fn with_flips(self, x: bool, y: bool, diagonal: bool) -> Self {
        let flips = u32::from(x) | u32::from(y) << 1 | u32::from(diagonal) << 2;
        NonZeroU32::new(self.0.get() << 3 >> 3 | flips << FLIP_SHIFT).map_or(self, Self)
    }

    /// Packs a cell's content into an integer, which is 0 for an empty cell.
    #[inline]
    pub fn to_bits(tile: Option<Self>) -> u32 {
        tile.map_or(0, |tile| tile.0.get())
    }

    /// The inverse of [`to_bits`](Self::to_bits).
    #[inline]
    pub fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).filter(|_| bits & Self::MAX_TILES != 0).map(Self)
    }

    /// Returns the index of its tile set in the map.
    #[inline]
    pub fn set(self) -> usize {
        (self.0.get() >> SET_SHIFT) as usize % Self::MAX_SETS
    }

    /// Returns its index in the tile set.
    #[inline]
    pub fn index(self) -> u32 {
        (self.0.get() & Self::MAX_TILES) - 1
    }

    /// Whether it is flipped left to right, top to bottom, and diagonally.
    #[inline]
    pub fn flips(self) -> [bool; 3] {
        [0, 1, 2].map(|bit| self.0.get() >> (FLIP_SHIFT + bit) & 1 == 1)
    }
}

impl std::fmt::Debug for Tile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Tile({self})")
    }
}

/// The saved format: `7`, or `2:7xd` for tile 7 of set 2, flipped in X and diagonally.
impl std::fmt::Display for Tile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.set() > 0 {
            write!(f, "{}:", self.set())?;
        }
        self.index().fmt(f)?;
        let mut flips = ["x", "y", "d"].into_iter().zip(self.flips()).filter(|(_, is_on)| *is_on);
        flips.try_for_each(|(letter, _)| f.write_str(letter))
    }
}
