//! What is known about a design that was read from Verilog: its clocking, signals and statements.

use std::collections::BTreeMap;

use latchproof_aig::{PropertyId, Signal};

use crate::attempts::AttemptTracker;

/// The name of the signal that is true in step 0 only.
pub const FIRST_STEP_NAME: &str = "$initstate";
/// With the index of a [`Statement`], the name of the model's wire that is its trigger.
pub const TRIGGER_PREFIX: &str = "$trigger";

/// The result of elaborating a Verilog design.
#[derive(Clone, Debug, Default)]
pub struct Elaboration {
    /// The name of the top module.
    pub top: String,
    /// The meaning of a step.
    pub clocking: Clocking,
    /// The warnings of the loader and of Yosys.
    pub warnings: Vec<String>,
    /// The declaration of each signal, by hierarchical name.
    pub signals: BTreeMap<String, Declaration>,
    /// The assertions, assumptions and covers, in source order.
    pub statements: Vec<Statement>,
}

impl Elaboration {
    /// The statement that `property` stands for.
    pub fn find_statement(&self, property: PropertyId) -> Option<&Statement> {
        self.statements.iter().find(|statement| statement.property == Some(property))
    }
}

/// The meaning of one step of a Verilog design.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clocking {
    /// All state changes on one edge of one input. Step K has the values sampled just before edge K.
    #[default]
    Single,
    /// The clocks are free inputs that are sampled in each step.
    Multiple,
}

impl Clocking {
    /// The value of the JSON field `clocking`.
    pub fn name(self) -> &'static str {
        match self {
            Clocking::Single => "single",
            Clocking::Multiple => "multiple",
        }
    }
}

/// The role of a named signal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SignalKind {
    /// An input of the top module.
    Input,
    /// The clock of a design with [`Clocking::Single`]. In each step it has its value before the edge.
    Clock,
    /// The output of a flip-flop or latch, or a word of a memory.
    Register,
    /// Any other declared signal.
    Wire,
    /// A register behind `$past`, whose name is the Verilog expression for it.
    Past,
    /// The stored value of `register`, which is also its output unless the Verilog expression `reset` is true.
    BehindReset {
        /// The register's name.
        register: String,
        /// Its asynchronous reset.
        reset: String,
    },
    /// A state that the translation has added, and that Verilog cannot refer to.
    Internal,
}

/// The declaration of a signal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// The declared indices of the most and the least significant bit, such as `[7, 4]` or `[0, 3]`.
    pub range: [i64; 2],
    /// Its role.
    pub kind: SignalKind,
    /// The `file:line` that drives it, or else that declares it.
    pub source: Option<String>,
}

impl Declaration {
    /// The declared index of the bit that is `offset` above the least significant.
    pub fn to_declared_index(&self, offset: usize) -> i64 {
        let [left, right] = self.range;
        if left < right { right - offset as i64 } else { right + offset as i64 }
    }

    /// The inverse of [`Self::to_declared_index`]; `None` if `index` is outside the range.
    pub fn to_offset(&self, index: i64) -> Option<usize> {
        let [left, right] = self.range;
        (left.min(right)..=left.max(right)).contains(&index).then(|| index.abs_diff(right) as usize)
    }
}

/// The directive of a [`Statement`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementKind {
    /// `assert`
    Assert,
    /// `assume` or `restrict`, or the constraint of `--reset`.
    Assume,
    /// `cover`
    Cover,
}

/// One elaborated assertion, assumption or cover.
#[derive(Clone, Debug)]
pub struct Statement {
    /// Its directive.
    pub kind: StatementKind,
    /// Its hierarchical label. Without a label it has a name such as `u1.assert_2`, or none in the top module.
    pub name: Option<String>,
    /// Its `file:line`.
    pub source: Option<String>,
    /// Its text after macro expansion, without the label.
    pub text: String,
    /// The property of an assertion or cover.
    pub property: Option<PropertyId>,
    /// The circuit's constraints that come from it.
    pub constraint_indices: Vec<usize>,
    /// The circuit's fairness signals that come from it.
    pub fairness_indices: Vec<usize>,
    /// True in the steps in which it checks something. It is constant false in a design without properties.
    pub trigger: Signal,
    /// Whether it is under a procedural condition that is constant false, such as a parameter.
    pub is_disabled_by_constant: bool,
    /// The signals of `--cutpoint` in its cone of influence.
    pub cut_signals: Vec<String>,
    /// For a concurrent assertion or cover that is more than one Boolean expression.
    pub attempts: Option<AttemptTracker>,
}

impl Statement {
    /// Its name or else its text, with its source line.
    pub fn describe(&self) -> String {
        let subject = format!("`{}`", self.name.as_ref().unwrap_or(&self.text));
        self.source.as_ref().map_or(subject.clone(), |source| format!("{subject} ({source})"))
    }
}
