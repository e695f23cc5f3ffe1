//! BTOR2 witnesses: the values that a run gives to inputs and unconstrained states.

use std::collections::BTreeMap;
use std::fmt::Write;

use latchproof_aig::PropertyId;
use num_bigint::BigUint;

use crate::model::{Model, NodeId};
use crate::parse::{ParseError, quote};
use crate::sort::Sort;
use crate::value::Value;

/// What a frame lists for one input or state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Assignment {
    /// The value of a bit-vector.
    Bits(BigUint),
    /// Words of an array.
    Array(ArrayAssignment),
}

/// Some words of an array.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArrayAssignment {
    /// The words by [address](Sort).
    pub words: BTreeMap<BigUint, BigUint>,
    /// The other words, written `[*]`; 0 if `None`.
    pub default: Option<BigUint>,
}

impl Assignment {
    pub(crate) fn to_value(&self, sort: Sort) -> Value {
        match self {
            Assignment::Bits(bits) => Value::Bits(bits.clone()),
            Assignment::Array(ArrayAssignment { words, default }) => {
                let base = Value::fill(sort, default.clone().unwrap_or_default());
                words.iter().fold(base, |value, (address, word)| value.with_word(sort, address, word.clone()))
            }
        }
    }

    /// Whether `value` has everything that is listed.
    pub(crate) fn matches(&self, value: &Value, sort: Sort) -> bool {
        match self {
            Assignment::Array(ArrayAssignment { words, default: None }) => {
                words.iter().all(|(address, word)| value.get_word(sort, address) == word)
            }
            _ => self.to_value(sort) == *value,
        }
    }
}

/// One step of a witness.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// By state index.
    pub states: BTreeMap<usize, Assignment>,
    /// By input index.
    pub inputs: BTreeMap<usize, Assignment>,
}

/// A run that is claimed to violate some properties. [`Witness::replay`] checks the claim.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Witness {
    /// The properties.
    pub properties: Vec<PropertyId>,
    /// The steps, from 0.
    pub frames: Vec<Frame>,
}

impl Witness {
    /// The text of the witness, from `sat` to the final newline.
    pub fn format(&self, model: &Model) -> String {
        let properties: Vec<String> = self.properties.iter().map(PropertyId::to_string).collect();
        let mut text = format!("sat\n{}\n", properties.join(" "));
        for (step, frame) in self.frames.iter().enumerate() {
            for (marker, assignments) in [('#', &frame.states), ('@', &frame.inputs)] {
                if marker == '@' || step == 0 || !assignments.is_empty() {
                    _ = writeln!(text, "{marker}{step}");
                }
                for (&index, assignment) in assignments {
                    let (node, name) = get_leaf(model, marker, index).expect("the witness belongs to `model`");
                    let is_printable = |name: &&str| !name.contains(|c: char| c.is_whitespace() || c.is_control());
                    let symbol = name.filter(is_printable).map(|name| format!(" {name}{marker}{step}"));
                    format_assignment(&mut text, index, assignment, model.get_sort(node), &symbol.unwrap_or_default());
                }
            }
        }
        text + ".\n"
    }
}

/// The state (`#`) or input (`@`) with this index, and its name.
fn get_leaf(model: &Model, marker: char, index: usize) -> Option<(NodeId, Option<&str>)> {
    match marker {
        '#' => model.states.get(index).map(|state| (state.node, state.name.as_deref())),
        _ => model.inputs.get(index).map(|input| (input.node, input.name.as_deref())),
    }
}

fn format_binary(value: &BigUint, width: u32) -> String {
    let digits = value.to_str_radix(2);
    "0".repeat((width as usize).saturating_sub(digits.len())) + &digits
}

fn format_assignment(text: &mut String, index: usize, assignment: &Assignment, sort: Sort, symbol: &str) {
    let mut add_line =
        |address: &str, word| _ = writeln!(text, "{index}{address} {}{symbol}", format_binary(word, sort.width()));
    match assignment {
        Assignment::Bits(bits) => add_line("", bits),
        Assignment::Array(ArrayAssignment { words, default }) => {
            default.iter().for_each(|word| add_line(" [*]", word));
            for (address, word) in words {
                add_line(&format!(" [{}]", format_binary(address, sort.address_width())), word);
            }
        }
    }
}

fn list_content_lines(text: &str) -> impl Iterator<Item = (&str, usize)> {
    text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with(';'))
}

/// Whether the first line of `text` that is not blank or a comment is `sat`.
pub fn is_witness(text: &str) -> bool {
    list_content_lines(text).next().is_some_and(|(line, _)| line == "sat")
}

/// Reads one or more witnesses for `model`.
pub fn parse_witnesses(text: &str, model: &Model) -> Result<Vec<Witness>, ParseError> {
    let mut parser = WitnessParser { model, witnesses: Vec::new(), section: Section::Outside };
    for (content, line) in list_content_lines(text) {
        parser.parse_line(content).map_err(|cause| ParseError { line, cause })?;
    }
    if parser.section != Section::Outside {
        return Err(ParseError { line: text.lines().count(), cause: "the witness ends without its final `.`".into() });
    }
    Ok(parser.witnesses)
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Outside,
    Properties,
    BeforeFrames,
    States,
    Inputs,
}

struct WitnessParser<'a> {
    model: &'a Model,
    witnesses: Vec<Witness>,
    section: Section,
}

impl WitnessParser<'_> {
    fn parse_line(&mut self, line: &str) -> Result<(), String> {
        let describe_mismatch = |expected: &str| format!("found {}; expected {expected}", quote(line));
        let Some(witness) = self.witnesses.last_mut().filter(|_| self.section != Section::Outside) else {
            self.witnesses.push(Witness::default());
            self.section = Section::Properties;
            return if line == "sat" { Ok(()) } else { Err(describe_mismatch("`sat`")) };
        };
        let frame_count = witness.frames.len();
        self.section = match self.section {
            Section::Properties => {
                let properties = line.split_whitespace().map(str::parse).collect::<Result<_, ()>>();
                witness.properties = properties.map_err(|()| describe_mismatch("properties such as `b0`"))?;
                Section::BeforeFrames
            }
            Section::Inputs if line == "." => Section::Outside,
            Section::States if line == format!("@{}", frame_count - 1) => Section::Inputs,
            Section::States | Section::Inputs if line.starts_with(|first: char| first.is_ascii_digit()) => {
                let frame = &mut witness.frames[frame_count - 1];
                let is_state = self.section == Section::States;
                let (marker, assignments) = if is_state { ('#', &mut frame.states) } else { ('@', &mut frame.inputs) };
                return parse_assignment(line, self.model, marker, assignments);
            }
            Section::States => return Err(describe_mismatch(&format!("an assignment or `@{}`", frame_count - 1))),
            _ if line.strip_prefix(['#', '@']) == Some(&frame_count.to_string()) => {
                witness.frames.push(Frame::default());
                if line.starts_with('#') { Section::States } else { Section::Inputs }
            }
            _ => return Err(describe_mismatch(&format!("`#{frame_count}` or `@{frame_count}`"))),
        };
        Ok(())
    }
}

fn parse_binary(token: &str, width: u32) -> Result<BigUint, String> {
    let is_valid = token.len() == width as usize && token.bytes().all(|digit| matches!(digit, b'0' | b'1'));
    (BigUint::parse_bytes(token.as_bytes(), 2).filter(|_| is_valid))
        .ok_or_else(|| format!("found {}; expected {width} binary digits", quote(token)))
}

fn parse_assignment(
    line: &str,
    model: &Model,
    marker: char,
    assignments: &mut BTreeMap<usize, Assignment>,
) -> Result<(), String> {
    let mut tokens = line.split_whitespace();
    let mut next_token = || tokens.next().unwrap_or_default();
    let (kind, token) = (if marker == '#' { "state" } else { "input" }, next_token());
    let leaf = token.parse().ok().and_then(|index| Some((index, get_leaf(model, marker, index)?.0)));
    let (index, node) = leaf.ok_or_else(|| format!("the model has no {kind} {}", quote(token)))?;
    let sort = model.get_sort(node);
    let selector = sort.is_array().then(&mut next_token);
    let address = selector.filter(|&token| token != "[*]").map(|token| {
        let digits = token.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let digits = digits.ok_or_else(|| format!("found {}; expected an index in brackets", quote(token)))?;
        parse_binary(digits, sort.address_width())
    });
    let (address, word) = (address.transpose()?, parse_binary(next_token(), sort.width())?);
    let create_assignment = || match selector {
        Some(_) => Assignment::Array(ArrayAssignment::default()),
        None => Assignment::Bits(word.clone()),
    };
    let listed = match (assignments.entry(index).or_insert_with(create_assignment), address) {
        (Assignment::Bits(bits), _) => bits,
        (Assignment::Array(array), Some(address)) => array.words.entry(address).or_insert(word.clone()),
        (Assignment::Array(array), None) => array.default.get_or_insert(word.clone()),
    };
    if *listed == word { Ok(()) } else { Err(format!("{kind} {index} has two different values in one frame")) }
}
