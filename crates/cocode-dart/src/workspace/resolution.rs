//! Where pub has found each package.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;
use url::Url;

pub const PACKAGE_CONFIG: &str = ".dart_tool/package_config.json";

/// Each package's `lib`.
#[derive(Default)]
pub struct Resolution(HashMap<String, Url>);

impl Resolution {
    /// `text` is that of the [`PACKAGE_CONFIG`] at `file`.
    pub fn parse(text: &str, file: &Path) -> Self {
        let config: Value = serde_json::from_str(text).unwrap_or_default();
        let entry = |package: &Value| {
            let mut folder = Url::from_file_path(file).ok()?;
            for field in ["rootUri", "packageUri"] {
                let step = package[field].as_str()?.trim_end_matches('/');
                folder = folder.join(&format!("{step}/")).ok()?;
            }
            Some((package["name"].as_str()?.to_owned(), folder))
        };
        Self(config["packages"].as_array().into_iter().flatten().filter_map(entry).collect())
    }

    /// The file behind a `package:` address.
    pub fn locate(&self, address: &str) -> Option<Url> {
        let (name, path) = address.strip_prefix("package:")?.split_once('/')?;
        self.0.get(name)?.join(path).ok()
    }
}
