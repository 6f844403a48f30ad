//! Pairing brackets by Vim's rules, which need no syntax: those in `"…"` and `'x'` do not count.

use ropey::Rope;

use crate::Text;

const PAIRS: &[u8] = b"()[]{}<>";
/// On a longer line, quotes are not counted.
const LONG_LINE: usize = 4096;

pub fn partner(bracket: u8) -> u8 {
    PAIRS.iter().position(|&known| known == bracket).map_or(bracket, |index| PAIRS[index ^ 1])
}

pub fn is_escaped(text: &Rope, offset: usize) -> bool {
    (offset - text.skip_backward(offset, |c| c == '\\')) % 2 == 1
}

/// The nearest `wanted` beyond `from` that no bracket on the way pairs with.
pub fn unmatched(text: &Rope, from: usize, wanted: u8, forward: bool) -> Option<usize> {
    scan(text, from, wanted, forward, true)
}

/// The same with no regard for quotes, since `from` may be inside some.
pub fn unmatched_anywhere(text: &Rope, from: usize, wanted: u8, forward: bool) -> Option<usize> {
    scan(text, from, wanted, forward, false)
}

fn scan(text: &Rope, from: usize, wanted: u8, forward: bool, minds_quotes: bool) -> Option<usize> {
    let other = partner(wanted);
    let step = |at: usize, by: usize| if forward { Some(at + by) } else { at.checked_sub(by) };
    let beyond = |at: usize, by: usize| text.get_byte(step(at, by)?);
    let mut bytes = text.get_bytes_at(from + usize::from(forward))?;
    if !forward {
        bytes.reverse();
    }
    let (mut at, mut depth, mut skipped) = (from, 0, 0);
    let (mut is_quoted, mut quotes_pair) = (false, None);
    for byte in bytes {
        at = step(at, 1)?;
        match byte {
            _ if skipped > 0 => skipped -= 1,
            b'\n' | b'\r' => (is_quoted, quotes_pair) = (false, None),
            b'"' | b'\'' if !minds_quotes => {}
            b'"' if !is_escaped(text, at) => {
                is_quoted ^= *quotes_pair.get_or_insert_with(|| has_paired_quotes(text, at));
            }
            b'\'' if beyond(at, 2) == Some(b'\'') && beyond(at, 1) != Some(b'\n') => skipped = 2,
            _ if byte != wanted && byte != other || is_quoted || is_escaped(text, at) => {}
            _ if byte == other => depth += 1,
            _ if depth == 0 => return Some(at),
            _ => depth -= 1,
        }
    }
    None
}

fn has_paired_quotes(text: &Rope, offset: usize) -> bool {
    let line = text.line_around(offset);
    line.len() <= LONG_LINE && {
        let line = text.string(line).replace("\\\\", "").replace("\\\"", "").replace("'\"'", "");
        line.matches('"').count().is_multiple_of(2)
    }
}
