//! Symbolic reachability on binary decision diagrams (Coudert, Berthet and Madre, 1989; McMillan, 1992).
//!
//! The engine computes the exact set of states at each distance from the initial states. If one holds a bad state, a
//! property fails. At the fixed point their union is the strongest inductive invariant. It suits circuits with few
//! latches whose traces are long or whose invariants have no short CNF.
//!
//! | Literature | Here |
//! |---|---|
//! | unique table, computed table, `AndExists`, sifting | `manager` |
//! | partitioned transition relation | `relation` |
//! | early quantification, clusters | `product` |
//! | image, frontier, onion rings, the fixed-point loop | `Search::advance` in `search` |

mod evidence;
mod manager;
mod product;
mod relation;
mod search;
mod variables;

use std::sync::Arc;

use latchproof_aig::Circuit;
use latchproof_engine::{Engine, Event, Outcome, Statistics, Work};

use crate::manager::{Bdd, Interrupted, Manager, Sifting};
use crate::search::Search;

/// The node count at which garbage is first collected and the variables are first reordered.
const INITIAL_NODE_LIMIT: usize = 8_000;
/// Reordering may use as much work as the search, and this much more. It pays most while the diagrams are small.
const INITIAL_REORDER_BUDGET: Work = 100_000_000;

/// The engine gives up once its work exceeds this much, and [`WORK_PER_RING`] for each ring. A circuit that needs more
/// has a transition relation or sets of states without a small diagram, and seldom reaches the fixed point.
const INITIAL_WORK_LIMIT: Work = 120_000_000;
const WORK_PER_RING: Work = 12_000_000;

/// The settings of a [`Reachability`] engine.
#[derive(Clone, Copy, Debug)]
pub struct ReachabilityOptions {
    /// The engine gives up on a circuit with more inputs and latches than this.
    pub max_leaf_count: usize,
    /// The engine gives up when it needs more nodes than this.
    pub max_node_count: usize,
    /// The last step to search.
    pub max_depth: usize,
}

impl Default for ReachabilityOptions {
    fn default() -> ReachabilityOptions {
        ReachabilityOptions { max_leaf_count: 400, max_node_count: 3_000_000, max_depth: usize::MAX }
    }
}

/// The BDD engine.
pub struct Reachability {
    options: ReachabilityOptions,
    manager: Manager,
    search: Search,
    sifting: Option<Sifting>,
    /// The live nodes at which the variables are next reordered.
    reorder_threshold: usize,
    /// The part of the work that was spent on reordering.
    reorder_work: Work,
    /// The work that an operation gets at least. It grows with each interruption, so that every operation ends.
    min_operation_budget: Work,
}

impl Reachability {
    /// An engine for all bad signals of a circuit whose resets are 0, 1 or free.
    pub fn new(circuit: Arc<Circuit>, options: ReachabilityOptions) -> Result<Reachability, String> {
        let leaf_count = circuit.graph.leaves().len();
        if leaf_count > options.max_leaf_count {
            return Err(format!("{leaf_count} inputs and latches exceed the BDD limit of {}", options.max_leaf_count));
        }
        let search = Search::new(circuit, options.max_depth);
        let mut manager = Manager::new(search.variables.kinds.len());
        manager.node_limit = INITIAL_NODE_LIMIT;
        Ok(Reachability {
            options,
            manager,
            search,
            sifting: None,
            reorder_threshold: INITIAL_NODE_LIMIT / 2,
            reorder_work: 0,
            min_operation_budget: 0,
        })
    }

    /// Collects garbage after an operation has reached the node limit, and starts reordering if the live
    /// nodes have doubled and reordering has not used more than its share of the work.
    fn free_nodes(&mut self) {
        let roots: Vec<Bdd> = self.search.roots();
        self.manager.collect_garbage(&roots);
        let live_count = self.manager.node_count();
        // The limit always grows, since the interrupted operation alone may need more nodes than it allowed.
        self.manager.node_limit = (3 * live_count).max(self.manager.node_limit + self.manager.node_limit / 8);
        let expected_work = (8 * live_count * self.manager.variable_count()) as Work;
        let search_work = self.manager.work() - self.reorder_work;
        let is_affordable = self.reorder_work + expected_work <= search_work + INITIAL_REORDER_BUDGET;
        if live_count >= self.reorder_threshold && is_affordable {
            let variables = &self.search.variables;
            self.sifting = Some(Sifting::new(&mut self.manager, &roots, |variable| variables.is_current(variable)));
        }
    }

    fn continue_sifting(&mut self, mut sifting: Sifting) {
        let start = self.manager.work();
        if sifting.sift_next_block(&mut self.manager) {
            self.sifting = Some(sifting);
        } else {
            self.reorder_threshold = (2 * self.manager.node_count()).max(self.reorder_threshold * 5 / 4);
        }
        self.reorder_work += self.manager.work() - start;
    }
}

impl Engine for Reachability {
    fn run(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Outcome {
        let end = self.work().saturating_add(budget);
        while self.work() < end {
            if self.work() > INITIAL_WORK_LIMIT + WORK_PER_RING * self.search.rings.len() as Work {
                return Outcome::GaveUp("the BDDs grow too fast".into());
            }
            if let Some(sifting) = self.sifting.take() {
                self.continue_sifting(sifting);
                continue;
            }
            self.manager.work_limit = end.max(self.work().saturating_add(self.min_operation_budget));
            match self.search.advance(&mut self.manager, events) {
                Ok(Some(outcome)) => return outcome,
                Ok(None) => self.min_operation_budget = 0,
                Err(Interrupted) if self.manager.node_count() <= self.manager.node_limit => {
                    self.min_operation_budget = budget.max(self.min_operation_budget / 4 * 5 + 100);
                }
                Err(Interrupted) if self.manager.node_limit > self.options.max_node_count => {
                    return Outcome::GaveUp(format!("the BDDs exceed {} nodes", self.options.max_node_count));
                }
                Err(Interrupted) => self.free_nodes(),
            }
        }
        Outcome::Paused
    }

    fn retire(&mut self, property: usize) {
        self.search.retire(property);
    }

    fn work(&self) -> Work {
        self.manager.work()
    }

    fn safe_depth(&self) -> Option<usize> {
        self.search.safe_depth
    }

    fn memory(&self) -> usize {
        self.manager.memory()
    }

    fn statistics(&self) -> Statistics {
        vec![
            ("rings", self.search.rings.len() as u64),
            ("nodes", self.manager.node_count() as u64),
            ("reordering", self.reorder_work),
            ("work", self.work()),
        ]
    }
}
