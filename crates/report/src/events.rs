//! Progress events as text and as JSON.

use std::time::Duration;

use latchproof::engine::Event;
use serde_json::{Value, json};

use crate::messages::pluralise;

/// The line that `--verbose` prints for `event`, if any.
pub fn describe_event(event: &Event) -> Option<String> {
    Some(match event {
        Event::Frames { lemmas, infinite } => {
            let counts: Vec<String> = lemmas.iter().map(usize::to_string).collect();
            format!("lemmas in frames 1 to {}: {}, and {infinite} in all", lemmas.len(), counts.join(" "))
        }
        Event::Lemmas(_) => return None,
        Event::SafeDepth(depth) => format!("safe up to step {depth}"),
        Event::Interpolant { bound, image, gates, prefix_clauses, suffix_clauses } => format!(
            "bound {bound}, interpolant {image}: {}, from {prefix_clauses} clauses of the prefix and {suffix_clauses} of the suffix",
            pluralise(*gates, "gate", "gates")
        ),
        Event::Restart { bound } => format!("spurious trace; restarting with bound {bound}"),
        Event::Refined { visible } => format!("abstraction refined to {}", pluralise(*visible, "latch", "latches")),
        Event::Reduced { latches, gates } => {
            format!("{} and {} are left", pluralise(*latches, "latch", "latches"), pluralise(*gates, "gate", "gates"))
        }
    })
}

/// The object that `--events` writes for `event`.
pub fn event_to_json(time: Duration, engine: &str, event: &Event) -> Value {
    let (name, fields) = match event {
        Event::Frames { lemmas, infinite } => ("frames", json!({"lemmas": lemmas, "infinite": infinite})),
        Event::Lemmas(lemmas) => ("lemmas", json!({"count": lemmas.len()})),
        Event::SafeDepth(depth) => ("safe", json!({"depth": depth})),
        Event::Interpolant { bound, image, gates, prefix_clauses, suffix_clauses } => (
            "interpolant",
            json!({"bound": bound, "image": image, "gates": gates, "prefix_clauses": prefix_clauses, "suffix_clauses": suffix_clauses}),
        ),
        Event::Restart { bound } => ("restart", json!({"bound": bound})),
        Event::Refined { visible } => ("refined", json!({"visible": visible})),
        Event::Reduced { latches, gates } => ("reduced", json!({"latches": latches, "gates": gates})),
    };
    let mut object = json!({"seconds": time.as_secs_f64(), "engine": engine, "event": name});
    fields.as_object().into_iter().flatten().for_each(|(key, value)| object[key] = value.clone());
    object
}
