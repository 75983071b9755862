//! Reads what a turn used.

use serde_json::Value;

use crate::conversation::TurnUsage;

/// `total_cost_usd` is of no use: it includes earlier turns, and earlier processes that ended cleanly.
pub(super) fn of_result(result: &Value) -> Option<TurnUsage> {
    // Unlike `usage`, this includes the subagents.
    let models = result["model_usage_since_last_result"].as_object().into_iter().flatten();
    let of_model = |(_, model): (_, &Value)| TurnUsage {
        input_tokens: total(model, ["inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens"]),
        output_tokens: model["outputTokens"].as_u64(),
        cost_usd: model["costUSD"].as_f64(),
    };
    models.map(of_model).map(Some).fold(None, TurnUsage::sum).or_else(|| tokens(&result["usage"]))
}

pub(super) fn tokens(usage: &Value) -> Option<TurnUsage> {
    let usage = TurnUsage {
        input_tokens: total(
            usage,
            ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"],
        ),
        output_tokens: usage["output_tokens"].as_u64(),
        cost_usd: None,
    };
    (usage != TurnUsage::default()).then_some(usage)
}

fn total(usage: &Value, names: [&str; 3]) -> Option<u64> {
    names.iter().filter_map(|name| usage[name].as_u64()).reduce(u64::saturating_add)
}
