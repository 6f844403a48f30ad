//! Sorts a provider's errors by what should follow.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::string;

/// Each reason reads on from the server's address.
#[derive(Debug, PartialEq)]
pub enum Failure {
    /// Worth asking again after a pause.
    Busy { why: String, retry_after: Option<Duration> },
    /// The connection failed.
    Lost(String),
    /// The conversation does not fit the model's context window.
    TooLong,
    /// The key or the account is refused.
    Denied(String),
    /// The same request would fail again.
    Rejected(String),
}

/// No error code says this, so it goes by the wording of each server.
const TOO_LONG: [&str; 8] = [
    "prompt is too long",
    "input is too long",
    "context length",
    "context_length_exceeded",
    "context window",
    "context limit",
    "context size",
    "exceeds the maximum number of tokens",
];

impl Failure {
    pub fn of_status(status: u16, headers: &HeaderMap, body: &str, key_advice: &str) -> Self {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let seconds = |name, scale: f64| {
            Duration::try_from_secs_f64(header(name)?.trim().parse::<f64>().ok()? * scale).ok()
        };
        let until_date = || {
            httpdate::parse_http_date(header("retry-after")?)
                .ok()?
                .duration_since(SystemTime::now())
                .ok()
        };
        let asked = seconds("retry-after-ms", 0.001).or(seconds("retry-after", 1.0));
        let retry_after = asked.or_else(until_date).filter(|pause| !pause.is_zero());
        let should_retry = header("x-should-retry").and_then(|answer| answer.parse().ok());
        let json = serde_json::from_str(body).unwrap_or_default();
        let why = format!("answered {status}: {}", message(&json).unwrap_or(body.trim()));
        match status {
            300..=399 => Self::Rejected(
                "redirects to another address, where the key is not sent; correct `base_url`"
                    .into(),
            ),
            401 | 403 => Self::Denied(format!("{why}; {key_advice}")),
            402 => Self::Denied(why),
            429 if body.contains("insufficient_quota") => Self::Denied(why),
            404 => Self::Rejected(format!("{why}; check `model` and `base_url`")),
            _ if status == 413 || status != 429 && is_too_long(body) => Self::TooLong,
            _ if should_retry.unwrap_or(matches!(status, 408 | 409 | 429 | 500..)) => {
                Self::Busy { why, retry_after }
            }
            _ => Self::Rejected(why),
        }
    }

    /// An error inside a stream that began with status 200.
    pub fn of_event(event: &Value) -> Self {
        let why = format!("reported an error: {}", message(event).unwrap_or("no reason given"));
        match string(&event["error"]["type"]) {
            _ if is_too_long(&event.to_string()) => Self::TooLong,
            "invalid_request_error" | "not_found_error" => Self::Rejected(why),
            "authentication_error" | "permission_error" | "billing_error" => Self::Denied(why),
            _ => Self::Busy { why, retry_after: None },
        }
    }

    pub fn reworded(mut self, reword: impl FnOnce(String) -> String) -> Self {
        match &mut self {
            Self::Busy { why, .. } | Self::Lost(why) | Self::Denied(why) | Self::Rejected(why) => {
                *why = reword(std::mem::take(why));
            }
            Self::TooLong => {}
        }
        self
    }
}

fn message(body: &Value) -> Option<&str> {
    let places = ["/error/message", "/0/error/message", "/error", "/message"];
    places.iter().find_map(|place| body.pointer(place)?.as_str())
}

fn is_too_long(text: &str) -> bool {
    let text = text.to_lowercase();
    TOO_LONG.iter().any(|phrase| text.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(status: u16, retry_after: &str, body: &str) -> Failure {
        let mut headers = HeaderMap::new();
        headers.insert("retry-after", retry_after.parse().unwrap());
        Failure::of_status(status, &headers, body, "check the key")
    }

    #[test]
    fn a_retry_after_that_is_no_time_falls_back_to_the_usual_pause() {
        let cases = [
            ("2", Some(2)),
            ("0", None),
            ("-1", None),
            ("NaN", None),
            ("1e99", None),
            ("soon", None),
        ];
        for (header, seconds) in cases {
            let retry_after = seconds.map(Duration::from_secs);
            let expected = Failure::Busy { why: "answered 429: slow".into(), retry_after };
            assert_eq!(failure(429, header, r#"{"error": "slow"}"#), expected);
        }
    }

    #[test]
    fn a_retry_after_may_be_a_date() {
        let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_hours(1));
        let Failure::Busy { retry_after: Some(pause), .. } = failure(503, &date, "") else {
            panic!("no pause");
        };
        assert!((3000..=3600).contains(&pause.as_secs()));
    }

    #[test]
    fn an_empty_account_is_not_waited_for() {
        let body = r#"{"error": {"message": "Pay up", "code": "insufficient_quota"}}"#;
        assert_eq!(failure(429, "1", body), Failure::Denied("answered 429: Pay up".into()));
    }
}
