//! Axis-aligned rectangles in 2D.

use crate::Vec2;

/// An axis-aligned rectangle: its corner with the lowest coordinates, and its size.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect2D {
    /// The lowest x.
    pub x: f32,
    /// The lowest y: the bottom in the world, the top on a screen or in an image.
    pub y: f32,
    /// The extent along X.
    pub width: f32,
    /// The extent along Y.
    pub height: f32,
}

impl Rect2D {
    /// Creates a rectangle from its minimum corner and its size.
    #[inline]
    pub const fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self { x, y, width, height }
    }

    /// Creates a rectangle from two opposite corners, in either order.
    #[inline]
    pub fn from_corners(a: Vec2, b: Vec2) -> Self {
        let (min, max) = a.inf_sup(&b);
        Self::new(min.x, min.y, max.x - min.x, max.y - min.y)
    }

    /// Returns the bounding rectangle of `points`, or `None` if there are none.
    pub fn from_points(points: impl IntoIterator<Item = Vec2>) -> Option<Self> {
        let corners = points.into_iter().map(|point| (point, point));
        let (min, max) =
            corners.reduce(|(min, max), (point, _)| (min.inf(&point), max.sup(&point)))?;
        Some(Self::from_corners(min, max))
    }

    /// The corner with the lowest coordinates.
    #[inline]
    pub fn min(&self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }

    /// The corner with the highest coordinates.
    #[inline]
    pub fn max(&self) -> Vec2 {
        self.min() + self.size()
    }

    /// The width and height.
    #[inline]
    pub fn size(&self) -> Vec2 {
        Vec2::new(self.width, self.height)
    }

    /// The center point.
    #[inline]
    pub fn center(&self) -> Vec2 {
        self.min() + self.size() / 2.0
    }

    /// The four corners in perimeter order, starting at [`min`](Self::min).
    #[inline]
    pub fn corners(&self) -> [Vec2; 4] {
        let (min, max) = (self.min(), self.max());
        [min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y)]
    }

    /// Returns the smallest rectangle that contains `self` and `other`.
    #[inline]
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self::from_corners(self.min().inf(&other.min()), self.max().sup(&other.max()))
    }

    /// Whether `point` is inside or on the edge.
    #[inline]
    pub fn contains(&self, point: Vec2) -> bool {
        self.intersects(&Self::new(point.x, point.y, 0.0, 0.0))
    }

    /// Whether `self` and `other` overlap or touch.
    #[inline]
    pub fn intersects(&self, other: &Self) -> bool {
        self.x <= other.x + other.width
            && other.x <= self.x + self.width
            && self.y <= other.y + other.height
            && other.y <= self.y + self.height
    }
}
