//! Makes OpenCode ask for every command and edit that the user's own settings do not deny.
//!
//! Its last matching rule decides, and an agent's rules come after the general ones. So each agent gets the
//! user's rules once more at its very end, with "ask" in place of "allow".

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::PROFILE;
use crate::error::AgentError;
use crate::excerpt::last_lines;
use crate::program::Program;

const CONTENT: &str = "OPENCODE_CONFIG_CONTENT";
const SETTINGS_LIMIT: Duration = Duration::from_secs(180);

pub(super) async fn make_it_ask(program: &mut Program) -> Result<(), AgentError> {
    let settings = settings(program).await?;
    let own = umpire_process::variable(CONTENT)
        .and_then(|text| text.into_string().ok())
        .filter(|text| !text.trim().is_empty());
    let own = own.map_or(Ok(Map::new()), |text| serde_json::from_str(&text));
    let mut content = Value::Object(own.map_err(|error| AgentError::settings(CONTENT, error))?);
    let named = settings["agent"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    for agent in named.chain(["build", "plan"]) {
        let layers = [&settings["permission"], &settings["agent"][agent]["permission"]];
        let mut rules = spelt_out(&content["agent"][agent]["permission"]);
        // A key that is there already would keep its place, so these are wildcards for the same names.
        rules.insert("ba?h".into(), asking("bash", layers).into());
        rules.insert("ed?t".into(), asking("edit", layers).into());
        // A subagent's question never reaches the client, and hangs the turn.
        rules.insert("ta?k".into(), "deny".into());
        content["agent"][agent]["permission"] = rules.into();
    }
    program.env(CONTENT, content.to_string());
    Ok(())
}

/// They come from files, variables and an organisation's server, so OpenCode adds them up itself.
async fn settings(program: &Program) -> Result<Value, AgentError> {
    let failed = |detail: &str| AgentError::CannotStart {
        agent: PROFILE.label.to_owned(),
        detail: format!("`opencode debug config` did not give its settings: {detail}"),
    };
    let output = tokio::time::timeout(SETTINGS_LIMIT, program.output(&["debug", "config"])).await;
    let output = output.map_err(|_| failed("no answer"))??;
    let printed = String::from_utf8_lossy(&output.stdout);
    // A plugin may print before or after them.
    let starts = printed.match_indices('{').map(|(at, _)| at);
    let mut starts = starts.filter(|at| *at == 0 || printed[..*at].ends_with('\n'));
    let read =
        |at: usize| serde_json::Deserializer::from_str(&printed[at..]).into_iter::<Value>().next()?.ok();
    let settings = starts.find_map(|at| read(at).filter(|settings| settings["agent"].is_object()));
    settings.ok_or_else(|| failed(&last_lines(&String::from_utf8_lossy(&output.stderr))))
}

/// The patterns of one permission, in their order.
fn asking(name: &str, layers: [&Value; 2]) -> Map<String, Value> {
    let mut patterns = spelt_out(&json!("ask"));
    for (_, rules) in layers.into_iter().flat_map(spelt_out).filter(|(key, _)| fits(key, name)) {
        for (pattern, action) in spelt_out(&rules) {
            patterns.shift_remove(&pattern);
            patterns.insert(pattern, if action == "deny" { action } else { "ask".into() });
        }
    }
    patterns
}

/// A bare action stands for `{"*": action}`.
fn spelt_out(rules: &Value) -> Map<String, Value> {
    match rules {
        Value::String(_) => Map::from_iter([("*".to_owned(), rules.clone())]),
        _ => rules.as_object().cloned().unwrap_or_default(),
    }
}

fn fits(wildcard: &str, name: &str) -> bool {
    let pattern = regex::escape(wildcard).replace(r"\*", ".*").replace(r"\?", ".");
    regex::Regex::new(&format!("^{pattern}$")).is_ok_and(|pattern| pattern.is_match(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn denials_keep_their_order_and_all_else_asks() {
        let bash = |general: Value, own: Value| Value::from(asking("bash", [&general, &own])).to_string();
        assert_eq!(bash(Value::Null, Value::Null), r#"{"*":"ask"}"#);
        assert_eq!(bash(json!("deny"), json!({ "edit": "allow" })), r#"{"*":"deny"}"#);
        assert_eq!(
            bash(
                json!({ "*": "deny", "bash": { "git *": "allow" } }),
                json!({ "b*": { "git push *": "deny" } })
            ),
            r#"{"*":"deny","git *":"ask","git push *":"deny"}"#
        );
        assert_eq!(
            bash(json!({ "bash": { "rm *": "deny" } }), json!({ "bash": "allow" })),
            r#"{"rm *":"deny","*":"ask"}"#
        );
    }
}
