//! Random BTOR2 models with small arrays.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;

// The ids of the sorts.
const BIT: usize = 1;
const WORD: usize = 2;
const DOUBLE_WORD: usize = 3;
const ARRAY: usize = 4;
const NESTED_ARRAY: usize = 5;

const WORD_OPERATORS: [&str; 20] = [
    "add", "sub", "mul", "and", "or", "xor", "nand", "nor", "xnor", "udiv", "urem", "sdiv", "srem", "smod", "sll",
    "srl", "sra", "rol", "ror", "add",
];
const COMPARISONS: [&str; 12] = ["eq", "eq", "eq", "neq", "ult", "ulte", "ugt", "ugte", "slt", "slte", "sgt", "sgte"];

/// What a model may contain.
#[derive(Clone, Copy)]
pub struct Features {
    /// The width of words and indices.
    pub width: usize,
    pub array_equality: bool,
    pub nested_arrays: bool,
    pub justice: bool,
}

struct Generator {
    random: Rng,
    features: Features,
    text: String,
    last_id: usize,
    nodes_by_sort: BTreeMap<usize, Vec<usize>>,
}

/// A model with three bad-state properties.
pub fn generate_model(seed: u64, features: Features) -> String {
    let (width, double_width) = (features.width, 2 * features.width);
    let mut text = format!("1 sort bitvec 1\n2 sort bitvec {width}\n3 sort bitvec {double_width}\n4 sort array 2 2\n");
    text += if features.nested_arrays { "5 sort array 1 4\n" } else { "" };
    let mut generator =
        Generator { random: Rng::with_seed(seed), features, text, last_id: 5, nodes_by_sort: BTreeMap::new() };
    generator.add_model();
    generator.text
}

impl Generator {
    fn add_line(&mut self, content: String) -> usize {
        self.last_id += 1;
        writeln!(self.text, "{} {content}", self.last_id).unwrap();
        self.last_id
    }

    fn add_node(&mut self, keyword: &str, sort: usize, arguments: &str) -> usize {
        let id = self.add_line(format!("{keyword} {sort} {arguments}").trim_end().into());
        self.nodes_by_sort.entry(sort).or_default().push(id);
        id
    }

    /// An operand of this sort, with a bias towards recent nodes.
    fn draw_operand(&mut self, sort: usize) -> String {
        let nodes = &self.nodes_by_sort[&sort];
        let index = self.random.usize(..nodes.len()).max(self.random.usize(..nodes.len()));
        format!("{}{}", if sort < ARRAY && self.random.u8(..6) == 0 { "-" } else { "" }, nodes[index])
    }

    fn add_operator(&mut self, keyword: &str, sort: usize, operand_sorts: &[usize], parameters: &str) -> usize {
        let operands: Vec<String> = operand_sorts.iter().map(|&sort| self.draw_operand(sort)).collect();
        self.add_node(keyword, sort, &format!("{} {parameters}", operands.join(" ")))
    }

    fn add_random_operator(&mut self) {
        let Features { width, array_equality, nested_arrays, .. } = self.features;
        let (word_operator, comparison) =
            (self.random.choice(WORD_OPERATORS).unwrap(), self.random.choice(COMPARISONS).unwrap());
        let mut choose = |keywords: &[&'static str]| keywords[self.random.usize(..keywords.len())];
        let (unary, reduction) = (choose(&["not", "neg", "inc", "dec"]), choose(&["redor", "redand", "redxor"]));
        let (connective, extension) = (choose(&["and", "or", "iff", "implies"]), choose(&["uext", "sext"]));
        let (equality, low) = (choose(&["eq", "neq"]), self.random.usize(..=width));
        match self.random.u8(..26) {
            0 | 1 => self.add_operator(word_operator, WORD, &[WORD, WORD], ""),
            2 => self.add_operator(unary, WORD, &[WORD], ""),
            3 => self.add_operator(reduction, BIT, &[WORD], ""),
            4 => self.add_operator(connective, BIT, &[BIT, BIT], ""),
            5..=7 => self.add_operator(comparison, BIT, &[WORD, WORD], ""),
            8 => self.add_operator("ite", WORD, &[BIT, WORD, WORD], ""),
            9 => self.add_operator("ite", BIT, &[BIT, BIT, BIT], ""),
            10 => self.add_operator("concat", DOUBLE_WORD, &[WORD, WORD], ""),
            11 => self.add_operator(extension, DOUBLE_WORD, &[WORD], &width.to_string()),
            12 => self.add_operator("slice", WORD, &[DOUBLE_WORD], &format!("{} {low}", low + width - 1)),
            13 => self.add_operator("ite", ARRAY, &[BIT, ARRAY, ARRAY], ""),
            14..=16 => self.add_operator("write", ARRAY, &[ARRAY, WORD, WORD], ""),
            17 | 18 if array_equality => self.add_operator(equality, BIT, &[ARRAY, ARRAY], ""),
            19 if nested_arrays => self.add_operator("read", ARRAY, &[NESTED_ARRAY, BIT], ""),
            20 if nested_arrays => self.add_operator("write", NESTED_ARRAY, &[NESTED_ARRAY, BIT, ARRAY], ""),
            21 if nested_arrays && array_equality => {
                self.add_operator(equality, BIT, &[NESTED_ARRAY, NESTED_ARRAY], "")
            }
            _ => self.add_operator("read", WORD, &[ARRAY, WORD], ""),
        };
    }

    fn add_model(&mut self) {
        self.add_node("zero", BIT, "");
        self.add_node("ones", DOUBLE_WORD, "");
        let constants = [(); 2].map(|()| {
            let value = self.random.usize(..1 << self.features.width);
            self.add_node("constd", WORD, &value.to_string())
        });
        let mut states = Vec::new();
        for sort in
            [WORD, ARRAY, WORD, BIT, ARRAY].into_iter().chain(self.features.nested_arrays.then_some(NESTED_ARRAY))
        {
            let init = match sort {
                _ if self.random.u8(..4) == 0 => None,
                ARRAY if self.nodes_by_sort.contains_key(&ARRAY) && self.random.bool() => {
                    Some(self.add_operator("write", ARRAY, &[ARRAY, WORD, WORD], "").to_string())
                }
                ARRAY => Some(self.random.choice(constants).unwrap().to_string()),
                NESTED_ARRAY => Some(self.draw_operand(ARRAY)),
                _ => Some(self.draw_operand(sort)),
            };
            let state = self.add_node("state", sort, "");
            init.map(|init| self.add_line(format!("init {sort} {state} {init}")));
            states.push((sort, state));
        }
        for sort in [BIT, WORD].into_iter().chain((self.random.u8(..5) == 0).then_some(ARRAY)) {
            self.add_node("input", sort, "");
        }
        (0..25).for_each(|_| self.add_random_operator());
        for (sort, state) in states {
            let next = match self.random.u8(..12) {
                0 => continue,
                1 | 2 => state.to_string(),
                _ => self.draw_operand(sort),
            };
            self.add_line(format!("next {sort} {state} {next}"));
        }
        for _ in 0..3 {
            let conjunction = self.add_operator("and", BIT, &[BIT, BIT], "");
            self.add_line(format!("bad {conjunction}"));
        }
        let statements = [("constraint", self.random.u8(..3) == 0), ("justice 1", self.features.justice)];
        for (keyword, _) in statements.into_iter().filter(|&(_, is_present)| is_present) {
            let operand = self.draw_operand(BIT);
            self.add_line(format!("{keyword} {operand}"));
        }
    }
}
