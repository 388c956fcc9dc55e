//! The inline assembler of Arm Compiler 5, whose operands are C expressions, as GCC has it.

use itertools::Itertools;

/// The instructions that only compute, each with C's operator for it.
const OPERATORS: [(&str, &str); 6] =
    [("and", "&"), ("bic", "& ~"), ("orr", "|"), ("eor", "^"), ("add", "+"), ("sub", "-")];

/// A C statement that does what an instruction does, if there is one. `mark` goes before any assembler in it.
pub(super) fn rewrite(instruction: &str, mark: &str) -> Option<String> {
    let (mnemonic, rest) = instruction.split_once(char::is_whitespace).unwrap_or((instruction, ""));
    let mnemonic = mnemonic.to_ascii_lowercase();
    let operands = rest.split(',').map(|operand| operand.trim().trim_start_matches('#')).collect_vec();
    let operator = OPERATORS.iter().find(|known| known.0 == mnemonic).map(|known| known.1);
    let (template, constraints) = match (mnemonic.as_str(), operands.as_slice()) {
        (_, [to @ left, right] | [to, left, right]) if let Some(operator) = operator => {
            return Some(format!(
                "{to} = (__typeof__({to}))((unsigned long)({left}) {operator}(unsigned long)({right}));"
            ));
        }
        ("mov", [to, from]) => return Some(format!("{to} = (__typeof__({to}))({from});")),
        ("msr", [register, value]) => (format!("msr {register}, %0"), format!(": \"r\"({value})")),
        ("mrs", [variable, register]) => (format!("mrs %0, {register}"), format!("\"=r\"({variable}) :")),
        ("svc", [number]) => ("svc %0".to_owned(), format!(": \"i\"({number})")),
        ("dsb" | "dmb" | "isb" | "nop" | "wfi" | "cpsid" | "cpsie", [option])
            if option.chars().all(char::is_alphabetic) =>
        {
            (instruction.to_owned(), ":".to_owned())
        }
        _ => return None,
    };
    Some(format!("__asm volatile(\"{mark}{template}\" : {constraints} : \"memory\");"))
}
