//! Yanked, deleted and recorded text. Its lines end in `\n`, whatever the file's do.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Request, Session, Shape};

#[derive(Clone, Debug, Default)]
pub struct Register {
    pub text: Arc<str>,
    pub shape: Shape,
    /// The cells across a block.
    pub width: usize,
}

impl Register {
    pub fn new(text: &str, shape: Shape) -> Self {
        Self { text: text.replace("\r\n", "\n").into(), shape, width: 0 }
    }

    fn appended(&self, more: Self) -> Self {
        let shape = if more.shape == Shape::Lines { Shape::Lines } else { self.shape };
        let text = match shape {
            Shape::Characters => format!("{}{}", self.text, more.text),
            Shape::Lines => format!("{}\n{}\n", self.body(), more.body()),
            Shape::Block => format!("{}\n{}", self.text, more.text),
        };
        Self { text: text.into(), shape, width: self.width }
    }

    /// Without the ending that whole lines have.
    pub fn body(&self) -> &str {
        self.text.strip_suffix('\n').filter(|_| self.shape == Shape::Lines).unwrap_or(&self.text)
    }
}

#[derive(Default)]
pub struct Registers {
    named: BTreeMap<char, Register>,
    /// The register that the unnamed one stands for.
    latest: char,
}

fn slot(name: char) -> char {
    if name == '*' { '+' } else { name.to_ascii_lowercase() }
}

impl Registers {
    pub fn get(&self, name: Option<char>) -> Option<&Register> {
        self.named.get(&name.filter(|&name| name != '"').map_or(self.latest, slot))
    }

    /// A capital letter appends.
    pub fn set(&mut self, name: char, mut register: Register) {
        if let Some(old) = self.named.get(&slot(name)).filter(|_| name.is_ascii_uppercase()) {
            register = old.appended(register);
        }
        self.named.insert(slot(name), register);
    }

    pub fn set_text(&mut self, name: char, text: &str) {
        self.set(name, Register { text: text.into(), ..Register::default() });
    }
}

impl Session<'_> {
    pub(super) fn keep_yanked(&mut self, name: Option<char>, register: Register) {
        let name = name.filter(|&name| name != '"').unwrap_or('0');
        if slot(name) == '+' {
            self.supersede(Request::WriteClipboard(register.text.to_string()));
        }
        if name != '_' {
            self.vim.registers.set(name, register);
            self.vim.registers.latest = slot(name);
        }
    }

    /// What spans lines, or was reached by a jump, also goes to the numbered registers.
    pub(super) fn keep_deleted(&mut self, name: Option<char>, register: Register, jumped: bool) {
        if name == Some('_') {
            return;
        }
        let is_small = !register.text.contains('\n');
        if name.is_some() {
            self.keep_yanked(name, register.clone());
        }
        if !is_small || jumped {
            let Registers { named, latest } = &mut self.vim.registers;
            let mut moved = Some(register.clone());
            for number in '1'..='9' {
                moved = match moved {
                    Some(moved) => named.insert(number, moved),
                    None => named.remove(&number),
                };
            }
            if !name.is_some_and(|name| name.is_ascii_uppercase()) {
                *latest = '1';
            }
        }
        if is_small && name.is_none() {
            self.keep_yanked(Some('-'), register);
        }
    }

    pub(super) fn register(&mut self, name: Option<char>) -> Option<Register> {
        let nothing = (name == Some('_')).then(Register::default);
        let found = nothing.or_else(|| self.vim.registers.get(name).cloned());
        found.or_else(|| self.refuse(format!("Register {} is empty", name.unwrap_or('"'))))
    }
}
