//! The `part of`, `import` and `export` lines that open a Dart file, without parsing the rest.

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Directives {
    pub is_part: bool,
    /// What it imports or exports on every platform. A conditional import is left out.
    pub uris: Vec<String>,
}

impl Directives {
    pub fn of(source: &str) -> Self {
        let mut tokens = Tokens(source);
        let mut found = Self::default();
        while let Some(keyword) = tokens.after_annotations() {
            if !matches!(keyword, "library" | "import" | "export" | "part") {
                break;
            }
            let rest: Vec<_> = tokens.by_ref().take_while(|token| *token != ";").collect();
            match (keyword, rest.as_slice()) {
                ("part", ["of", ..]) => found.is_part = true,
                ("import" | "export", [uri, more @ ..]) if !more.contains(&"if") => {
                    found.uris.push(uri.trim_matches(['\'', '"']).to_owned());
                }
                _ => {}
            }
        }
        found
    }
}

/// Words, quoted strings and single marks, without comments.
#[derive(Clone)]
struct Tokens<'a>(&'a str);

impl<'a> Tokens<'a> {
    fn after_annotations(&mut self) -> Option<&'a str> {
        let mut depth = 0_u32;
        loop {
            match self.next()? {
                "(" => depth += 1,
                ")" => depth = depth.checked_sub(1)?,
                _ if depth > 0 => {}
                "@" | "." => drop(self.next()?),
                token => return Some(token),
            }
        }
    }

    fn skip_block_comment(&mut self) -> Option<()> {
        let mut depth = 0;
        loop {
            self.0 = &self.0[self.0.find(['/', '*'])?..];
            let step = match self.0.get(..2) {
                Some("/*") => 1,
                Some("*/") => -1,
                _ => 0,
            };
            self.0 = &self.0[if step == 0 { 1 } else { 2 }..];
            depth += step;
            if depth == 0 {
                return Some(());
            }
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            self.0 = self.0.trim_start();
            match self.0.get(..2) {
                Some("//" | "#!") => self.0 = &self.0[self.0.find(['\n', '\r'])?..],
                Some("/*") => self.skip_block_comment()?,
                _ => break,
            }
        }
        let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
        let length = match self.0.chars().next()? {
            quote @ ('\'' | '"') => self.0[1..].find(quote)? + 2,
            first if in_word(first) => self.0.find(|c| !in_word(c)).unwrap_or(self.0.len()),
            mark => mark.len_utf8(),
        };
        let token;
        (token, self.0) = self.0.split_at(length);
        Some(token)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_part_is_known_by_its_directive_and_not_by_comments_or_strings() {
        for source in ["part of 'a.dart';", "// x\r\n/* /* 한 */ */ @a.b(')')\npart  of a.b;"] {
            assert!(Directives::of(source).is_part, "{source}");
        }
        for source in ["/* /* */\npart of 'a';\n*/", "var a = '''\npart of x;''';", "part 'of';"] {
            assert!(!Directives::of(source).is_part, "{source}");
        }
    }

    #[test]
    fn conditional_imports_are_left_out() {
        let source = "#!/bin/dart\n@JS() library; import 'dart:io' as io;\n\
            import 'a.dart' if (dart.library.html) 'b.dart'; export \"c.dart\" show C; class D {}";
        assert_eq!(Directives::of(source).uris, ["dart:io", "c.dart"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn code_after_the_first_declaration_changes_nothing(rest in "[a-z/*'\"@();.한 \n]{0,40}") {
            Directives::of(&rest);
            let found = Directives::of(&format!("import 'a.dart'; class {rest}"));
            prop_assert_eq!(found, Directives { is_part: false, uris: vec!["a.dart".into()] });
        }
    }
}
