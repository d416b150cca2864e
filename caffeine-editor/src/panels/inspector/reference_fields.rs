//! Fields that reference an entity or an asset. Each accepts a drop, or opens a searchable list.

use caffeine_assets::{AssetId, AssetType, Catalog, FileChange};
use caffeine_ecs::{EntityId, Kind, Value};
use caffeine_math::Rect2D;
use caffeine_render::{BuiltinMesh, MeshRenderer};
use caffeine_scene::animation::SpriteAnimator;
use imgui::StyleColor;
use lucide_icons::Icon;

use super::fields::{FieldRow, FieldTable};
use crate::{
    commands::actions::get_entity_icon,
    document::labels::get_display_name,
    gui::{
        Gui,
        theme::{self, Rgba},
    },
    panels::{browser::get_asset_icon, drag},
};

/// The search text and results of the open picker popup.
#[derive(Default)]
pub(super) struct ReferencePicker {
    text: String,
    lowercase_text: String,
    /// The cached results, or `None` after the text has changed.
    results: Option<Vec<PickerCandidate>>,
}

struct PickerCandidate {
    icon: Icon,
    title: String,
    value: Value,
}

impl ReferencePicker {
    /// Draws the search field, and returns whether Enter was pressed.
    pub(super) fn draw_search_field(&mut self, gui: &Gui) -> bool {
        if gui.is_window_appearing() {
            *self = Self::default();
        }
        gui.dummy([gui.px(300.0), 0.0]);
        let is_confirmed = gui.draw_text_field(
            "Search the list",
            "Search",
            &mut self.text,
            gui.is_window_appearing(),
        );
        if gui.is_item_edited() {
            self.lowercase_text = self.text.to_lowercase();
            self.results = None;
        }
        is_confirmed
    }

    pub(super) fn is_search_empty(&self) -> bool {
        self.lowercase_text.is_empty()
    }

    pub(super) fn matches(&self, title: &str) -> bool {
        self.is_search_empty() || title.to_lowercase().contains(&self.lowercase_text)
    }

    /// Draws the popup `name` if it is open, and returns the chosen value.
    fn draw_popup<I: Iterator<Item = PickerCandidate>>(
        &mut self,
        gui: &Gui,
        name: &str,
        candidates: impl FnOnce() -> I,
    ) -> Option<Value> {
        let _popup = gui.begin_popup(name)?;
        let is_confirmed = self.draw_search_field(gui);
        let results = self.results.take().unwrap_or_else(|| {
            candidates().filter(|candidate| self.matches(&candidate.title)).collect()
        });
        let mut chosen = results.first().filter(|_| is_confirmed);
        gui.child_window("found").size([gui.px(380.0), gui.px(260.0)]).build(|| {
            gui.draw_visible_rows(results.len(), gui.frame_height(), |index| {
                if gui.draw_list_row(results[index].icon, &results[index].title, false, 0.0) {
                    chosen = Some(&results[index]);
                }
                gui.mark(format_args!("pick:{}", results[index].title));
            });
        });
        let chosen =
            chosen.map(|candidate| candidate.value.clone()).inspect(|_| gui.close_current_popup());
        self.results = Some(results);
        chosen
    }
}

impl FieldTable<'_, '_> {
    pub(super) fn draw_entity_reference(
        &mut self,
        row: FieldRow,
        kind: &Kind,
        value: &mut Value,
    ) -> bool {
        let gui = self.gui;
        let world = self.world;
        match parse_id::<EntityId>(value).map(|id| world.entity(id).ok_or(id)) {
            None => draw_reference_button(gui, row, Icon::CircleDashed, "None", theme::DIM),
            Some(Ok(entity)) => draw_reference_button(
                gui,
                row,
                get_entity_icon(entity),
                get_display_name(entity),
                theme::TEXT,
            ),
            Some(Err(id)) => draw_reference_button(
                gui,
                row,
                Icon::AlertTriangle,
                &format!("Missing: {id}"),
                theme::ERROR,
            ),
        }
        let dropped = drag::accept_entity_drop(gui).map(Value::Entity);
        let entities = || {
            let candidates = world.entities().map(|entity| PickerCandidate {
                icon: get_entity_icon(entity),
                title: get_display_name(entity).into(),
                value: Value::Entity(entity.id()),
            });
            create_none_candidate(kind).into_iter().chain(candidates)
        };
        dropped
            .or(self.picker.draw_popup(gui, "choose", entities))
            .map(|chosen| *value = chosen)
            .is_some()
    }

    pub(super) fn draw_asset_reference(
        &mut self,
        row: FieldRow,
        kind: &Kind,
        value: &mut Value,
    ) -> bool {
        let gui = self.gui;
        let catalog = self.context.assets.catalog().clone();
        let accepts =
            |kind: AssetType| row.field.asset_type.is_none_or(|expected| expected == kind.name());
        let id = parse_id::<AssetId>(value);
        let missing = id.filter(|&id| {
            self.context.assets.is_scanned() && caffeine_scene::is_asset_missing(&catalog, id)
        });
        match id.map(|id| (id, catalog.get_available_record(id), BuiltinMesh::from_id(id))) {
            None => draw_reference_button(gui, row, Icon::CircleDashed, "None", theme::DIM),
            Some((_, _, Some(shape))) => {
                draw_reference_button(gui, row, Icon::Box, shape.name(), theme::TEXT)
            }
            Some((id, Some(record), _)) => {
                draw_reference_button(
                    gui,
                    row,
                    get_asset_icon(record.kind),
                    record.path.name(),
                    theme::TEXT,
                );
                gui.draw_tooltip(record.path.as_str());
                if let Some(preview) = self.context.previews.request_thumbnail(
                    gui,
                    &mut self.context.assets,
                    id,
                    record.kind,
                ) {
                    let area = gui.item_rect();
                    let inset = gui.px(2.0);
                    let square = Rect2D::from_corners(
                        area.min().add_scalar(inset),
                        area.min().add_scalar(area.height - inset),
                    );
                    gui.draw_rounded_rect(square, theme::FIELD, true);
                    preview.draw(gui, square);
                }
            }
            Some((id, ..)) if missing.is_some() => {
                let name =
                    catalog.record(id).map_or(id.to_string(), |record| record.path.name().into());
                draw_reference_button(
                    gui,
                    row,
                    Icon::AlertTriangle,
                    &format!("Missing: {name}"),
                    theme::ERROR,
                );
            }
            Some(_) => draw_reference_button(gui, row, Icon::Image, "From the model", theme::TEXT),
        }
        let dropped = drag::accept_asset_drop(gui, accepts).map(Value::Asset);
        let shapes = BuiltinMesh::ALL.into_iter().filter(|_| accepts(AssetType::Mesh));
        let shapes = shapes.map(|shape| PickerCandidate {
            icon: Icon::Box,
            title: shape.name().into(),
            value: Value::Asset(shape.id()),
        });
        let chosen = self.picker.draw_popup(gui, "choose", || {
            create_none_candidate(kind)
                .into_iter()
                .chain(shapes)
                .chain(list_asset_candidates(&catalog, accepts))
        });

        if let Some(missing) = missing {
            if gui.draw_button_with_width("Relink…", -f32::MIN_POSITIVE) {
                gui.open_popup("relink");
            }
            gui.draw_tooltip("Choose the file that replaces the missing one, for everything in the project that uses it");
            let replacement =
                self.picker.draw_popup(gui, "relink", || list_asset_candidates(&catalog, accepts));
            if let Some(record) = replacement
                .as_ref()
                .and_then(parse_id)
                .and_then(|id| catalog.get_available_record(id))
            {
                let relinked = self.context.change_files(
                    &format!("Relink to {}", record.path.name()),
                    FileChange::new_relink(missing, record),
                );
                self.context.log.ok_or_log(relinked);
            }
        }
        dropped.or(chosen).map(|chosen| *value = chosen).is_some()
    }

    /// Returns the valid names if `row` is an animator's clip or the mesh part of a loaded model.
    pub(super) fn list_name_options(&self, row: FieldRow) -> Option<Vec<String>> {
        Some(match row.path {
            "MeshRenderer.meshPart" => {
                let model = self
                    .context
                    .previews
                    .get_model_metadata(self.entity.get::<MeshRenderer>()?.mesh?)?;
                model.mesh.parts.iter().map(|part| part.name.clone()).collect()
            }
            "SpriteAnimator.clip" => self
                .entity
                .get::<SpriteAnimator>()?
                .clips
                .iter()
                .map(|clip| clip.name.clone())
                .collect(),
            _ => return None,
        })
    }
}

fn parse_id<T: caffeine_ecs::Field>(value: &Value) -> Option<T> {
    T::from_value(value).ok()
}

fn create_none_candidate(kind: &Kind) -> Option<PickerCandidate> {
    matches!(kind, Kind::Optional(_)).then(|| PickerCandidate {
        icon: Icon::CircleDashed,
        title: "None".into(),
        value: Value::None,
    })
}

fn list_asset_candidates(
    catalog: &Catalog,
    accepts: impl Fn(AssetType) -> bool,
) -> impl Iterator<Item = PickerCandidate> {
    catalog.entries().filter(move |entry| accepts(entry.kind)).filter_map(|entry| {
        let title = format!("{}  ({})", entry.path.name(), entry.path.parent().unwrap_or_default());
        Some(PickerCandidate {
            icon: get_asset_icon(entry.kind),
            title,
            value: Value::Asset(entry.id?),
        })
    })
}

/// Draws a button that is styled as a field and opens the "choose" popup.
fn draw_reference_button(gui: &Gui, row: FieldRow, icon: Icon, text: &str, color: Rgba) {
    let fill = gui.push_style_color(StyleColor::Button, theme::FIELD);
    if gui.button_with_size("##slot", [-f32::MIN_POSITIVE, 0.0]) {
        gui.open_popup("choose");
    }
    fill.end();
    gui.mark(row.path);
    let area = gui.item_rect();
    gui.draw_row_content(icon, text, area, false, color);
    gui.mark(format_args!("slot:{text}"));
}
