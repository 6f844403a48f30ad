//! Seeded chance, and damaged copies of a sample for a parser to choke on.

/// SplitMix64: the same seed gives the same numbers on every machine.
pub struct Dice(pub u64);

/// What parsers treat specially, and the edges of numbers and characters.
const PIECES: [&[u8]; 24] = [
    b"\n",
    b"\r\n",
    b"\0",
    b"\"",
    b"'",
    b"\\",
    b"{",
    b"}",
    b"[",
    b"]",
    b":",
    b"/",
    b"..",
    b"#",
    b" ",
    b"null",
    b"0",
    b"-1",
    b"4294967295",
    b"18446744073709551615",
    b"\xff",
    b"\xEF\xBB\xBF",
    "한".as_bytes(),
    "İ😀".as_bytes(),
];

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % bound.max(1) as u64) as usize
    }

    /// `sample` with a few bytes, words or lines dropped, repeated or replaced.
    pub fn mutate(&mut self, sample: &[u8]) -> Vec<u8> {
        let mut bytes = sample.to_vec();
        for _ in 0..=self.below(3) {
            // Changing a whole word or line mostly keeps the syntax, and so reaches deeper.
            let is_inside: fn(&u8) -> bool =
                [|_: &u8| false, u8::is_ascii_alphanumeric, |byte: &u8| *byte != b'\n']
                    [self.below(3)];
            let [place, other] = [(); 2].map(|()| {
                let at = self.below(bytes.len());
                let before = bytes[..at].iter().rev().take_while(|byte| is_inside(byte)).count();
                at - before..at + bytes[at..].iter().take_while(|byte| is_inside(byte)).count()
            });
            match self.below(8) {
                0 => bytes.truncate(place.end),
                1 => {
                    drop(bytes.drain(place.start..bytes.len().min(place.end.max(place.start + 1))))
                }
                2..5 => drop(bytes.splice(place, PIECES[self.below(PIECES.len())].to_vec())),
                _ => {
                    let copy = bytes[other].to_vec();
                    bytes.splice(place, copy);
                }
            }
        }
        bytes
    }
}

/// `count` mutations of `sample`, with bytes that are not UTF-8 replaced.
pub fn texts(sample: &str, count: usize) -> impl Iterator<Item = String> {
    let mut dice = Dice(1);
    (0..count).map(move |_| String::from_utf8_lossy(&dice.mutate(sample.as_bytes())).into_owned())
}
