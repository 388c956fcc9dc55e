//! Runs a back end's rules over a tree.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::path::{Component, PathBuf};
use std::sync::{Arc, PoisonError};

use encoding_rs::{Encoding, UTF_8};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Kwargs, Object, Serde};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, State, UndefinedBehavior, Value};
use rayon::prelude::*;

use super::node::NodeValue;
use super::rules::{Rule, Rules};
use super::straight::Part;
use super::{BackEnd, compare, expression, filters, java, library, messages, scan};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, Source, fail};
use crate::ir::{Attr, Ir, MAX_DEPTH, Node, NodeId, Tag, deeper};

/// A rule may apply a few others to its own node before it goes down a level.
const MOST_NESTED_RULES: usize = 3 * MAX_DEPTH;

thread_local! {
    static NESTED_RULES: Cell<usize> = const { Cell::new(0) };
    /// The node of the innermost rule that failed.
    static FAILED_AT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// What a back end printed.
pub(crate) struct OutputFile {
    /// The path under the output folder, for a back end that writes several files.
    pub(crate) path: Option<PathBuf>,
    pub(crate) text: String,
    pub(crate) warnings: Vec<Diagnostic>,
    encoding: &'static Encoding,
}

impl OutputFile {
    pub(crate) fn new(text: String) -> Self {
        Self { path: None, text, warnings: Vec::new(), encoding: UTF_8 }
    }

    pub(crate) fn bytes(&self) -> Cow<'_, [u8]> {
        java::encoded(&self.text, self.encoding)
    }
}

/// The variables of one rule: its node, that node's fields, and the arguments of `apply`.
#[derive(Debug)]
struct Scope {
    node: Arc<NodeValue>,
    arguments: Option<Value>,
    has_typed: bool,
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        match key {
            "node" => Some(Value::from_dyn_object(self.node.clone())),
            "ir" => Some(self.node.value_of(self.node.page.ir.root())),
            "tag" | "attrs" | "children" => self.node.field(key),
            "typed" if self.has_typed => self.node.field(key),
            _ => self.arguments.as_ref()?.as_object()?.get_value_by_str(key),
        }
    }
}

/// Prints `ir` with `back_end`, whose templates also see `globals`.
pub(crate) fn render(back_end: &BackEnd, ir: Arc<Ir>, globals: Vec<(&'static str, Value)>) -> Result<Vec<OutputFile>> {
    let (environment, rules) = environment(back_end, globals)?;
    let page = |id: NodeId| NodeValue::first_of_page(ir.clone(), id);
    let print_in = |environment: &Environment<'_>, node: &Arc<NodeValue>, mode: &str| {
        apply_rule(environment, &rules, node.clone(), mode, None).map_err(|error| {
            let node = FAILED_AT.take().unwrap_or_default();
            let own = || Errors::from(rules.explain(&error).hint(format!("it was printing {node}")));
            messages::raised(&error).unwrap_or_else(own)
        })
    };
    let print = |node: &Arc<NodeValue>, mode: &str| print_in(&environment, node, mode);
    let finish = |node: &NodeValue, text: String| {
        let warnings = std::mem::take(&mut *node.page.warnings.lock().unwrap_or_else(PoisonError::into_inner));
        OutputFile { warnings, ..OutputFile::new(text) }
    };
    let path_of = |node: &Arc<NodeValue>, mode: &str| {
        let path = PathBuf::from(print(node, mode)?.trim());
        if path.as_os_str().is_empty() || !path.components().all(|part| matches!(part, Component::Normal(_))) {
            let message = format!("the output path `{}` would not lie inside the output folder", path.display());
            return fail(node.node().place(), message);
        }
        Ok(path)
    };
    if let Some(parts) = &back_end.parts {
        let part = |mode: &String| {
            let root = page(Ir::ROOT);
            let path = path_of(&root, &format!("{mode}-path"))?;
            Ok(OutputFile { path: Some(path), ..finish(&root, print(&root, mode)?) })
        };
        return parts.iter().map(part).collect();
    }
    let Some(name) = &back_end.files else {
        let root = page(Ir::ROOT);
        return Ok(vec![finish(&root, print(&root, "")?)]);
    };
    let mut unwrapped = environment.clone();
    java::stop_wrapping(&mut unwrapped);
    let tag = Tag::from_name(name).ok_or_else(|| {
        Diagnostic::error(Place::NONE, format!("`files` names `{name}`, which is no element of the IR"))
    })?;
    let mut units = Vec::new();
    let mut stack = vec![ir.root()];
    while let Some(node) = stack.pop() {
        if node.tag() == tag {
            units.push(node.id());
        } else {
            stack.extend(std::iter::successors(node.last(), |child| child.previous()));
        }
    }
    let file = |id: NodeId| {
        let node = page(id);
        let path = path_of(&node, "path")?;
        if back_end.keeps_layout != Some(true) || node.node().attr(Attr::Layout).is_none() {
            return Ok(OutputFile { path: Some(path), ..finish(&node, print(&node, "")?) });
        }
        let print_other = |ir: Ir, id: NodeId| print_in(&unwrapped, &NodeValue::first_of_page(Arc::new(ir), id), "");
        let mut warnings = Vec::new();
        let text = java::kept::print(node.node(), &|| print_in(&unwrapped, &node, ""), &print_other, &mut warnings)?;
        let mut file =
            OutputFile { path: Some(path), encoding: java::kept::encoding(node.node())?, ..finish(&node, text) };
        file.warnings.extend(warnings);
        Ok(file)
    };
    units.into_par_iter().map(file).collect::<Vec<_>>().into_iter().collect()
}

fn environment(back_end: &BackEnd, globals: Vec<(&'static str, Value)>) -> Result<(Environment<'static>, Arc<Rules>)> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_debug(true);
    let is_markup = matches!(back_end.extension.as_deref(), Some("html" | "htm" | "xml" | "svg"));
    environment.set_auto_escape_callback(move |_| if is_markup { AutoEscape::Html } else { AutoEscape::None });
    filters::install(&mut environment);
    compare::install(&mut environment);
    messages::install(&mut environment);
    // A back end that passes one of these names to `apply` must find it undefined where it does not.
    let is_argument = |name: &str| back_end.templates.iter().any(|file| scan::assigns(&file.text, name));
    ["error", "warn"].into_iter().filter(|name| is_argument(name)).for_each(|name| environment.remove_global(name));
    back_end.variables.iter().for_each(|(name, value)| environment.add_global(name.clone(), Value::from(Serde(value))));
    globals.into_iter().for_each(|(name, value)| environment.add_global(name, value));

    let mut rules = Rules::new(is_markup);
    rules.has_typed = !is_argument("typed");
    let library = library();
    if back_end.templates.iter().any(|file| file.text.contains(&library.name)) {
        rules.compile(&mut environment, &library.name, library.text, Source::file(&library.path))?;
    }
    let is_single = back_end.templates.len() == 1 && back_end.dialect.is_none() && back_end.inherited == 0;
    back_end.templates.iter().try_for_each(|file| rules.add(&mut environment, file, is_single))?;
    let rules = Arc::new(rules);
    java::install(&mut environment, &rules);
    expression::install(&mut environment, &rules, is_markup);
    let shared = rules.clone();
    environment.add_function("apply", move |state: &State<'_, '_>, nodes: &Value, arguments: Kwargs| {
        let text = apply(state.env(), &shared, nodes, &arguments)?;
        Ok::<_, Error>(if is_markup { Value::from_safe_string(text) } else { Value::from(text) })
    });
    Ok((environment, rules))
}

/// `apply(nodes, mode=, sep=, ...)`: the text of a node, of each node of a list, or of none.
fn apply(
    environment: &Environment<'_>,
    rules: &Rules,
    nodes: &Value,
    arguments: &Kwargs,
) -> std::result::Result<String, Error> {
    let option = |name: &'static str| if arguments.has(name) { arguments.peek::<&str>(name) } else { Ok("") };
    let mode = option("mode")?;
    let separator = option("sep")?;
    let variables = arguments.args().next().map(|_| Value::from(arguments.clone()));
    let one = |node: Arc<NodeValue>| apply_rule(environment, rules, node, mode, variables.clone());
    if let Some(node) = nodes.downcast_object() {
        return one(node);
    }
    if nodes.is_undefined() {
        return Err(Error::new(ErrorKind::UndefinedError, "`apply` was given an undefined value"));
    }
    let mut text = String::new();
    for (index, node) in nodes.try_iter()?.enumerate() {
        text += if index > 0 { separator } else { "" };
        text += &one(node
            .downcast_object()
            .ok_or_else(|| Error::new(ErrorKind::InvalidOperation, "`apply` takes a node or a list of nodes"))?)?;
    }
    Ok(text)
}

pub(super) fn apply_rule(
    environment: &Environment<'_>,
    rules: &Rules,
    node: Arc<NodeValue>,
    mode: &str,
    arguments: Option<Value>,
) -> std::result::Result<String, Error> {
    let tag = node.node().tag();
    let nested = NESTED_RULES.get();
    let problem = |message: String| Err(Error::new(ErrorKind::InvalidOperation, message));
    NESTED_RULES.set(nested + 1);
    let text = match rules.find(tag, mode) {
        _ if nested >= MOST_NESTED_RULES => problem(format!("rules are nested past the limit of {MOST_NESTED_RULES}")),
        Some(rule) => deeper(|| run(environment, rules, rule, &node, arguments)),
        None if tag == Tag::Ir => {
            // Beside results, a back end may print the design, the results or both.
            let is_known = |unit: &Node<'_>| rules.find(unit.tag(), mode).is_some();
            let may_skip =
                node.node().child(Tag::Results).is_some() && node.node().children().any(|unit| is_known(&unit));
            let units = node.node().children().filter(|unit| !may_skip || is_known(unit));
            units.map(|unit| apply_rule(environment, rules, node.other(unit), mode, None)).collect()
        }
        None => problem(format!("the back end has no rule for `{tag}`")),
    };
    NESTED_RULES.set(nested);
    if text.is_err() {
        FAILED_AT.with_borrow_mut(|failed| _ = failed.get_or_insert_with(|| format!("{node:?}")));
    }
    text
}

fn run(
    environment: &Environment<'_>,
    rules: &Rules,
    rule: &Rule,
    node: &Arc<NodeValue>,
    arguments: Option<Value>,
) -> std::result::Result<String, Error> {
    // An argument could hide the function `apply`.
    let straight = rule.straight.as_ref().filter(|_| arguments.is_none());
    if let Some(parts) = straight.and_then(|straight| straight.parts(node.node())) {
        let mut text = String::new();
        let printed = parts.into_iter().try_for_each(|part| {
            match part {
                Part::Text(part) => text += part,
                Part::Apply(Some(other)) => text += &apply_rule(environment, rules, node.other(other), "", None)?,
                Part::Apply(None) => {}
            }
            Ok::<_, Error>(())
        });
        // An error that has no line yet gets this rule's from the template engine.
        if !printed.as_ref().is_err_and(|error| error.line().is_none()) {
            return printed.map(|()| text);
        }
    }
    environment.get_template(&rule.template)?.render(Value::from_object(Scope {
        node: node.clone(),
        arguments,
        has_typed: rules.has_typed,
    }))
}
