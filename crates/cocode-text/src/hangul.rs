//! The keys behind Hangul text, in the two-set Korean layout.

/// What the keys A to Z type, and those that type something else with Shift.
const JAMO: &str = "ㅁㅠㅊㅇㄷㄹㅎㅗㅑㅓㅏㅣㅡㅜㅐㅔㅂㄱㄴㅅㅕㅍㅈㅌㅛㅋㅃㅉㄸㄲㅆㅒㅖ";
const KEYS: &str = "abcdefghijklmnopqrstuvwxyzQWERTOP";
/// Each with the two that it is typed as.
const COMPOUNDS: [&str; 18] = [
    "ㄳㄱㅅ",
    "ㄵㄴㅈ",
    "ㄶㄴㅎ",
    "ㄺㄹㄱ",
    "ㄻㄹㅁ",
    "ㄼㄹㅂ",
    "ㄽㄹㅅ",
    "ㄾㄹㅌ",
    "ㄿㄹㅍ",
    "ㅀㄹㅎ",
    "ㅄㅂㅅ",
    "ㅘㅗㅏ",
    "ㅙㅗㅐ",
    "ㅚㅗㅣ",
    "ㅝㅜㅓ",
    "ㅞㅜㅔ",
    "ㅟㅜㅣ",
    "ㅢㅡㅣ",
];
/// The three parts of a syllable, in Unicode's order.
const INITIALS: &str = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ";
const VOWELS: &str = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ";
const FINALS: &str = "ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ";

/// The key that types `jamo`. Any other character is its own key.
pub fn key_of(jamo: char) -> char {
    JAMO.chars().zip(KEYS.chars()).find(|pair| pair.0 == jamo).map_or(jamo, |pair| pair.1)
}

/// One jamo for each key that was pressed to get `c`. Any other character stays whole.
pub(crate) fn strokes(c: char) -> Vec<char> {
    if ('가'..='힣').contains(&c) {
        let index = c as usize - '가' as usize;
        let parts = [
            INITIALS.chars().nth(index / (21 * 28)),
            VOWELS.chars().nth(index / 28 % 21),
            (index % 28).checked_sub(1).and_then(|index| FINALS.chars().nth(index)),
        ];
        return parts.into_iter().flatten().flat_map(strokes).collect();
    }
    let compound = COMPOUNDS.iter().find_map(|compound| compound.strip_prefix(c));
    compound.map_or_else(|| vec![c], |parts| parts.chars().collect())
}
