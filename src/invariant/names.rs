//! Daikon's names for program points and variables, and which of ours they mean.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::analysis::java::points::{Point, RESULT, THIS, Watched, numbered_loops};
use crate::analysis::java::shape::{self, binary_name, class_of};
use crate::analysis::java::ty::Ty;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, Callable, Var, Visibility};
use crate::ir::{Ir, NodeId};

pub(crate) struct Names<'a> {
    pub(super) ir: &'a Ir,
    pub(super) points: &'a [Point],
    /// What each point is called in a trace that we write.
    pub(super) own: Vec<String>,
    by_name: FxHashMap<String, usize>,
}

/// A name without the packages of its parameter types, which the source does not always give.
fn simplified(name: &str) -> String {
    let Some((head, (types, tail))) = name.split_once('(').and_then(|(head, rest)| Some((head, rest.split_once(')')?)))
    else {
        return name.to_owned();
    };
    let tail = if tail.starts_with(":::EXIT") { tail.trim_end_matches(|c: char| c.is_ascii_digit()) } else { tail };
    format!(
        "{head}({}){tail}",
        types.split(',').map(|ty| ty.trim().rsplit(['.', '$']).next().unwrap_or_default()).join(",")
    )
}

impl<'a> Names<'a> {
    pub(crate) fn new(ir: &'a Ir, points: &'a [Point]) -> Self {
        let numbers: FxHashMap<NodeId, usize> =
            shape::files(ir).flat_map(numbered_loops).map(|(number, node)| (node.id(), number)).collect();
        let mut own = Vec::new();
        let mut by_name = FxHashMap::default();
        let mut counts = FxHashMap::<String, usize>::default();
        for (index, point) in points.iter().enumerate() {
            let subject = ir.node(point.subject);
            let class = binary_name(if point.claim == Claim::ClassInvariant {
                subject
            } else {
                class_of(subject).unwrap_or(subject)
            });
            let stage =
                [Claim::Ensures, Claim::Signals].iter().position(|own| *own == point.claim).map_or(0, |at| at + 1);
            let mut names = Vec::new();
            match point.claim {
                Claim::ClassInvariant => names.extend([format!("{class}:::INVARIANT"), format!("{class}:::OBJECT")]),
                Claim::Requires | Claim::Ensures | Claim::Signals => {
                    let types = shape::parameters(subject).map(Var::FormalArgument).filter_map(Ty::declared).join(", ");
                    names.push(format!(
                        "{class}.{}({types}):::{}",
                        shape::member_name(subject),
                        ["ENTER", "EXIT1", "THROWN"][stage]
                    ));
                }
                _ => {
                    let count = counts.entry(class.clone()).or_default();
                    *count += usize::from(point.claim == Claim::LoopPre);
                    let (ours, theirs, stem) = match point.claim {
                        Claim::LoopPre => ("LOOP_START", "ENTER", "$d_method"),
                        Claim::LoopPost => ("LOOP_END", "EXIT", "$d_method"),
                        _ => ("LOOP", "ENTER", "dummy"),
                    };
                    names.push(format!("{class}.loop{}():::{ours}", *count - 1));
                    names.extend((stem != "dummy").then(|| format!("{class}.loop{}():::{theirs}", *count - 1)));
                    // A source in the form of Miyamoto's figure 2 has its loops in their methods already.
                    let given = shape::member_of(subject)
                        .and_then(|member| shape::member_name(member).strip_prefix("$d_method")?.parse().ok());
                    let is_outermost = !subject.ancestors().any(shape::is_loop);
                    let number =
                        given.filter(|_| is_outermost).or(numbers.get(&point.subject).copied()).unwrap_or_default();
                    let name = format!("{}.{stem}{number}():::{theirs}", top(&class));
                    by_name.insert(name, index);
                }
            }
            // Two anonymous classes, or two local ones, can have one name.
            if by_name.contains_key(&simplified(&names[0])) {
                names[0] = names[0].replacen(":::", &format!("#{}:::", index - stage), 1);
            }
            names.iter().for_each(|name| _ = by_name.entry(simplified(name)).or_insert(index));
            own.push(names.swap_remove(0));
        }
        Self { ir, points, own, by_name }
    }

    /// The point that Daikon calls `name`.
    pub(super) fn point(&self, name: &str) -> Option<usize> {
        let name = simplified(name);
        let (class, method) = name.split_once('(').and_then(|(head, _)| head.rsplit_once('.')).unwrap_or_default();
        let is_made = ["$d_method", "dummy"]
            .iter()
            .any(|stem| method.strip_prefix(stem).is_some_and(|number| number.parse::<usize>().is_ok()));
        self.by_name.get(&if is_made { format!("{}{}", top(class), &name[class.len()..]) } else { name }).copied()
    }

    /// The point of the object's invariant, for the entry or the exit of a method that is not private.
    pub(super) fn class_point(&self, point: usize) -> Option<usize> {
        let method = Some(self.ir.node(self.points[point].subject)).filter(|node| shape::is_routine(*node))?;
        self.point(&format!(
            "{}:::OBJECT",
            binary_name(
                method.parent().filter(|_| method.view().and_then(Callable::visibility) != Some(Visibility::Private))?
            )
        ))
    }

    /// What the source calls the variable that Daikon calls `name` at a point, if it can be named there.
    pub(super) fn variable(&self, point: usize, name: &str) -> Option<String> {
        let point = &self.points[point];
        let subject = self.ir.node(point.subject);
        let class = if point.claim == Claim::ClassInvariant { Some(subject) } else { class_of(subject) }?;
        let watched = |code: &str| {
            point
                .watched
                .iter()
                .find(|watched| watched.code == code && !watched.old)
                .map(|watched| watched.name.clone())
        };
        let field = |own: &str| {
            let is_hidden = point.watched.iter().any(|watched| watched.code == own);
            class
                .views()
                .any(|field: view::Field<'_>| field.name() == own)
                .then(|| if is_hidden { name.to_owned() } else { own.to_owned() })
        };
        let member = name.strip_prefix("this.").or_else(|| name.strip_prefix(&binary_name(class))?.strip_prefix('.'));
        let proxied = || {
            let own = member?.strip_prefix("$d_").filter(|_| shape::is_loop(subject))?.trim_end_matches('$');
            let method = shape::member_of(subject).map_or("", shape::member_name).trim_matches(['<', '>']);
            let mut names = own.strip_prefix(method).and_then(|rest| rest.strip_prefix('_')).into_iter().chain([own]);
            names.find_map(|own| watched(own).or_else(|| watched(&format!("this.{own}"))))
        };
        let parameter =
            || shape::parameters(subject).map(|formal| formal.name()).find(|own| *own == name).map(str::to_owned);
        match name {
            "return" => watched(RESULT),
            _ => watched(name).or_else(|| field(member?)).or_else(proxied).or_else(parameter),
        }
    }
}

/// What a trace that we write calls a variable.
pub(super) fn daikon_name(watched: &Watched) -> String {
    let code = watched.code.replace(RESULT, "return").replace("()", "$").replace(' ', "$");
    match code.as_str() {
        THIS => "$this".to_owned(),
        _ if watched.old => format!("$old_{}", code.replace('.', "$")),
        _ => code,
    }
}

/// The top-level class around a class with this binary name.
fn top(class: &str) -> &str {
    let start = class.rfind('.').map_or(0, |dot| dot + 1);
    class[start..].match_indices('$').find(|(at, _)| *at > 0).map_or(class, |(at, _)| &class[..start + at])
}
