//! The recursive operations. Their depth is at most the number of variables.

use super::{Bdd, Computed, Interrupted, Manager, Variable, hash};

const WORK_PER_CALL: usize = 16;

/// Third words of computed-table keys that no cube can have.
const RESTRICT: u32 = u32::MAX;
const SHIFT_TO_NEXT: u32 = u32::MAX - 1;
const SHIFT_TO_CURRENT: u32 = u32::MAX - 2;

impl Manager {
    /// Looks `key` up in the computed table, and otherwise stores the result of `compute`.
    #[inline(always)]
    fn memoise(
        &mut self,
        key: [u32; 3],
        compute: impl FnOnce(&mut Manager) -> Result<Bdd, Interrupted>,
    ) -> Result<Bdd, Interrupted> {
        let slot = hash(key) & (self.computed.len() - 1);
        if self.computed[slot].key == key {
            return Ok(Bdd(self.computed[slot].result));
        }
        self.add_work(WORK_PER_CALL);
        if self.work > self.work_limit || self.node_count > self.node_limit {
            return Err(Interrupted);
        }
        let result = compute(self)?;
        self.computed[slot] = Computed { key, result: result.0 };
        Ok(result)
    }

    fn top_level(&self, function: Bdd) -> u32 {
        self.level(self.nodes[function.node_index()].variable)
    }

    /// The upper of two top variables, and the cofactors of both functions by it.
    fn expand_pair(&self, left: Bdd, right: Bdd) -> (Variable, [Bdd; 2], [Bdd; 2]) {
        let ((left_top, left_cofactors), (right_top, right_cofactors)) = (self.expand(left), self.expand(right));
        match self.level(left_top).cmp(&self.level(right_top)) {
            std::cmp::Ordering::Less => (left_top, left_cofactors, [right; 2]),
            std::cmp::Ordering::Equal => (left_top, left_cofactors, right_cofactors),
            std::cmp::Ordering::Greater => (right_top, [left; 2], right_cofactors),
        }
    }

    pub fn and(&mut self, left: Bdd, right: Bdd) -> Result<Bdd, Interrupted> {
        let (left, right) = (left.min(right), left.max(right));
        if left == Bdd::FALSE || left == !right {
            return Ok(Bdd::FALSE);
        }
        if left == Bdd::TRUE || left == right {
            return Ok(right);
        }
        self.memoise([left.0, right.0, Bdd::TRUE.0], |manager| {
            let (top, left, right) = manager.expand_pair(left, right);
            let (low, high) = (manager.and(left[0], right[0])?, manager.and(left[1], right[1])?);
            Ok(manager.make_node(top, low, high))
        })
    }

    pub fn or(&mut self, left: Bdd, right: Bdd) -> Result<Bdd, Interrupted> {
        Ok(!self.and(!left, !right)?)
    }

    pub fn equal(&mut self, left: Bdd, right: Bdd) -> Result<Bdd, Interrupted> {
        let (both, neither) = (self.and(left, right)?, self.and(!left, !right)?);
        self.or(both, neither)
    }

    /// The relational product: `left && right`, with the variables of the positive cube `quantified`
    /// quantified existentially.
    pub fn and_exists(&mut self, left: Bdd, right: Bdd, mut quantified: Bdd) -> Result<Bdd, Interrupted> {
        let (left, right) = if left == right { (Bdd::TRUE, right) } else { (left, right) };
        let (left, right) = (left.min(right), left.max(right));
        if left == Bdd::FALSE || left == !right {
            return Ok(Bdd::FALSE);
        }
        if right == Bdd::TRUE {
            return Ok(Bdd::TRUE);
        }
        let top_level = self.top_level(left).min(self.top_level(right));
        while self.top_level(quantified) < top_level {
            quantified = self.expand(quantified).1[1];
        }
        if quantified == Bdd::TRUE {
            return self.and(left, right);
        }
        self.memoise([left.0, right.0, quantified.0], |manager| {
            let (top, left, right) = manager.expand_pair(left, right);
            let is_quantified = manager.top_level(quantified) == top_level;
            let low = manager.and_exists(left[0], right[0], quantified)?;
            if is_quantified && low == Bdd::TRUE {
                return Ok(Bdd::TRUE);
            }
            let high = manager.and_exists(left[1], right[1], quantified)?;
            if is_quantified { manager.or(low, high) } else { Ok(manager.make_node(top, low, high)) }
        })
    }

    /// A function, usually smaller, that equals `function` wherever `care` is true (Coudert and Madre, 1990).
    pub fn restrict(&mut self, function: Bdd, care: Bdd) -> Result<Bdd, Interrupted> {
        if function.is_constant() || care.is_constant() {
            return Ok(function);
        }
        if function.regular() == care.regular() {
            return Ok(Bdd::FALSE ^ (function == care));
        }
        self.memoise([function.0, care.0, RESTRICT], |manager| {
            let (top, [low, high], [low_care, high_care]) = manager.expand_pair(function, care);
            if low == high {
                let care = manager.or(low_care, high_care)?;
                manager.restrict(function, care)
            } else if low_care == Bdd::FALSE {
                manager.restrict(high, high_care)
            } else if high_care == Bdd::FALSE {
                manager.restrict(low, low_care)
            } else {
                let (low, high) = (manager.restrict(low, low_care)?, manager.restrict(high, high_care)?);
                Ok(manager.make_node(top, low, high))
            }
        })
    }

    /// Replaces each variable by the one with the next index, which must be its neighbour in the order
    /// and absent from `function`.
    pub fn shift_to_next(&mut self, function: Bdd) -> Result<Bdd, Interrupted> {
        self.shift(function, 1, SHIFT_TO_NEXT)
    }

    /// The inverse of [`shift_to_next`](Self::shift_to_next).
    pub fn shift_to_current(&mut self, function: Bdd) -> Result<Bdd, Interrupted> {
        self.shift(function, -1, SHIFT_TO_CURRENT)
    }

    fn shift(&mut self, function: Bdd, offset: i32, operation: u32) -> Result<Bdd, Interrupted> {
        if function.is_constant() {
            return Ok(function);
        }
        let shifted = self.memoise([function.regular().0, 0, operation], |manager| {
            let (top, [low, high]) = manager.expand(function.regular());
            let (low, high) = (manager.shift(low, offset, operation)?, manager.shift(high, offset, operation)?);
            Ok(manager.make_node(Variable(top.0.wrapping_add_signed(offset)), low, high))
        })?;
        Ok(shifted ^ function.is_complemented())
    }
}
