//! The abstract domain: for each guard, the equivalences, affine equalities and predicates that hold under it.

mod affine;
mod element;
mod equivalences;
mod facts;

use latchproof_aig::{Builder, PerNode, Signal, Simulator};
use latchproof_engine::Work;

use self::element::{Element, Samples};
use self::facts::FactBuilder;
pub(crate) use self::facts::{Fact, FactKind};
use crate::templates::Templates;

/// The most valuations of the control latches that are tracked separately.
const MAX_CONTROL_STATES: usize = 48;

struct Context {
    /// The literals whose conjunction is the guard. The first context has none, and is the parent of the others.
    guard: Vec<Signal>,
    /// Nothing while no sample has satisfied the guard.
    element: Option<Element>,
    /// The facts, until this element or the parent's changes.
    facts: Option<Vec<Fact>>,
}

pub(crate) struct Domain {
    templates: Templates,
    signal_indices: PerNode<usize>,
    /// The context without a guard, one for each of [`Templates::guards`], and one for each control state so far.
    contexts: Vec<Context>,
    /// Whether each control state of the samples has a context.
    has_all_control_states: bool,
    work: Work,
}

impl Domain {
    /// The element of no state.
    pub fn new(templates: Templates, builder: &Builder) -> Domain {
        let mut signal_indices = builder.graph().table(0);
        templates.signals.iter().enumerate().for_each(|(index, signal)| signal_indices[signal.node()] = index + 1);
        let guards = [Vec::new()].into_iter().chain(templates.guards.iter().map(|&guard| vec![guard]));
        Domain {
            contexts: guards.map(|guard| Context { guard, element: None, facts: None }).collect(),
            has_all_control_states: !templates.control_latches.is_empty(),
            templates,
            signal_indices,
            work: 0,
        }
    }

    pub fn work(&self) -> Work {
        self.work
    }

    /// Weakens the element so that it holds of the runs `mask` of `simulator`. Returns whether it changed.
    pub fn join(&mut self, simulator: &Simulator, mask: u64, random: &mut fastrand::Rng) -> bool {
        let was_complete = self.has_all_control_states;
        self.add_control_states(simulator, mask);
        let templates = &self.templates;
        let mut samples = Samples::new(simulator, templates, random.u32(1..64));
        let (mut is_changed, mut is_parent_changed) = (was_complete != self.has_all_control_states, false);
        for context in &mut self.contexts {
            let mask = mask & simulator.all(&context.guard);
            let mut is_weaker = false;
            if mask != 0 {
                let element = context.element.get_or_insert_with(|| Element::new(templates, &samples, mask));
                is_weaker = element.join(templates, &mut samples, mask);
                self.work += (templates.signals.len() + templates.chains.len()) as Work
                    + (3 * element.affine.rows.len() * templates.words.len()) as Work;
            }
            is_parent_changed |= is_weaker && context.guard.is_empty();
            is_changed |= is_weaker;
            if is_weaker || is_parent_changed {
                context.facts = None;
            }
        }
        self.work += 16 * templates.words.iter().map(Vec::len).sum::<usize>() as Work;
        is_changed
    }

    fn control_contexts(&self) -> &[Context] {
        &self.contexts[1 + self.templates.guards.len()..]
    }

    fn add_control_states(&mut self, simulator: &Simulator, mask: u64) {
        while self.has_all_control_states {
            let uncovered =
                self.control_contexts().iter().fold(mask, |runs, context| runs & !simulator.all(&context.guard));
            if uncovered == 0 {
                return;
            }
            let select_literal =
                |&latch: &Signal| latch ^ (simulator.word(latch) >> uncovered.trailing_zeros() & 1 == 0);
            let guard = self.templates.control_latches.iter().map(select_literal).collect();
            self.contexts.push(Context { guard, element: None, facts: None });
            self.has_all_control_states = self.control_contexts().len() < MAX_CONTROL_STATES;
        }
    }

    /// The element as a conjunction of facts, whose logic is added to `builder`.
    pub fn build_facts(&mut self, builder: &mut Builder) -> Vec<Fact> {
        let mut facts = Vec::new();
        for index in 0..self.contexts.len() {
            if self.contexts[index].facts.is_none() {
                self.contexts[index].facts = Some(self.build_context(index, builder));
                self.work += (12 * self.templates.signals.len() + 40 * self.templates.words.len().pow(2)) as Work;
            }
            facts.extend(self.contexts[index].facts.iter().flatten().cloned());
        }
        if self.has_all_control_states {
            let states =
                self.control_contexts().iter().map(|context| builder.all(context.guard.iter().copied())).collect();
            facts.push(Fact::new(FactKind::Control, Signal::TRUE, vec![states], builder));
        }
        facts
    }

    fn build_context(&self, index: usize, builder: &mut Builder) -> Vec<Fact> {
        let guard = builder.all(self.contexts[index].guard.iter().copied());
        let Some(element) = &self.contexts[index].element else {
            return vec![Fact::new(FactKind::Control, guard, vec![Vec::new()], builder)];
        };
        let parent = self.contexts[0].element.as_ref().filter(|_| index > 0);
        FactBuilder { templates: &self.templates, guard, element, parent, signal_indices: &self.signal_indices }
            .build(builder)
    }
}
