//! The attempt of a concurrent assertion or cover that a trace shows.

use latchproof::notation::{AttemptSummary, Design};
use latchproof::{PropertyResult, Verdict};

use crate::messages::replace_control_characters;

/// `None` unless `result` has a trace of a temporal property. The attempt of a cover has no operands.
pub(crate) fn find_attempt(design: &Design, result: &PropertyResult) -> Option<AttemptSummary> {
    let Verdict::Failed(failure) = &result.verdict else { return None };
    let tracker = design.elaboration.as_ref()?.find_statement(result.id)?.attempts.as_ref()?;
    let mut steps = Vec::new();
    failure.trace().replay(&design.circuit, |_, simulator| {
        steps.push(tracker.signals().iter().map(|&signal| simulator.bit(signal)).collect());
    });
    let mut attempt = tracker.find_attempt(&steps)?;
    if design.covers.contains(&result.id) {
        (attempt.false_operands, attempt.true_operands) = Default::default();
    }
    Some(attempt)
}

/// Such as ``the attempt began in step 1; in step 3 `ack` is false``.
pub(crate) fn format_attempt(design: &Design, result: &PropertyResult) -> Option<String> {
    let AttemptSummary { start_step, end_step, false_operands, true_operands } = find_attempt(design, result)?;
    let mut text = format!("the attempt began in step {start_step}");
    // An operand that is true belongs to an antecedent, unless no operand is false.
    let (operands, value) = if false_operands.is_empty() { (true_operands, true) } else { (false_operands, false) };
    if let (Some(end_step), false) = (end_step, operands.is_empty()) {
        let verb = if operands.len() == 1 { "is" } else { "are" };
        text += &format!("; in step {end_step} `{}` {verb} {value}", operands.join("` and `"));
    }
    Some(replace_control_characters(&text))
}
