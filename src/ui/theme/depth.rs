//! How many colours the terminal has, and the nearest of them to any other.

use std::env;

use ratatui::style::Color;

const CUBE: [u8; 6] = [0, 95, 135, 175, 215, 255];
/// As xterm has them.
const BASIC: [u32; 16] = [
    0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, 0x7f7f7f,
    0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    None,
    Sixteen,
    Indexed,
    Full,
}

impl Depth {
    pub fn detect() -> Self {
        let value = |name| env::var(name).unwrap_or_default();
        if !value("NO_COLOR").is_empty() {
            Self::None
        } else if cfg!(windows) || matches!(&*value("COLORTERM"), "truecolor" | "24bit") {
            Self::Full
        } else if ["256", "direct", "kitty", "alacritty", "ghostty", "foot"]
            .iter()
            .any(|part| value("TERM").contains(part))
        {
            Self::Indexed
        } else {
            Self::Sixteen
        }
    }

    /// The nearest colour that the terminal has.
    pub fn fit(self, colour: Color) -> Color {
        match (self, colour) {
            (Self::None, _) => Color::Reset,
            (Self::Sixteen, Color::Rgb(..) | Color::Indexed(16..)) => nearest(colour, 0..16),
            (Self::Indexed, Color::Rgb(r, g, b)) => {
                let level = |channel: u8| {
                    (0..6)
                        .min_by_key(|&level| CUBE[usize::from(level)].abs_diff(channel))
                        .unwrap_or(0)
                };
                nearest(colour, (232..=255).chain([16 + 36 * level(r) + 6 * level(g) + level(b)]))
            }
            _ => colour,
        }
    }
}

fn nearest(colour: Color, candidates: impl Iterator<Item = u8>) -> Color {
    let wanted = rgb_of(colour);
    let distance = |candidate: &Color| -> u32 {
        rgb_of(*candidate)
            .iter()
            .zip(wanted)
            .map(|(have, want)| u32::from(have.abs_diff(want)).pow(2))
            .sum()
    };
    candidates.map(Color::Indexed).min_by_key(distance).unwrap_or(Color::Reset)
}

pub(super) fn rgb_of(colour: Color) -> [u8; 3] {
    match colour {
        Color::Rgb(r, g, b) => [r, g, b],
        Color::Indexed(index @ 0..16) => {
            [16, 8, 0].map(|shift| (BASIC[usize::from(index)] >> shift) as u8)
        }
        Color::Indexed(index @ 16..232) => {
            [36, 6, 1].map(|unit| CUBE[usize::from((index - 16) / unit % 6)])
        }
        Color::Indexed(index) => [8 + 10 * (index - 232); 3],
        _ => [0; 3],
    }
}
