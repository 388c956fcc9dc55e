//! The inputs of a method, their ranges, and how large its variables get for those.

use itertools::Itertools;

use crate::analysis::java::program::{Action, Expr, Kind, Program};
use crate::analysis::java::run::{Runner, Seen, widen};
use crate::analysis::java::ty::Ty;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::ir::view::BinaryOp as Op;

/// The work that the trial runs may take. Past it, variables get the whole range of their types.
const FUEL: i64 = 150_000_000;
const LONGEST_INPUT: i64 = 1000;

/// The value of `--range`.
#[derive(Clone)]
pub(crate) struct Range {
    pub(super) name: String,
    low: i64,
    high: i64,
}

impl std::str::FromStr for Range {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let parse = || {
            let (name, (low, high)) =
                text.split_once('=').map(|(name, range)| (name, range.split_once("..").unwrap_or((range, range))))?;
            let name = name.trim().trim_end_matches("[]").to_owned();
            Some(Self { name, low: low.trim().parse().ok()?, high: high.trim().parse().ok()? })
                .filter(|range| range.low <= range.high)
        };
        parse()
            .ok_or_else(|| "write NAME=LOW..HIGH with LOW at most HIGH, as in `n=0..12` or `a.length=1..4`".to_owned())
    }
}

pub(super) struct Input {
    pub(super) variable: usize,
    /// Of the value or, for an array, of each element.
    pub(super) values: (i64, i64),
    pub(super) lengths: Option<(i64, i64)>,
}

/// What the written preconditions say of each variable: of its value or, for an array, its length.
fn required(program: &Program, given: &[(Option<i64>, Option<i64>)]) -> Vec<(Option<i64>, Option<i64>)> {
    let assumed = program
        .body
        .iter()
        .filter_map(|statement| if let Action::Assume(condition) = &statement.action { Some(condition) } else { None });
    let mut stack = assumed.collect_vec();
    let mut comparisons = Vec::new();
    while let Some(part) = stack.pop() {
        match (part.kind, &part.operands[..]) {
            (Kind::Choice, [left, right, otherwise]) if otherwise.value() == Some(0) => stack.extend([left, right]),
            (Kind::Binary(op @ (Op::Lt | Op::Le)), [small, large])
            | (Kind::Binary(op @ (Op::Gt | Op::Ge)), [large, small]) => {
                comparisons.push((small, large, i64::from(matches!(op, Op::Lt | Op::Gt))));
            }
            (Kind::Binary(Op::Eq), [one, other]) if one.ty.is_integral() => {
                comparisons.extend([(one, other, 0), (other, one, 0)])
            }
            _ => {}
        }
    }
    fn subject(side: &Expr) -> Option<usize> {
        match side.kind {
            Kind::Variable(variable) => Some(variable),
            Kind::Requiring(_) => subject(&side.operands[1]),
            Kind::Length => subject(&side.operands[0]),
            Kind::Cast if side.ty == side.ty.promoted(&side.operands[0].ty) => subject(&side.operands[0]),
            _ => None,
        }
    }
    let mut ends = given.to_vec();
    for &(small, large, gap) in comparisons.iter().cycle().take(comparisons.len() * program.parameters.len().max(2)) {
        let of = |side: &Expr| subject(side).map_or((side.value(), side.value()), |variable| ends[variable]);
        let low = of(small).0.map(|low| low.saturating_add(gap));
        let high = of(large).1.map(|high| high.saturating_sub(gap));
        subject(large).into_iter().for_each(|variable| ends[variable].0 = ends[variable].0.max(low));
        subject(small)
            .into_iter()
            .for_each(|variable| ends[variable].1 = ends[variable].1.into_iter().chain(high).min());
    }
    ends
}

/// The parameters, and the fields that have a range.
pub(super) fn inputs(program: &Program, ranges: &[Range], entry: Place) -> Result<Vec<Input>> {
    let parameters = program.parameters.iter().flatten().copied().collect_vec();
    let name = |variable: usize| {
        let own = &program.variables[variable].name;
        let is_hidden =
            !parameters.contains(&variable) && parameters.iter().any(|&other| program.variables[other].name == *own);
        if is_hidden { format!("this.{own}") } else { own.clone() }
    };
    let range = |name: String| {
        ranges
            .iter()
            .rfind(|range| {
                range.name == name
                    || !name.starts_with("this.")
                        && range.name.strip_prefix("this.") == Some(&name)
                        && !parameters.iter().any(|&other| program.variables[other].name == name)
            })
            .map(|range| (range.low, range.high))
    };
    let length = |variable: usize| range(format!("{}.length", name(variable)));
    let mut errors = Errors::default();
    let all = parameters.iter().chain(program.fields.values()).copied().collect_vec();
    let names = all
        .iter()
        .flat_map(|&variable| {
            std::iter::once(name(variable))
                .chain(program.variables[variable].ty.element().map(|_| format!("{}.length", name(variable))))
        })
        .collect_vec();
    for unknown in ranges.iter().filter(|range| {
        !names.iter().any(|name| *name == range.name || Some(&**name) == range.name.strip_prefix("this."))
    }) {
        errors.push(
            Diagnostic::error(
                entry,
                format!(
                    "--range names `{}`, which is no parameter of this method and no field that it uses",
                    unknown.name
                ),
            )
            .suggest(&unknown.name, &names),
        );
    }
    let mut given = vec![(None, None); program.variables.len()];
    for &variable in &all {
        let is_array = program.variables[variable].ty.element().is_some();
        let (low, high) = if is_array { length(variable) } else { range(name(variable)) }.unzip();
        given[variable] = (low.or(is_array.then_some(0)), high);
    }
    let required = required(program, &given);
    let input = |&variable: &usize| {
        let own = &program.variables[variable];
        let name = name(variable);
        let ty = own.ty.element().unwrap_or(&own.ty);
        let is_array = own.ty.element().is_some();
        let missing = |name: &str, example: &str| {
            Diagnostic::error(own.place, format!("`{name}` has no range")).hint(format!(
                "add `--range {name}={example}`{}",
                if is_array && example == "0..9" { "" } else { ", or give both its ends in a `requires`" }
            ))
        };
        let (whole, shift) = match ty {
            Ty::Enum(index) => ((1, program.enums[*index].constants.len() as i64), 1),
            _ => (ty.bounds().unwrap_or((0, 1)), 0),
        };
        let own_range = required[variable].0.zip(required[variable].1);
        let values = if is_array || !ty.is_integral() { range(name.clone()) } else { own_range }
            .map(|(low, high)| (low.saturating_add(shift), high.saturating_add(shift)));
        let values = values.or((whole.1 < 256).then_some(whole)).ok_or_else(|| missing(&name, "0..9"))?;
        let lengths =
            is_array.then(|| own_range.ok_or_else(|| missing(&format!("{name}.length"), "0..3"))).transpose()?;
        if values.0 > values.1 || lengths.is_some_and(|(low, high)| low > high) {
            return fail(own.place, format!("no value of `{name}` is in range and meets the preconditions"));
        } else if values.0 < whole.0 || values.1 > whole.1 || lengths.is_some_and(|(low, _)| low < 0) {
            return fail(own.place, format!("the range of `{name}` is wider than its type"));
        } else if lengths.is_some_and(|(_, high)| high > LONGEST_INPUT) {
            return fail(own.place, format!("the length of `{name}` is past the limit of {LONGEST_INPUT}"));
        }
        Ok(Input { variable, values, lengths })
    };
    let is_input =
        |variable: &&usize| parameters.contains(variable) || range(name(**variable)).or(length(**variable)).is_some();
    let inputs = all
        .iter()
        .filter(is_input)
        .map(input)
        .collect_vec()
        .into_iter()
        .filter_map(|input| errors.take(input))
        .collect();
    errors.or(inputs)
}

/// What each variable holds over all inputs, and whether all were tried. The model checks these sizes again.
pub(super) fn sizes(program: &Program, inputs: &[Input], entry: Place) -> Result<(Vec<[Seen; 3]>, bool)> {
    let mut runner = Runner::new(program, FUEL);
    let first = |input: &Input| vec![input.values.0; input.lengths.map_or(1, |(low, _)| low as usize)];
    let mut current = inputs.iter().map(first).collect_vec();
    let mut has_started = false;
    let advance = |(values, input): (&mut Vec<i64>, &Input)| {
        let at = values.iter().position(|value| *value < input.values.1);
        values.iter_mut().take(at.unwrap_or(usize::MAX)).for_each(|value| *value = input.values.0);
        match at {
            Some(at) => values[at] += 1,
            None if input.lengths.is_some_and(|(_, high)| (values.len() as i64) < high) => values.push(input.values.0),
            None => return (*values = first(input), false).1,
        }
        true
    };
    loop {
        runner.fuel -= 4 + current.iter().map(|values| values.len() as i64).sum::<i64>();
        if runner.run(&program.setup) {
            for (input, values) in inputs.iter().zip(&current) {
                runner.values[input.variable] =
                    if input.lengths.is_some() { input.variable as i64 + 1 } else { values[0] };
                runner.arrays[input.variable].clone_from(values);
            }
            runner.has_started = false;
            runner.run(&program.body);
            has_started |= runner.has_started;
        }
        if runner.fuel < 0 || !current.iter_mut().zip(inputs).any(advance) {
            break;
        }
    }
    if !has_started && runner.fuel >= 0 {
        return fail(
            entry,
            "no input in range gets into this method: the preconditions exclude all, or making the object throws",
        );
    }
    for Input { variable, values, lengths } in inputs {
        let ranges = [(if lengths.is_some() { 2 } else { 0 }, Some(values)), (1, lengths.as_ref())];
        ranges.into_iter().for_each(|(part, range)| {
            range
                .into_iter()
                .flat_map(|range| [range.0, range.1])
                .for_each(|end| widen(&mut runner.seen[*variable][part], end))
        });
    }
    Ok((runner.seen, runner.fuel >= 0))
}
