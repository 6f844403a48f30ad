//! What a path holds at one moment.

use std::fmt;
use std::io::{self, Read, Write};

use serde::de::{self, Unexpected};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The BLAKE3 hash of a file's bytes, or of a link's target.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hash([u8; 32]);

impl Hash {
    pub fn of(bytes: &[u8]) -> Self {
        blake3::hash(bytes).into()
    }

    /// Random digits defeat branch prediction, and a history holds a great many, so none is used.
    pub(crate) fn from_hex(hex: &[u8]) -> Option<Self> {
        let hex: &[u8; 64] = hex.try_into().ok()?;
        let is_hex = hex.iter().fold(true, |all, digit| all & digit.is_ascii_hexdigit());
        let value = |digit: u8| (digit & 0xf) + 9 * (digit >> 6);
        let byte = |index: usize| value(hex[2 * index]) << 4 | value(hex[2 * index + 1]);
        is_hex.then(|| Self(std::array::from_fn(byte)))
    }

    fn with_hex<T>(self, read: impl FnOnce(&str) -> T) -> T {
        let digit = |value: u8| value + if value < 10 { b'0' } else { b'a' - 10 };
        let pairs = self.0.map(|byte| [digit(byte >> 4), digit(byte & 0xf)]);
        read(str::from_utf8(pairs.as_flattened()).expect("the digits are ASCII"))
    }

    pub(crate) fn to_bytes(self) -> [u8; 32] {
        self.0
    }
}

pub(crate) fn copy_hashing(from: &mut dyn Read, to: &mut dyn Write) -> io::Result<Hash> {
    let mut hasher = blake3::Hasher::new();
    let mut buffer = [0; 16 * 1024];
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Ok(hasher.finalize().into()),
            Ok(length) => {
                to.write_all(&buffer[..length]).map(|()| hasher.update(&buffer[..length]))?
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };
    }
}

impl From<blake3::Hash> for Hash {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.into())
    }
}

impl Serialize for Hash {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        self.with_hex(|hex| output.serialize_str(hex))
    }
}

impl<'de> Deserialize<'de> for Hash {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_str(HexVisitor)
    }
}

struct HexVisitor;

impl de::Visitor<'_> for HexVisitor {
    type Value = Hash;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("64 hexadecimal digits")
    }

    fn visit_str<E: de::Error>(self, hex: &str) -> Result<Hash, E> {
        Hash::from_hex(hex.as_bytes()).ok_or_else(|| E::invalid_value(Unexpected::Str(hex), &self))
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_hex(|hex| f.write_str(hex))
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_string()[..8])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    File,
    Symlink,
}

/// A file or link. An absent one is `None` wherever this is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub hash: Hash,
    pub kind: Kind,
    /// Unix permission bits; on Windows only whether it is writable. Always [`LINK_MODE`] for a link.
    pub mode: u32,
}

/// Whether two sides hold the same thing, whatever their modes.
pub(crate) fn same_content(a: Option<Entry>, b: Option<Entry>) -> bool {
    a.map(|a| (a.hash, a.kind)) == b.map(|b| (b.hash, b.kind))
}

pub const FOLDER_MODE: u32 = 0o755;
pub const LINK_MODE: u32 = 0o777;
