//! The BTOR2 parser.

use std::str::SplitAsciiWhitespace;

use num_bigint::{BigInt, BigUint};
use rustc_hash::FxHashMap;

use crate::builder::Builder;
use crate::evaluate::wrap;
use crate::model::{Justice, Model, NodeId, Statement, Wire};
use crate::op::Op;
use crate::sort::{MAX_DIMENSIONS, MAX_INDEX_WIDTH, MAX_WIDTH, Sort};

/// Line ids are below this limit, as in the reference parser.
const ID_LIMIT: u64 = 1 << 40;

/// The maximum sum of the widths of a file's nodes. It bounds the memory of constant folding.
const MAX_TOTAL_WIDTH: u64 = 1 << 30;

/// A defect in a BTOR2 model or witness.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ParseError {
    /// The line number, from 1.
    pub line: usize,
    /// What is wrong.
    pub cause: String,
}

/// Whether the first line of `bytes` that is not blank or a comment has the form of a BTOR2 line.
pub fn is_btor2(bytes: &[u8]) -> bool {
    let mut lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let starts_with_comment = bytes.trim_ascii_start().starts_with(b";");
    lines.find(|line| !line.starts_with(b";")).map_or(starts_with_comment, |line| {
        let mut tokens = line.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty());
        let (id, keyword) = (tokens.next().unwrap_or_default(), tokens.next().unwrap_or_default());
        id.iter().all(u8::is_ascii_digit) && keyword.first().is_some_and(u8::is_ascii_lowercase)
    })
}

/// Reads a BTOR2 model. It is not rewritten; see [`Model::simplify`].
pub fn parse(bytes: &[u8]) -> Result<Model, ParseError> {
    let text = String::from_utf8_lossy(bytes);
    let mut parser = Parser { builder: Builder::verbatim(), ..Parser::default() };
    for (line, number) in text.lines().zip(1..) {
        parser.parse_line(line, number).map_err(|cause| ParseError { line: number, cause })?;
    }
    let model = parser.builder.finish();
    if let Err(state) = model.order_initial_step() {
        let cause = "the initial value depends on its own state".into();
        return Err(ParseError { line: parser.init_lines[&state], cause });
    }
    Ok(model)
}

/// `token` for an error message: shortened, with control characters escaped.
pub(crate) fn quote(token: &str) -> String {
    const MAX_CHARACTERS: usize = 40;
    let prefix: String = token.chars().take(MAX_CHARACTERS).collect();
    format!("`{}{}`", prefix.escape_debug(), if prefix.len() < token.len() { "..." } else { "" })
}

struct Tokens<'a>(SplitAsciiWhitespace<'a>);

impl<'a> Tokens<'a> {
    fn next_token(&mut self, expected: &str) -> Result<&'a str, String> {
        self.0.next().ok_or_else(|| format!("the line ends early; expected {expected}"))
    }

    fn next_number(&mut self, expected: &str, max: u32) -> Result<u32, String> {
        let number = parse_number(self.next_token(expected)?, expected)?;
        let in_range = u32::try_from(number).ok().filter(|&number| number <= max);
        in_range.ok_or_else(|| format!("{number} is too large for {expected}; the limit is {max}"))
    }
}

fn parse_number(token: &str, expected: &str) -> Result<u64, String> {
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(format!("found {}; expected {expected}", quote(token)));
    }
    token.parse().map_err(|_| format!("{} is too large for {expected}", quote(token)))
}

/// What a line defines.
#[derive(Clone, Copy)]
enum Definition {
    Sort(Sort),
    Node(NodeId),
    Statement,
}

#[derive(Default)]
struct Parser {
    builder: Builder,
    definitions: FxHashMap<u64, Definition>,
    last_id: u64,
    /// By node index: whether the node reads an input within one step.
    reads_input: Vec<bool>,
    /// The line number of each state's `init`.
    init_lines: FxHashMap<NodeId, usize>,
    total_width: u64,
}

impl Parser {
    fn parse_line(&mut self, line: &str, number: usize) -> Result<(), String> {
        // A semicolon within a symbol does not start a comment.
        let starts_token = |&index: &usize| index == 0 || line.as_bytes()[index - 1].is_ascii_whitespace();
        let comment_start = line.match_indices(';').map(|(index, _)| index).find(starts_token);
        let mut tokens = Tokens(line[..comment_start.unwrap_or(line.len())].split_ascii_whitespace());
        let Some(id) = tokens.0.next() else { return Ok(()) };
        let id = parse_number(id, "an id")?;
        if id == 0 || id >= ID_LIMIT {
            return Err(format!("id {id} is out of range; expected 1 to {}", ID_LIMIT - 1));
        }
        if id <= self.last_id {
            return Err(format!("id {id} is not greater than the previous id {}", self.last_id));
        }
        self.last_id = id;
        let comment = comment_start.map(|start| line[start + 1..].trim()).filter(|comment| !comment.is_empty());
        let definition = match tokens.next_token("a keyword")? {
            "sort" => Definition::Sort(self.parse_sort(&mut tokens)?),
            keyword @ ("init" | "next") => self.parse_state_function(keyword, &mut tokens, number)?,
            keyword @ ("bad" | "constraint" | "fair" | "output" | "justice") => {
                self.parse_statement(keyword, &mut tokens, comment.map(str::to_owned))?
            }
            keyword => Definition::Node(self.parse_node(keyword, &mut tokens)?),
        };
        self.definitions.insert(id, definition);
        tokens.0.next().map_or(Ok(()), |token| Err(format!("unexpected {} after the symbol", quote(token))))
    }

    fn look_up(&self, token: &str, expected: &str) -> Result<Definition, String> {
        let id = parse_number(token, expected)?;
        self.definitions.get(&id).copied().ok_or_else(|| format!("id {id} is not defined on an earlier line"))
    }

    fn next_sort(&self, tokens: &mut Tokens) -> Result<Sort, String> {
        let token = tokens.next_token("a sort id")?;
        match self.look_up(token, "a sort id")? {
            Definition::Sort(sort) => Ok(sort),
            _ => Err(format!("id {token} is not a sort")),
        }
    }

    fn next_operand(&mut self, tokens: &mut Tokens) -> Result<NodeId, String> {
        let token = tokens.next_token("an operand")?;
        let id = token.strip_prefix('-').unwrap_or(token);
        match self.look_up(id, "an operand")? {
            Definition::Node(node) if id == token => Ok(node),
            Definition::Node(node) => {
                self.builder.try_apply(Op::Not, &[node]).map_err(|_| format!("array {id} cannot be complemented"))
            }
            _ => Err(format!("id {id} has no value and cannot be an operand")),
        }
    }

    fn next_bit(&mut self, tokens: &mut Tokens, keyword: &str) -> Result<NodeId, String> {
        let node = self.next_operand(tokens)?;
        match self.builder.model().get_sort(node) {
            Sort::BOOLEAN => Ok(node),
            sort => Err(format!("the operand of `{keyword}` is {sort}; expected bitvec 1")),
        }
    }

    fn parse_sort(&self, tokens: &mut Tokens) -> Result<Sort, String> {
        let sort = match tokens.next_token("`bitvec` or `array`")? {
            "bitvec" => match tokens.next_number("a width", MAX_WIDTH)? {
                0 => return Err("the width is 0; expected at least 1".into()),
                width => Sort::bit_vector(width),
            },
            "array" => {
                let (index, element) = (self.next_sort(tokens)?, self.next_sort(tokens)?);
                if index.is_array() || index.width() > MAX_INDEX_WIDTH {
                    return Err(format!("the index sort is {index}; the limit is bitvec {MAX_INDEX_WIDTH}"));
                }
                if element.dimension_count() == MAX_DIMENSIONS {
                    return Err(format!("arrays are nested more than {MAX_DIMENSIONS} deep, which is the limit"));
                }
                Sort::array(index.width(), element)
            }
            other => return Err(format!("found {}; expected `bitvec` or `array`", quote(other))),
        };
        let _symbol = tokens.0.next();
        Ok(sort)
    }

    fn parse_state_function(&mut self, keyword: &str, tokens: &mut Tokens, line: usize) -> Result<Definition, String> {
        let (sort, state, mut value) =
            (self.next_sort(tokens)?, self.next_operand(tokens)?, self.next_operand(tokens)?);
        let _symbol = tokens.0.next();
        let (model, is_init) = (self.builder.model(), keyword == "init");
        let entry = model.get_state(state).ok_or_else(|| format!("the first operand of `{keyword}` is not a state"))?;
        if if is_init { entry.init } else { entry.next }.is_some() {
            return Err(format!("the state has a second `{keyword}`"));
        }
        let (state_sort, value_sort) = (model.get_sort(state), model.get_sort(value));
        if is_init && sort.is_array() && value_sort == sort.element() {
            value = self.builder.apply(Op::Fill(sort.index_width()), &[value]);
        }
        if state_sort != sort || self.builder.model().get_sort(value) != sort {
            return Err(format!("the state is {state_sort} and the value is {value_sort}; expected {sort} for both"));
        }
        if !is_init {
            self.builder.set_next(state, value);
        } else if self.depends_on_input(value) {
            return Err("the initial value reads an input".into());
        } else {
            self.builder.set_init(state, value);
            self.init_lines.insert(state, line);
        }
        Ok(Definition::Statement)
    }

    fn depends_on_input(&mut self, id: NodeId) -> bool {
        for node in &self.builder.model().nodes[self.reads_input.len()..] {
            let is_inherited = node.operands().iter().any(|operand| self.reads_input[operand.index()]);
            self.reads_input.push(is_inherited || matches!(node.op, Op::Input(_)));
        }
        self.reads_input[id.index()]
    }

    fn parse_statement(
        &mut self,
        keyword: &str,
        tokens: &mut Tokens,
        comment: Option<String>,
    ) -> Result<Definition, String> {
        if keyword == "justice" {
            let count = tokens.next_number("an operand count", u32::MAX)?;
            let nodes = (0..count).map(|_| self.next_bit(tokens, keyword)).collect::<Result<_, _>>()?;
            self.builder.model_mut().justice.push(Justice { nodes, name: tokens.0.next().map(Into::into), comment });
            return Ok(Definition::Statement);
        }
        let node = if keyword == "output" { self.next_operand(tokens) } else { self.next_bit(tokens, keyword) }?;
        let model = self.builder.model_mut();
        let section = match keyword {
            "bad" => &mut model.bad,
            "constraint" => &mut model.constraints,
            "fair" => &mut model.fairness,
            _ => &mut model.outputs,
        };
        section.push(Statement { node, name: tokens.0.next().map(Into::into), comment });
        Ok(Definition::Statement)
    }

    fn parse_node(&mut self, keyword: &str, tokens: &mut Tokens) -> Result<NodeId, String> {
        let node = match keyword {
            "input" | "state" => {
                let add_leaf = if keyword == "input" { Builder::add_input } else { Builder::add_state };
                let sort = self.next_sort(tokens)?;
                return Ok(add_leaf(&mut self.builder, sort, tokens.0.next().map(Into::into)));
            }
            "zero" | "one" | "ones" | "const" | "constd" | "consth" => self.parse_constant(keyword, tokens)?,
            _ => self.parse_operator(keyword, tokens)?,
        };
        self.total_width += u64::from(self.builder.model().get_sort(node).width());
        if self.total_width > MAX_TOTAL_WIDTH {
            return Err(format!("the nodes have more than {MAX_TOTAL_WIDTH} bits in total, which is the limit"));
        }
        self.builder.model_mut().wires.extend(tokens.0.next().map(|name| Wire { name: name.into(), node }));
        Ok(node)
    }

    fn parse_operator(&mut self, keyword: &str, tokens: &mut Tokens) -> Result<NodeId, String> {
        let plain_op = Op::from_keyword(keyword);
        if plain_op.is_none() && !matches!(keyword, "slice" | "uext" | "sext") {
            return Err(format!("unknown keyword {}", quote(keyword)));
        }
        let sort = self.next_sort(tokens)?;
        let operands = (0..plain_op.map_or(1, Op::arity)).map(|_| self.next_operand(tokens));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        let mut next_count = || tokens.next_number("a bit index or count", MAX_WIDTH);
        let op = match (plain_op, keyword) {
            (Some(op), _) => op,
            (None, "slice") => Op::Slice { high: next_count()?, low: next_count()? },
            (None, "uext") => Op::Uext(next_count()?),
            (None, _) => Op::Sext(next_count()?),
        };
        let node = self.builder.try_apply(op, &operands).map_err(|error| format!("`{keyword}`: {error}"))?;
        match self.builder.model().get_sort(node) {
            actual if actual == sort => Ok(node),
            actual => Err(format!("`{keyword}`: the result is {actual}, but the line's sort is {sort}")),
        }
    }

    fn parse_constant(&mut self, keyword: &str, tokens: &mut Tokens) -> Result<NodeId, String> {
        let sort = self.next_sort(tokens)?;
        if sort.is_array() {
            return Err(format!("the sort of `{keyword}` is {sort}; expected a bit-vector"));
        }
        let width = sort.width();
        let radix = match keyword {
            "zero" => return Ok(self.builder.zero(width)),
            "one" => return Ok(self.builder.constant(width, 1u8)),
            "ones" => return Ok(self.builder.ones(width)),
            "const" => 2,
            "constd" => 10,
            _ => 16,
        };
        let token = tokens.next_token("a constant")?;
        let digits = token.strip_prefix('-').filter(|_| radix == 10).unwrap_or(token);
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return Err(format!("found {}; expected a number in base {radix}", quote(token)));
        }
        if radix == 2 && digits.len() != width as usize {
            return Err(format!("the constant has {} digits; expected {width}", digits.len()));
        }
        let is_negative = digits.len() < token.len();
        let is_in_range = |magnitude: &BigUint| match is_negative {
            true => *magnitude <= BigUint::from(1u8) << (width - 1),
            false => magnitude.bits() <= width.into(),
        };
        // The length is tested first, since decimal conversion takes quadratic time.
        let magnitude = Some(digits)
            .filter(|digits| digits.trim_start_matches('0').len() <= (width / radix.ilog2()) as usize + 1)
            .and_then(|digits| BigUint::parse_bytes(digits.as_bytes(), radix))
            .filter(is_in_range)
            .ok_or_else(|| format!("the constant {} does not fit in {width} bits", quote(token)))?;
        Ok(self.builder.constant(width, if is_negative { wrap(-BigInt::from(magnitude), width) } else { magnitude }))
    }
}
