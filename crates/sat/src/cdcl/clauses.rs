//! The arena: clauses of four or more literals, in one contiguous vector.

use crate::Literal;

/// The offset of a clause in the arena.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ClauseRef(pub u32);

/// The number of decision levels in a learnt clause, excluding the conflict level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Glue(pub u16);

impl Glue {
    /// Marks a clause that was not learnt.
    pub const ORIGINAL: Glue = Glue(0);
    /// Marks a clause for the next garbage collection.
    pub const GARBAGE: Glue = Glue(u16::MAX);

    pub fn from_level_count(level_count: usize) -> Glue {
        Glue(level_count.saturating_sub(1).clamp(1, u16::MAX as usize - 1) as u16)
    }
}

/// The data by which reduction ranks a clause.
#[derive(Clone, Copy)]
pub(super) struct ClauseHeader {
    pub glue: Glue,
    /// The number of reductions for which the clause still counts as recently used.
    pub used: u16,
}

/// The words before the literals: the length, and the [`ClauseHeader`].
const HEADER_WORDS: usize = 2;

#[derive(Default)]
pub(super) struct Arena(Vec<Literal>);

impl Arena {
    pub fn push(&mut self, literals: &[Literal], glue: Glue) -> ClauseRef {
        let clause = ClauseRef(u32::try_from(self.0.len()).expect("the clauses take less than 16 GiB"));
        self.0.extend([Literal(literals.len() as u32); HEADER_WORDS]);
        self.0.extend_from_slice(literals);
        self.set_header(clause, ClauseHeader { glue, used: 1 });
        clause
    }

    #[inline(always)]
    pub fn literals(&self, clause: ClauseRef) -> &[Literal] {
        let start = clause.0 as usize;
        &self.0[start + HEADER_WORDS..start + HEADER_WORDS + self.0[start].index()]
    }

    #[inline(always)]
    pub fn literals_mut(&mut self, clause: ClauseRef) -> &mut [Literal] {
        let start = clause.0 as usize;
        let end = start + HEADER_WORDS + self.0[start].index();
        &mut self.0[start + HEADER_WORDS..end]
    }

    pub fn header(&self, clause: ClauseRef) -> ClauseHeader {
        let word = self.0[clause.0 as usize + 1].0;
        ClauseHeader { glue: Glue(word as u16), used: (word >> 16) as u16 }
    }

    pub fn set_header(&mut self, clause: ClauseRef, header: ClauseHeader) {
        self.0[clause.0 as usize + 1] = Literal(u32::from(header.glue.0) | u32::from(header.used) << 16);
    }

    /// Every clause, the oldest first.
    pub fn clauses(&self) -> impl Iterator<Item = ClauseRef> {
        let at = |start: usize| (start < self.0.len()).then_some(ClauseRef(start as u32));
        std::iter::successors(at(0), move |&clause| at(clause.0 as usize + HEADER_WORDS + self.literals(clause).len()))
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.0.as_slice())
    }
}
