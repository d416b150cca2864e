use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

/// An entity's persistent identity: 64 random bits, written as 16 hex digits.
///
/// It survives saving, undo and merging, so it is also how components refer to entities.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntityId(u64);

impl EntityId {
    /// The scene itself, which every world has. Its components are the scene's settings. It is not
    /// counted, queried or drawn, and it cannot be moved or despawned.
    pub const SCENE: Self = Self(0x5ce7_e5ce_7e00_c0fe);

    /// The id with these bits.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The id's bits.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The id's 16 hex digits, without the cost of a formatter.
    #[inline]
    pub fn to_hex(self) -> [u8; 16] {
        std::array::from_fn(|i| b"0123456789abcdef"[(self.0 >> (60 - 4 * i)) as usize & 15])
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for EntityId {
    type Err = ParseIdError;

    fn from_str(text: &str) -> Result<Self, ParseIdError> {
        let bits = u64::from_str_radix(text, 16).ok();
        let bits = bits.filter(|_| text.len() == 16 && !text.starts_with('+'));
        bits.map(Self).ok_or_else(|| ParseIdError::new(text, "an entity", 16))
    }
}

/// An asset's persistent identity: 128 random bits, written as 32 hex digits.
///
/// It stays with the file when the file is edited, renamed or moved.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AssetId(uuid::Uuid);

impl AssetId {
    /// The upper half of a procedural id. It lacks the version digit that a random one has.
    const PROCEDURAL: u128 = 0xcaff_e14e_c0de_0000;

    /// A new id that no other asset has.
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4())
    }

    /// A new id for a mesh that code makes, and that no file holds. A scene is saved without the
    /// `MeshRenderer`s that use one.
    pub fn procedural() -> Self {
        Self::from_bits(Self::PROCEDURAL << 64 | Self::random().to_bits() & u128::from(u64::MAX))
    }

    /// Whether it came from [`procedural`](Self::procedural).
    #[inline]
    pub fn is_procedural(self) -> bool {
        self.to_bits() >> 64 == Self::PROCEDURAL
    }

    /// The id with these bits.
    pub const fn from_bits(bits: u128) -> Self {
        Self(uuid::Uuid::from_u128(bits))
    }

    /// The id's bits.
    pub const fn to_bits(self) -> u128 {
        self.0.as_u128()
    }
}

impl fmt::Display for AssetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.simple().fmt(f)
    }
}

impl FromStr for AssetId {
    type Err = ParseIdError;

    fn from_str(text: &str) -> Result<Self, ParseIdError> {
        uuid::Uuid::try_parse(text).map(Self).map_err(|_| ParseIdError::new(text, "an asset", 32))
    }
}

/// Text that is not an id.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{text:?} is not {kind} id, which is {digits} hex digits")]
pub struct ParseIdError {
    text: String,
    kind: &'static str,
    digits: u8,
}

impl ParseIdError {
    fn new(text: &str, kind: &'static str, digits: u8) -> Self {
        Self { text: text.chars().take(60).collect(), kind, digits }
    }
}

macro_rules! written_as_text {
    ($($id:ty),*) => {$(
        impl fmt::Debug for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl Serialize for $id {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $id {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
            }
        }
    )*};
}
written_as_text!(EntityId, AssetId);
