//! Works out one turn's usage from figures that agents count in different ways.

use agent_client_protocol::v1::schema::Usage;

use super::quirks::TokenCount;
use crate::conversation::TurnUsage;

/// The last totals that an agent gave, to take from the next.
#[derive(Default)]
pub(super) struct RunningTotals {
    /// Input and output, if the agent adds them up.
    pub tokens: Option<(u64, u64)>,
    /// The conversation's cost so far. Unknown after a load, until the agent has said it.
    pub cost: Option<f64>,
}

impl RunningTotals {
    pub fn turn(
        &mut self,
        count: TokenCount,
        usage: Option<&Usage>,
        total_cost: Option<f64>,
    ) -> Option<TurnUsage> {
        let mut tokens = usage.map(|usage| (input_with_cache(usage), usage.output_tokens));
        match (count, tokens) {
            (TokenCount::RunningTotal, Some(total @ (input, output))) => {
                let (input_before, output_before) = self.tokens.replace(total).unwrap_or_default();
                tokens = Some((input.saturating_sub(input_before), output.saturating_sub(output_before)));
            }
            (TokenCount::ThoughtsApart, Some((input, output))) => {
                let thoughts = usage.and_then(|usage| usage.thought_tokens).unwrap_or(0);
                tokens = Some((input, output.saturating_add(thoughts)));
            }
            (TokenCount::LastCallOnly, _) => tokens = None,
            _ => {}
        }
        // Zero is what an agent says when it does not know the model's price.
        let cost_usd = total_cost.and_then(|total| {
            let before = self.cost.replace(total)?;
            (total > 0.0 && total >= before).then_some(total - before)
        });
        let (input_tokens, output_tokens) = tokens.unzip();
        (tokens.is_some() || cost_usd.is_some()).then_some(TurnUsage {
            input_tokens,
            output_tokens,
            cost_usd,
        })
    }
}

/// Some agents count cached tokens as input and some apart. The total shows which.
fn input_with_cache(usage: &Usage) -> u64 {
    let cached = [usage.cached_read_tokens, usage.cached_write_tokens];
    let with_cache = cached.into_iter().flatten().fold(usage.input_tokens, u64::saturating_add);
    if with_cache.saturating_add(usage.output_tokens) <= usage.total_tokens {
        with_cache
    } else {
        usage.input_tokens
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thoughts_are_counted_once() {
        let usage = Usage::new(110, 100, 10).thought_tokens(7);
        let output = |count| RunningTotals::default().turn(count, Some(&usage), None).unwrap().output_tokens;
        assert_eq!((output(TokenCount::ThoughtsApart), output(TokenCount::PerTurn)), (Some(17), Some(10)));
    }

    #[test]
    fn cached_tokens_are_counted_once() {
        assert_eq!(input_with_cache(&Usage::new(110, 100, 10).cached_read_tokens(80)), 100);
        assert_eq!(input_with_cache(&Usage::new(110, 20, 10).cached_read_tokens(80)), 100);
    }
}
