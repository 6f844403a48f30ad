//! Applies a model's text to a file's bytes.
//!
//! Models see and write UTF-8 with line feeds. Files have BOMs, CRLF and other encodings, and
//! every byte that an edit is not about stays as it was.

use bstr::ByteSlice;

use crate::text::{self, BOM};

pub fn replace(file: &[u8], old: &str, new: &str, all: bool) -> Result<Vec<u8>, String> {
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    if old.is_empty() {
        return Err("`old` is empty; quote the text to replace, or use write_file".into());
    }
    if file.contains(&0) {
        return Err("it is a binary file".into());
    }
    check_encoding(file, &new)?;
    let view = file.replace("\r\n", "\n");
    let starts: Vec<_> = view.find_iter(&old).collect();
    let Some(&first) = starts.first() else { return Err(no_match(&text::plain(file), &old)) };
    if let Some(second) = view[first + 1..].find(&old).filter(|_| !all) {
        let line = |at: usize| view[..at].find_iter("\n").count() + 1;
        return Err(format!(
            "`old` matches more than once, first at lines {} and {}; quote more of the text \
             around it, or set replace_all",
            line(first),
            line(first + 1 + second)
        ));
    }

    // Where in the view each line feed is that stands for a CRLF.
    let crlfs: Vec<_> = file.find_iter("\r\n").enumerate().map(|(n, at)| at - n).collect();
    let in_file = |at: usize| at + crlfs.partition_point(|crlf| *crlf < at);
    let breaks: Vec<_> = view.find_iter("\n").collect();
    // Lines quoted only for context keep their own endings.
    let (same_start, same_end) = shared_ends(old.as_bytes(), new.as_bytes());
    let inserted = &new.as_bytes()[same_start..new.len() - same_end];
    let (mut edited, mut copied) = (Vec::with_capacity(file.len() + new.len()), 0);
    for start in starts {
        let from = start + same_start;
        edited.extend(&file[copied..in_file(from)]);
        let nearest_break = breaks.get(breaks.partition_point(|at| *at < from)).or(breaks.last());
        let is_crlf = nearest_break.is_some_and(|at| crlfs.binary_search(at).is_ok());
        edited.extend(inserted.replace("\n", if is_crlf { "\r\n" } else { "\n" }));
        copied = in_file(start + old.len() - same_end);
    }
    edited.extend(&file[copied..]);
    Ok(edited)
}

/// New content for a whole file, with the BOM and the usual line ending of the old.
pub fn overwrite(file: &[u8], content: &str) -> Result<Vec<u8>, String> {
    if !file.contains(&0) {
        check_encoding(file, content)?;
    }
    let keeps_bom = file.starts_with(BOM) && !content.as_bytes().starts_with(BOM);
    let is_crlf = file.find_iter("\r\n").count() * 2 > file.find_iter("\n").count();
    let ending = if is_crlf && !content.contains("\r\n") { "\r\n" } else { "\n" };
    Ok([if keeps_bom { BOM } else { b"" }, content.replace('\n', ending).as_bytes()].concat())
}

fn check_encoding(file: &[u8], new: &str) -> Result<(), String> {
    if new.is_ascii() || file.is_utf8() {
        return Ok(());
    }
    Err("it is not UTF-8, so other text than ASCII would damage it; use edit_file, and quote \
         and write ASCII only"
        .into())
}

/// How many bytes both texts start with, and how many of the rest they end with.
fn shared_ends(a: &[u8], b: &[u8]) -> (usize, usize) {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let ends = a[start..].iter().rev().zip(b[start..].iter().rev());
    (start, ends.take_while(|(a, b)| a == b).count())
}

/// A guess is never applied, since it could change the wrong place. The model gets the lines.
fn no_match(file: &str, old: &str) -> String {
    let lines: Vec<_> = file.lines().collect();
    let trimmed: Vec<_> = lines.iter().map(|line| line.trim().as_bytes()).collect();
    let wanted: Vec<_> = old.lines().take(30).map(|line| line.trim().as_bytes()).collect();
    let likeness = |at: &usize| -> usize {
        let pairs = trimmed[*at..].iter().zip(&wanted);
        pairs.map(|(line, wanted)| shared_ends(line, wanted)).map(|(start, end)| start + end).sum()
    };
    let Some(at) = (0..lines.len()).rev().max_by_key(likeness).filter(|at| likeness(at) > 0) else {
        return "`old` is not in the file; read it again".into();
    };
    let nearest = lines[at..].iter().take(wanted.len()).map(|line| text::head(line, 400));
    let nearest = nearest.collect::<Vec<_>>().join("\n");
    let tabs = if nearest.contains('\t') && !old.contains('\t') { ", with tabs" } else { "" };
    format!("`old` is not in the file. The nearest text is at line {}{tabs}:\n{nearest}", at + 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn edited(file: &str, old: &str, new: &str) -> Result<String, String> {
        replace(file.as_bytes(), old, new, false).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn mixed_line_endings_stay_as_they_were() {
        assert_eq!(edited("a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nB\nc").unwrap(), "a\r\nB\nB\nc\r\n");
        assert_eq!(edited("a\r\nb", "b", "b\nc").unwrap(), "a\r\nb\r\nc");
        assert_eq!(edited("a\r\nb\r\n", "\nb", "").unwrap(), "a\r\n");
    }

    #[test]
    fn matches_that_overlap_are_ambiguous() {
        assert!(edited("}\n}\n}\n", "}\n}\n", "").unwrap_err().contains("lines 1 and 2"));
    }

    #[test]
    fn a_whole_new_content_keeps_the_bom_and_line_ending() {
        assert_eq!(overwrite(b"\xEF\xBB\xBFa\r\n", "b\nc\n").unwrap(), b"\xEF\xBB\xBFb\r\nc\r\n");
        assert_eq!(overwrite(b"", "b\r\nc\n").unwrap(), b"b\r\nc\n");
    }

    #[test]
    fn two_encodings_are_never_mixed() {
        assert!(replace(b"\xc7\xd1 a", "a", "글", false).is_err());
        assert!(overwrite(b"\xc7\xd1 a", "\u{fffd}\u{fffd} b").is_err());
    }

    #[test]
    fn an_edit_of_any_bytes_that_changes_no_text_changes_no_byte() {
        let mut dice = cocode_testkit::fuzz::Dice(1);
        for _ in 0..5000 {
            let file = dice.mutate("\u{feff}a 한\r\n\tb\r\r\n글 c\n".as_bytes());
            let old = String::from_utf8_lossy(&dice.mutate(b"\tb\r\n")).into_owned();
            assert!(replace(&file, &old, &old, true).ok().is_none_or(|same| same == file));
            replace(&file, &old, "새\n", true).ok();
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_crlf_file_is_edited_like_its_lf_twin(
            (before, old, after, new) in ("[ab한글\n]{0,9}", "[ab한글\n]{1,3}", "[ab한글\n]{0,9}\n", "[ab한할\n]{0,5}"),
        ) {
            let file = format!("{before}{old}{after}");
            let expected = file.replace(&old, &new);
            for (bom, ending) in [("", "\n"), ("\u{feff}", "\r\n")] {
                let saved = |text: &str| format!("{bom}{}", text.replace('\n', ending)).into_bytes();
                prop_assert_eq!(replace(&saved(&file), &old, &new, true), Ok(saved(&expected)));
            }
        }
    }
}
