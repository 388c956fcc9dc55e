//! Corners of resolution that the JDK's sources seldom have.

use super::*;
use crate::analysis::java::parsed;
use crate::ir::view::{Expr, View};

/// The type of the argument of the call `probe`, or `?`.
fn probed(texts: &[&str]) -> String {
    let ir = parsed(texts);
    let resolver = Resolver::new(&ir);
    let call = ir.root().descendants::<view::Send<'_>>().find(|call| call.message() == "probe").unwrap();
    let argument: Expr<'_> = shape::arguments(call.node()).next().unwrap();
    resolver.describe(&resolver.type_of(argument))
}

fn in_method(members: &str, statements: &str) -> String {
    probed(&[&format!("class A {{ {members} void m(boolean p, byte b, Object o) {{ {statements} }} }}")])
}

#[test]
fn a_constant_that_fits_narrows_a_conditional() {
    assert_eq!(in_method("static final int K = 100;", "probe(p ? b : K);"), "byte");
    assert_eq!(in_method("static final int K = 200;", "probe(p ? b : K);"), "int");
    assert_eq!(in_method("", "probe(p ? b : (int) 1.5);"), "?");
}

#[test]
fn widening_comes_before_boxing_and_boxing_before_spreading() {
    let overloads = "char f(long x) {} short f(Byte x) {} int f(byte... x) {}";
    assert_eq!(in_method(overloads, "probe(f(b));"), "char");
    assert_eq!(in_method(&overloads.replace("long", "char"), "probe(f(b));"), "short");
    assert_eq!(in_method(overloads, "probe(f(b, b));"), "int");
}

#[test]
fn a_pattern_variable_hides_a_field_only_where_it_is_matched() {
    assert_eq!(in_method("int s;", "if (o instanceof String s) {} probe(s);"), "int");
    assert_eq!(in_method("int s;", "if (!(o instanceof String s)) return; probe(s);"), "java.lang.String");
    assert_eq!(in_method("int s;", "if (o instanceof String s || probe(s)) {}"), "int");
}

#[test]
fn an_unknown_supertype_may_hide_what_is_outside() {
    assert_eq!(in_method("", "new Unknown() { int k = probe(b); };"), "?");
    assert_eq!(in_method("", "new Object() { int k = probe(b); };"), "byte");
    assert_eq!(in_method("class B extends Unknown { long f(long x) {} }", "probe(new B().f(b));"), "?");
}

#[test]
fn a_member_that_is_not_inherited_hides_nothing() {
    let base = "package p; public class Base { int x; protected long y; }";
    let user = |name: &str| format!("class A {{ char x, y; class B extends p.Base {{ int k = probe({name}); }} }}");
    assert_eq!([probed(&[base, &user("x")]), probed(&[base, &user("y")])], ["char", "long"]);
}

#[test]
fn a_circle_of_classes_or_constants_ends() {
    assert_eq!(in_method("class B extends C {} class C extends B {}", "probe(new B().x);"), "?");
    assert_eq!(in_method("static final int K = A.L, L = K;", "probe(p ? b : K);"), "int");
}
