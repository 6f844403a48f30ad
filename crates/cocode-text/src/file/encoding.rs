//! How text is stored as bytes.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    charset: &'static encoding_rs::Encoding,
    /// Whether the file starts with a byte order mark. The buffer never holds it.
    pub bom: bool,
}

impl Default for Encoding {
    fn default() -> Self {
        Self { charset: UTF_8, bom: false }
    }
}

impl Encoding {
    pub const NAMES: [&str; 14] = [
        "UTF-8",
        "EUC-KR",
        "UTF-16LE",
        "UTF-16BE",
        "windows-1252",
        "windows-1250",
        "windows-1251",
        "ISO-8859-2",
        "ISO-8859-15",
        "KOI8-R",
        "Shift_JIS",
        "EUC-JP",
        "GB18030",
        "Big5",
    ];

    pub fn named(name: &str) -> Option<Self> {
        let charset = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes())?;
        Some(Self { charset, bom: false })
    }

    pub fn name(self) -> &'static str {
        self.charset.name()
    }

    pub(super) fn is_utf8(self) -> bool {
        self.charset == UTF_8
    }

    /// Gives nothing unless saving the text would write the same bytes again.
    pub fn decode(self, bytes: &[u8]) -> Option<String> {
        let text = self.charset.decode_without_bom_handling_and_without_replacement(bytes)?;
        (self.encode(&text).ok()? == bytes).then(|| text.into_owned())
    }

    /// Fails with the first character that this encoding lacks.
    pub(super) fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        if self.charset == UTF_16LE {
            return Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        }
        if self.charset == UTF_16BE {
            return Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        let lacks = |c: &char| self.charset.encode(c.encode_utf8(&mut [0; 4])).2;
        match self.charset.encode(text) {
            (bytes, _, false) => Ok(bytes.into_owned()),
            _ => Err(text.chars().find(lacks).unwrap_or(char::REPLACEMENT_CHARACTER)),
        }
    }
}
