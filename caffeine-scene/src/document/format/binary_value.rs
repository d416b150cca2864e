//! Encodes and decodes a [`Value`] with bincode: a type tag, then the payload. Keys are indices
//! into the file's name table.

use bincode::{
    BorrowDecode, Encode,
    config::{self, Configuration},
    de::{DecoderImpl, read::SliceReader},
    error::DecodeError,
};
use caffeine_assets::FormatError;
use caffeine_ecs::{AssetId, EntityId, Key, Value, Vector};
use foldhash::{HashMap, HashSet};

use super::limits::check_key_count;

const MAX_DEPTH: usize = 128;
/// Bounds memory use: each use of a name takes 1 or 2 bytes in the file, but a full copy in memory.
const MAX_NAME_BYTES: usize = 1024;
const DUPLICATE_KEY: CorruptData = CorruptData("duplicate key name");

mod tag {
    pub(super) const NONE: u8 = 0;
    pub(super) const BOOL: u8 = 1;
    pub(super) const INT: u8 = 2;
    pub(super) const FLOAT: u8 = 3;
    pub(super) const DOUBLE: u8 = 4;
    pub(super) const VECTOR: u8 = 5;
    pub(super) const TEXT: u8 = 6;
    pub(super) const ENTITY: u8 = 7;
    pub(super) const ASSET: u8 = 8;
    pub(super) const LIST: u8 = 9;
    pub(super) const MAP: u8 = 10;
    pub(super) const BLOB: u8 = 11;
}

#[derive(Default)]
pub(super) struct ValueEncoder {
    pub(super) bytes: Vec<u8>,
    pub(super) names: Vec<Key>,
    name_indices: HashMap<Key, usize>,
}

impl ValueEncoder {
    #[inline]
    pub(super) fn encode_item(&mut self, item: impl Encode) {
        bincode::encode_into_std_write(item, &mut self.bytes, config::standard())
            .expect("encoding into a Vec cannot fail");
    }

    pub(super) fn encode_components(
        &mut self,
        components: &[(Key, Value)],
    ) -> Result<(), FormatError> {
        check_key_count(components.len())?;
        self.encode_entries(components, 0)
    }

    fn encode_entries(
        &mut self,
        entries: &[(Key, Value)],
        depth: usize,
    ) -> Result<(), FormatError> {
        self.encode_item(entries.len());
        for (key, value) in entries {
            let name_index =
                self.name_indices.get(key).copied().map_or_else(|| self.add_name(key), Ok)?;
            self.encode_item(name_index);
            self.encode_value(value, depth)?;
        }
        Ok(())
    }

    fn add_name(&mut self, name: &Key) -> Result<usize, FormatError> {
        check_name_length(name)?;
        self.name_indices.insert(name.clone(), self.names.len());
        self.names.push(name.clone());
        Ok(self.names.len() - 1)
    }

    fn encode_value(&mut self, value: &Value, depth: usize) -> Result<(), FormatError> {
        match value {
            _ if depth > MAX_DEPTH => {
                return Err(FormatError::new(format_args!(
                    "a value is nested past the limit of {MAX_DEPTH} levels"
                )));
            }
            Value::None => self.encode_item(tag::NONE),
            Value::Bool(flag) => self.encode_item((tag::BOOL, flag)),
            Value::Int(number) => self.encode_item((tag::INT, number)),
            Value::Float(number) => self.encode_item((tag::FLOAT, number)),
            Value::Double(number) => self.encode_item((tag::DOUBLE, number)),
            Value::Vector(numbers) => self.encode_item((tag::VECTOR, &numbers[..])),
            Value::Text(text) => self.encode_item((tag::TEXT, text)),
            Value::Entity(id) => self.encode_item((tag::ENTITY, id.to_bits().to_be_bytes())),
            Value::Asset(id) => self.encode_item((tag::ASSET, id.to_bits().to_be_bytes())),
            Value::Blob(bytes) => self.encode_item((tag::BLOB, bytes)),
            Value::List(items) => {
                self.encode_item((tag::LIST, items.len()));
                items.iter().try_for_each(|item| self.encode_value(item, depth + 1))?;
            }
            Value::Map(entries) => {
                self.encode_item(tag::MAP);
                self.encode_entries(entries, depth + 1)?;
            }
        }
        Ok(())
    }
}

/// Allocates only for data that it has read, never for a length that the file declares.
pub(super) struct ValueDecoder<'b> {
    source: DecoderImpl<SliceReader<'b>, Configuration, ()>,
    /// Each name, with the `maps_read` value of the last map that used it, to detect duplicate
    /// keys.
    names: Vec<(Key, u64)>,
    maps_read: u64,
    /// The name indices of the keys read so far in the maps that are still being decoded.
    open_keys: Vec<usize>,
}

impl<'b> ValueDecoder<'b> {
    pub(super) fn new(bytes: &'b [u8]) -> Self {
        Self {
            source: DecoderImpl::new(SliceReader::new(bytes), config::standard(), ()),
            names: Vec::new(),
            maps_read: 0,
            open_keys: Vec::new(),
        }
    }

    pub(super) fn read_names(&mut self, intern: impl Fn(&str) -> Key) -> Result<(), FormatError> {
        let mut seen = HashSet::default();
        for _ in 0..self.decode_item::<usize>()? {
            let name: &str = self.decode_item()?;
            check_name_length(name)?;
            seen.insert(name).then_some(()).ok_or(DUPLICATE_KEY)?;
            self.names.push((intern(name), 0));
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn decode_item<T: BorrowDecode<'b, ()>>(&mut self) -> Result<T, CorruptData> {
        T::borrow_decode(&mut self.source).map_err(CorruptData::from)
    }

    #[inline]
    pub(super) fn decode_entity_id(&mut self) -> Result<EntityId, CorruptData> {
        Ok(EntityId::from_bits(u64::from_be_bytes(self.decode_item()?)))
    }

    #[inline]
    pub(super) fn decode_asset_id(&mut self) -> Result<AssetId, CorruptData> {
        Ok(AssetId::from_bits(u128::from_be_bytes(self.decode_item()?)))
    }

    /// Decodes one entity's components into `components`, replacing its content.
    #[inline]
    pub(super) fn decode_components(
        &mut self,
        components: &mut Vec<(Key, Value)>,
    ) -> Result<(), FormatError> {
        let count = self.decode_item()?;
        check_key_count(count)?;
        Ok(self.decode_entries(components, count, 0)?)
    }

    #[inline]
    fn decode_entries(
        &mut self,
        entries: &mut Vec<(Key, Value)>,
        count: usize,
        depth: usize,
    ) -> Result<(), CorruptData> {
        entries.truncate(count);
        for index in 0..count {
            let name_index: usize = self.decode_item()?;
            let key = self
                .names
                .get(name_index)
                .ok_or(CorruptData("a key index is outside the name table"))?
                .0
                .clone();
            self.open_keys.push(name_index);
            if index == entries.len() {
                entries.push((key, Value::None));
            } else {
                entries[index].0 = key;
            }
            self.decode_value(&mut entries[index].1, depth)?;
        }
        self.maps_read += 1;
        for name_index in self.open_keys.drain(self.open_keys.len() - count..) {
            if std::mem::replace(&mut self.names[name_index].1, self.maps_read) == self.maps_read {
                return Err(DUPLICATE_KEY);
            }
        }
        Ok(())
    }

    /// Decodes into `value` in place, so that an entity's maps reuse the previous entity's
    /// allocations.
    #[inline]
    fn decode_value(&mut self, value: &mut Value, depth: usize) -> Result<(), CorruptData> {
        *value = match self.decode_item()? {
            _ if depth > MAX_DEPTH => {
                return Err(CorruptData("a value is past the limit of nesting depth"));
            }
            tag::NONE => Value::None,
            tag::BOOL => Value::Bool(self.decode_item()?),
            tag::INT => Value::Int(self.decode_item()?),
            tag::FLOAT => Value::Float(self.decode_item()?),
            tag::DOUBLE => Value::Double(self.decode_item()?),
            tag::TEXT => Value::Text(self.decode_item::<&str>()?.to_owned()),
            tag::ENTITY => Value::Entity(self.decode_entity_id()?),
            tag::ASSET => Value::Asset(self.decode_asset_id()?),
            tag::BLOB => Value::Blob(self.decode_item::<&[u8]>()?.to_owned()),
            tag::VECTOR => {
                let mut numbers = Vector::default();
                for _ in 0..self.decode_item::<u8>()? {
                    numbers
                        .push(self.decode_item()?)
                        .then_some(())
                        .ok_or(CorruptData("a vector has too many elements"))?;
                }
                Value::Vector(numbers)
            }
            tag::LIST => self.decode_list(depth)?,
            tag::MAP => return self.decode_map(value, depth),
            _ => return Err(CorruptData("unknown value type tag")),
        };
        Ok(())
    }

    #[inline(never)]
    fn decode_list(&mut self, depth: usize) -> Result<Value, CorruptData> {
        let mut items = Vec::new();
        for index in 0..self.decode_item()? {
            items.push(Value::None);
            self.decode_value(&mut items[index], depth + 1)?;
        }
        Ok(Value::List(items))
    }

    #[inline(never)]
    fn decode_map(&mut self, value: &mut Value, depth: usize) -> Result<(), CorruptData> {
        let mut entries =
            if let Value::Map(entries) = std::mem::take(value) { entries } else { Vec::new() };
        let count = self.decode_item()?;
        self.decode_entries(&mut entries, count, depth + 1)?;
        *value = Value::Map(entries);
        Ok(())
    }
}

fn check_name_length(name: &str) -> Result<(), FormatError> {
    (name.len() <= MAX_NAME_BYTES).then_some(()).ok_or_else(|| {
        FormatError::new(format_args!(
            "the key \"{name:.20}…\" is past the limit of {MAX_NAME_BYTES} bytes"
        ))
    })
}

/// A decoding error in content that passed its checksum.
pub(super) struct CorruptData(pub(super) &'static str);

impl From<DecodeError> for CorruptData {
    #[cold]
    fn from(error: DecodeError) -> Self {
        Self(if matches!(error, DecodeError::UnexpectedEnd { .. }) {
            "unexpected end of data"
        } else {
            "invalid integer or UTF-8 encoding"
        })
    }
}

impl From<CorruptData> for FormatError {
    fn from(CorruptData(reason): CorruptData) -> Self {
        Self::new(format_args!("corrupt scene data: {reason}"))
    }
}
