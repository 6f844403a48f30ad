//! Mangled contracts and plans. The other parsers are private, and are fuzzed where they stand.

use cocode_core::contract::Contract;
use cocode_core::plan;
use cocode_testkit::fuzz;

#[test]
fn no_mangled_contract_crashes_the_reader() {
    let sample = "**Type**: maintenance\n\n### AC-1: 합계\n**Given** a `List<int>`\n**When** 더하면\n\
        - **Then**: 3\n**Priority**: must\n**Verify**: `dart test`\n```\n### AC-2\n```\n";
    assert!(Contract::parse(sample).is_ok());
    let read = fuzz::texts(sample, 3000).filter_map(|text| Contract::parse(&text).ok());
    assert!(read.filter(|contract| contract.to_string().contains("AC-")).count() > 100);
}

#[test]
fn no_mangled_plan_crashes_the_reader() {
    let sample = "# 계획\n\n## Tasks\n- [ ] 쿠폰\n  - nested `a`\n\n  more\n1. [x] done\n* last\n## Notes\n- no\n";
    assert!(fuzz::texts(sample, 3000).filter(|text| plan::steps(text).is_ok()).count() > 100);
}
