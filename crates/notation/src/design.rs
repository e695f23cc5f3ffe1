//! A circuit with its names and source information.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use latchproof_aig::{Circuit, PropertyId, Symbol};
use latchproof_btor::{Lowered, Witness};

use crate::elaboration::{Elaboration, StatementKind};
use crate::{Maps, Names};

/// A circuit and its names.
#[derive(Clone, Debug)]
pub struct Design {
    /// The circuit. Its symbol table has the names of its properties and constraints.
    pub circuit: Arc<Circuit>,
    /// The names of its signals.
    pub names: Names,
    /// The file and line of each property, where they are known.
    pub sources: BTreeMap<PropertyId, String>,
    /// The properties that stand for cover statements: their bad state is one that should be reached.
    pub covers: BTreeSet<PropertyId>,
    /// How the design was elaborated, if it was read from Verilog.
    pub elaboration: Option<Elaboration>,
    /// The word-level model that the circuit was built from, if any.
    pub lowered: Option<Arc<Lowered>>,
    /// The word-level witness of each failed property, in the design that a check of such a model returns.
    pub witnesses: BTreeMap<PropertyId, Arc<Witness>>,
}

impl Design {
    /// Takes names from the symbol table, and those that it lacks from the maps.
    pub fn new(mut circuit: Circuit, maps: Maps) -> Design {
        let names = Names::new(&circuit, maps.signals);
        let is_new = |symbol: &Symbol| circuit.symbol(symbol.kind, symbol.position).is_none();
        let added: Vec<Symbol> = maps.statements.into_iter().filter(is_new).collect();
        circuit.symbols.extend(added);
        circuit.symbols.sort_by_key(|symbol| (symbol.kind, symbol.position));
        Design {
            circuit: Arc::new(circuit),
            names,
            sources: BTreeMap::new(),
            covers: BTreeSet::new(),
            elaboration: None,
            lowered: None,
            witnesses: BTreeMap::new(),
        }
    }

    /// The design of a word-level model.
    pub fn from_lowered(lowered: Arc<Lowered>) -> Design {
        Design::new(Circuit::default(), Maps::default()).replace_lowered(lowered)
    }

    /// This design with the circuit and names of `lowered`, which is the same model under another array abstraction.
    pub fn replace_lowered(&self, lowered: Arc<Lowered>) -> Design {
        let circuit = lowered.circuit().clone();
        let mut elaboration = self.elaboration.clone();
        let names = match &mut elaboration {
            Some(elaboration) => Names::from_elaboration(&circuit, elaboration),
            None => Names::from_plain_symbols(&circuit),
        };
        Design { names, circuit, elaboration, lowered: Some(lowered), ..self.clone() }
    }

    /// The design of a word-level model that was translated from Verilog.
    pub fn from_elaboration(lowered: Arc<Lowered>, elaboration: Elaboration) -> Design {
        let properties =
            || elaboration.statements.iter().filter_map(|statement| Some((statement.property?, statement)));
        let sources = properties().filter_map(|(id, statement)| Some((id, statement.source.clone()?))).collect();
        let covers =
            properties().filter(|(_, statement)| statement.kind == StatementKind::Cover).map(|(id, _)| id).collect();
        let empty = Design::new(Circuit::default(), Maps::default());
        Design { sources, covers, elaboration: Some(elaboration), ..empty }.replace_lowered(lowered)
    }

    /// The word-level model, if the circuit abstracts its large arrays and so may have spurious failures.
    pub fn get_abstracted(&self) -> Option<&Arc<Lowered>> {
        self.lowered.as_ref().filter(|lowered| !lowered.is_exact())
    }

    /// The properties that an id or a name stands for. A name may stand for several. In a Verilog design, a
    /// label that is no property's whole name stands for its copies in all instances.
    ///
    /// # Errors
    /// If `text` matches no property, or is both the id of one and the name of another.
    pub fn find_properties(&self, text: &str) -> Result<Vec<PropertyId>, String> {
        let circuit = &self.circuit;
        let mut found: Vec<PropertyId> =
            circuit.properties().filter(|&id| circuit.property_name(id) == Some(text)).collect();
        if let Some(id) = text.parse().ok().filter(|&id| circuit.has_property(id)) {
            if let Some(named) = found.iter().find(|&&named| named != id) {
                let alternative = circuit.property_name(id).map_or(String::new(), |name| format!(", `{name}`,"));
                return Err(format!(
                    "`{text}` is ambiguous: it is the id of one property{alternative} and the name of {named}"
                ));
            }
            found = vec![id];
        }
        if found.is_empty() && self.elaboration.is_some() {
            let suffix = format!(".{text}");
            found.extend(
                circuit
                    .properties()
                    .filter(|&id| circuit.property_name(id).is_some_and(|name| name.ends_with(&suffix))),
            );
        }
        if found.is_empty() {
            let hint = nearest(text, circuit.properties().filter_map(|id| circuit.property_name(id)));
            return Err(format!("the model has no property `{text}`{hint}"));
        }
        Ok(found)
    }
}

/// The suffix of an error message that suggests the most similar of `names` to `typed`; empty if none is similar.
pub fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> String {
    const MAX_NAME_LENGTH: usize = 200;
    let score_similarity = |name: &'a str| (strsim::normalized_damerau_levenshtein(typed, name), name);
    let similar = names
        .filter(|name| name.len().max(typed.len()) <= MAX_NAME_LENGTH)
        .map(score_similarity)
        .filter(|&(score, _)| score >= 0.4);
    similar
        .max_by(|left, right| left.0.total_cmp(&right.0).then(right.1.cmp(left.1)))
        .map_or(String::new(), |(_, name)| format!("; did you mean `{name}`?"))
}
