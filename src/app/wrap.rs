//! Prose broken into the lines of a pane.

use cocode_text::{Layout, Rope, Text};

pub fn layout(width: u16) -> Layout {
    Layout { tab_width: 4, wrap: Some(width.max(1).into()) }
}

pub fn lines(text: &str, width: u16) -> Vec<String> {
    let text = text.trim_end().replace("\r\n", "\n").replace('\t', "    ");
    let text = Rope::from(cocode_text::visible(&text));
    layout(width).rows_from(&text, 0).map(|row| text.string(row).trim_end().to_owned()).collect()
}
