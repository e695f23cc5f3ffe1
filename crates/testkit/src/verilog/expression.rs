//! Random Verilog expressions.

use fastrand::Rng;

/// A signal that an expression may read.
#[derive(Clone)]
pub struct Operand {
    pub name: String,
    /// The declared left and right index.
    pub range: [i32; 2],
}

impl Operand {
    pub fn width(&self) -> u32 {
        self.range[0].abs_diff(self.range[1]) + 1
    }
}

/// The operators that never give `x` on defined operands.
const BINARY_OPERATORS: &[&str] =
    &["+", "-", "*", "&", "|", "^", "~^", "==", "!=", "<", "<=", ">", ">=", "&&", "||", "<<", ">>", ">>>", "<<<"];
const UNARY_OPERATORS: &[&str] = &["~", "-", "!", "&", "|", "^", "~&", "~|", "~^"];

pub fn choose<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

pub fn generate_constant(rng: &mut Rng, width: u32) -> String {
    let digits: String = (0..width).map(|_| choose(rng, &['0', '1'])).collect();
    format!("{width}'{}b{digits}", choose(rng, &["", "", "s"]))
}

fn generate_leaf(rng: &mut Rng, operands: &[Operand]) -> String {
    let Operand { name, range: [left, right] } = choose(rng, operands);
    let mut indices = [(); 2].map(|()| rng.i32(left.min(right)..=left.max(right)));
    indices.sort_unstable_by_key(|index| index.abs_diff(left));
    match rng.u8(..12) {
        0 => rng.i32(0..9).to_string(),
        1 => {
            let width = rng.u32(1..6);
            generate_constant(rng, width)
        }
        2 => format!("{name}[{}]", indices[0]),
        3 if indices != [left, right] => format!("{name}[{}:{}]", indices[0], indices[1]),
        _ => name,
    }
}

/// An expression over `operands` with at most `depth` levels of operators. It is `x` only if an operand is.
pub fn generate_expression(rng: &mut Rng, operands: &[Operand], depth: u32) -> String {
    if depth == 0 || rng.u8(..5) == 0 {
        return generate_leaf(rng, operands);
    }
    let [first, second, third] = [(); 3].map(|()| generate_expression(rng, operands, depth - 1));
    match rng.u8(..16) {
        0 | 1 => format!("({}({first}))", choose(rng, UNARY_OPERATORS)),
        2 | 3 => format!("({first} ? {second} : {third})"),
        4 => format!("{{{}, {}}}", choose(rng, operands).name, choose(rng, operands).name),
        5 => format!("{}({} ^ {first})", choose(rng, &["$signed", "$unsigned"]), choose(rng, operands).name),
        6 => format!("{{2{{{}}}}}", choose(rng, operands).name),
        _ => match choose(rng, BINARY_OPERATORS) {
            shift if shift.starts_with("<<") || shift.starts_with(">>") => {
                format!("({first} {shift} {})", generate_leaf(rng, operands))
            }
            operator => format!("({first} {operator} {second})"),
        },
    }
}
