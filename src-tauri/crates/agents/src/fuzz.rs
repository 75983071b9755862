//! For the property tests: real messages with parts changed at random, and what must hold of any turn.

use std::collections::HashMap;

use serde_json::{Value, json};
use tokio::sync::mpsc;
use umpire_seeded::Rng;

use crate::event::{AgentEvent, ToolStatus};
use crate::turn::Turn;

/// One of the samples, changed in up to three places.
pub(crate) fn message(rng: &mut Rng, samples: &[Value]) -> Value {
    let mut message = samples[rng.usize(..samples.len())].clone();
    for _ in 0..rng.usize(..4) {
        let mut donor = samples[rng.usize(..samples.len())].clone();
        let pieces =
            ["", "$ ", "~", "../", "测", "\n", "umpire:[", "[Retry ", "] ", "error", "*** Add File:"];
        let new = match rng.u8(..8) {
            0 => Value::Null,
            1 => json!(u64::MAX),
            2 => json!(-1.5e300),
            3 => json!([]),
            4 => json!(rng.bool()),
            5 => json!(umpire_seeded::text(rng, &pieces, 0..5)),
            _ => some_part(rng, &mut donor).take(),
        };
        *some_part(rng, &mut message) = new;
    }
    message
}

fn some_part<'a>(rng: &mut Rng, value: &'a mut Value) -> &'a mut Value {
    let size = value.as_array().map(Vec::len).or(value.as_object().map(|fields| fields.len())).unwrap_or(0);
    if size == 0 || rng.u8(..8) == 0 {
        return value;
    }
    let index = rng.usize(..size);
    let part = match value {
        Value::Array(items) => items.get_mut(index),
        other => other.as_object_mut().and_then(|fields| fields.values_mut().nth(index)),
    };
    some_part(rng, part.unwrap())
}

pub(crate) fn turn() -> (Turn, mpsc::Receiver<AgentEvent>) {
    let (sender, events) = mpsc::channel(10_000);
    (Turn::new(sender), events)
}

/// The pieces add up to the reply, no call is left running, and every edit's path is absolute.
pub(crate) async fn check(turn: Turn, mut events: mpsc::Receiver<AgentEvent>) {
    let reply = turn.finish().await;
    let (mut text, mut statuses) = (String::new(), HashMap::new());
    while let Some(event) = events.recv().await {
        let edits = match event {
            AgentEvent::Text(piece) => {
                text += &piece;
                continue;
            }
            AgentEvent::Tool(tool) => {
                statuses.insert(tool.id, tool.status);
                tool.edits
            }
            AgentEvent::Permission(request) => request.edits,
            _ => continue,
        };
        assert!(edits.iter().all(|edit| edit.path.has_root()), "{edits:?}");
    }
    assert_eq!(text, reply);
    assert!(statuses.values().all(|status| *status != ToolStatus::Running), "{statuses:?}");
}
