//! Computes an interpolant from a resolution proof with a labelled interpolation system (D'Silva et al., 2010).
//!
//! Each variable is labelled A, B or AB. A local variable has the label of its partition. The label of the shared
//! variables selects the system: B for McMillan's, AB for Pudlák's, A for the dual. Each clause has a *partial
//! interpolant*, and that of the empty clause is the interpolant.
//!
//! | Clause | Partial interpolant |
//! |---|---|
//! | of A | the disjunction of its literals labelled B |
//! | of B | the negated disjunction of its literals labelled A |
//! | resolvent on a pivot labelled A | the disjunction of its parents' |
//! | resolvent on a pivot labelled B | the conjunction of its parents' |
//! | resolvent on a pivot labelled AB | that of the parent whose pivot literal is false |

use std::ops::Range;

use latchproof_aig::{Builder, Graph, Signal, Translation};
use latchproof_engine::Work;
use latchproof_sat::{
    ClauseSource, Literal, PerLiteral, PerVariable, ProofProducingSolver, ProofStep, ResolutionProof, Variable,
};

use crate::InterpolantKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Partition {
    A,
    B,
}

/// A partition of a formula whose variables and clauses of B were all created before those of A.
pub(crate) struct Cut<'a> {
    /// The latch that each shared variable stands for.
    pub latches: &'a PerVariable<Option<Signal>>,
    /// The variables among which the shared ones are. Those of A start at its end.
    pub shared_variables: Range<usize>,
    pub b_clause_count: usize,
    /// The assumption that belongs to A. All others belong to B.
    pub a_assumption: Option<Literal>,
    pub variable_count: usize,
}

impl Cut<'_> {
    /// The signal of `literal` if its variable is shared. The constant counts as shared.
    pub fn get_shared_latch(&self, literal: Literal) -> Option<Signal> {
        let is_candidate = literal.is_constant() || self.shared_variables.contains(&literal.variable().index());
        self.latches.get(literal.variable()).filter(|_| is_candidate)?.map(|signal| signal ^ literal.is_negated())
    }

    /// The partition that defines `variable`. For a shared variable that is B.
    pub fn get_variable_partition(&self, variable: Variable) -> Partition {
        if variable.index() < self.shared_variables.end { Partition::B } else { Partition::A }
    }

    /// Returns `None` for a derived clause.
    fn get_clause_partition(&self, source: ClauseSource) -> Option<Partition> {
        match source {
            ClauseSource::Gate(variable) => Some(self.get_variable_partition(variable)),
            ClauseSource::Original(id) if (id.0 as usize) < self.b_clause_count => Some(Partition::B),
            ClauseSource::Original(_) => Some(Partition::A),
            ClauseSource::Derived => None,
        }
    }

    fn get_assumption_partition(&self, assumption: Literal) -> Partition {
        if Some(assumption) == self.a_assumption { Partition::A } else { Partition::B }
    }
}

pub(crate) struct Labelling {
    /// The label of the shared variables; `None` for AB.
    shared_label: Option<Partition>,
    builder: Builder,
    /// The partial interpolants so far. The solver is incremental, so later refutations use them again.
    partial: Vec<Option<Signal>>,
    /// Scratch tables, all false between uses.
    is_false: PerLiteral<bool>,
    in_resolvent: PerLiteral<bool>,
    clauses_used: [usize; 2],
    work: Work,
}

impl Labelling {
    pub fn new(circuit: &Graph, kind: InterpolantKind) -> Labelling {
        Labelling {
            shared_label: match kind {
                InterpolantKind::McMillan | InterpolantKind::Weakest => Some(Partition::B),
                InterpolantKind::Pudlak => None,
                InterpolantKind::Dual => Some(Partition::A),
            },
            builder: Builder::with_leaves_of(circuit),
            partial: Vec::new(),
            is_false: PerLiteral::default(),
            in_resolvent: PerLiteral::default(),
            clauses_used: [0; 2],
            work: 0,
        }
    }

    pub fn work(&self) -> Work {
        self.work
    }

    pub fn memory(&self) -> usize {
        8 * self.partial.len() + 40 * self.builder.graph().gate_count()
    }

    /// The clauses of the prefix and of the suffix that the refutations have used.
    pub fn clauses_used(&self) -> [usize; 2] {
        self.clauses_used
    }

    /// The interpolant of the last query, in a graph of its own.
    pub fn compute_interpolant(&mut self, solver: &impl ProofProducingSolver, cut: &Cut) -> (Graph, Signal) {
        self.is_false.grow(cut.variable_count, false);
        self.in_resolvent.grow(cut.variable_count, false);
        let interpolant = solver.with_proof(|proof| {
            let conclusion = proof.conclusion().expect("the query was refuted");
            let mut partial = self.label(cut, proof, conclusion);
            // The assumptions are unit clauses that take the conclusion to the empty clause.
            for &negated in proof.literals(conclusion) {
                let unit = self.label_original(cut, cut.get_assumption_partition(!negated), &[!negated]);
                partial = self.label_resolvent(cut, !negated, unit, partial);
            }
            partial
        });
        let (source, mut copy) = (self.builder.graph(), Builder::with_leaves_of(self.builder.graph()));
        let interpolant = Translation::by_position(source, source).copy(source, interpolant, &mut copy);
        self.work += source.node_count() as Work / 4;
        (copy.finish(), interpolant)
    }

    /// Returns the partial interpolant of `root`. Only the steps that `root` depends on are replayed.
    fn label(&mut self, cut: &Cut, proof: &ResolutionProof, root: ProofStep) -> Signal {
        self.partial.resize(proof.step_count(), None);
        let mut pending = vec![root];
        while let Some(&step) = pending.last() {
            let pending_count = pending.len();
            if self.partial[step.0 as usize].is_none() {
                pending.extend(
                    proof.antecedents(step).iter().filter(|antecedent| self.partial[antecedent.0 as usize].is_none()),
                );
                if pending.len() > pending_count {
                    continue;
                }
                self.partial[step.0 as usize] = Some(match cut.get_clause_partition(proof.source(step)) {
                    Some(partition) => self.label_original(cut, partition, proof.literals(step)),
                    None => self.label_derived(cut, proof, step),
                });
            }
            pending.pop();
        }
        self.partial[root.0 as usize].expect("it has just been labelled")
    }

    fn label_original(&mut self, cut: &Cut, partition: Partition, clause: &[Literal]) -> Signal {
        self.clauses_used[partition as usize] += 1;
        let has_other_label = self.shared_label.is_some_and(|owner| owner != partition);
        let relabelled = clause.iter().filter_map(|&literal| cut.get_shared_latch(literal)).filter(|_| has_other_label);
        self.builder.any(relabelled) ^ (partition == Partition::B)
    }

    /// The parents are the clause with `pivot` and the clause with its negation.
    fn label_resolvent(&mut self, cut: &Cut, pivot: Literal, with_pivot: Signal, with_negation: Signal) -> Signal {
        self.work += 10;
        let owner = match (cut.get_shared_latch(pivot), self.shared_label) {
            (None, _) => cut.get_variable_partition(pivot.variable()),
            (Some(_), Some(owner)) => owner,
            (Some(latch), None) => return self.builder.select(latch, with_negation, with_pivot),
        };
        let is_or = owner == Partition::A;
        self.builder.and_simplified(with_pivot ^ is_or, with_negation ^ is_or) ^ is_or
    }

    /// Turns a chain of propagations into one of resolutions: forwards to find each pivot, then
    /// backwards from the conflict, skipping the antecedents that it does not need.
    fn label_derived(&mut self, cut: &Cut, proof: &ResolutionProof, step: ProofStep) -> Signal {
        proof.literals(step).iter().for_each(|&literal| self.is_false[literal] = true);
        let mut chain: Vec<(Literal, ProofStep)> = Vec::new();
        let conflict = proof.antecedents(step).iter().copied().find(|&antecedent| {
            self.work += 2 * proof.literals(antecedent).len() as Work;
            let Some(&pivot) = proof.literals(antecedent).iter().find(|&&literal| !self.is_false[literal]) else {
                return true;
            };
            if !std::mem::replace(&mut self.is_false[!pivot], true) {
                chain.push((pivot, antecedent));
            }
            false
        });
        let conflict = conflict.expect("unit propagation over a derived clause's antecedents ends in a conflict");

        let partial_of =
            |partial: &[Option<Signal>], step: ProofStep| partial[step.0 as usize].expect("antecedents come first");
        let mut partial = partial_of(&self.partial, conflict);
        proof.literals(conflict).iter().for_each(|&literal| self.in_resolvent[literal] = true);
        for &(pivot, antecedent) in chain.iter().rev() {
            if self.in_resolvent[!pivot] {
                proof.literals(antecedent).iter().for_each(|&literal| self.in_resolvent[literal] |= literal != pivot);
                partial = self.label_resolvent(cut, pivot, partial_of(&self.partial, antecedent), partial);
            }
        }
        for literal in proof.literals(step).iter().copied().chain(chain.iter().map(|&(pivot, _)| !pivot)) {
            (self.is_false[literal], self.in_resolvent[literal]) = (false, false);
        }
        partial
    }
}
