//! The *domain* of a query: the literals that propagation may assign.
//!
//! It contains both literals of each variable in the cone of the query or of an original clause, and the non-default
//! literal of each free variable. Sets are bit vectors indexed by literal. The cone of a frequent root is cached, so
//! that a domain usually costs a few word operations per assumption and no traversal of the circuit.

use latchproof_aig::{Table, TableKey};
use latchproof_engine::Work;

use crate::{GateDefinitions, Literal, PerVariable, Variable};

/// The bits of the literals that are not negated.
const POSITIVE: u64 = 0x5555_5555_5555_5555;
/// The number of traversals of a root's cone before it is cached.
const WALKS_BEFORE_CACHING: u8 = 2;

/// The word of a bit vector that has a literal's bit.
#[derive(Clone, Copy)]
struct WordKey(Literal);

impl TableKey for WordKey {
    fn count_keys(variable_count: usize) -> usize {
        variable_count.div_ceil(32)
    }

    #[inline(always)]
    fn to_index(self) -> usize {
        self.0.index() / 64
    }
}

#[derive(Default)]
pub(super) struct LiteralSet(Table<WordKey, u64>);

impl LiteralSet {
    #[inline(always)]
    pub fn contains(&self, literal: Literal) -> bool {
        self.0[WordKey(literal)] >> (literal.index() % 64) & 1 == 1
    }

    pub fn contains_both(&self, variable: Variable) -> bool {
        self.0[WordKey(variable.is(true))] >> (variable.index() % 32 * 2) & 3 == 3
    }

    /// Adds the cone of `root` as far as it is new, and calls `touched` with each word that stops being 0.
    fn add_cone(
        &mut self,
        definitions: &GateDefinitions,
        root: Variable,
        pending: &mut Vec<Variable>,
        mut touched: impl FnMut(usize),
    ) -> Work {
        let mut work = 0;
        let mut visit = |variable: Variable, pending: &mut Vec<Variable>| {
            work += 1;
            if !self.contains_both(variable) {
                let word = &mut self.0[WordKey(variable.is(true))];
                if *word == 0 {
                    touched(variable.index() / 32);
                }
                *word |= 3 << (variable.index() % 32 * 2);
                pending.push(variable);
            }
        };
        visit(root, pending);
        while let Some(variable) = pending.pop() {
            definitions.fan_ins(variable).iter().for_each(|&fan_in| visit(fan_in, pending));
        }
        work
    }
}

#[derive(Clone, Copy)]
enum ConeState {
    Walked(u8),
    /// A range of the cache.
    Cached(u32, u32),
}

pub(super) struct Domain {
    /// The domain of the current query.
    pub active_literals: LiteralSet,
    /// The literals that are in every domain.
    permanent_literals: LiteralSet,
    /// The variables whose clauses the solver holds.
    loaded: LiteralSet,
    /// The union of the domains since the last garbage collection.
    recent: LiteralSet,
    cones: PerVariable<ConeState>,
    cached_indices: Vec<u32>,
    cached_words: Vec<u64>,
    cache_limit: usize,
    /// All zero between uses.
    scratch: LiteralSet,
    pending: Vec<Variable>,
}

impl Domain {
    pub fn new(cache_limit: usize) -> Domain {
        Domain {
            active_literals: LiteralSet::default(),
            permanent_literals: LiteralSet::default(),
            loaded: LiteralSet::default(),
            recent: LiteralSet::default(),
            cones: PerVariable::default(),
            cached_indices: Vec::new(),
            cached_words: Vec::new(),
            cache_limit,
            scratch: LiteralSet::default(),
            pending: Vec::new(),
        }
    }

    pub fn grow(&mut self, definitions: &GateDefinitions) {
        let (old, new) = (self.cones.values().len(), definitions.variable_count());
        for set in [
            &mut self.active_literals,
            &mut self.permanent_literals,
            &mut self.loaded,
            &mut self.recent,
            &mut self.scratch,
        ] {
            set.0.grow(new, 0);
        }
        for default in (old..new).filter_map(|index| definitions.default_literal(Variable::new(index))) {
            self.permanent_literals.0[WordKey(default)] |= 1 << ((!default).index() % 64);
        }
        self.cones.grow(new, ConeState::Walked(0));
    }

    pub fn memory(&self) -> usize {
        12 * self.cached_words.len()
    }

    /// Makes the cones of a clause's gates part of every domain.
    pub fn add_permanent_cones(&mut self, definitions: &GateDefinitions, clause: &[Literal]) -> Work {
        let gates = clause.iter().map(|literal| literal.variable()).filter(|&variable| definitions.is_gate(variable));
        gates.map(|gate| self.permanent_literals.add_cone(definitions, gate, &mut self.pending, |_| {})).sum()
    }

    /// Sets the domain for a query about `roots`.
    pub fn set_roots(&mut self, definitions: &GateDefinitions, roots: impl Iterator<Item = Variable>) -> Work {
        self.active_literals.0.values_mut().copy_from_slice(self.permanent_literals.0.values());
        let mut work = self.active_literals.0.values().len() as Work / 4;
        for root in roots {
            if self.active_literals.contains_both(root) {
                continue;
            }
            if matches!(self.cones[root], ConeState::Walked(WALKS_BEFORE_CACHING)) && definitions.is_gate(root) {
                work += self.cache_cone(definitions, root);
            }
            match self.cones[root] {
                ConeState::Walked(walks) => {
                    self.cones[root] = ConeState::Walked(WALKS_BEFORE_CACHING.min(walks + 1));
                    work += self.active_literals.add_cone(definitions, root, &mut self.pending, |_| {});
                }
                ConeState::Cached(start, end) => {
                    let range = start as usize..end as usize;
                    work += range.len() as Work / 4;
                    for (&index, &word) in self.cached_indices[range.clone()].iter().zip(&self.cached_words[range]) {
                        self.active_literals.0.values_mut()[index as usize] |= word;
                    }
                }
            }
        }
        work
    }

    fn cache_cone(&mut self, definitions: &GateDefinitions, root: Variable) -> Work {
        if self.cached_words.len() > self.cache_limit {
            self.cached_words.clear();
            self.cached_indices.clear();
            self.cones.values_mut().fill(ConeState::Walked(0));
        }
        let start = self.cached_words.len();
        let touched = |index: usize| self.cached_indices.push(index as u32);
        let work = self.scratch.add_cone(definitions, root, &mut self.pending, touched);
        let indices = &self.cached_indices[start..];
        self.cached_words
            .extend(indices.iter().map(|&index| std::mem::take(&mut self.scratch.0.values_mut()[index as usize])));
        self.cones[root] = ConeState::Cached(start as u32, self.cached_words.len() as u32);
        work
    }

    /// Returns the active variables that are not loaded, and marks them as loaded.
    pub fn take_unloaded(&mut self) -> Vec<Variable> {
        let mut missing = 0;
        for ((&active_literals, &loaded), recent) in
            self.active_literals.0.values().iter().zip(self.loaded.0.values()).zip(self.recent.0.values_mut())
        {
            *recent |= active_literals;
            missing |= active_literals & (active_literals >> 1) & !loaded;
        }
        let mut unloaded = Vec::new();
        if missing & POSITIVE != 0 {
            for (index, (&active_literals, loaded)) in
                self.active_literals.0.values().iter().zip(self.loaded.0.values_mut()).enumerate()
            {
                let mut new = active_literals & (active_literals >> 1) & !*loaded & POSITIVE;
                *loaded |= new | new << 1;
                while new != 0 {
                    unloaded.push(Variable::new(32 * index + new.trailing_zeros() as usize / 2));
                    new &= new - 1;
                }
            }
        }
        unloaded
    }

    /// Marks as unloaded the variables that were in no domain since the last call.
    pub fn unload_inactive(&mut self) {
        for ((loaded, recent), &active_literals) in
            self.loaded.0.values_mut().iter_mut().zip(self.recent.0.values_mut()).zip(self.active_literals.0.values())
        {
            let both = *recent & (*recent >> 1) & POSITIVE;
            *loaded &= both | both << 1;
            *recent = active_literals;
        }
    }

    pub fn is_loaded(&self, variable: Variable) -> bool {
        self.loaded.contains_both(variable)
    }
}
