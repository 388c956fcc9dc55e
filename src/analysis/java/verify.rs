//! Verifies what a Java tree means, beyond its shape. It checks that:
//!
//! - every expression is Java's, and JML's own stand only in an `assertion`;
//! - names are identifiers, and literals are ones that Java can spell;
//! - only a variable is assigned, only `++` and `--` are postfix, and an expression that is a statement has an effect;
//! - a claim is of a kind that Java has, stands where that kind does, and has a keyword of that kind;
//! - a label has a statement, and each `break`, `continue`, `yield` and `return` has a target;
//! - dimensions add up, and are at most 255;
//! - the parts of a file, a `for` header, a `switch`, a `try`, a wildcard, a parameter and a quantifier fit together.
//!
//! Types are left to javac: a program may name classes that are not in the tree.

use itertools::Itertools;
use rayon::prelude::*;

use super::literal;
use super::shape;
use crate::diagnostic::{Diagnostic, Errors, Result};
use crate::front::java::{is_identifier, is_number, is_primitive};
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, Element, Expr, View, expr_of_model, expr_of_tables};
use crate::ir::{Node, Tag};

/// The JVM's limit (JVMS 4.3.2).
const MOST_DIMENSIONS: usize = 255;

type Checked = std::result::Result<(), String>;

pub(crate) fn verify(program: view::JavaSourceProgram<'_>) -> Result<()> {
    let fault = |node: Node<'_>| check(node).err().map(|message| Diagnostic::error(node.place(), message));
    let parts = program.node().children().collect_vec();
    let faults: Vec<Diagnostic> = parts.par_iter().filter_map(|part| part.subtree().find_map(fault)).collect();
    Errors(faults).or(())
}

fn demand(holds: bool, fault: &str) -> Checked {
    if holds { Ok(()) } else { Err(fault.to_owned()) }
}

fn identifier(name: &str) -> Checked {
    if is_identifier(name) { Ok(()) } else { Err(format!("`{name}` is not a Java identifier")) }
}

fn dotted(name: &str) -> Checked {
    if name.split('.').all(is_identifier) { Ok(()) } else { Err(format!("`{name}` is not a Java name")) }
}

fn in_jml(node: Node<'_>, what: &str) -> Checked {
    let is_claimed = node.enclosing::<view::Assertion<'_>>().is_some();
    if is_claimed { Ok(()) } else { Err(format!("`{what}` is JML: it belongs in an `assertion`")) }
}

/// An identifier, or in JML a word after a backslash.
fn word(node: Node<'_>, name: &str) -> Checked {
    match name.strip_prefix('\\') {
        Some(rest) if !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_') => {
            in_jml(node, name)
        }
        _ => identifier(name),
    }
}

fn has_parent(node: Node<'_>, tags: &[Tag]) -> bool {
    node.parent().is_some_and(|parent| tags.contains(&parent.tag()))
}

fn check(node: Node<'_>) -> Checked {
    if let Some(expr) = node.view::<Expr<'_>>() {
        demand(!shape::is_statement(node) || expr.has_effect(), "this expression is not a statement")?;
        return expression(expr);
    }
    match node.element() {
        Element::JavaClassFile(_) | Element::OriginalFile(_) => file(node),
        Element::PackageDecl(package) => dotted(package.name()),
        Element::Import(import) => dotted(import.module().strip_suffix(".*").unwrap_or(import.module())),
        Element::ModuleDecl(module) => dotted(module.name()),
        Element::ModuleDirective(directive) => {
            let targets = directive.targets().into_iter().flat_map(str::split_whitespace);
            targets.chain([directive.name()]).try_for_each(dotted)
        }
        Element::Class(class) => {
            let is_top = has_parent(node, &[Tag::JavaClassFile, Tag::OriginalFile]);
            demand(is_top || !class.implicit(), "only a top-level class can be implicit")?;
            identifier(class.name())
        }
        Element::Interface(interface) => identifier(interface.name()),
        Element::Enum(enumeration) => {
            let mut members = node.children().skip_while(|item| item.view::<view::Member<'_>>().is_none_or(is_remark));
            demand(
                !members.any(|item| item.tag() == Tag::EnumConstant),
                "an enum's constants come before its members",
            )?;
            identifier(enumeration.name())
        }
        Element::Record(record) => identifier(record.name()),
        Element::EnumConstant(constant) => identifier(constant.name()),
        Element::Superclass(class) => dotted(class.name()),
        Element::Implement(interface) => dotted(interface.interface()),
        Element::Extend(interface) => dotted(interface.interface()),
        Element::Permit(class) => dotted(class.name()),
        Element::Throws(throws) => dotted(throws.exception()),
        Element::Field(field) => variable(field.name(), field.brackets(), field.ty()),
        Element::LocalVariable(local) => variable(local.name(), local.brackets(), local.ty()),
        Element::Method(method) => identifier(method.name()),
        Element::Constructor(constructor) => {
            let is_compact = constructor.formal_arguments().is_none();
            demand(!is_compact || has_parent(node, &[Tag::Record]), "only a record has a compact constructor")?;
            let has_call = constructor.call().is_some();
            demand(has_call || constructor.prologue().is_none(), "a prologue needs a call of `this` or `super`")?;
            identifier(constructor.name())
        }
        Element::FormalArgument(formal) => parameter(formal),
        Element::Type(ty) => written_type(ty),
        Element::Wildcard(wildcard) => demand(
            wildcard.bound().is_some() == wildcard.ty().is_some(),
            "a wildcard has a type just if it has a bound",
        ),
        Element::TypeParameter(parameter) => identifier(parameter.name()),
        Element::Annotation(annotation) => dotted(annotation.name()),
        Element::AnnotationArgument(argument) => argument.name().map_or(Ok(()), identifier),
        Element::TypePattern(pattern) => identifier(pattern.name()),
        Element::UnnamedPattern(_) => {
            demand(has_parent(node, &[Tag::RecordPattern]), "`_` stands only in a record pattern")
        }
        Element::VarSet(variable) => identifier(variable.name()),
        Element::FieldSet(field) => identifier(field.field()),
        Element::Lvalue(lvalue) => demand(is_variable(lvalue.target().node()), "only a variable can be assigned"),
        Element::Label(label) => {
            let statement = shape::subject_of(node).and_then(Node::view::<view::Stmt<'_>>);
            demand(statement.is_some(), "no statement follows this label")?;
            identifier(label.name())
        }
        Element::Loop(looping) => for_header(looping),
        Element::Switch(_) => arms(node),
        Element::Try(attempt) => {
            let parts =
                attempt.resources().is_some() || attempt.catches().next().is_some() || attempt.finally().is_some();
            demand(parts, "this `try` has no `catch`, `finally` or resource")
        }
        Element::Break(_) | Element::Yield(_) => demand(shape::jump_target(node).is_some(), "this jump has no target"),
        Element::Continue(_) => demand(shape::jump_target(node).is_some_and(shape::is_loop), "this jump has no loop"),
        Element::Return(_) => {
            let is_code = |owner: Node<'_>| owner.tag() == Tag::Lambda || shape::is_routine(owner);
            demand(shape::jump_target(node).is_some_and(is_code), "this `return` is in no method or lambda")
        }
        Element::Assertion(assertion) => claim(assertion),
        Element::Observation(observation) => kind(observation.kind()).map(drop),
        // The vocabulary says all that there is to say of the rest.
        _ => Ok(()),
    }
}

fn is_remark(member: view::Member<'_>) -> bool {
    shape::is_remark(member.node())
}

fn expression(expr: Expr<'_>) -> Checked {
    let node = expr.node();
    match expr {
        Expr::VarRef(variable) => word(node, variable.name()),
        Expr::LiteralNumber(number) => {
            let digits = number.value().strip_prefix('-').unwrap_or(number.value());
            if is_number(digits) { Ok(()) } else { Err(format!("`{}` is not a Java number", number.value())) }
        }
        Expr::LiteralChar(character) => {
            let length = literal::code_units(character.value()).map(|units| units.len());
            demand(length == Some(1), "a character literal holds exactly one character or escape")
        }
        Expr::LiteralString(string) => {
            demand(literal::code_units(string.value()).is_some(), "this string holds an unknown escape")
        }
        Expr::UnaryExpr(unary) if unary.op().assigns() => {
            demand(is_variable(unary.operand().node()), "only a variable can be assigned")
        }
        Expr::UnaryExpr(unary) => demand(!unary.is_postfix(), "only `++` and `--` can follow their operand"),
        Expr::BinaryExpr(binary) if binary.op().is_jml() => in_jml(node, binary.op().spelling()),
        Expr::FieldAccess(access) => match (access.field(), access.owner()) {
            ("class" | "this" | "super", view::FieldAccessOwner::Type(_)) => Ok(()),
            (name, _) => identifier(name),
        },
        Expr::Send(call) => word(node, call.message()),
        Expr::MethodRef(reference) if reference.name() == "new" => Ok(()),
        Expr::MethodRef(reference) => identifier(reference.name()),
        Expr::Super(_) => {
            let owners = [Tag::Target, Tag::FieldAccess, Tag::FieldSet, Tag::MethodRef];
            demand(has_parent(node, &owners), "`super` must be followed by a member")
        }
        Expr::NewArray(array) => {
            let sized = array.dim_exprs().count();
            demand((sized.max(1)..=MOST_DIMENSIONS).contains(&array.dimensions()), "the dimensions do not add up")?;
            demand((sized == 0) == array.array_initializer().is_some(), "a new array has either sizes or values")
        }
        Expr::SwitchExpr(_) => arms(node),
        Expr::QuantifiedExpr(quantifier) => {
            let types =
                shape::parameters(node).map(|formal| formal.written_type().map(|ty| (ty.name(), ty.dimensions())));
            let ty = types.dedup().exactly_one().ok().flatten();
            demand(ty.is_some(), "a quantifier needs variables, all of one type")?;
            in_jml(node, &format!("\\{}", quantifier.op()))
        }
        Expr::OldExpr(_) => in_jml(node, "\\old"),
        Expr::ResultRef(_) => in_jml(node, "\\result"),
        Expr::BinaryExpr(_) | Expr::ConditionalExpr(_) | Expr::ArrayRef(_) | Expr::AssignmentExpr(_) => Ok(()),
        Expr::New(_) | Expr::Paren(_) | Expr::CastExpr(_) | Expr::InstanceofTest(_) | Expr::Lambda(_) => Ok(()),
        Expr::LiteralBoolean(_) | Expr::LiteralNull(_) | Expr::This(_) => Ok(()),
        Expr::TemporalExpr(_) | expr_of_tables!() | expr_of_model!() => Err(format!("Java has no `{}`", node.tag())),
    }
}

fn is_variable(target: Node<'_>) -> bool {
    let target = shape::unparenthesized(target);
    matches!(target.tag(), Tag::VarRef | Tag::VarSet | Tag::FieldAccess | Tag::FieldSet | Tag::ArrayRef)
}

fn file(file: Node<'_>) -> Checked {
    let rank = |item: view::FileItem<'_>| match item {
        view::FileItem::Comment(_) => None,
        view::FileItem::PackageDecl(_) => Some(0),
        view::FileItem::Import(_) => Some(1),
        view::FileItem::ModuleDecl(_) | view::FileItem::TypeDecl(_) => Some(2),
    };
    let is_in_order = file.views().filter_map(rank).tuple_windows().all(|(before, after)| before.max(1) <= after);
    demand(is_in_order, "a file has its one `package`, then its imports, then its types")
}

fn variable(name: &str, brackets: Option<usize>, ty: view::Type<'_>) -> Checked {
    demand(brackets.unwrap_or(0) <= ty.rank(), "more brackets follow the name than its type has dimensions")?;
    identifier(name)
}

fn parameter(formal: view::FormalArgument<'_>) -> Checked {
    let is_in_lambda = formal.node().parent().is_some_and(|list| has_parent(list, &[Tag::Lambda]));
    demand(formal.ty().is_some() || is_in_lambda, "only a lambda's parameter can be without a type")?;
    match formal.name().strip_suffix("this") {
        Some("") => Ok(()),
        Some(outer) if let Some(outer) = outer.strip_suffix('.') => identifier(outer),
        _ => identifier(formal.name()),
    }
}

fn written_type(ty: view::Type<'_>) -> Checked {
    demand(ty.rank() <= MOST_DIMENSIONS, "an array type has at most 255 dimensions")?;
    let annotated = ty.annotated_dimensions().count();
    demand(annotated == 0 || annotated == ty.rank(), "the dimensions do not add up")?;
    match ty.name() {
        name if name.starts_with('\\') => word(ty.node(), name),
        name if is_primitive(name) => Ok(()),
        name => dotted(name),
    }
}

fn for_header(looping: view::Loop<'_>) -> Checked {
    let items = looping.inits().flat_map(view::Init::items).collect_vec();
    let variables = items.iter().filter(|item| matches!(item, view::InitItem::LocalVariable(_))).count();
    demand(variables == 0 || variables == items.len(), "a `for` starts with either variables or expressions")?;
    match (looping.control(), &items[..]) {
        (Some(view::LoopControl::Iterable(_)), [view::InitItem::LocalVariable(variable)]) => {
            let is_bare = variable.initializer().is_none() && looping.updates().next().is_none();
            demand(is_bare, "an enhanced `for` has no initializer and no update")
        }
        (Some(view::LoopControl::Iterable(_)), _) => Err("an enhanced `for` has exactly one variable".to_owned()),
        (Some(view::LoopControl::Test(_)) | None, _) => Ok(()),
    }
}

fn arms(switch: Node<'_>) -> Checked {
    let is_mixed = switch.child(Tag::SwitchRule).is_some() && switch.child(Tag::SwitchBlock).is_some();
    demand(!is_mixed, "the labels of one `switch` all end in `:`, or all in `->`")
}

fn kind(kind: &str) -> std::result::Result<Claim, String> {
    Claim::from_kind(kind).ok_or_else(|| format!("Java has no claim of the kind `{kind}`"))
}

fn claim(assertion: view::Assertion<'_>) -> Checked {
    let claim = kind(assertion.kind())?;
    let node = assertion.node();
    let is_among_statements = has_parent(node, &[Tag::Block, Tag::SwitchBlock]);
    if claim.is_statement() != is_among_statements && !has_parent(node, &[Tag::Observation]) {
        return Err(format!("a claim of the kind `{}` cannot stand here", claim.kind()));
    }
    match assertion.keyword() {
        Some(words) if !claim.is_spelled(words) => Err(format!("`{words}` is no keyword of a `{}`", claim.kind())),
        Some(_) | None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::java::parsed;
    use crate::ir::Attr;

    const SOURCE: &str =
        "class A { int f(int n) { up: while (n > 0) { n--; /*@ assert n >= 0; @*/ continue up; } return 'a'; } }";

    fn fault(tag: Tag, attr: Attr, value: &str) -> String {
        let mut ir = parsed(&[SOURCE]);
        let id = ir.root().subtree().find(|node| node.tag() == tag).unwrap().id();
        ir.set(id, attr, value);
        verify(ir.root().views().next().unwrap()).map_or_else(|errors| errors.to_string(), |()| "none".to_owned())
    }

    #[test]
    fn each_kind_of_nonsense_is_named() {
        for (tag, attr, value, expected) in [
            (Tag::Class, Attr::Name, "B", "none"),
            (Tag::Class, Attr::Name, "while", "not a Java identifier"),
            (Tag::VarRef, Attr::Name, "n); exit(1", "not a Java identifier"),
            (Tag::BinaryExpr, Attr::Op, "==>", "is JML"),
            (Tag::UnaryExpr, Attr::Op, "-", "not a statement"),
            (Tag::LiteralNumber, Attr::Value, "0x", "not a Java number"),
            (Tag::LiteralChar, Attr::Value, "ab", "exactly one"),
            (Tag::Continue, Attr::Targetname, "down", "no loop"),
            (Tag::Assertion, Attr::Kind, "ltl", "no claim of the kind"),
            (Tag::Assertion, Attr::Kind, "ensures", "cannot stand here"),
            (Tag::Assertion, Attr::Keyword, "assume", "no keyword"),
            (Tag::Type, Attr::Dimensions, "256", "at most 255"),
        ] {
            assert!(fault(tag, attr, value).contains(expected), "{tag} {value}: {}", fault(tag, attr, value));
        }
    }
}
