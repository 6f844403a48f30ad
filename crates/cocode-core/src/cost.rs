//! What tokens cost.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};

use crate::ports::Usage;

const MILLION: f64 = 1e6;

/// An `[agents.NAME.price]` table. Each figure is for a million tokens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    #[serde(deserialize_with = "amount")]
    pub input: f64,
    #[serde(deserialize_with = "amount")]
    pub output: f64,
    /// Without it, reads from the cache cost as much as other input.
    #[serde(default, deserialize_with = "some_amount", skip_serializing_if = "Option::is_none")]
    pub cached: Option<f64>,
    pub currency: Option<String>,
}

fn amount<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    let amount = Some(f64::deserialize(input)?).filter(|amount| (0.0..=1e12).contains(amount));
    amount.ok_or_else(|| serde::de::Error::custom("expected a price of zero or more"))
}

fn some_amount<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    amount(input).map(Some)
}

impl Price {
    pub fn of(&self, usage: Usage) -> Cost {
        let amount = usage.input_tokens as f64 * self.input
            + usage.cached_tokens as f64 * self.cached.unwrap_or(self.input)
            + usage.output_tokens as f64 * self.output;
        Cost::new(amount / MILLION, self.currency.as_deref().unwrap_or("USD"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    pub millionths: u64,
    pub currency: String,
}

impl Cost {
    /// Both may come from an agent: nonsense counts as zero, and a long name is cut.
    pub fn new(amount: f64, currency: &str) -> Self {
        let currency = currency.trim().chars().take(16).collect();
        Self { millionths: (amount * MILLION).round() as u64, currency }
    }

    pub fn amount(&self) -> f64 {
        self.millionths as f64 / MILLION
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = if (1..10_000).contains(&self.millionths) { 4 } else { 2 };
        write!(f, "{:.decimals$} {}", self.amount(), self.currency)
    }
}

/// A task's costs so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bill {
    priced: Vec<Cost>,
    reported: Vec<Cost>,
    last_report: Option<Cost>,
}

impl Bill {
    /// A sum for each currency, and none where no price is known. The agent's own figure wins.
    pub fn total(&self) -> &[Cost] {
        if self.reported.is_empty() { &self.priced } else { &self.reported }
    }

    pub(crate) fn add_priced(&mut self, more: Cost) {
        add(&mut self.priced, more);
    }

    /// An agent reports its session's running total, so a lower one begins a new session.
    pub(crate) fn add_report(&mut self, total: Cost) {
        let last = self.last_report.replace(total.clone());
        let more = last
            .filter(|last| last.currency == total.currency)
            .and_then(|last| total.millionths.checked_sub(last.millionths));
        add(&mut self.reported, Cost { millionths: more.unwrap_or(total.millionths), ..total });
    }
}

fn add(sums: &mut Vec<Cost>, more: Cost) {
    match sums.iter_mut().find(|sum| sum.currency == more.currency) {
        Some(sum) => sum.millionths = sum.millionths.saturating_add(more.millionths),
        None => sums.push(more),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_totals_add_up_across_sessions_and_win_over_a_price() {
        let mut bill = Bill::default();
        bill.add_priced(Cost::new(9.0, "USD"));
        for total in [0.25, 0.5, 0.1, 0.3] {
            bill.add_report(Cost::new(total, "USD"));
        }
        assert_eq!(bill.total(), [Cost::new(0.8, "USD")]);
    }
}
