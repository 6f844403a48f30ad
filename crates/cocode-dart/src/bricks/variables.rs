//! A brick's variables, and the values that they take.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::template::printed;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VariableKind {
    #[default]
    String,
    Number,
    Boolean,
    /// One of `values`.
    Enum,
    /// Some of `values`.
    Array,
    List,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Variable {
    #[serde(skip)]
    pub name: String,
    #[serde(rename = "type")]
    pub kind: VariableKind,
    prompt: Option<String>,
    pub(super) default: Option<Value>,
    defaults: Option<Value>,
    values: Vec<Value>,
    separator: Option<String>,
}

impl Variable {
    pub fn question(&self) -> &str {
        self.prompt.as_deref().unwrap_or(&self.name)
    }

    pub fn choices(&self) -> Vec<String> {
        match self.kind {
            VariableKind::Boolean => vec!["yes".into(), "no".into()],
            _ => self.values.iter().map(printed).collect(),
        }
    }

    /// Its value when none is given, as one would type it.
    pub fn default_text(&self) -> Option<String> {
        match (self.defaults.as_ref().or(self.default.as_ref()), self.kind) {
            (Some(Value::Bool(true)), VariableKind::Boolean) => Some("yes".into()),
            (Some(Value::Bool(false)) | None, VariableKind::Boolean) => Some("no".into()),
            (Some(Value::Array(items)), VariableKind::Array | VariableKind::List) => {
                Some(items.iter().map(printed).collect::<Vec<_>>().join(self.separator()))
            }
            (Some(value @ (Value::Array(_) | Value::Object(_))), _) => Some(value.to_string()),
            (default, _) => default.map(printed),
        }
    }

    pub fn separator(&self) -> &str {
        self.separator.as_deref().filter(|text| !text.is_empty()).unwrap_or(",")
    }

    /// Text is read as its kind says. What JSON gave a type already is only checked.
    pub(super) fn read(&self, given: &Value) -> Result<Value, String> {
        let wrong =
            |wanted: &str| format!("{} takes {wanted}, not `{}`", self.name, printed(given));
        let text = printed(given);
        let decoded = given.as_str().and_then(|text| serde_json::from_str(text).ok());
        let decoded: Value = decoded.unwrap_or_else(|| given.clone());
        let choice = |text: &str| {
            let choices = self.choices();
            let exact = choices.iter().find(|choice| *choice == text);
            let found = exact.or(choices.iter().find(|choice| choice.eq_ignore_ascii_case(text)));
            found.map(|choice| Value::from(&**choice)).ok_or_else(|| wrong(&choices.join(" or ")))
        };
        match (self.kind, decoded) {
            // Bricks pass lists and switches in strings. A version such as 1.10 must stay text.
            (
                VariableKind::String,
                value @ (Value::Array(_) | Value::Object(_) | Value::Bool(_)),
            ) => Ok(value),
            (VariableKind::String, _) => Ok(given.clone()),
            (VariableKind::Number, value) => {
                value.is_number().then_some(value).ok_or_else(|| wrong("a number"))
            }
            (VariableKind::Boolean, _) => match text.trim().to_lowercase().as_str() {
                "true" | "yes" | "y" => Ok(true.into()),
                "false" | "no" | "n" => Ok(false.into()),
                _ => Err(wrong("true or false")),
            },
            (VariableKind::Enum, _) => choice(text.trim()),
            (VariableKind::List, list @ Value::Array(_)) => Ok(list),
            (VariableKind::Array, Value::Array(items)) => {
                items.iter().map(|item| choice(&printed(item))).collect()
            }
            (kind @ (VariableKind::Array | VariableKind::List), _) => {
                let items =
                    text.split(self.separator()).map(str::trim).filter(|item| !item.is_empty());
                items
                    .map(
                        |item| {
                            if kind == VariableKind::List { Ok(item.into()) } else { choice(item) }
                        },
                    )
                    .collect()
            }
        }
    }
}

/// `vars` in their order, as a map or as the list of names that old bricks have.
pub(super) fn in_order<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Variable>, D::Error> {
    struct Variables;

    impl<'de> Visitor<'de> for Variables {
        type Value = Vec<Variable>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("variables by name")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut names: A) -> Result<Self::Value, A::Error> {
            let named = |name| Variable { name, ..Variable::default() };
            std::iter::from_fn(|| names.next_element().transpose())
                .map(|name| name.map(named))
                .collect()
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let named = |(name, variable)| Variable { name, ..variable };
            std::iter::from_fn(|| map.next_entry().transpose())
                .map(|entry| entry.map(named))
                .collect()
        }
    }

    input.deserialize_any(Variables)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_is_read_as_the_kind_says() {
        for (kind, text, expected) in [
            (VariableKind::String, "1.10", Some(json!("1.10"))),
            (VariableKind::String, r#"[{"a": 1}]"#, Some(json!([{"a": 1}]))),
            (VariableKind::Number, "4.5", Some(json!(4.5))),
            (VariableKind::Number, "four", None),
            (VariableKind::Boolean, "Yes", Some(json!(true))),
            (VariableKind::Boolean, "maybe", None),
            (VariableKind::Enum, "DEV", Some(json!("dev"))),
            (VariableKind::Enum, "test", None),
            (VariableKind::Array, "prod, dev", Some(json!(["prod", "dev"]))),
            (VariableKind::Array, r#"["test"]"#, None),
            (VariableKind::List, "a b,c", Some(json!(["a b", "c"]))),
            (VariableKind::List, "", Some(json!([]))),
        ] {
            let variable =
                Variable { kind, values: vec!["dev".into(), "prod".into()], ..<_>::default() };
            assert_eq!(variable.read(&text.into()).ok(), expected, "{text}");
        }
    }
}
