//! The commands of normal mode that are neither motions nor operators, and repeating with `.`.

use super::command::{Command, Operator};
use super::insert::Typed;
use super::lines::Lines;
use super::operators::{Region, swap_case};
use super::visual::Extent;
use super::{Mode, Request, Session, Shape, keys};
use crate::{Buffer, Text};

/// Keys that stand for a `:` command which the program around the text carries out.
const ELSEWHERE: [(&[&str], &str); 15] = [
    (&["ZZ"], "xit"),
    (&["ZQ"], "quit!"),
    (&["gt", "]b"], "bnext"),
    (&["gT", "[b"], "bprevious"),
    (&["gd", "gD", "<C-]>"], "definition"),
    (&["gr"], "references"),
    (&["K"], "hover"),
    (&["]d"], "cnext"),
    (&["[d"], "cprevious"),
    (&["<C-w>s", "<C-w><C-s>"], "split"),
    (&["<C-w>v", "<C-w><C-v>"], "vsplit"),
    (&["<C-w>q", "<C-w>c"], "close"),
    (&["<C-w>o", "<C-w><C-o>"], "only"),
    (&["<C-w>w", "<C-w><C-w>", "<C-w>l", "<C-w>j", "<C-w><C-l>", "<C-w><C-j>"], "wincmd w"),
    (&["<C-w>W", "<C-w>p", "<C-w>h", "<C-w>k", "<C-w><BS>", "<C-w><C-k>"], "wincmd W"),
];

/// The last change.
#[derive(Clone)]
pub struct Repeat {
    pub command: Command,
    pub extent: Option<Extent>,
    pub typed: Vec<Typed>,
}

impl Session<'_> {
    pub(super) fn execute(&mut self, command: &Command) -> Option<()> {
        self.widen_for(&command.name);
        let extent = self.extent();
        let is_change = match (self.shape(), command.operator) {
            (Some(shape), _) => self.visual_command(command, shape)?,
            (None, Some(operator)) => {
                self.operate_on_motion(operator, command)?;
                operator != Operator::Yank
            }
            (None, None) => self.normal_command(command)?,
        };
        if is_change {
            self.vim.repeat = Some(Repeat { command: command.clone(), extent, typed: Vec::new() });
        }
        Some(())
    }

    /// Returns whether `.` is to repeat the command.
    fn normal_command(&mut self, command: &Command) -> Option<bool> {
        let (name, times) = (&*command.name, command.times());
        match name {
            "i" | "a" | "I" | "A" | "gI" | "gi" | "R" => {
                self.at = self.insertion_point(name);
                self.begin_insert(if name == "R" { Mode::Replace } else { Mode::Insert }, times);
            }
            "o" | "O" => self.open_line(name == "o", times),
            "r" => self.replace_characters(command.character(), times)?,
            "~" => {
                let range = self.at..self.characters_on(times).last()?;
                let swapped = swap_case(&self.text().string(range.clone()));
                self.at = self.replace(range, &swapped);
            }
            "J" | "gJ" => {
                let last =
                    self.line_by(times.max(2) - 1, true).or((times > 2).then(|| self.line()))?;
                self.join(self.line()..last + 1, name == "J");
            }
            "<C-a>" => self.add(times as i128)?,
            "<C-x>" => self.add(-(times as i128))?,
            _ => return self.unrepeated_command(command),
        }
        Some(true)
    }

    fn unrepeated_command(&mut self, command: &Command) -> Option<bool> {
        let (name, times) = (&*command.name, command.times());
        match name {
            "u" => self.travel(times, Buffer::undo)?,
            "<C-r>" => self.travel(times, Buffer::redo)?,
            "." => self.repeat(command)?,
            "&" => self.ex("&&")?,
            "g&" => self.ex("%&&")?,
            "<C-o>" | "<Tab>" => {
                for _ in 0..times {
                    let Some(mark) = self.window.marks.retrace(self.mark(), name == "<Tab>") else {
                        // Before this file's first jump come those that led to it.
                        return (name == "<C-o>").then(|| self.ex("pop"))?.map(|()| false);
                    };
                    (self.at, self.goal) = (mark.offset(self.text()), None);
                }
            }
            "gn" | "gN" => {
                self.select_object(command)?;
                self.vim.mode = Mode::Visual(Shape::Characters);
            }
            _ => match Shape::named(name) {
                Some(shape) => self.begin_visual(shape, times),
                None => return self.common_command(command),
            },
        }
        Some(false)
    }

    /// The commands that normal and visual mode share.
    pub(super) fn common_command(&mut self, command: &Command) -> Option<bool> {
        let name = &*command.name;
        match name {
            "p" | "P" | "gp" | "gP" => {
                let register = self.register(command.register)?;
                return self.put(&register, name, command.times()).map(|()| true);
            }
            "gv" => self.reselect()?,
            ":" => {
                if let Some(region) = self.take_selection() {
                    if let Region::Block(block) = region {
                        self.at = self.grid().offset(self.line(), block.columns.start);
                    }
                    self.goal = None;
                    self.settle();
                }
                self.vim.registers.set_text(':', &command.argument);
                self.ex(&command.argument)?;
            }
            "m" => {
                let mark = self.mark();
                self.window.marks.named.insert(command.character(), mark);
            }
            "q" => self.record(command.character())?,
            "@" => self.play(command.character(), command.times())?,
            "<C-l>" => self.vim.requests.push(Request::Highlight(None)),
            _ => match ELSEWHERE.iter().find(|(keys, _)| keys.contains(&name)) {
                Some((_, line)) => self.ex(line)?,
                None => self.scroll(command).or_else(|| self.go(command).map(drop))?,
            },
        }
        Some(false)
    }

    fn begin_visual(&mut self, shape: Shape, times: usize) {
        (self.vim.mode, self.anchor) = (Mode::Visual(shape), self.at);
        match shape {
            _ if times == 1 => {}
            Shape::Lines => self.go_to_line(self.text().last_line().min(self.line() + times - 1)),
            _ => {
                (self.at, self.goal) =
                    (self.characters_on(times - 1).last().unwrap_or(self.at), None)
            }
        }
    }

    fn insertion_point(&self, name: &str) -> usize {
        let text = self.text();
        match name {
            "a" => self.characters_on(1).next().unwrap_or(self.at),
            "I" => text.indentation(self.at).end,
            "gI" => text.line_around(self.at).start,
            "A" => text.line_around(self.at).end,
            "gi" => self.window.marks.offset(text, '^').unwrap_or(self.at),
            _ => self.at,
        }
    }

    /// The ends of up to `count` characters from the caret, on its line.
    pub(super) fn characters_on(&self, count: usize) -> impl Iterator<Item = usize> {
        let text = self.text();
        let step = |&at: &usize| (!text.ends_line(at)).then(|| text.right(at));
        std::iter::successors(step(&self.at), step).take(count)
    }

    fn replace_characters(&mut self, with: char, times: usize) -> Option<()> {
        let range = self.at..self.characters_on(times).nth(times - 1)?;
        if matches!(with, keys::ENTER | '\n') {
            self.at = self.replace(range, "");
            self.begin_insert(Mode::Insert, 1);
            return [keys::ENTER, keys::ESC].into_iter().try_for_each(|key| self.insert_key(key));
        }
        keys::is_text(with).then_some(())?;
        let end = self.replace(range, &with.to_string().repeat(times));
        self.at = self.text().left(end);
        Some(())
    }

    fn repeat(&mut self, dot: &Command) -> Option<()> {
        let Repeat { mut command, extent, typed } = self.vim.repeat.clone()?;
        command.register = dot.register.or(match command.register {
            // Each repeat reaches one deletion further back.
            Some(number @ '1'..='8') => Some(char::from(number as u8 + 1)),
            other => other,
        });
        match extent {
            Some(extent) => self.select_extent(extent),
            None => command.count = dot.count.or(command.count),
        }
        let last_selection = self.window.marks.visual;
        self.repeated = extent;
        let done = self.execute(&command);
        self.repeated = None;
        self.end_visual();
        self.window.marks.visual = last_selection;
        if let Some(repeat) = &mut self.vim.repeat {
            (repeat.extent, repeat.typed) = (extent, typed.clone());
        }
        done?;
        if self.vim.mode.is_typing() {
            typed.into_iter().for_each(|typed| _ = self.type_in(typed));
            self.insert_key(keys::ESC)?;
        }
        Some(())
    }

    fn record(&mut self, name: char) -> Option<()> {
        match self.vim.recording.take() {
            Some((name, keys)) => {
                self.vim.registers.set_text(name, keys.strip_suffix('q').unwrap_or(&keys))
            }
            None => {
                self.vim.recording =
                    Some(name.is_ascii_alphanumeric().then(|| (name, String::new()))?)
            }
        }
        Some(())
    }

    fn play(&mut self, name: char, times: usize) -> Option<()> {
        let name = if name == '@' { self.vim.last_macro? } else { name };
        self.vim.last_macro = Some(name);
        let text = self.register(Some(name))?.text;
        let keys = if name == ':' { format!(":{text}\r") } else { text.to_string() };
        // A count far beyond the lines that there are is a common way to say "until it fails".
        let times = times.min(super::session::MOST_KEYS / keys.chars().count().max(1) + 1);
        self.repeated(&keys, times)?.chars().rev().for_each(|key| self.vim.queue.push_front(key));
        Some(())
    }
}
