//! Compares the selected entities to find their common components and mixed field values.

use std::collections::HashSet;

use caffeine_ecs::{Component, ComponentInfo, Value, World};
use caffeine_render::TileMap;

use crate::{context::EditorContext, document::selection::Selection};

/// The cached comparison. It visits every selected entity, so it is recomputed only after a change.
#[derive(Default)]
pub(super) struct SelectionComparison {
    cache_key: Option<(Selection, u64)>,
    /// The components that at least one selected entity lacks.
    missing_components: HashSet<&'static str>,
    /// The paths of the fields and vector elements whose values differ.
    mixed_paths: HashSet<String>,
}

impl SelectionComparison {
    pub(super) fn update(&mut self, world: &World, context: &EditorContext) {
        let selection = &context.selection;
        if self.cache_key.as_ref().is_some_and(|(last, edit_count)| {
            last.ptr_eq(selection) && *edit_count == context.document.edit_count
        }) {
            return;
        }
        *self = Self {
            cache_key: Some((selection.clone(), context.document.edit_count)),
            ..Self::default()
        };
        if selection.len() > 1 {
            for info in context.registry.components() {
                self.compare_component(world, selection, info);
            }
        }
    }

    pub(super) fn is_common_component(&self, component: &str) -> bool {
        !self.missing_components.contains(component)
    }

    pub(super) fn is_mixed(&self, path: &str) -> bool {
        self.mixed_paths.contains(path)
    }

    fn compare_component(&mut self, world: &World, selection: &Selection, info: &ComponentInfo) {
        if selection.entities(world).any(|entity| info.get(entity).is_none()) {
            return self.missing_components.extend([info.name]);
        }
        // Comparing tile maps would visit every cell.
        if info.name == TileMap::NAME {
            return;
        }
        let mut records = selection.entities(world).rev().filter_map(|entity| info.get(entity));
        let Some(first) = records.next() else { return };
        // For each field: its value in the first entity, and which elements differ in any other.
        let mut fields: Vec<(Value, [bool; 4])> =
            (0..info.fields.len()).map(|index| (first.get(index), [false; 4])).collect();
        for record in records {
            for (index, (first, differs)) in fields.iter_mut().enumerate() {
                match (&*first, record.get(index)) {
                    (Value::Vector(first), Value::Vector(other)) => {
                        (first.iter().zip(&other[..]).zip(differs))
                            .for_each(|((a, b), differs)| *differs |= a != b)
                    }
                    (first, other) if *first != other => *differs = [true; 4],
                    _ => {}
                }
            }
        }
        for (field, (_, differs)) in info.fields.iter().zip(fields) {
            for element_index in (0..4).filter(|&element_index| differs[element_index]) {
                self.mixed_paths.extend([
                    format!("{}.{}", info.name, field.name),
                    format!("{}.{}[{element_index}]", info.name, field.name),
                ]);
            }
        }
    }
}
