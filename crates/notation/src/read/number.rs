//! Verilog's numbers: `9`, `4'b1001`, `'hff`.

use latchproof_aig::Signal;

/// The width of a number without a size.
const UNSIZED_WIDTH: usize = 32;

/// The bits of a number from the least significant, without leading zeros, and its width.
pub(super) fn read_number(token: &str) -> Result<(Vec<Signal>, usize), String> {
    let plain = token.replace('_', "").to_ascii_lowercase();
    let create_error = || format!("`{token}` is not a number");
    let (size, (base, digits)) = match plain.split_once('\'') {
        Some((size, rest)) => (size, rest.split_at_checked(1).ok_or_else(create_error)?),
        None => ("", ("d", plain.as_str())),
    };
    let mut bits: Vec<bool> = Vec::new();
    if base == "d" {
        let value: u128 = digits.parse().map_err(|_| format!("`{token}` is not a decimal number of up to 128 bits"))?;
        bits.extend((0..u128::BITS).map(|bit| value >> bit & 1 == 1));
    } else {
        let bits_per_digit = ["b", "", "o", "h"].iter().position(|&letter| letter == base && !digits.is_empty());
        let bits_per_digit = 1 + bits_per_digit.ok_or_else(create_error)?;
        for digit in digits.chars().rev() {
            let value = digit.to_digit(1 << bits_per_digit).ok_or_else(create_error)?;
            bits.extend((0..bits_per_digit).map(|bit| value >> bit & 1 == 1));
        }
    }
    bits.truncate(bits.iter().rposition(|&bit| bit).map_or(0, |highest| highest + 1));
    let width =
        if size.is_empty() { bits.len().max(UNSIZED_WIDTH) } else { size.parse().map_err(|_| create_error())? };
    if width < bits.len().max(1) {
        return Err(format!("`{token}` does not fit in {width} bits"));
    }
    Ok((bits.into_iter().map(Signal::from).collect(), width))
}
