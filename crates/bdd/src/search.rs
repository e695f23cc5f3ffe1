//! The fixed-point loop: a breadth-first search over sets of states.

use std::collections::BTreeSet;
use std::sync::Arc;

use latchproof_aig::Circuit;
use latchproof_engine::{Event, Outcome};

use crate::evidence::{build_invariant, build_trace};
use crate::manager::{Bdd, Interrupted, Manager};
use crate::product::Product;
use crate::relation::RelationBuilder;
use crate::variables::Variables;

/// What the search does next. Each phase is repeated until it ends without an interruption.
#[derive(Clone, Copy)]
enum Phase {
    /// Computes the states in which an unsolved property fails.
    FindBadStates,
    CheckReachedStates,
    /// Computes the successors of these states.
    ComputeImage(Bdd),
    /// Adds the new ones among these successors, which are over the next-state variables.
    AddRing(Bdd),
}

pub(crate) struct Search {
    circuit: Arc<Circuit>,
    pub variables: Variables,
    unsolved_properties: BTreeSet<usize>,
    max_depth: usize,
    pub safe_depth: Option<usize>,
    builder: RelationBuilder,
    /// The transition relation, and the constraints that apply to a bad state.
    products: Option<[Product; 2]>,
    bad_states: Bdd,
    /// The onion rings: ring `k` holds the states at distance exactly `k` from the initial states.
    pub rings: Vec<Bdd>,
    /// The union of the rings.
    reached: Bdd,
    phase: Phase,
}

impl Search {
    pub fn new(circuit: Arc<Circuit>, max_depth: usize) -> Search {
        Search {
            variables: Variables::new(&circuit),
            builder: RelationBuilder::new(&circuit),
            unsolved_properties: (0..circuit.bad_signals().len()).collect(),
            circuit,
            max_depth,
            safe_depth: None,
            products: None,
            bad_states: Bdd::FALSE,
            rings: Vec::new(),
            reached: Bdd::FALSE,
            phase: Phase::FindBadStates,
        }
    }

    /// Every function that must survive a garbage collection.
    pub fn roots(&self) -> Vec<Bdd> {
        let mut roots = [&[self.bad_states, self.reached][..], &self.rings].concat();
        roots.extend(self.builder.roots(&self.circuit).chain(self.products.iter().flatten().flat_map(Product::roots)));
        if let Phase::ComputeImage(states) | Phase::AddRing(states) = self.phase {
            roots.push(states);
        }
        roots
    }

    pub fn retire(&mut self, property: usize) {
        if self.unsolved_properties.remove(&property) {
            self.products.iter_mut().flatten().for_each(Product::cancel);
            self.phase = Phase::FindBadStates;
        }
    }

    /// Takes one step of the main loop.
    pub fn advance(
        &mut self,
        manager: &mut Manager,
        events: &mut dyn FnMut(Event),
    ) -> Result<Option<Outcome>, Interrupted> {
        let (Some([transitions, constraints]), Some(&frontier)) = (&mut self.products, self.rings.last()) else {
            self.build_relation(manager)?;
            return Ok(None);
        };
        let depth = self.rings.len() - 1;
        let get_bad_signal = |manager: &mut Manager| {
            let bad = &self.builder.relation.bad;
            self.unsolved_properties.iter().try_fold(Bdd::FALSE, |any, &property| manager.or(any, bad[property]))
        };
        self.phase = match self.phase {
            Phase::FindBadStates => {
                let bad = get_bad_signal(manager)?;
                self.bad_states = constraints.apply(manager, bad)?;
                Phase::CheckReachedStates
            }
            Phase::CheckReachedStates if manager.and(self.reached, self.bad_states)? != Bdd::FALSE => {
                let bad = get_bad_signal(manager)?;
                let products = [&*transitions, &*constraints];
                let trace =
                    build_trace(&self.circuit, &self.variables, manager, products, &self.rings, [self.bad_states, bad]);
                return Ok(Some(Outcome::Failed(trace)));
            }
            Phase::CheckReachedStates if frontier == Bdd::FALSE => {
                let invariant = build_invariant(&self.circuit, &self.variables, manager, self.reached);
                let properties = self.unsolved_properties.iter().copied().collect();
                return Ok(Some(Outcome::Proved { properties, invariant, depth }));
            }
            Phase::CheckReachedStates => {
                // Any set between the frontier and `reached` has the same new successors, so the smaller diagram is used.
                let care = manager.or(frontier, !self.reached)?;
                let restricted = manager.restrict(frontier, care)?;
                self.safe_depth = Some(depth);
                // A counter has a million rings, so large depths are reported less and less often.
                if depth.is_multiple_of((depth / 64).next_power_of_two()) || depth >= self.max_depth {
                    events(Event::SafeDepth(depth));
                }
                if depth >= self.max_depth {
                    return Ok(Some(Outcome::GaveUp(format!("reached the depth limit of {}", self.max_depth))));
                }
                let is_smaller =
                    restricted != frontier && manager.count_nodes(restricted) < manager.count_nodes(frontier);
                Phase::ComputeImage(if is_smaller { restricted } else { frontier })
            }
            Phase::ComputeImage(states) => Phase::AddRing(transitions.apply(manager, states)?),
            Phase::AddRing(successors) => {
                let image = manager.shift_to_current(successors)?;
                let ring = manager.and(image, !self.reached)?;
                self.reached = manager.or(image, self.reached)?;
                self.rings.push(ring);
                Phase::CheckReachedStates
            }
        };
        Ok(None)
    }

    /// Builds the products and ring 0. A state that violates a constraint whatever the inputs is in no ring.
    fn build_relation(&mut self, manager: &mut Manager) -> Result<(), Interrupted> {
        self.builder.build(&self.circuit, &self.variables, manager)?;
        let (relation, variables) = (&self.builder.relation, &self.variables);
        let resets = self.circuit.graph.latches().zip(&self.circuit.latches);
        let resets = resets.filter_map(|(node, latch)| Some((variables.get(node).0, latch.reset.constant()?)));
        let (mut initial, mut conjuncts) = (manager.make_cube(resets), relation.conjuncts.clone());
        for &constraint in &relation.state_constraints {
            initial = manager.and(initial, constraint)?;
            conjuncts.push(manager.shift_to_next(constraint)?);
        }
        self.products = Some([
            Product::new(manager, &conjuncts, variables.iter().map(|variable| !variables.is_next(variable)).collect()),
            Product::new(
                manager,
                &relation.input_constraints,
                variables.iter().map(|variable| !variables.is_current(variable)).collect(),
            ),
        ]);
        (self.rings, self.reached) = (vec![initial], initial);
        Ok(())
    }
}
