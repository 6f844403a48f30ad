//! The grammar of normal and visual mode: register, count, operator, count, name, argument.

use super::Shape;
use super::keys::{self, ENTER};

const MOST_COUNT: usize = 999_999_999;
const PREFIXES: [&str; 6] = ["g", "z", "Z", "[", "]", "<C-w>"];
/// The name of the motion in a doubled operator such as `dd`.
pub const WHOLE_LINES: &str = "_";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Delete,
    Change,
    Yank,
    Indent,
    Outdent,
    Lower,
    Upper,
    SwapCase,
    Comment,
}

impl Operator {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "d" => Self::Delete,
            "c" => Self::Change,
            "y" => Self::Yank,
            ">" => Self::Indent,
            "<" => Self::Outdent,
            "gu" => Self::Lower,
            "gU" => Self::Upper,
            "g~" => Self::SwapCase,
            "gc" => Self::Comment,
            _ => return None,
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub register: Option<char>,
    pub count: Option<usize>,
    pub operator: Option<Operator>,
    /// From `v`, `V` or Ctrl+V between the operator and its motion.
    pub forced: Option<Shape>,
    pub name: String,
    /// The character after `f`, or the line after `/` or `:`.
    pub argument: String,
}

impl Command {
    pub fn times(&self) -> usize {
        self.count.unwrap_or(1)
    }

    pub fn character(&self) -> char {
        self.argument.chars().next().unwrap_or_default()
    }
}

/// What an unfinished command waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Awaited {
    #[default]
    Key,
    /// A character of the text, which may well be Hangul.
    Character,
}

struct Reader<'a> {
    keys: &'a [char],
    command: Command,
}

pub fn parse(keys: &[char], is_visual: bool, is_recording: bool) -> Result<Command, Awaited> {
    let mut reader = Reader { keys, command: Command::default() };
    reader.count();
    while reader.keys.first() == Some(&'"') {
        reader.key()?;
        reader.command.register = Some(reader.key()?);
        reader.count();
    }
    let mut name = reader.name(is_visual)?;
    if !is_visual {
        name = reader.operator_and_motion(name)?;
    }
    let has_operator = reader.command.operator.is_some();
    let argument = match name.as_str() {
        "r" | "m" | "@" | "q" if has_operator => None,
        "q" if is_recording => None,
        "f" | "F" | "t" | "T" | "r" => Some(reader.key().map_err(|_| Awaited::Character)?),
        "m" | "@" | "q" | "'" | "`" => Some(reader.key()?),
        _ => None,
    };
    Ok(Command { name, argument: argument.into_iter().collect(), ..reader.command })
}

impl Reader<'_> {
    fn key(&mut self) -> Result<char, Awaited> {
        self.keys.split_off_first().copied().ok_or(Awaited::Key)
    }

    /// Multiplies any earlier count.
    fn count(&mut self) {
        let mut count = 0;
        while let Some(digit) = self.keys.first().and_then(|key| key.to_digit(10))
            && (digit > 0 || count > 0)
        {
            count = MOST_COUNT.min(count * 10 + digit as usize);
            self.keys = &self.keys[1..];
        }
        if count > 0 {
            self.command.count = Some(MOST_COUNT.min(count.saturating_mul(self.command.times())));
        }
    }

    fn name(&mut self, takes_objects: bool) -> Result<String, Awaited> {
        let mut name = keys::name(match self.key()? {
            keys::LEFT => 'h',
            keys::RIGHT => 'l',
            keys::UP => 'k',
            keys::DOWN | '\n' => 'j',
            keys::HOME => '0',
            keys::END => '$',
            keys::DELETE => 'x',
            ENTER => '+',
            key => key,
        });
        if PREFIXES.contains(&&*name) || takes_objects && matches!(&*name, "i" | "a") {
            name += &keys::name(self.key()?);
        }
        Ok(name)
    }

    /// Takes `name` as an operator if it is one, or stands for one, and returns its motion.
    fn operator_and_motion(&mut self, name: String) -> Result<String, Awaited> {
        let (operator, motion) = match &*name {
            "x" => ("d", "l"),
            "X" => ("d", "h"),
            "D" => ("d", "$"),
            "C" => ("c", "$"),
            "s" => ("c", "l"),
            "S" => ("c", WHOLE_LINES),
            "Y" => ("y", "$"),
            name => (name, ""),
        };
        self.command.operator = Operator::named(operator);
        match self.command.operator {
            None => return Ok(name),
            Some(_) if !motion.is_empty() => return Ok(motion.to_owned()),
            Some(_) => {}
        }
        loop {
            self.count();
            let motion = self.name(true)?;
            match Shape::named(&motion) {
                Some(shape) => self.command.forced = Some(shape),
                None if name.ends_with(&motion) => return Ok(WHOLE_LINES.to_owned()),
                None => return Ok(motion),
            }
        }
    }
}
