//! The style of each thing on screen, from TOML. Panes name a [`Role`], never a colour.

mod depth;

use std::collections::BTreeMap;
use std::ops::Index;

use cocode_text::syntax::Highlight;
use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;
use toml::Spanned;

pub use self::depth::Depth;
use crate::app::settings::{Fault, unknown};

pub const BUILT_IN: [(&str, &str); 3] = [
    ("dark", include_str!("../../../themes/dark.toml")),
    ("light", include_str!("../../../themes/light.toml")),
    ("high-contrast", include_str!("../../../themes/high-contrast.toml")),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Text,
    /// Keeps the style of what it is drawn on.
    Plain,
    Panel,
    Dialog,
    Status,
    Border,
    Title,
    FocusedTitle,
    Muted,
    Accent,
    Badge,
    /// The chosen row of a list that has the focus.
    Selected,
    SelectedUnfocused,
    Success,
    Warning,
    Error,
    Banner,
    AddedLine,
    RemovedLine,
    AddedWord,
    RemovedWord,
    Selection,
    Cursor,
    CurrentLine,
    LineNumber,
    Guide,
    Match,
    Bracket,
    Mark,
    Keyword,
    Type,
    Function,
    Property,
    Parameter,
    Constant,
    String,
    Escape,
    Comment,
    Annotation,
    Operator,
    Heading,
}

impl From<Highlight> for Role {
    fn from(highlight: Highlight) -> Self {
        match highlight {
            Highlight::Keyword => Self::Keyword,
            Highlight::Type => Self::Type,
            Highlight::Function => Self::Function,
            Highlight::Property => Self::Property,
            Highlight::Parameter => Self::Parameter,
            Highlight::Constant => Self::Constant,
            Highlight::String => Self::String,
            Highlight::Escape => Self::Escape,
            Highlight::Comment => Self::Comment,
            Highlight::Annotation => Self::Annotation,
            Highlight::Operator => Self::Operator,
            Highlight::Heading => Self::Heading,
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Effect {
    Bold,
    Dim,
    Italic,
    Underlined,
    Reversed,
}

impl Effect {
    fn modifier(&self) -> Modifier {
        match self {
            Self::Bold => Modifier::BOLD,
            Self::Dim => Modifier::DIM,
            Self::Italic => Modifier::ITALIC,
            Self::Underlined => Modifier::UNDERLINED,
            Self::Reversed => Modifier::REVERSED,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rule {
    fg: Option<Spanned<String>>,
    bg: Option<Spanned<String>>,
    effects: Vec<Effect>,
    /// Added with 16 colours or none, where a shade cannot show.
    plain: Vec<Effect>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    palette: BTreeMap<String, (Spanned<String>, u8)>,
    styles: BTreeMap<Role, Rule>,
}

/// Theme files laid over one another.
#[derive(Default)]
pub struct Sheet {
    /// Each colour, and its stand-in among the terminal's 16.
    palette: BTreeMap<String, (Color, u8)>,
    rules: BTreeMap<Role, Rule>,
}

impl Sheet {
    pub fn add(&mut self, source: &str) -> Result<(), Fault> {
        let file: File = toml::from_str(source)?;
        for (name, (hex, basic)) in file.palette {
            let Ok(colour @ Color::Rgb(..)) = hex.get_ref().parse() else {
                let message = format!("`{hex}` is not a colour; write it like `#1a2b3c`");
                return Err(Fault { offset: hex.span().start, message });
            };
            self.palette.insert(name, (colour, basic));
        }
        let mut names = file.styles.values().flat_map(|rule| rule.fg.iter().chain(&rule.bg));
        if let Some(name) = names.find(|name| !self.palette.contains_key(name.get_ref())) {
            return Err(unknown("palette colour", name, self.palette.keys().map(String::as_str)));
        }
        self.rules.extend(file.styles);
        Ok(())
    }
}

pub struct Theme {
    pub depth: Depth,
    styles: [Style; Role::Heading as usize + 1],
}

impl Default for Theme {
    fn default() -> Self {
        Self::new(&Sheet::default(), Depth::detect())
    }
}

impl Theme {
    pub fn new(sheet: &Sheet, depth: Depth) -> Self {
        let is_plain = depth <= Depth::Sixteen;
        let colour = |name: &Spanned<String>| {
            let (exact, basic) = sheet.palette[name.get_ref()];
            depth.fit(if is_plain { Color::Indexed(basic) } else { exact })
        };
        let mut styles = [Style::new(); _];
        for (&role, rule) in &sheet.rules {
            let effects = rule.effects.iter().chain(rule.plain.iter().filter(|_| is_plain));
            let style = Style::new().add_modifier(effects.map(Effect::modifier).collect());
            styles[role as usize] = Style {
                fg: rule.fg.as_ref().map(colour),
                bg: rule.bg.as_ref().map(colour),
                ..style
            };
        }
        Self { depth, styles }
    }
}

impl Index<Role> for Theme {
    type Output = Style;

    fn index(&self, role: Role) -> &Style {
        &self.styles[role as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The contrast ratio as WCAG defines it.
    fn contrast(a: Color, b: Color) -> f64 {
        let luminance = |colour| {
            let linear = |channel: u8| ((f64::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4);
            let [r, g, b] = depth::rgb_of(colour).map(linear);
            0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05
        };
        (luminance(a) / luminance(b)).max(luminance(b) / luminance(a))
    }

    #[test]
    fn no_mangled_theme_crashes_the_reader_or_the_styles() {
        let sample = "[palette]\nink = ['#d2a8ff', 13]\n\n[styles]\n\
            comment = { fg = 'ink', bg = 'ink', effects = ['italic'], plain = ['dim'] }\n";
        let mut accepted = 0;
        for text in cocode_testkit::fuzz::texts(sample, 2000) {
            let mut sheet = Sheet::default();
            accepted += usize::from(sheet.add(&text).is_ok());
            for depth in [Depth::Full, Depth::Indexed, Depth::Sixteen, Depth::None] {
                Theme::new(&sheet, depth);
            }
        }
        assert!((1..2000).contains(&accepted), "{accepted}");
    }

    #[test]
    fn code_is_legible_and_selections_show_at_every_depth() {
        for (name, source) in BUILT_IN {
            let mut sheet = Sheet::default();
            [BUILT_IN[0].1, source].into_iter().try_for_each(|source| sheet.add(source)).unwrap();
            assert_eq!(sheet.rules.len(), Role::Heading as usize + 1);
            for depth in [Depth::Full, Depth::Indexed, Depth::Sixteen, Depth::None] {
                let theme = Theme::new(&sheet, depth);
                let text = theme[Role::Text];
                for role in [Role::Selection, Role::Selected, Role::Match, Role::Cursor] {
                    assert_ne!(text.patch(theme[role]), text, "{name} {depth:?} {role:?}");
                }
                // The 16 colours are the user's own, so only their being different can be checked.
                let least = match depth {
                    Depth::None => continue,
                    Depth::Sixteen => 1.5,
                    _ if name == "high-contrast" => 7.0,
                    _ => 4.0,
                };
                for &role in
                    sheet.rules.keys().filter(|&&role| role >= Role::Keyword || role == Role::Muted)
                {
                    let ratio = contrast(text.patch(theme[role]).fg.unwrap(), text.bg.unwrap());
                    assert!(ratio >= least, "{name} {depth:?} {role:?}: {ratio}");
                }
            }
        }
    }
}
