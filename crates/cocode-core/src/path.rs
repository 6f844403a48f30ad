//! Workspace-relative paths, and the rules that depend on the path alone.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The folder in a workspace that holds cocode's history.
pub const STATE_DIR: &str = ".cocode";
const TEST_FOLDERS: [&str; 3] = ["test", "integration_test", "widgetbook"];

/// A path below the workspace root, with `/` between names and no `.` or `..`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct WsPath(String);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a path inside the workspace")]
pub struct InvalidPath(pub String);

impl WsPath {
    pub fn new(text: impl Into<String>) -> Result<Self, InvalidPath> {
        let text = text.into();
        if text.split('/').all(is_plain_name) { Ok(Self(text)) } else { Err(InvalidPath(text)) }
    }

    /// From a relative path as the OS spells it. Links are not followed.
    pub fn from_relative(path: &Path) -> Result<Self, InvalidPath> {
        let names = path.components().filter(|part| *part != Component::CurDir);
        Self::new(names.map(|part| encode(part.as_os_str())).collect::<Vec<_>>().join("/"))
    }

    /// The entry `name` in `folder`, where `None` is the workspace root.
    pub fn child(folder: Option<&Self>, name: &OsStr) -> Result<Self, InvalidPath> {
        match folder {
            Some(folder) => Self::new(format!("{folder}/{}", encode(name))),
            None => Self::new(encode(name)),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    pub fn os_name(&self) -> OsString {
        decode(self.name())
    }

    pub(crate) fn os_names(&self) -> impl Iterator<Item = OsString> {
        self.0.split('/').map(decode)
    }

    /// `None` for an entry of the workspace root.
    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(folder, _)| Self(folder.to_owned()))
    }

    /// The folders above this path, innermost first.
    pub fn folders(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent)
    }

    /// The part below `folder`, if this path lies strictly inside it.
    pub fn below(&self, folder: &Self) -> Option<Self> {
        let rest = self.0.strip_prefix(&folder.0)?.strip_prefix('/')?;
        Some(Self(rest.to_owned()))
    }

    pub fn join(&self, rest: &Self) -> Self {
        Self(format!("{self}/{rest}"))
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        let mut path = root.to_owned();
        path.extend(self.os_names());
        path
    }

    /// Whether this is, or lies in, a `.git` or `.cocode`. Agents never write there.
    pub fn is_reserved(&self) -> bool {
        self.0.split('/').any(is_reserved_name)
    }

    pub(crate) fn names_reserved(&self) -> bool {
        is_reserved_name(self.name())
    }

    /// Whether a folder of this name protects the files in it.
    pub fn names_test_folder(&self) -> bool {
        is_test_folder(self.name())
    }

    /// Whether a file at this path, once it exists, may only change with approval.
    pub fn in_test_folder(&self) -> bool {
        self.0.rsplit('/').skip(1).any(is_test_folder)
    }

    /// Whether this is, or lies in, a tool's output folder. History does not cover those.
    pub fn is_tool_output(&self, root: &Path) -> bool {
        std::iter::once(self.clone()).chain(self.folders()).any(|path| path.names_tool_output(root))
    }

    /// Whether a folder at exactly this path is a tool's output folder in its known place.
    pub fn names_tool_output(&self, root: &Path) -> bool {
        // Making a `pubspec.yaml` must not take existing tests out of protection.
        let beside = |names: &[&str]| {
            let path = self.under(root);
            names.iter().any(|name| path.with_file_name(name).is_file())
        };
        let inside = |names: &[&str]| self.parent().is_some_and(|up| names.contains(&up.name()));
        match self.name() {
            ".dart_tool" => true,
            "build" => !self.in_test_folder() && beside(&["pubspec.yaml"]),
            "Pods" => !self.in_test_folder() && beside(&["Podfile"]),
            ".gradle" => {
                inside(&["android"]) || beside(&["settings.gradle", "settings.gradle.kts"])
            }
            "ephemeral" => inside(&["flutter", "Flutter"]),
            _ => false,
        }
    }
}

fn is_reserved_name(name: &str) -> bool {
    name.eq_ignore_ascii_case(".git") || name.eq_ignore_ascii_case(STATE_DIR)
}

fn is_test_folder(name: &str) -> bool {
    TEST_FOLDERS.iter().any(|folder| name.eq_ignore_ascii_case(folder))
}

fn is_plain_name(name: &str) -> bool {
    let windows_reads_it_otherwise =
        cfg!(windows) && (name.contains(['\\', ':']) || name.ends_with(['.', ' ']));
    let hides_a_separator = name.chars().any(|c| escaped_byte(c).is_some_and(|byte| byte < 0x80));
    !matches!(name, "" | "." | "..")
        && !name.contains('\0')
        && !windows_reads_it_otherwise
        && !hides_a_separator
}

/// A byte of a name that is not UTF-8 is kept as this private-use character plus its value.
const BYTE_ESCAPE: u32 = 0x10_FE00;

fn escaped_byte(c: char) -> Option<u8> {
    u32::from(c).checked_sub(BYTE_ESCAPE)?.try_into().ok()
}

fn encode(name: &OsStr) -> String {
    let escape = |byte: &u8| char::from_u32(BYTE_ESCAPE + u32::from(*byte));
    let mut text = String::with_capacity(name.len());
    for chunk in name.as_encoded_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            match escaped_byte(c) {
                Some(_) => text.extend(c.to_string().as_bytes().iter().filter_map(escape)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

/// The bytes that a name or path has on disk.
pub(crate) fn raw_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match escaped_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

fn decode(name: &str) -> OsString {
    crate::os::name_from_bytes(raw_bytes(name))
}

impl TryFrom<String> for WsPath {
    type Error = InvalidPath;

    fn try_from(text: String) -> Result<Self, InvalidPath> {
        Self::new(text)
    }
}

impl std::borrow::Borrow<str> for WsPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for WsPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> WsPath {
        WsPath::new(text).unwrap()
    }

    #[test]
    fn paths_that_could_leave_the_workspace_are_refused() {
        for text in ["", "/etc/passwd", "a//b", "a/../b", "..", "./a", "a/", "a\0", "..\u{10FE2F}a"]
        {
            assert!(WsPath::new(text).is_err(), "{text:?}");
        }
    }

    #[test]
    fn protection_needs_a_test_folder_above_the_file() {
        for text in ["test/a.dart", "pkg/integration_test/x/a.png", "Test/a", "widgetbook/a"] {
            assert!(path(text).in_test_folder(), "{text}");
        }
        for text in ["test", "lib/test", "lib/a_test.dart", "tests/a.dart", "latest/a.dart"] {
            assert!(!path(text).in_test_folder(), "{text}");
        }
    }

    #[test]
    fn build_is_tool_output_only_beside_a_pubspec() {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join("pubspec.yaml"), "").unwrap();
        assert!(path("build/app/x.so").is_tool_output(root.path()));
        assert!(!path("lib/build/x.dart").is_tool_output(root.path()));
    }

    #[cfg(unix)]
    #[test]
    fn names_that_are_not_utf8_keep_their_bytes() {
        for bytes in [&b"\xc7\xd1\xb1\xdb.txt"[..], "\u{10FEC7}한".as_bytes()] {
            let name = crate::os::name_from_bytes(bytes.to_vec());
            assert_eq!(WsPath::child(None, &name).unwrap().os_name(), name);
        }
    }
}
