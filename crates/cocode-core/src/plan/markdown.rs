//! Reads the steps of a plan from its Markdown.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::Step;

const HEADINGS: [&str; 3] = ["tasks", "작업", "할 일"];
/// Each task records all the prompts, so a plan's journals grow with the square of its length.
const MAX_STEPS: usize = 200;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("it has no `## Tasks` section")]
    NoSection,
    #[error("its `## Tasks` section has no bullet, such as `- Add coupons`")]
    NoBullet,
    #[error("it has {0} tasks, and a plan holds at most {MAX_STEPS}; split it")]
    TooLong(usize),
    #[error("line {0} is almost a bullet; start it with `- `")]
    AlmostBullet(usize),
}

enum Block {
    Heading(HeadingLevel, String),
    Bullet(Range<usize>),
    /// Text that starts a line, at this offset.
    Prose(usize),
}

/// One step for each top-level bullet under `## Tasks`, with all that is nested in it.
pub fn steps(source: &str) -> Result<Vec<Step>, Unreadable> {
    let source = crate::document::normalised(source);
    let blocks = blocks(&source);
    let levels = blocks.iter().filter_map(|block| match block {
        Block::Heading(level, text) if *level > HeadingLevel::H1 && names_tasks(text) => {
            Some(*level)
        }
        _ => None,
    });
    let section = levels.min().ok_or(Unreadable::NoSection)?;
    let column = |at: usize| at - source[..at].rfind('\n').map_or(0, |end| end + 1);
    let (mut bullets, mut inside) = (Vec::<Range<usize>>::new(), false);
    for block in blocks {
        match block {
            Block::Heading(level, text) if level <= section => {
                inside = level == section && names_tasks(&text);
            }
            Block::Bullet(bullet) if inside => match bullets.last_mut() {
                // People nest under `1.` with two spaces, where Markdown wants three.
                Some(above)
                    if column(bullet.start) >= column(above.start) + 2
                        && source[above.end..bullet.start].trim().is_empty() =>
                {
                    above.end = bullet.end;
                }
                _ => bullets.push(bullet),
            },
            Block::Prose(at) if inside && is_almost_bullet(&source[at..]) => {
                return Err(Unreadable::AlmostBullet(source[..at].matches('\n').count() + 1));
            }
            _ => {}
        }
    }
    let steps: Vec<_> = bullets.into_iter().filter_map(|bullet| step(&source[bullet])).collect();
    match steps.len() {
        0 => Err(Unreadable::NoBullet),
        1..=MAX_STEPS => Ok(steps),
        count => Err(Unreadable::TooLong(count)),
    }
}

/// Markdown would drop such a task, or join it to the one above, without a word.
fn is_almost_bullet(text: &str) -> bool {
    let is_unseen = |c: char| c.is_control() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}');
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let after_mark = match after_digits.len() < text.len() {
        true => after_digits.strip_prefix(['.', ')']),
        false => text.strip_prefix(['-', '+', '*']),
    };
    text.starts_with(is_unseen)
        || text.starts_with(['•', '·', '◦', '▪', '●', 'ㆍ', '–', '－'])
        || after_mark.is_some_and(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '['))
}

fn names_tasks(heading: &str) -> bool {
    HEADINGS.contains(&heading.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase().as_str())
}

/// The headings and bullets that are not inside a quote or another bullet.
fn blocks(source: &str) -> Vec<Block> {
    let (mut blocks, mut open) = (Vec::new(), Vec::new());
    let parser = Parser::new_ext(source, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    for (event, range) in parser.into_offset_iter() {
        match (event, &open[..]) {
            (Event::Start(tag), outer) => {
                match (&tag, outer) {
                    (Tag::Heading { level, .. }, []) => {
                        blocks.push(Block::Heading(*level, String::new()));
                    }
                    (Tag::Item, [_]) => {
                        let start = range.end - source[range.clone()].trim_start().len();
                        blocks.push(Block::Bullet(start..range.end));
                    }
                    _ => {}
                }
                open.push(tag.to_end());
            }
            (Event::End(_), _) => drop(open.pop()),
            (Event::Text(more), [TagEnd::Heading(_), ..]) => {
                if let Some(Block::Heading(_, text)) = blocks.last_mut() {
                    *text += &more;
                }
            }
            (Event::Text(_), [.., TagEnd::Paragraph | TagEnd::Item])
                if source[..range.start].ends_with('\n') =>
            {
                blocks.push(Block::Prose(range.start));
            }
            _ => {}
        }
    }
    blocks
}

/// The bullet's own text, as it was written, without its mark, its box or its indentation.
fn step(bullet: &str) -> Option<Step> {
    let text = bullet.trim_start_matches(|c: char| c.is_ascii_digit()).get(1..)?.trim_start();
    let boxed = ["[ ]", "[]", "[x]", "[X]"].into_iter().find_map(|mark| {
        let rest = text.strip_prefix(mark).filter(|rest| !rest.starts_with(['(', '[']))?;
        Some((mark.contains(['x', 'X']), rest.trim_start()))
    });
    let (ticked, text) = boxed.unwrap_or((false, text));
    let mut lines = text.trim_end().lines().map(str::trim_end);
    let mut prompt = lines.next()?.to_owned();
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = lines.clone().filter(|line| !line.is_empty()).map(indent).min().unwrap_or(0);
    prompt.extend(lines.flat_map(|line| ["\n", line.get(margin..).unwrap_or_default()]));
    Some(Step { prompt, ticked, task: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prompts(source: &str) -> Vec<String> {
        steps(source).unwrap().into_iter().map(|step| step.prompt).collect()
    }

    #[test]
    fn a_plan_reads_the_same_as_people_write_it() {
        for source in [
            "## Tasks\n- Add `a`\n  - with b\n- 쿠폰 추가\n",
            "\u{feff}## TASKS\r\n\r\n* Add `a`  \r\n    - with b\r\n\r\n* 쿠폰 추가",
            "# Tasks\n- no\n## **tasks**:\n1. Add `a`\n  - with b\n2) 쿠폰 추가\n## Notes\n- no\n",
            "---\ntasks:\n- no\n---\nTasks\n-----\n- [ ] Add `a`\n\t- with b\n-\n+ [ ] 쿠폰 추가\n",
            "## 1. Tasks\n### One\n- Add `a`\n  - with b\n### Two\n> - no\n\n```\n- no\n```\n- 쿠폰 추가",
            "### 작업\r  - Add `a`\r    - with b\r<!--\r- no\r-->\r  - 쿠폰 추가\r",
        ] {
            assert_eq!(prompts(source), ["Add `a`\n- with b", "쿠폰 추가"], "{source:?}");
        }
    }

    #[test]
    fn a_ticked_box_is_noted_and_a_link_is_no_box() {
        let read = steps("## Tasks\n- [x] a\n- [x](url) b").unwrap();
        let read: Vec<_> = read.iter().map(|step| (step.prompt.as_str(), step.ticked)).collect();
        assert_eq!(read, [("a", true), ("[x](url) b", false)]);
    }

    #[test]
    fn what_is_no_plan_says_why() {
        assert_eq!(steps("```\n## Tasks\n- a\n```"), Err(Unreadable::NoSection));
        assert_eq!(steps("## Tasks\nsoon\n## Notes\n- a"), Err(Unreadable::NoBullet));
        for line in ["-b", "2.b", "• b", "\u{200b}- b", "\n*b"] {
            let read = steps(&format!("-no\n## Tasks\n*note*\n- a\n{line}"));
            assert_eq!(read, Err(Unreadable::AlmostBullet(4 + line.lines().count())), "{line}");
        }
        let long = format!("## Tasks\n{}", "- a\n".repeat(201));
        assert_eq!(steps(&long), Err(Unreadable::TooLong(201)));
    }
}
