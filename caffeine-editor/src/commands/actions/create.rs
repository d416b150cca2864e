//! The Create menu and the entity templates that it lists.

use caffeine_ecs::{EntityId, Transform, World};
use caffeine_math::{Color, Rect2D, Rotation, Vec2, Vec3};
use caffeine_render::{
    Anchor, BuiltinMesh, Button, Camera2DComponent, Camera3DComponent, Light, MeshRenderer,
    SpriteRenderer, Text, TextAlign, TileMap,
};
use caffeine_scene::{EntityRecord, audio::AudioSource};

use crate::{
    commands::panel_titles,
    context::{EditorContext, EditorRequest},
    gui::Gui,
};

/// The distance of a new HUD entity from its screen corner, in design pixels.
const HUD_MARGIN: f32 = 16.0;

/// An entity template in the Create menu.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntityTemplate {
    Empty,
    Sprite,
    TileMap,
    Text,
    Camera2D,
    HudText,
    HudImage,
    Button,
    AudioSource,
    Shape(BuiltinMesh),
    Camera3D,
    PointLight,
    SpotLight,
    DirectionalLight,
}

impl EntityTemplate {
    pub(crate) const GROUPS: [&[Self]; 5] = [
        &[Self::Empty, Self::AudioSource],
        &[Self::Sprite, Self::TileMap, Self::Text, Self::Camera2D],
        &[Self::HudText, Self::HudImage, Self::Button],
        &[
            Self::Shape(BuiltinMesh::Cube),
            Self::Shape(BuiltinMesh::Sphere),
            Self::Shape(BuiltinMesh::Plane),
            Self::Shape(BuiltinMesh::Cylinder),
            Self::Camera3D,
        ],
        &[Self::PointLight, Self::SpotLight, Self::DirectionalLight],
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Empty => "Empty",
            Self::Sprite => "Sprite",
            Self::TileMap => "Tile Map",
            Self::Text => "Text",
            Self::Camera2D => "Camera 2D",
            Self::HudText => "HUD Text",
            Self::HudImage => "HUD Image",
            Self::Button => "Button",
            Self::AudioSource => "Audio Source",
            Self::Shape(shape) => shape.name(),
            Self::Camera3D => "Camera 3D",
            Self::PointLight => "Point Light",
            Self::SpotLight => "Spot Light",
            Self::DirectionalLight => "Directional Light",
        }
    }

    /// Returns the screen anchor of a HUD template, or `None` for other templates.
    fn anchor(self) -> Option<Anchor> {
        match self {
            Self::HudText => Some(Anchor::new(0.0, 1.0)),
            Self::HudImage => Some(Anchor::new(1.0, 1.0)),
            Self::Button => Some(Anchor::default()),
            _ => None,
        }
    }

    /// Returns the initial transform of a root entity when the view is centred on `focus`.
    fn get_initial_transform(self, focus: Vec3) -> Transform {
        let (position, pitch, yaw) = match self {
            _ if let Some(anchor) = self.anchor() => {
                // Adding zero turns −0 into 0.
                (anchor.offset(Vec2::repeat(-2.0 * HUD_MARGIN)).add_scalar(0.0).push(0.0), 0.0, 0.0)
            }
            // At the origin, so that its cells lie on the snapping grid.
            Self::TileMap => (Vec3::zeros(), 0.0, 0.0),
            Self::Camera3D => (focus + Vec3::y() * 1.5, 0.0, 0.0),
            Self::PointLight => (focus + Vec3::y() * 2.0, 0.0, 0.0),
            Self::SpotLight => (focus + Vec3::y() * 3.0, -90.0, 0.0),
            Self::DirectionalLight => (focus + Vec3::y() * 3.0, -50.0, -30.0),
            _ => (focus, 0.0, 0.0),
        };
        Transform {
            position,
            rotation: Rotation::from_degrees(pitch, yaw, 0.0),
            ..Transform::default()
        }
    }

    fn add_components(self, record: EntityRecord) -> EntityRecord {
        let pivot = self.anchor().unwrap_or_default().point;
        match self {
            Self::Empty => record,
            Self::Sprite | Self::HudImage => {
                record.with(&SpriteRenderer { pivot, ..Default::default() })
            }
            Self::TileMap => record.with(&TileMap::default()),
            Self::Text => record.with(&Text::default()),
            Self::HudText => {
                record.with(&Text { pivot, align: TextAlign::Left, ..Text::default() })
            }
            Self::Button => {
                let button = Button::default();
                let background = SpriteRenderer {
                    color: Color::new(0.25, 0.42, 0.72, 1.0),
                    region: Some(Rect2D::from_corners(Vec2::zeros(), button.size)),
                    ..SpriteRenderer::default()
                };
                record.with(&button).with(&background).with(&Text::new("Button"))
            }
            Self::AudioSource => record.with(&AudioSource::default()),
            Self::Camera2D => record.with(&Camera2DComponent::default()),
            Self::Shape(shape) => {
                record.with(&MeshRenderer { mesh: Some(shape.id()), ..Default::default() })
            }
            Self::Camera3D => record.with(&Camera3DComponent::default()),
            Self::PointLight => record.with(&Light::point()),
            Self::SpotLight => record.with(&Light::spot()),
            Self::DirectionalLight => record.with(&Light::directional()),
        }
    }
}

impl EditorContext {
    /// Creates an entity from the template `kind`: at the origin of `parent`, or else at the centre
    /// of the view or its default HUD position.
    pub(crate) fn create_from_template(
        &mut self,
        world: &mut World,
        kind: EntityTemplate,
        name: &str,
        parent: Option<EntityId>,
    ) {
        let is_in_hud = parent.and_then(|id| Anchor::find_inherited(world.entity(id)?)).is_some();
        let mut transform = kind.get_initial_transform(self.tools.focus_point);
        if parent.is_some() {
            transform.position = Vec3::zeros();
        }
        let record = EntityRecord {
            parent,
            ..EntityRecord::new(world.generate_id(), name).with(&transform)
        };
        let anchor = kind.anchor().filter(|_| !is_in_hud);
        self.requests.extend(anchor.map(|_| EditorRequest::Reveal(record.id)));
        self.spawn_entity(
            world,
            anchor.iter().fold(kind.add_components(record), EntityRecord::with),
        );
        if kind == EntityTemplate::TileMap {
            self.requests.push(EditorRequest::FocusPanel(panel_titles::TILE_PALETTE));
        }
    }

    /// Draws the menu items that create entities, under `parent` or as roots.
    pub(crate) fn draw_create_menu(
        &mut self,
        gui: &Gui,
        world: &mut World,
        parent: Option<EntityId>,
    ) {
        for (index, group) in EntityTemplate::GROUPS.into_iter().enumerate() {
            if index > 0 {
                gui.separator();
            }
            for &kind in group.iter().filter(|kind| gui.draw_simple_menu_item(kind.name())) {
                self.create_from_template(world, kind, kind.name(), parent);
            }
        }
    }
}
