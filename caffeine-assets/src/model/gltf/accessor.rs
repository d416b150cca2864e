//! Bounds-checked reading of glTF accessors, including strided, normalised and sparse ones.

use gltf::json::{self, Index, accessor::ComponentType};

use super::document::{GltfDocument, get_valid_value, to_usize};
use crate::{diagnostic::FormatError, model::ModelImport};

/// An accessor with validated byte ranges. It is read without copying, since many primitives may
/// each use a small part of one.
pub(super) struct Accessor<'a> {
    pub(super) count: usize,
    pub(super) component_count: usize,
    /// Without a buffer view, every element is zero.
    dense: Option<AccessorElements<'a>>,
    /// The indices of the replaced elements, in ascending order, and their values.
    sparse: Option<[AccessorElements<'a>; 2]>,
    is_normalized: bool,
}

struct AccessorElements<'a> {
    bytes: &'a [u8],
    count: usize,
    stride: usize,
    component_type: ComponentType,
}

impl<'a> Accessor<'a> {
    pub(super) fn new(
        document: &'a GltfDocument,
        import: &mut ModelImport,
        index: Index<json::Accessor>,
    ) -> Result<Self, FormatError> {
        let accessor = document.get("accessor", index)?;
        let create_error =
            |cause| FormatError::at(format_args!("accessor {}", index.value()), cause);
        let invalid_type_error = || create_error("invalid type or component type");
        let component_type =
            get_valid_value(&accessor.component_type).ok_or_else(invalid_type_error)?.0;
        let component_count =
            get_valid_value(&accessor.type_).ok_or_else(invalid_type_error)?.multiplicity();
        let mut read_elements =
            |view, offset, count: usize, component_type: ComponentType, component_count: usize| {
                let (bytes, stride) = document.read_buffer_view(import, view)?;
                let length = component_type.size() * component_count;
                let stride = stride.unwrap_or(length);
                let end = |last: usize| last.saturating_mul(stride).saturating_add(length);
                let end = count.checked_sub(1).map_or(0, end);
                let bytes = bytes.get(offset..).and_then(|rest: &[u8]| rest.get(..end));
                let bytes =
                    bytes.ok_or_else(|| create_error("the byte range exceeds the buffer view"))?;
                Ok::<_, FormatError>(AccessorElements { bytes, count, stride, component_type })
            };
        let count = to_usize(accessor.count);
        let offset = accessor.byte_offset.map_or(0, to_usize);
        let dense = accessor
            .buffer_view
            .map(|view| read_elements(view, offset, count, component_type, component_count));
        let sparse = accessor.sparse.as_ref().map(|sparse| {
            let count = to_usize(sparse.count);
            let indices = &sparse.indices;
            let values = &sparse.values;
            let index_type =
                get_valid_value(&indices.component_type).ok_or_else(invalid_type_error)?.0;
            Ok::<_, FormatError>([
                read_elements(
                    indices.buffer_view,
                    to_usize(indices.byte_offset),
                    count,
                    index_type,
                    1,
                )?,
                read_elements(
                    values.buffer_view,
                    to_usize(values.byte_offset),
                    count,
                    component_type,
                    component_count,
                )?,
            ])
        });
        let is_normalized = accessor.normalized;
        Ok(Self {
            count,
            component_count,
            dense: dense.transpose()?,
            sparse: sparse.transpose()?,
            is_normalized,
        })
    }

    pub(super) fn open_optional(
        document: &'a GltfDocument,
        import: &mut ModelImport,
        index: Option<Index<json::Accessor>>,
    ) -> Result<Option<Self>, FormatError> {
        index.map(|index| Self::new(document, import, index)).transpose()
    }

    /// Reads element `index` as a vertex index. `index` must be less than `count`.
    pub(super) fn read_index(&self, index: usize) -> usize {
        self.find_element(index)
            .map_or(0, |(elements, index)| elements.read_component(index, 0) as usize)
    }

    /// Returns the first `N` components of element `index`. Missing components are 1, as for a
    /// colour's alpha. Returns `None` if `index` is out of range or a component is not finite.
    pub(super) fn get<const N: usize>(&self, index: usize) -> Option<[f32; N]> {
        if index >= self.count {
            return None;
        }
        let element = self.find_element(index);
        let numbers = std::array::from_fn(|component| {
            if component >= self.component_count {
                return 1.0;
            }
            let Some((elements, index)) = element else { return 0.0 };
            let number = elements.read_component(index, component);
            let divisor = elements.get_normalization_divisor().filter(|_| self.is_normalized);
            divisor.map_or(number, |divisor| (number / divisor).max(-1.0)) as f32
        });
        numbers.iter().all(|number| number.is_finite()).then_some(numbers)
    }

    fn find_element(&self, index: usize) -> Option<(&AccessorElements<'a>, usize)> {
        if let Some([indices, values]) = &self.sparse {
            let mut range = 0..indices.count;
            while !range.is_empty() {
                let middle = range.start.midpoint(range.end);
                match (indices.read_component(middle, 0) as usize).cmp(&index) {
                    std::cmp::Ordering::Less => range.start = middle + 1,
                    std::cmp::Ordering::Equal => return Some((values, middle)),
                    std::cmp::Ordering::Greater => range.end = middle,
                }
            }
        }
        self.dense.as_ref().map(|dense| (dense, index))
    }
}

impl AccessorElements<'_> {
    fn read_component(&self, index: usize, component: usize) -> f64 {
        let bytes = &self.bytes[index * self.stride + component * self.component_type.size()..];
        match self.component_type {
            ComponentType::I8 => bytes[0].cast_signed().into(),
            ComponentType::U8 => bytes[0].into(),
            ComponentType::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
            ComponentType::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            ComponentType::U32 => {
                u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into()
            }
            ComponentType::F32 => {
                f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into()
            }
        }
    }

    /// Returns the integer value that maps to 1.0 in a normalised accessor.
    fn get_normalization_divisor(&self) -> Option<f64> {
        match self.component_type {
            ComponentType::I8 => Some(i8::MAX.into()),
            ComponentType::U8 => Some(u8::MAX.into()),
            ComponentType::I16 => Some(i16::MAX.into()),
            ComponentType::U16 => Some(u16::MAX.into()),
            ComponentType::U32 | ComponentType::F32 => None,
        }
    }
}
