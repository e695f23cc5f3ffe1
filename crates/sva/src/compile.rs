//! Chooses the automaton and the kind of monitor for an assertion.

use crate::automaton::Automaton;
use crate::error::CompileError;
use crate::explain::Explainer;
use crate::monitor::{Mode, Monitor, build_monitor, find_free_choices};
use crate::syntax::{Assertion, Directive, Property};

/// The monitors of one elaborated assertion.
#[derive(Clone, Debug)]
pub struct CompiledAssertion {
    /// Its bad signal is true when an attempt of an assertion fails, or when one of a cover succeeds.
    pub monitor: Monitor,
    /// For an assertion with an antecedent or a disable condition: its bad signal is true when an attempt turns
    /// out to be nonvacuous. If that never happens, a proof of the assertion is vacuous.
    pub nonvacuity_monitor: Option<Monitor>,
    /// For each of [`Assertion::derived_operands`]: its bad signal is true where a match of the sequence ends.
    /// Such a monitor is always enabled and never disabled.
    pub match_monitors: Vec<Monitor>,
    /// Finds the attempt that makes the bad signal of `monitor` true.
    pub explainer: Explainer,
}

impl Assertion {
    /// Builds the monitors. `counts` has the value of each entry of [`Assertion::counts`].
    pub fn compile(&self, counts: &[usize]) -> Result<CompiledAssertion, CompileError> {
        assert_eq!(counts.len(), self.counts.len(), "each count expression needs a value");
        // An attempt of a cover succeeds when one of the negated property fails.
        let is_cover = self.directive == Directive::Cover;
        let automaton = Automaton::new(&self.property, is_cover, counts)?;
        let monitor = match self.directive {
            Directive::Assume => build_monitor(&automaton, Mode::Enforce, self.operands.len()),
            Directive::Assert | Directive::Cover => {
                self.build_detector(&automaton, &self.property, is_cover, counts)?
            }
        };
        if is_cover && monitor.circuit.bad.is_empty() {
            return Err(CompileError::InfiniteCover);
        }
        let nonvacuity = self.property.to_nonvacuity();
        let mut nonvacuity_monitor = None;
        if self.directive == Directive::Assert && (self.disable.is_some() || !nonvacuity.is_true()) {
            let automaton = Automaton::new(&nonvacuity, true, counts)?;
            nonvacuity_monitor = Some(self.build_detector(&automaton, &nonvacuity, true, counts)?);
        }
        let mut match_monitors = Vec::new();
        for derived in &self.derived_operands {
            let matches = Property::FollowedBy(derived.sequence.clone(), Box::new(Property::TRUE));
            let automaton = Automaton::new(&matches, true, counts)?;
            match_monitors.push(build_monitor(&automaton, Mode::DetectRejection, self.operands.len()));
        }
        Ok(CompiledAssertion { monitor, nonvacuity_monitor, match_monitors, explainer: Explainer::new(automaton) })
    }

    /// A monitor that detects failing attempts. `automaton` is that of `property` with the polarity `is_negated`.
    fn build_detector(
        &self,
        automaton: &Automaton,
        property: &Property,
        is_negated: bool,
        counts: &[usize],
    ) -> Result<Monitor, CompileError> {
        let is_liveness = automaton.has_cycle(true);
        if !is_liveness && !find_free_choices(automaton).contains(&true) {
            // Without free inputs, random simulation finds failures more readily and induction has less to do.
            return Ok(build_monitor(automaton, Mode::DetectRejection, self.operands.len()));
        }
        let mode = if is_liveness { Mode::DetectInfiniteAcceptance } else { Mode::DetectAcceptance };
        Ok(build_monitor(&Automaton::new(property, !is_negated, counts)?, mode, self.operands.len()))
    }
}
