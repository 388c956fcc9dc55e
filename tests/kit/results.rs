//! Results as IR, JUnit, SARIF and JSON.

use std::process::Command;

use serde_json::Value;
use xmltree::Element;

use crate::common::{Folder, assert_contains, pipeline, run};

const PLAYER: &str = "corpus/tables/cd-player.md";
const HOSTILE: &str =
    "state \\ event,\"<a href=\"\"x\"\">&\u{1}](y)\"\nA,→ B\nB,×\n\nChecks\nname,formula\n]]><&,never B\n";

#[test]
fn results_are_a_valid_dump_that_any_back_end_can_print() {
    let folder = Folder::new();
    let dump = folder.path("all.xml");
    assert_contains(&pipeline(&["check", PLAYER, "--emit", "xml", "-o", &dump]).exits(1), "violated (property)");
    let schema = folder.write("ir.dtd", pipeline(&["schema"]).exits(0));
    run(Command::new("xmllint").args(["--noout", "--dtdvalid", &schema, &dump])).exits(0);
    for format in ["junit", "sarif"] {
        assert_eq!(
            pipeline(&["run", &dump, "--emit", format]).exits(0),
            pipeline(&["check", PLAYER, "--format", format]).exits(1)
        );
    }
    assert_eq!(
        pipeline(&["check", PLAYER, "--emit", "dot"]).exits(1),
        pipeline(&["run", PLAYER, "--emit", "dot"]).exits(0)
    );
    assert_eq!(pipeline(&["check", &dump, "--emit", "xml"]).exits(1).matches("<results ").count(), 1);
    assert_contains(&pipeline(&["check", &dump, "--emit", "xml", "-o", &dump]).refused(), "this is an input");
}

/// The names of what the cases of the first suite hold.
fn cases(junit: &str) -> Vec<String> {
    let root = Element::parse(junit.as_bytes()).unwrap();
    let suite = root.get_child("testsuite").unwrap();
    let cases = suite.children.iter().filter_map(|node| node.as_element()).filter(|case| case.name == "testcase");
    let held = |case: &Element| {
        case.children.iter().find_map(|node| node.as_element()).map_or("pass".into(), |it| it.name.clone())
    };
    let found: Vec<String> = cases.map(held).collect();
    assert_eq!(suite.attributes["tests"], found.len().to_string());
    for (count, name) in [("failures", "failure"), ("errors", "error"), ("skipped", "skipped")] {
        assert_eq!(suite.attributes[count], found.iter().filter(|it| *it == name).count().to_string());
    }
    found
}

#[test]
fn junit_is_green_only_for_what_holds() {
    let folder = Folder::new();
    let junit = |flags: &[&str], code: i32| cases(&pipeline(&[flags, &["--format", "junit"]].concat()).exits(code));
    assert!(junit(&["check", "corpus/tables/guards.ja.md"], 0).iter().all(|case| case == "pass"));
    assert!(junit(&["check", &folder.write("a.csv", HOSTILE)], 1).contains(&"failure".into()));
    assert!(
        junit(&["check", "corpus/tables/bluray-mended.md", "--max-states", "2"], 3)
            .iter()
            .all(|case| case != "failure")
    );
    assert!(junit(&["check", PLAYER, "--timeout", "0"], 3).contains(&"error".into()));
    assert_eq!(junit(&["check", &folder.path("missing.md")], 2), ["error"]);
    assert_eq!(junit(&["prove", &folder.write("A.java", "class A {")], 2), ["error"]);
    let java = folder.write("B.java", "class B { static void f(int x) { assert x - x == 0; } }");
    assert_eq!(junit(&["prove", &java], 0), ["pass"]);
}

#[test]
fn sarif_puts_a_fault_and_its_run_on_their_lines() {
    let results = |input: &str| pipeline(&["check", input, "--format", "sarif"]).json()["runs"][0]["results"].clone();
    let fault = &results(PLAYER)[0];
    let flow = fault["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    let lines: Vec<&Value> =
        flow.iter().map(|step| &step["location"]["physicalLocation"]["region"]["startLine"]).collect();
    assert_eq!((&fault["level"], lines), (&Value::from("error"), vec![&Value::from(9), &Value::from(10)]));
    assert!(
        results("corpus/tables/cd-player.ja.xlsx")[0]["locations"][0]["logicalLocations"][0].to_string().contains('!')
    );
    let folder = Folder::new();
    let odd = results(&folder.write("a b/é#.csv", HOSTILE));
    assert!(
        odd[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
            .as_str()
            .unwrap()
            .ends_with("/a%20b/%C3%A9%23.csv")
    );
    assert_eq!(
        results("corpus/tables/guards.ja.md").as_array().unwrap().iter().filter(|it| it["level"] == "error").count(),
        0
    );
}

/// Why `value` does not fit. Unlike JSON Schema, this refuses a field that the schema does not describe.
fn misfit(value: &Value, schema: &Value, all: &Value) -> Option<String> {
    if let Some(path) = schema["$ref"].as_str() {
        return misfit(value, all.pointer(&path[1..]).unwrap(), all);
    } else if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().map(|choice| misfit(value, choice, all)).collect::<Option<String>>();
    } else if let Some(values) = schema["enum"].as_array() {
        return (!values.contains(value)).then(|| format!("{value} is not listed"));
    }
    let is = |name: &str| {
        schema["type"] == name || schema["type"].as_array().is_some_and(|names| names.contains(&name.into()))
    };
    match value {
        Value::Null if is("null") => None,
        Value::String(_) if is("string") => None,
        Value::Number(number) if is("number") || is("integer") && !number.is_f64() => None,
        Value::Array(items) if is("array") => items.iter().find_map(|item| misfit(item, &schema["items"], all)),
        Value::Object(fields) if is("object") => {
            let lacking = schema["required"]
                .as_array()
                .into_iter()
                .flatten()
                .find(|name| !fields.contains_key(name.as_str().unwrap()));
            let field = |(name, value): (&String, &Value)| {
                let own = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
                misfit(value, own, all).map(|why| format!("{name}: {why}"))
            };
            lacking.map(|name| format!("{name} is missing")).or_else(|| fields.iter().find_map(field))
        }
        _ => Some(format!("{value} has the wrong type")),
    }
}

#[test]
fn slow_the_json_schema_describes_each_field_of_each_output() {
    let schema = pipeline(&["schema", "--format", "json"]).json();
    let commands: &[(&str, &[&str])] = &[
        ("check", &["check", PLAYER]),
        ("check", &["check", "corpus/tables/philosophers.md", "--max-states", "3"]),
        ("check", &["check", "corpus/asm/faults/one-fault.S"]),
        ("designs", &["check", "--each", PLAYER, "missing.md"]),
        ("simulate", &["simulate", PLAYER, "insert", "eject"]),
        ("prove", &["prove", "corpus/java/proofs/Search.java"]),
        ("infer", &["infer", "corpus/java/summation", "--main", "Driver"]),
    ];
    for (name, words) in commands {
        let mut output = pipeline(&[words, &["--format", "json"][..]].concat()).json();
        assert_eq!(misfit(&output, &schema["$defs"][name], &schema), None, "{words:?}");
        assert_eq!(misfit(&output, &schema, &schema), None, "{words:?}");
        output["novel"] = 1.into();
        assert!(misfit(&output, &schema, &schema).is_some());
    }
}
