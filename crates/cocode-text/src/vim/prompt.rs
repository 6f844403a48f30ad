//! The line that is typed after `:`, `/` or `?`.

use ropey::Rope;

use super::command::Command;
use super::pattern::Regex;
use super::{Request, Session, keys};
use crate::{Text, hangul, motion};

const MOST_HISTORY: usize = 200;

pub struct Prompt {
    command: Command,
    text: String,
    caret: usize,
    /// How many lines back in the history the text is from.
    recalled: usize,
    /// After Ctrl+R.
    awaits_register: bool,
}

impl Prompt {
    pub fn new(command: Command, is_visual: bool) -> Self {
        let text = match command.count {
            _ if command.name != ":" => String::new(),
            _ if is_visual => "'<,'>".to_owned(),
            Some(count) => format!(".,.+{}", count - 1),
            None => String::new(),
        };
        Self { command, caret: text.len(), text, recalled: 0, awaits_register: false }
    }

    pub fn shown(&self) -> (String, usize) {
        (format!("{}{}", self.command.name, self.text), self.caret + 1)
    }

    /// Only the first line of `text` fits.
    pub fn insert(&mut self, text: &str) {
        let line = text.split(['\r', '\n']).next().unwrap_or_default();
        self.text.insert_str(self.caret, line);
        self.caret += line.len();
    }

    fn edit(&mut self, key: char, history: &[String]) {
        let (rope, caret) = (Rope::from(&*self.text), self.caret);
        let erased = match key {
            keys::BACKSPACE => rope.previous_grapheme(caret)..caret,
            keys::DELETE => caret..rope.next_grapheme(caret),
            _ if key == keys::ctrl('w') => motion::word_left(&rope, caret)..caret,
            _ if key == keys::ctrl('u') => 0..caret,
            _ => caret..caret,
        };
        self.text.replace_range(erased.clone(), "");
        self.caret = erased.start;
        match key {
            keys::LEFT => self.caret = rope.previous_grapheme(caret),
            keys::RIGHT => self.caret = rope.next_grapheme(caret),
            keys::HOME => self.caret = 0,
            keys::END => self.caret = self.text.len(),
            keys::UP | keys::DOWN => {
                let step = if key == keys::UP { 1 } else { -1 };
                self.recalled = self.recalled.saturating_add_signed(step).min(history.len());
                self.text = history.get(history.len() - self.recalled).cloned().unwrap_or_default();
                self.caret = self.text.len();
            }
            _ if keys::is_text(key) => self.insert(key.encode_utf8(&mut [0; 4])),
            _ => self.awaits_register = key == keys::ctrl('r'),
        }
    }
}

impl Session<'_> {
    pub(super) fn prompt_key(&mut self, key: char) -> Option<()> {
        let mut prompt = self.vim.prompt.take()?;
        let is_search = prompt.command.name != ":";
        let history = &mut self.vim.histories[usize::from(is_search)];
        if keys::cancels(key) || key == keys::BACKSPACE && prompt.text.is_empty() {
            if is_search {
                self.vim.requests.push(Request::Highlight(None));
            } else {
                self.end_visual();
            }
            return Some(());
        } else if std::mem::take(&mut prompt.awaits_register) {
            let text = match key == keys::ctrl('w') {
                true => self.word_at_caret().map(|word| self.text().string(word).into_owned()),
                false => self.vim.registers.get(Some(key)).map(|found| found.text.to_string()),
            };
            prompt.insert(&text.unwrap_or_default());
        } else if matches!(key, keys::ENTER | '\n') {
            history.retain(|line| *line != prompt.text);
            history.extend(Some(prompt.text.clone()).filter(|line| !line.is_empty()));
            history.drain(..history.len().saturating_sub(MOST_HISTORY));
            let argument = if is_search { prompt.text } else { as_keys(prompt.text) };
            return self.execute(&Command { argument, ..prompt.command });
        } else {
            prompt.edit(key, history);
        }
        // Only a person looks at matches before the line is entered.
        if is_search && !self.vim.is_paused() {
            let source = Regex::source(&prompt.text, self.vim.search.case).ok();
            self.vim.requests.push(Request::Highlight(source.filter(|_| !prompt.text.is_empty())));
        }
        self.vim.prompt = Some(prompt);
        Some(())
    }
}

/// `:ㅈㅂ` is `:wq`. A line with more than a command's name stays as it is.
fn as_keys(line: String) -> String {
    let is_name =
        line.trim_end_matches('!').chars().all(|c| matches!(c, 'ㄱ'..='ㅣ' | '가'..='힣'));
    if is_name {
        line.chars().flat_map(hangul::strokes).map(hangul::key_of).collect()
    } else {
        line
    }
}
