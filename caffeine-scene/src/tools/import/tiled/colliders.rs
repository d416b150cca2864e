//! Converts Tiled's shapes and collision properties to colliders.

use caffeine_assets::FormatError;
use caffeine_ecs::EntityId;
use caffeine_math::{Rect2D, Vec2, rotate_2d};
use tiled::{ObjectShape, Properties};

use super::{create_rotated_transform, get_bool_property};
use crate::{
    components::physics2d::{Collider2D, ColliderShape},
    tools::import::builder::SceneBuilder,
};

/// The custom properties that configure a collider. `collides` is a common synonym of `solid`.
pub(super) const COLLIDER_PROPERTIES: [&str; 4] = ["solid", "collides", "trigger", "oneWay"];
/// The names and classes of layers and objects whose shapes are solid without a property.
const SOLID_NAMES: [&str; 5] = ["collision", "collider", "solid", "wall", "obstacle"];
/// The thickness, in pixels, of the box colliders for a polygon's edges.
const EDGE_THICKNESS: f32 = 1.0;

/// The values of [`COLLIDER_PROPERTIES`], each `None` if it is not set.
#[derive(Clone, Copy, Default)]
pub(super) struct ColliderSettings {
    pub(super) solid: Option<bool>,
    pub(super) trigger: Option<bool>,
    pub(super) one_way: Option<bool>,
}

/// One collider of a shape, with Y up.
#[derive(Clone, Copy)]
pub(super) struct ColliderPart {
    /// Its `offset` is the centre of the part.
    pub(super) collider: Collider2D,
    /// The rotation around the centre.
    pub(super) degrees: f32,
    pub(super) is_edge: bool,
}

impl ColliderSettings {
    pub(super) fn from_properties(properties: &Properties) -> Self {
        let [solid, collides, trigger, one_way] =
            COLLIDER_PROPERTIES.map(|name| get_bool_property(properties, name));
        Self { solid: solid.or(collides), trigger, one_way }
    }

    /// Returns these settings, with the values of `parent` for those that are not set.
    pub(super) fn inherit_from(self, parent: Self) -> Self {
        Self {
            solid: self.solid.or(parent.solid),
            trigger: self.trigger.or(parent.trigger),
            one_way: self.one_way.or(parent.one_way),
        }
    }

    /// Returns whether the settings ask for a collider, or `None` if they do not say.
    pub(super) fn has_collider(self) -> Option<bool> {
        [self.trigger, self.one_way].contains(&Some(true)).then_some(true).or(self.solid)
    }

    /// Returns a collider with these settings and the default shape.
    pub(super) fn to_collider(self) -> Collider2D {
        Collider2D {
            trigger: self.trigger == Some(true),
            one_way: self.one_way == Some(true),
            ..Collider2D::default()
        }
    }
}

/// Returns whether `name` is one of [`SOLID_NAMES`], as in "Walls", "collision_2" or "Collision Layer".
pub(super) fn is_solid_name(name: &str) -> bool {
    let letters = name.to_lowercase().replace(|character: char| !character.is_alphabetic(), "");
    let mut suffixes = SOLID_NAMES.iter().filter_map(|name| letters.strip_prefix(name));
    suffixes.any(|suffix| ["", "layer", "object", "shape"].contains(&suffix.trim_end_matches('s')))
}

impl ColliderPart {
    pub(super) fn from_rect(rect: Rect2D, collider: Collider2D) -> Self {
        let collider = Collider2D { size: rect.size(), offset: rect.center(), ..collider };
        Self { collider, degrees: 0.0, is_edge: false }
    }

    /// Returns the part's rectangle, if it is an axis-aligned box.
    pub(super) fn to_rect(self) -> Option<Rect2D> {
        let Collider2D { shape, size, offset, .. } = self.collider;
        (shape == ColliderShape::Box && self.degrees == 0.0)
            .then(|| Rect2D::from_corners(offset - size / 2.0, offset + size / 2.0))
    }

    /// Applies `map_vector`, a rotation or reflection, and then `translation`. The result is rotated by
    /// less than 90 degrees, so that a one-way part faces up.
    pub(super) fn transform(
        mut self,
        map_vector: impl Fn(Vec2) -> Vec2,
        translation: Vec2,
    ) -> Self {
        self.collider.offset = map_vector(self.collider.offset) + translation;
        let axis = map_vector(rotate_2d(Vec2::x(), self.degrees));
        if axis.x.abs() < 1e-6 {
            self.collider.size = self.collider.size.yx();
        }
        self.degrees =
            if axis.abs().min() < 1e-6 { 0.0 } else { (axis.y / axis.x).atan().to_degrees() };
        self
    }
}

/// Returns the parts of `shape` relative to its object, with the settings of `collider`. A shape
/// without a size has none.
pub(super) fn convert_shape(shape: &ObjectShape, collider: Collider2D) -> Vec<ColliderPart> {
    let (shape, width, height) = match *shape {
        ObjectShape::Polyline { ref points } => return convert_points(points, false, collider),
        ObjectShape::Polygon { ref points } => return convert_points(points, true, collider),
        ObjectShape::Rect { width, height } => (ColliderShape::Box, width, height),
        ObjectShape::Ellipse { width, height } if width == height => {
            (ColliderShape::Circle, width, height)
        }
        ObjectShape::Ellipse { width, height } | ObjectShape::Capsule { width, height } => {
            (ColliderShape::Capsule, width, height)
        }
        ObjectShape::Point(..) | ObjectShape::Text { .. } => return Vec::new(),
    };
    let rect = Rect2D::new(0.0, -height, width, height);
    let part = ColliderPart::from_rect(rect, Collider2D { shape, ..collider });
    Vec::from_iter((width > 0.0 && height > 0.0).then_some(part))
}

/// Warns if [`convert_shape`] only approximates `shape`.
pub(super) fn report_approximation(
    builder: &mut SceneBuilder,
    location: &str,
    shape: &ObjectShape,
) {
    match shape {
        ObjectShape::Ellipse { width, height } if width != height => {
            builder.add_warning(location, "an ellipse is not supported; a capsule is used");
        }
        ObjectShape::Polygon { points }
            if convert_points(points, true, Collider2D::default()).len() > 2 =>
        {
            builder
                .add_warning(location, "a filled polygon is not supported; only its edges collide");
        }
        _ => {}
    }
}

fn convert_points(
    points: &[(f32, f32)],
    is_closed: bool,
    collider: Collider2D,
) -> Vec<ColliderPart> {
    let points = points.iter().chain(points.first().filter(|_| is_closed));
    let mut points: Vec<_> = points.map(|&(x, y)| Vec2::new(x, -y)).collect();
    points.dedup();
    let mut inset = 0.0;
    if is_closed && let Some(bounds) = Rect2D::from_points(points.iter().copied()) {
        let signed_area = points.windows(2).map(|ends| ends[0].perp(&ends[1])).sum::<f32>() / 2.0;
        if signed_area != 0.0 && signed_area.abs() >= bounds.size().product() * 0.999 {
            return vec![ColliderPart::from_rect(bounds, collider)];
        }
        // The edges lie inside the polygon, so that a slope is flush with the floor next to it.
        inset = EDGE_THICKNESS / 2.0 * signed_area.signum();
    }
    let convert_edge = |ends: &[Vec2]| {
        let edge = ends[1] - ends[0];
        let size = Vec2::new(edge.norm(), EDGE_THICKNESS);
        let center = (ends[0] + ends[1]) / 2.0 + Vec2::new(-edge.y, edge.x) * (inset / size.x);
        let collider = Collider2D { size, offset: Vec2::zeros(), ..collider };
        ColliderPart { collider, degrees: edge.y.atan2(edge.x).to_degrees(), is_edge: true }
            .transform(|vector| vector, center)
    };
    points.windows(2).map(convert_edge).collect()
}

/// Adds `parts` to entity `id`: as its own collider if that suffices, and else as children.
pub(super) fn add_colliders(
    builder: &mut SceneBuilder,
    id: EntityId,
    location: &str,
    parts: &[ColliderPart],
) -> Result<(), FormatError> {
    match parts {
        [part] if part.degrees == 0.0 && !part.is_edge => {
            builder.add_component(id, location, &part.collider);
            Ok(())
        }
        parts => spawn_colliders(builder, id, location, parts),
    }
}

/// Adds a child of `parent` for each of `parts`.
pub(super) fn spawn_colliders(
    builder: &mut SceneBuilder,
    parent: EntityId,
    location: &str,
    parts: &[ColliderPart],
) -> Result<(), FormatError> {
    for (part, number) in parts.iter().zip(1..) {
        let name = format!("{} {number}", if part.is_edge { "Edge" } else { "Shape" });
        let id = builder.spawn(format!("{parent} {name}").as_bytes(), &name, Some(parent))?;
        builder.add_component(
            id,
            location,
            &create_rotated_transform(part.collider.offset, part.degrees),
        );
        builder.add_component(id, location, &Collider2D { offset: Vec2::zeros(), ..part.collider });
    }
    Ok(())
}
