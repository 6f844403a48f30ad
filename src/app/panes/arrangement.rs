//! Which pane is in each slot of the screen, and how large.

use ratatui::layout::{Position, Rect, Size};
use serde::{Deserialize, Serialize};

use super::{Pane, title_row};

/// Side panes that do not have the focus give way rather than leave the centre narrower.
const CENTRE_WIDTH: u16 = 64;
const SMALLEST: [u16; 4] = [12, 0, 4, 20];
const STEP: i16 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Left,
    Centre,
    Bottom,
    Right,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Panes {
    #[serde(skip)]
    pub size: Size,
    #[serde(skip)]
    pub is_zoomed: bool,
    focused: Pane,
    /// By slot, as is `extents`.
    shown: [Option<Pane>; 4],
    /// Columns or rows, the edge included.
    extents: [u16; 4],
}

impl Panes {
    pub fn new(size: Size) -> Self {
        let shown = [Some(Pane::Tree), Some(Pane::Editor), None, None];
        let extents = [26, 0, (size.height / 3).max(8), 36];
        Self { size, is_zoomed: false, focused: Pane::Editor, shown, extents }
    }

    /// Takes over a stored layout, with the editor in the centre.
    pub(in crate::app) fn restore(&mut self, stored: Self) {
        for pane in Pane::ALL.iter().copied().filter(|pane| pane.slot() != Slot::Centre) {
            if stored.is_shown(pane) {
                self.show(pane)
            } else {
                self.hide(pane)
            }
            self.resize(pane.slot(), stored.extents[pane.slot() as usize]);
        }
    }

    pub fn focused(&self) -> Pane {
        self.focused
    }

    pub(in crate::app) fn focus(&mut self, pane: Pane) {
        self.is_zoomed &= pane == self.focused;
        self.focused = pane;
        self.show(pane);
    }

    /// Puts `pane` in its slot. It takes the focus only from the pane that it replaces.
    pub fn show(&mut self, pane: Pane) {
        self.shown[pane.slot() as usize] = Some(pane);
        if self.focused.slot() == pane.slot() {
            self.focused = pane;
        }
    }

    pub fn is_shown(&self, pane: Pane) -> bool {
        self.shown.contains(&Some(pane))
    }

    /// The centre is never empty: it goes back to the editor.
    pub fn hide(&mut self, pane: Pane) {
        if self.is_shown(pane) {
            self.shown[pane.slot() as usize] = None;
            let centre = *self.shown[Slot::Centre as usize].get_or_insert(Pane::Editor);
            if self.focused == pane {
                self.focus(centre);
            }
        }
    }

    pub fn toggle(&mut self, pane: Pane) {
        if self.is_shown(pane) { self.hide(pane) } else { self.show(pane) }
    }

    pub(super) fn neighbour(&self, step: isize) -> Pane {
        let shown: Vec<_> = self.shown.into_iter().flatten().collect();
        let index = shown.iter().position(|&pane| pane == self.focused).unwrap_or(0);
        shown[(index + shown.len()).saturating_add_signed(step) % shown.len()]
    }

    /// The centre grows at the cost of the slots around it.
    pub(super) fn grow(&mut self, steps: i16) {
        let focused = self.focused.slot();
        for slot in [Slot::Left, Slot::Bottom, Slot::Right] {
            let by = if slot == Slot::Bottom { STEP / 2 } else { STEP } * steps;
            let extent = self.extents[slot as usize];
            match focused {
                Slot::Centre => self.resize(slot, extent.saturating_add_signed(-by)),
                _ if slot == focused => self.resize(slot, extent.saturating_add_signed(by)),
                _ => {}
            }
        }
    }

    pub(in crate::app) fn drag_edge(&mut self, slot: Slot, to: Position) {
        let extent = match slot {
            Slot::Left | Slot::Centre => to.x + 1,
            Slot::Right => self.size.width.saturating_sub(to.x),
            Slot::Bottom => self.size.height.saturating_sub(to.y + 1),
        };
        self.resize(slot, extent);
    }

    fn resize(&mut self, slot: Slot, extent: u16) {
        let room = if slot == Slot::Bottom { self.size.height } else { self.size.width };
        self.extents[slot as usize] = extent.min(room).max(SMALLEST[slot as usize]);
    }

    /// The panes that fit, each with its body: what is left without its title and edge.
    pub fn areas(&self) -> Vec<(Pane, Rect)> {
        let whole = Rect::new(0, 0, self.size.width, self.size.height.saturating_sub(1));
        let (left, right) = self.side_widths();
        let middle = Rect { x: left, width: whole.width - left - right, ..whole };
        let bottom = self.extent(Slot::Bottom).min(whole.height.saturating_sub(3));
        let place = |pane: Pane| {
            let outer = match pane.slot() {
                _ if self.is_zoomed => {
                    if pane == self.focused {
                        whole
                    } else {
                        Rect::ZERO
                    }
                }
                Slot::Left => Rect { width: left.saturating_sub(1), ..whole },
                Slot::Centre => Rect { height: whole.height - bottom, ..middle },
                Slot::Bottom => Rect { y: whole.height - bottom, height: bottom, ..middle },
                Slot::Right => {
                    Rect { x: middle.right() + 1, width: right.saturating_sub(1), ..whole }
                }
            };
            let title = title_row(pane, outer).height;
            (pane, Rect { y: outer.y + title, height: outer.height.saturating_sub(title), ..outer })
        };
        self.shown.into_iter().flatten().map(place).filter(|(_, body)| !body.is_empty()).collect()
    }

    /// The body of `pane`; empty if it does not show.
    pub fn area(&self, pane: Pane) -> Rect {
        self.areas().into_iter().find(|area| area.0 == pane).map_or(Rect::ZERO, |area| area.1)
    }

    /// The line between `pane` and the centre, which the mouse drags.
    pub fn edge(&self, pane: Pane, body: Rect) -> Rect {
        let column = |x| Rect::new(x, 0, 1, body.bottom());
        match pane.slot() {
            _ if self.is_zoomed => Rect::ZERO,
            Slot::Centre => Rect::ZERO,
            Slot::Left => column(body.right()),
            Slot::Right => column(body.x - 1),
            Slot::Bottom => title_row(pane, body),
        }
    }

    fn extent(&self, slot: Slot) -> u16 {
        self.shown[slot as usize].map_or(0, |_| self.extents[slot as usize])
    }

    fn side_widths(&self) -> (u16, u16) {
        let width = self.size.width;
        let mut sides =
            [Slot::Left, Slot::Right].map(|slot| (slot, self.extent(slot).min(width / 2)));
        for index in 0..sides.len() {
            if width - sides[0].1 - sides[1].1 < CENTRE_WIDTH
                && sides[index].0 != self.focused.slot()
            {
                sides[index].1 = 0;
            }
        }
        (sides[0].1, sides[1].1)
    }
}
