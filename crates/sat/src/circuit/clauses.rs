//! The clause database: an arena, watch lists and guard lists.
//!
//! A clause of two or more literals is watched by its first two; a shorter one is in `units`. An original clause is
//! also in `guarded`, under one of its literals that is true by default (its *guard*), or in `unguarded` if it has
//! none.

use std::collections::BTreeMap;

use crate::{ClauseGroup, ClauseId, Literal, PerLiteral, PerVariable};

/// The offset of a clause in the arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ClauseRef(pub u32);

/// The origin of a clause, which determines the meaning of its `tag`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ClauseKind {
    /// It defines a gate. The tag is the gate's literal.
    Gate,
    /// It was added by the user. The tag is its [`ClauseId`].
    Original,
    /// It follows from other clauses. The tag is the number of the last conflict that used it.
    Learnt,
    /// It is the query's temporary clause, or was learnt from that.
    Temporary,
    /// It is removed by the next garbage collection.
    Deleted,
}

const KINDS: [ClauseKind; 5] =
    [ClauseKind::Gate, ClauseKind::Original, ClauseKind::Learnt, ClauseKind::Temporary, ClauseKind::Deleted];
const KIND_BITS: u32 = 3;
/// The words before the literals: length and kind, group, tag.
const HEADER_WORDS: usize = 3;

/// An entry of a watch list, with enough of the clause to skip it unread most of the time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Watch {
    /// Another literal of the clause. For a gate's clause it is the gate's own literal where possible, so that a gate
    /// outside the domain is skipped without reading the clause.
    pub blocker: Literal,
    pub group: ClauseGroup,
    clause_and_flags: u32,
}

impl Watch {
    const BINARY: u32 = 1;
    const OF_BLOCKER: u32 = 2;

    pub fn clause(self) -> ClauseRef {
        ClauseRef(self.clause_and_flags >> 2)
    }

    pub fn is_binary(self) -> bool {
        self.clause_and_flags & Watch::BINARY != 0
    }

    /// Takes a true literal as the blocker, unless the blocker is the gate's own.
    pub fn update_blocker(&mut self, literal: Literal) {
        if !self.defines_blocker() {
            self.blocker = literal;
        }
    }

    /// Whether the clause belongs to the definition of the blocker's gate.
    pub fn defines_blocker(self) -> bool {
        self.clause_and_flags & Watch::OF_BLOCKER != 0
    }
}

/// An original clause that is satisfied while its guard has its default value.
#[derive(Clone, Copy, Debug)]
pub(super) struct GuardedClause {
    pub clause: ClauseRef,
    /// A literal that satisfied the clause when it was last looked at.
    pub blocker: Literal,
    /// An upper bound on the clause's group.
    pub group: ClauseGroup,
}

/// Clauses in one contiguous vector. Header words are stored as literals, which avoids a transmute.
#[derive(Default)]
pub(super) struct Arena(Vec<Literal>);

impl Arena {
    fn push(&mut self, literals: &[Literal], group: ClauseGroup, kind: ClauseKind, tag: u32) -> ClauseRef {
        assert!(self.0.len() < 1 << 30, "the solver's clauses exceed 4 GiB");
        let clause = ClauseRef(self.0.len() as u32);
        self.0.extend([(literals.len() as u32) << KIND_BITS | kind as u32, group.0, tag].map(Literal));
        self.0.extend_from_slice(literals);
        clause
    }

    fn range(&self, clause: ClauseRef) -> std::ops::Range<usize> {
        let start = clause.0 as usize + HEADER_WORDS;
        start..start + (self.0[clause.0 as usize].0 >> KIND_BITS) as usize
    }

    pub fn literals(&self, clause: ClauseRef) -> &[Literal] {
        &self.0[self.range(clause)]
    }

    pub fn literals_mut(&mut self, clause: ClauseRef) -> &mut [Literal] {
        let range = self.range(clause);
        &mut self.0[range]
    }

    /// Pairs a unit clause with its literal, and an empty clause with `Literal::FALSE`. `None` for a longer clause.
    pub fn as_unit(&self, clause: ClauseRef) -> Option<(Literal, ClauseRef)> {
        match *self.literals(clause) {
            [] => Some((Literal::FALSE, clause)),
            [literal] => Some((literal, clause)),
            _ => None,
        }
    }

    pub fn kind(&self, clause: ClauseRef) -> ClauseKind {
        KINDS[(self.0[clause.0 as usize].0 & ((1 << KIND_BITS) - 1)) as usize]
    }

    pub fn group(&self, clause: ClauseRef) -> ClauseGroup {
        ClauseGroup(self.0[clause.0 as usize + 1].0)
    }

    pub fn tag(&self, clause: ClauseRef) -> u32 {
        self.0[clause.0 as usize + 2].0
    }

    /// Whether the clause implies `literal` from the fan-ins of its gate.
    pub fn defines(&self, clause: ClauseRef, literal: Literal) -> bool {
        self.tag(clause) == literal.0 && self.kind(clause) == ClauseKind::Gate
    }

    pub fn set_tag(&mut self, clause: ClauseRef, tag: u32) {
        self.0[clause.0 as usize + 2].0 = tag;
    }

    pub fn mark_deleted(&mut self, clause: ClauseRef) {
        let word = &mut self.0[clause.0 as usize].0;
        *word = *word >> KIND_BITS << KIND_BITS | ClauseKind::Deleted as u32;
    }

    pub fn clauses(&self) -> impl Iterator<Item = ClauseRef> {
        let starting_at = |offset: usize| (offset < self.0.len()).then_some(ClauseRef(offset as u32));
        std::iter::successors(starting_at(0), move |&clause| starting_at(self.range(clause).end))
    }

    /// The entry for the watch list of the clause's literal at `index`, 0 or 1.
    #[inline(always)]
    pub fn watch(&self, clause: ClauseRef, index: usize) -> Watch {
        let literals = self.literals(clause);
        let gate = Literal(self.tag(clause));
        let is_binary = literals.len() == 2;
        let mut blocker = literals[1 - index];
        let is_gate = self.kind(clause) == ClauseKind::Gate;
        if is_gate && !is_binary && gate != literals[index] {
            blocker = gate;
        }
        let flags =
            (u32::from(is_binary) * Watch::BINARY) | (u32::from(is_gate && blocker == gate) * Watch::OF_BLOCKER);
        Watch { blocker, group: self.group(clause), clause_and_flags: clause.0 << 2 | flags }
    }
}

#[derive(Default)]
pub(super) struct Clauses {
    pub arena: Arena,
    /// The clauses to visit when a literal becomes false.
    pub watches: PerLiteral<Vec<Watch>>,
    /// The clauses of one literal or none that are neither temporary nor part of the root.
    pub units: BTreeMap<ClauseGroup, Vec<(Literal, ClauseRef)>>,
    /// The original clauses to visit when a free variable is assigned against its default.
    pub guarded: PerVariable<Vec<GuardedClause>>,
    pub unguarded: Vec<ClauseRef>,
    /// The query's temporary clause, then what was learnt from it.
    pub temporaries: Vec<ClauseRef>,
    pub learnt_count: usize,
    pub gate_clause_count: usize,
    by_id: Vec<Option<ClauseRef>>,
}

impl Clauses {
    pub fn grow(&mut self, variable_count: usize) {
        self.watches.grow(variable_count, Vec::new());
        self.guarded.grow(variable_count, Vec::new());
    }

    pub fn word_count(&self) -> usize {
        self.arena.0.len()
    }

    pub fn new_id(&mut self) -> ClauseId {
        self.by_id.push(None);
        ClauseId(self.by_id.len() as u32 - 1)
    }

    /// Stores and watches a clause. The caller registers the guard of an original clause.
    pub fn attach(&mut self, literals: &[Literal], group: ClauseGroup, kind: ClauseKind, tag: u32) -> ClauseRef {
        let clause = self.arena.push(literals, group, kind, tag);
        if let [first, second, ..] = *literals {
            self.watches[first].push(self.arena.watch(clause, 0));
            self.watches[second].push(self.arena.watch(clause, 1));
        } else if kind != ClauseKind::Temporary {
            self.units.entry(group).or_default().extend(self.arena.as_unit(clause));
        }
        match kind {
            ClauseKind::Gate => self.gate_clause_count += 1,
            ClauseKind::Original => self.by_id[tag as usize] = Some(clause),
            ClauseKind::Learnt => self.learnt_count += 1,
            ClauseKind::Temporary => self.temporaries.push(clause),
            ClauseKind::Deleted => unreachable!("deleted clauses are not attached"),
        }
        clause
    }

    /// Calls `edit` with each watch list that has the clause, and its index there.
    fn edit_watches(&mut self, clause: ClauseRef, edit: impl Fn(&mut Vec<Watch>, usize)) {
        if let [first, second, ..] = *self.arena.literals(clause) {
            for literal in [first, second] {
                let list = &mut self.watches[literal];
                let index = list
                    .iter()
                    .rposition(|watch| watch.clause() == clause)
                    .expect("a clause is in the watch lists of its first two literals");
                edit(list, index);
            }
        }
    }

    fn take_unit(&mut self, clause: ClauseRef) -> Option<(Literal, ClauseRef)> {
        let unit = self.arena.as_unit(clause)?;
        let units = self.units.get_mut(&self.arena.group(clause))?;
        units.iter().position(|&other| other == unit).map(|index| units.swap_remove(index))
    }

    pub fn promote_clause(&mut self, id: ClauseId, group: ClauseGroup) {
        let Some(clause) = self.by_id[id.0 as usize] else { return };
        if let Some(unit) = self.take_unit(clause) {
            self.units.entry(group).or_default().push(unit);
        }
        self.arena.0[clause.0 as usize + 1].0 = group.0;
        self.edit_watches(clause, |list, index| list[index].group = group);
        for &literal in self.arena.literals(clause) {
            if let Some(entry) = self.guarded[literal.variable()].iter_mut().rfind(|entry| entry.clause == clause) {
                entry.group = group;
                break;
            }
        }
    }

    pub fn release_clause(&mut self, id: ClauseId) {
        if let Some(clause) = self.by_id[id.0 as usize].take() {
            self.take_unit(clause);
            self.delete(clause);
        }
    }

    pub fn delete_temporaries(&mut self) {
        while let Some(clause) = self.temporaries.pop() {
            self.delete(clause);
        }
    }

    /// Removes the clause's watches. Guard lists remove it lazily.
    fn delete(&mut self, clause: ClauseRef) {
        self.edit_watches(clause, |list, index| {
            list.swap_remove(index);
        });
        if self.arena.kind(clause) == ClauseKind::Temporary && self.arena.range(clause).end == self.word_count() {
            self.arena.0.truncate(clause.0 as usize);
        } else {
            self.arena.mark_deleted(clause);
        }
    }

    /// Clears every list, and returns the old arena so that the caller can attach the live clauses again.
    pub fn take_all(&mut self) -> Arena {
        self.watches.values_mut().iter_mut().for_each(Vec::clear);
        self.guarded.values_mut().iter_mut().for_each(Vec::clear);
        self.units.clear();
        self.unguarded.clear();
        self.temporaries.clear();
        (self.learnt_count, self.gate_clause_count) = (0, 0);
        let empty = Arena(Vec::with_capacity(self.word_count()));
        let old = std::mem::replace(&mut self.arena, empty);
        for clause in old.clauses().filter(|&clause| old.kind(clause) == ClauseKind::Original) {
            self.by_id[old.tag(clause) as usize] = None;
        }
        old
    }
}
