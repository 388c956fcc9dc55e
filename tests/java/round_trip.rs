//! Java to XML to Java, judged by javac and xmllint.

use std::collections::BTreeMap;
use std::process::Command;

use crate::common::{Folder, pipeline, run};
use crate::jdk;

/// The tokens and the comments of Java text. Comments lose their white space, and tokens are single characters
/// except for literals. JML, which is reprinted, is one bag of characters. This is kept apart from the product's lexer on purpose.
pub fn scan(text: &str) -> (Vec<&str>, Vec<String>) {
    let mut tokens = Vec::new();
    let mut comments = Vec::new();
    let mut jml = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(body) = rest.strip_prefix("/*") {
            body.find("*/").unwrap() + 4
        } else if let Some(quote) = ["\"\"\"", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote)) {
            let mut at = quote.len();
            while !rest.as_bytes()[at..].starts_with(quote.as_bytes()) {
                let escape =
                    ["\\u005c", "\\"].into_iter().find(|escape| rest.as_bytes()[at..].starts_with(escape.as_bytes()));
                at += 1 + escape.map_or(0, str::len);
            }
            at + quote.len()
        } else {
            first.len_utf8()
        };
        let (token, after) = rest.split_at(length);
        if token.starts_with("//@") || token.starts_with("/*@") {
            jml.extend(token.chars().filter(|&c| !c.is_whitespace() && !"/*@".contains(c)));
        } else if first == '/' && length > 1 {
            comments.push(token.split_whitespace().collect());
        } else if !first.is_whitespace() {
            tokens.push(token);
        }
        rest = after;
    }
    comments.sort();
    jml.sort();
    comments.push(jml.into_iter().collect());
    (tokens, comments)
}

/// Takes `sources` through an XML file to `folder/once`, and checks that no comment is lost, that the dump is valid
/// and that a second trip changes nothing.
fn trip(sources: &str, folder: &Folder) -> String {
    let [dump, schema, once, twice] = ["dump.xml", "ir.dtd", "once", "twice"].map(|name| folder.path(name));
    pipeline(&["run", sources, "-o", &dump]).exits(0);
    std::fs::write(&schema, pipeline(&["schema"]).exits(0)).unwrap();
    run(Command::new("xmllint").args(["--huge", "--noout", "--dtdvalid", &schema, &dump])).exits(0);
    pipeline(&["run", &dump, "--emit", "java", "-o", &once]).exits(0);
    pipeline(&["run", &once, "--emit", "java", "-o", &twice]).exits(0);
    let printed = jdk::files(&once, "java");
    let again = jdk::files(&twice, "java");
    assert_eq!(printed.keys().find(|path| printed.get(*path) != again.get(*path)), None, "changed by a second trip");
    let comments = |files: BTreeMap<_, Vec<u8>>| {
        files.into_values().map(|text| scan(str::from_utf8(&text).unwrap()).1).collect::<Vec<_>>()
    };
    let before = comments(jdk::files(sources, "java"));
    let after = comments(printed);
    assert_eq!(before.len(), after.len());
    before.iter().zip(&after).for_each(|(before, after)| assert_eq!(before, after));
    once
}

/// `options` gives javac's options for a folder of sources.
fn same_classes(sources: &str, options: impl Fn(&str) -> Vec<String>) {
    let folder = Folder::new();
    let once = trip(sources, &folder);
    let [before, after] = [(sources, "before"), (&once, "after")].map(|(sources, name)| {
        jdk::compile(
            sources,
            &folder.path(name),
            &options(sources).iter().map(String::as_str).chain(["-g:none"]).collect::<Vec<_>>(),
        );
        jdk::files(folder.path(name), "class")
    });
    assert!(!before.is_empty() && before.len() == after.len());
    assert_eq!(before.keys().find(|path| before.get(*path) != after.get(*path)), None);
}

/// `JDK_MODULES` may name others, such as java.base, which takes minutes.
#[test]
fn slow_a_jdk_module_compiles_to_the_same_classes() {
    for module in std::env::var("JDK_MODULES").unwrap_or("jdk.compiler".into()).split_whitespace() {
        let folder = Folder::new();
        let sources = format!("{}/{module}", jdk::unpack(&folder, &format!("{module}/*")));
        same_classes(&sources, |sources| {
            vec!["--patch-module".into(), format!("{module}={sources}"), "-implicit:none".into()]
        });
    }
}

#[test]
fn slow_every_file_of_the_jdk_parses() {
    let folder = Folder::new();
    let sources = jdk::unpack(&folder, "*.java");
    let count = folder.write("count.j2", "{{ ir.first.children | length }}");
    let files = walkdir::WalkDir::new(&sources)
        .into_iter()
        .filter(|entry| entry.as_ref().unwrap().file_type().is_file())
        .count();
    assert!(files > 10_000);
    assert_eq!(pipeline(&["run", &sources, "--emit", &count]).exits(0), files.to_string());
}

#[test]
fn corners_of_the_language_compile_to_the_same_classes() {
    same_classes("corpus/java/syntax/Corners.java", |_| Vec::new());
}

#[test]
fn java_21_keeps_every_token() {
    let folder = Folder::new();
    let path = "corpus/java/syntax/Modern.java";
    let printed = std::fs::read_to_string(format!("{}/Modern.java", trip(path, &folder))).unwrap();
    assert_eq!(scan(&printed), scan(&std::fs::read_to_string(path).unwrap()));
}

/// javac 21 would compile it to other class files in braces.
#[test]
fn a_switch_that_is_a_body_gets_no_braces() {
    let text =
        "class A { void f(Object[] all) { for (var o : all) switch (o) { case A a -> f(all); default -> {} } } }";
    let printed = pipeline(&["run", &Folder::new().write("A.java", text), "--emit", "java"]).exits(0);
    assert_eq!(scan(&printed), scan(text));
}

#[test]
fn a_long_sum_and_a_long_else_if_survive() {
    let sum = (0..1500).map(|term| format!("x * {term}")).collect::<Vec<_>>().join(" + ");
    let arms = (0..500).map(|arm| format!("if (x == {arm}) {{ return {arm}; }}")).collect::<Vec<_>>().join(" else ");
    let folder = Folder::new();
    let source = folder.write("Deep.java", format!("class Deep {{ int f(int x) {{ {arms} return {sum}; }} }}"));
    same_classes(&source, |_| Vec::new());
    assert!(pipeline(&["run", &source, "--emit", "java"]).exits(0).lines().all(|line| line.len() <= 120));
}
