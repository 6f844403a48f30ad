//! Keeps keys out of text that goes into a task's log, which is kept on disk.

/// A shorter value, such as "ollama", only stands in for a key.
const SHORTEST: usize = 8;

#[derive(Clone)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(values: impl IntoIterator<Item = String>) -> Self {
        Self(values.into_iter().filter(|value| value.len() >= SHORTEST).collect())
    }

    pub fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[key]"))
    }

    /// For streamed text: takes all of `unsaid` but an end that the next piece could make a key.
    pub fn take_safe(&self, unsaid: &mut String) -> String {
        let mut safe = self.hide(unsaid);
        let longest = self.0.iter().map(String::len).max().unwrap_or(0);
        let begins_one = |at: &usize| {
            safe.get(*at..).is_some_and(|end| self.0.iter().any(|secret| secret.starts_with(end)))
        };
        let held = (safe.len().saturating_sub(longest)..safe.len()).find(begins_one);
        *unsaid = safe.split_off(held.unwrap_or(safe.len()));
        safe
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_hidden_wherever_the_stream_is_split() {
        let secrets = Secrets::new(["sk-sk-12345".to_owned(), "short".to_owned()]);
        let text = "키 sk-sk-sk-12345, short sk-";
        for (at, _) in text.char_indices() {
            let (mut said, mut unsaid) = (String::new(), String::new());
            for piece in [&text[..at], &text[at..]] {
                unsaid += piece;
                said += &secrets.take_safe(&mut unsaid);
            }
            assert_eq!(said + &unsaid, "키 sk-[key], short sk-");
        }
    }
}
