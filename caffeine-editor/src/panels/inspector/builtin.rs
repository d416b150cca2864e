//! Inspector behaviour for the built-in components that need more than a field table.

use std::any::TypeId;

use caffeine_ecs::{ComponentInfo, EntityId, EntityRef, Record, Registry, World};
use caffeine_math::Rect2D;
use caffeine_render::{Material, MeshRenderer, SpriteRenderer, TileMap};
use caffeine_scene::{
    Edit,
    animation::SpriteAnimator,
    physics::{CharacterController2D, Collider2D},
};

use super::FieldForm;
use crate::{
    context::EditorContext,
    context::EditorRequest,
    gui::Gui,
    panels::{
        AnimationPanel, TilePalette,
        animation::{SLICING_FIELDS, build_animator_edits, create_default_animator},
    },
};

/// The size in pixels of a sprite with no texture.
const UNTEXTURED_SPRITE_SIZE: [u32; 2] = [32, 32];

/// The components that are listed first, since they define the entity's type. The others follow by
/// name.
const LEADING_COMPONENTS: [&str; 8] = [
    "Transform",
    "SpriteRenderer",
    "TileMap",
    "Text",
    "MeshRenderer",
    "Material",
    "SpriteAnimator",
    "Scripts",
];

/// Returns the components that the Inspector shows, in display order. Components whose fields are
/// all hidden are internal, and are omitted.
pub(super) fn list_visible_components(registry: &Registry) -> Vec<&ComponentInfo> {
    let is_shown = |info: &&ComponentInfo| {
        info.fields.is_empty() || info.fields.iter().any(|field| !field.hidden)
    };
    let mut components: Vec<_> = registry.components().iter().filter(is_shown).collect();
    components.sort_by_key(|info| {
        LEADING_COMPONENTS
            .iter()
            .position(|name| *name == info.name)
            .unwrap_or(LEADING_COMPONENTS.len())
    });
    components
}

/// Returns the edits that add the component `info` to `entity`, initialized from its other
/// components.
pub(super) fn build_add_edits(
    entity: EntityRef,
    info: &ComponentInfo,
    context: &EditorContext,
) -> Vec<Edit> {
    let initial_value = if info.type_id == TypeId::of::<Material>() {
        // Start from the imported material, so that adding the component does not change the
        // appearance.
        let imported = entity
            .get::<MeshRenderer>()
            .and_then(|mesh| context.previews.get_imported_material(mesh));
        imported.map(Record::to_map)
    } else if info.type_id == TypeId::of::<Collider2D>() {
        fit_collider_to_sprite(entity, context).map(|collider| collider.to_map())
    } else if info.type_id == TypeId::of::<SpriteAnimator>()
        && let Some(size) = entity
            .get::<SpriteRenderer>()
            .and_then(|sprite| context.previews.get_texture_size(sprite.texture?))
    {
        return build_animator_edits(entity, &create_default_animator(entity, size));
    } else {
        None
    };
    let value = Some(initial_value.unwrap_or_else(|| info.default_value()));
    let mut edits =
        vec![Edit::SetComponent { entity: entity.id(), component: info.name.into(), value }];
    // A character controller takes its shape from the entity's collider.
    if info.type_id == TypeId::of::<CharacterController2D>() && entity.get::<Collider2D>().is_none()
    {
        edits.push(Edit::insert(
            entity.id(),
            &fit_collider_to_sprite(entity, context).unwrap_or_default(),
        ));
    }
    edits
}

/// Draws the items that a component's menu has in addition to Reset and Remove.
pub(super) fn draw_extra_menu_items(
    gui: &Gui,
    world: &mut World,
    context: &mut EditorContext,
    info: &ComponentInfo,
) {
    if info.type_id == TypeId::of::<Collider2D>() && gui.draw_simple_menu_item("Fit to Sprite") {
        let fit = |entity: EntityRef| {
            Some(Edit::diff_components(
                entity.id(),
                entity.get()?,
                &fit_collider_to_sprite(entity, context)?,
            ))
        };
        let edits = context.selection.entities(world).filter_map(fit).flatten().collect();
        context.perform(world, "Fit Collider to Sprite", edits);
    }
}

/// Returns the entity's collider, or a default one, fitted to its sprite.
fn fit_collider_to_sprite(entity: EntityRef, context: &EditorContext) -> Option<Collider2D> {
    let sprite = entity.get::<SpriteRenderer>()?;
    let get_full_size = || {
        sprite.texture.map_or(Some(UNTEXTURED_SPRITE_SIZE), |texture| {
            context.previews.get_texture_size(texture)
        })
    };
    let region = sprite.region.as_ref().map(Rect2D::size).filter(|size| size.min() > 0.0);
    let size = region.or_else(|| Some(get_full_size()?.map(|side| side as f32).into()))?;
    let offset = sprite.pivot.map(|pivot| 0.5 - pivot).component_mul(&size);
    Some(Collider2D { size, offset, ..entity.get().copied().unwrap_or_default() })
}

impl FieldForm {
    /// Draws a summary of a component that has a dedicated panel, with a button that opens it.
    /// Returns false for any other component.
    pub(super) fn edit_summary(
        &mut self,
        gui: &Gui,
        world: &mut World,
        context: &mut EditorContext,
        id: EntityId,
        info: &ComponentInfo,
    ) -> bool {
        let Some(entity) = world.entity(id) else { return false };
        let selected = context.selection.clone();
        let (panel_title, edits): (_, Option<Vec<Edit>>) = if info.type_id
            == TypeId::of::<TileMap>()
            && let Some(map) = entity.get::<TileMap>()
        {
            self.show_overrides_of(world, context, info.name, None);
            // Reading its layers as a value would visit every cell.
            let edited =
                self.edit_copy(gui, world, context, info.name, map, &["tileSets", "layers"]);
            let build_edits = |(new, index): (TileMap, usize)| {
                let field = info.fields[index].name;
                selected
                    .iter()
                    .map(|id| Edit::set_field(id, info.name, field, Record::get(&new, index)))
                    .collect()
            };
            (TilePalette::TITLE, edited.map(build_edits))
        } else if info.type_id == TypeId::of::<SpriteAnimator>()
            && let Some(animator) = entity.get::<SpriteAnimator>()
        {
            let hidden = [&SLICING_FIELDS[..], &["clips"]].concat();
            self.show_overrides_of(world, context, info.name, None);
            let edited = self.edit_copy(gui, world, context, info.name, animator, &hidden);
            let build_edits = |(new, index): (SpriteAnimator, usize)| {
                let with_field = |entity: EntityRef| {
                    let mut updated = entity.get::<SpriteAnimator>()?.clone();
                    updated
                        .set(index, &new.get(index))
                        .ok()
                        .map(|()| build_animator_edits(entity, &updated))
                };
                selected.entities(world).filter_map(with_field).flatten().collect()
            };
            (AnimationPanel::TITLE, edited.map(build_edits))
        } else {
            return false;
        };
        let hidden = [&SLICING_FIELDS[..], &["clips", "tileSets", "layers"]].concat();
        self.draw_hidden_overrides(gui, world, context, info.name, &hidden);
        if let Some(edits) = edits {
            context.preview(gui, world, &format!("Edit {}", super::format_title(info.name)), edits);
        }
        if gui.draw_button_with_width(&format!("Open {panel_title}"), -f32::MIN_POSITIVE) {
            context.requests.push(EditorRequest::FocusPanel(panel_title));
        }
        true
    }
}
