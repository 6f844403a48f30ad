//! What an agent is told when the checks fail.

use super::Method;

/// `failures` has each failed method's own lines, and `unmet` each failed criterion's. Each retry
/// widens the advice, since the narrower fix has not worked.
pub fn retry_message(
    failures: &[(Method, String)],
    unmet: &[String],
    retries_used: u32,
    retries: u32,
) -> String {
    let mut message = "cocode ran the checks on your edits.\n".to_owned();
    if !failures.is_empty() {
        message += "These failures go away without your edits, so they are yours to fix.\n";
    }
    for (index, (method, lines)) in failures.iter().enumerate() {
        if failures[..index].iter().all(|(_, earlier)| earlier != lines) {
            message += &format!("\n{}:\n{}\n", method.name(), lines.trim_end());
        }
    }
    for lines in unmet {
        message += &format!("\nThe contract is not met in {}\n", lines.trim_end());
    }
    let approach = match retries_used {
        0 => "Fix the cause at the places named.",
        1 => {
            "Your last fix was not enough. Read the failing code, its callers and its tests again before you edit."
        }
        _ => "Small fixes have not worked. Question your approach, and rework it if need be.",
    };
    format!(
        "{message}\nThis is retry {} of {retries}. {approach} Your earlier edits are still in \
         place. Do not weaken tests, add ignore comments or change the checks' settings.",
        retries_used.saturating_add(1)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_widens_and_says_nothing_twice() {
        let failures =
            [Method::Build, Method::Test].map(|method| (method, "pub get failed\n".into()));
        let messages = [0, 1, 2].map(|used| retry_message(&failures, &[], used, 3));
        assert_eq!(messages[0].matches("pub get failed").count(), 1);
        for (message, words) in messages.iter().zip(["1 of 3. Fix", "its callers", "your approach"])
        {
            assert!(message.contains(words), "{message}");
        }
    }
}
