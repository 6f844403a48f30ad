use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const CLEAN: &str = "\
**Type**: maintenance

### AC-1: Totals
**Given** a cart of `List<int>`
**When** it is summed
**Then** the total is 3
**Priority**: must
**Verify**: `dart test -n 'a *b*'`

### AC-R-1: 화면
**Given** the app
**When** it starts
**Then** it looks the same
**Priority**: nice-to-have
**Verify**: open `Settings` and look
";

fn clean() -> Contract {
    Contract::parse(CLEAN).unwrap()
}

fn with_prefix(prefix: &str) -> String {
    CLEAN.replace("\n**", &format!("\n{prefix}**"))
}

#[test]
fn every_field_is_read() {
    let first = Criterion {
        id: "AC-1".into(),
        title: "Totals".into(),
        given: "a cart of `List<int>`".into(),
        when: "it is summed".into(),
        then: "the total is 3".into(),
        priority: Priority::Must,
        verify: Verify::Command("dart test -n 'a *b*'".into()),
    };
    let Contract { maintenance, criteria } = clean();
    assert_eq!((maintenance, &criteria[0]), (true, &first));
    assert_eq!((&*criteria[1].id, criteria[1].priority), ("AC-R-1", Priority::NiceToHave));
    assert_eq!(criteria[1].verify, Verify::Manual("open `Settings` and look".into()));
}

#[test]
fn a_contract_reads_the_same_however_it_is_saved() {
    let korean = CLEAN.replace("Priority", "우선순위").replace("Verify", "검증 방법");
    for text in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace('\n', "  \n"),
        format!("# Cart\n\nSee **when** it fails.\n\n{CLEAN}\n## Notes\nNone.\n"),
        CLEAN.replace("AC-", "ac-").replace("Given", "GIVEN").replace("must", "Must"),
        CLEAN.replace("**: ", ":** "),
        CLEAN.replace("**Priority**", "Priority").replace("**Verify**", "Verify"),
        CLEAN.replace("\n\n### AC-R", "\n---\n### AC-R"),
        CLEAN.replace("\n\n### AC-R", "\n**Notes**: by Kim\n<!--\n### AC-9: old\n-->\n### AC-R"),
        CLEAN.replace("\n\n### AC-R", "\n\nA remark.\n\n```\n### AC-9: example\n```\n### AC-R"),
        CLEAN.replace(" `dart test -n 'a *b*'`", "\n```sh\ndart test -n 'a *b*'\n```"),
        CLEAN.replace("\n**When", " **When").replace("###", "##"),
        CLEAN.replace("must", "`must` (agreed)").replace("nice-to-have", "Nice to have"),
        with_prefix("- "),
        with_prefix("* [ ] "),
        with_prefix("1. "),
        with_prefix("> "),
        korean.replace("검증 방법", &"검증방법".nfd().collect::<String>()),
        korean,
    ] {
        assert_eq!(Contract::parse(&text), Ok(clean()), "{text}");
    }
}

#[test]
fn what_is_missing_or_unclear_is_an_error_with_its_line() {
    for (old, new, expected) in [
        ("**When** it starts\n", "", "10: AC-R-1 has no **When**"),
        (" it is summed", "", "5: the **When** of AC-1 is empty"),
        ("must", "high", "7: the priority `high` is none of"),
        ("must", "must | should", "7: the priority"),
        ("AC-R-1", "AC-1", "10: AC-1 is there twice"),
        ("### AC-R-1", "###AC-R-1", "10: Markdown does not read this as a heading"),
        ("\n### AC-R-1", "```\n### AC-R-1", "10: Markdown does not read this as a heading"),
        ("\n### AC-R-1", "<details>\n### AC-R-1", "10: Markdown does not read this as a heading"),
        ("**Verify**: `dart", "\n    **Verify**: `dart", "9: Markdown reads this field as code"),
        ("### AC-R-1: 화면", "**AC-R-1**", "11: AC-1 has a second **Given**"),
        ("AC-R-1", "AC 2", "11: this **Given** is in no criterion"),
        (CLEAN, "# Plans\n", "1: there is no criterion"),
    ] {
        let error = Contract::parse(&CLEAN.replace(old, new)).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{new}: {error}");
    }
}

#[test]
fn a_command_with_more_to_do_beside_it_is_left_to_a_person() {
    for more in [" and look", "\n- `dart analyze`", "\nThen look at the screen."] {
        let contract = Contract::parse(&CLEAN.replace("*b*'`", &format!("*b*'`{more}"))).unwrap();
        assert_eq!(contract.criteria[0].command(), None, "{more}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn stray_markup_never_drops_a_criterion_silently(
        line in 0..15_usize,
        stray in prop::sample::select(&["```", "~~~", "<div>", "<!--", "---", "===", "> a", "- a", "    a", "#", "**", "`", "[a]:"][..]),
    ) {
        let mut lines: Vec<_> = CLEAN.lines().collect();
        lines.insert(line, stray);
        if let Ok(contract) = Contract::parse(&lines.join("\n")) {
            prop_assert_eq!(contract.criteria.len(), 2);
        }
    }
}
