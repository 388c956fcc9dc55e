//! Mermaid and PlantUML as people draw them.

use crate::common::{assert_contains, pipeline};
use crate::support::{Design, checks, table};

fn mermaid(lines: &str) -> Design {
    Design::new("chart.mmd", &format!("stateDiagram-v2\n{lines}\n"))
}

fn plantuml(lines: &str) -> Design {
    Design::new("chart.puml", &format!("@startuml\n{lines}\n@enduml\n"))
}

#[test]
fn both_notations_nest_and_divide() {
    let lines = "[*] --> Off\nOff --> On : power\nstate On {\n[*] --> Cold\nCold --> Warm : heat / Glow\nWarm --> [*]\n--\n\
        [*] --> Quiet\nQuiet --> [*] : heat, hush\n}\nOn --> Off\nOn --> Off : after 2 s\nCold : entry / Shiver";
    for design in [mermaid(lines), plantuml(lines)] {
        assert_eq!(
            design.states("power hush wait:2s power heat"),
            "Off, Cold&Quiet, Cold&On_2_end, Off, Cold&Quiet, Off"
        );
        assert_eq!(design.actions("power"), "Shiver");
    }
}

#[test]
fn what_only_changes_the_picture_is_dropped() {
    let drawn = "---\ntitle: A\n---\n%%{init: {\n'theme': 'dark'}}%%\nstateDiagram\r\n direction LR\n accDescr {\n a --> b\n }\n classDef hot fill:#f00\n\
        state \"At rest\" as A\n [*] --> A:::hot %% first\n A --> B: go<br/>now;\n note left of B\n B --> C\n end note\n class A hot\n B: busy";
    let styled = "!theme plain\nskinparam state {\n  BackgroundColor red\n}\ntitle A -> B\n/' A --> C\n'/\nhide empty description\n\
        state \"At\\nrest\" as A #red;line:blue\n[*] -> A\nB <-left[#blue,dashed]- A : go\\nnow\nA -[hidden]-> C\nnote \"x\" as N1\nN1 .. A\nlegend\nA --> C\nendlegend";
    for design in [Design::new("chart.mmd", drawn), plantuml(styled)] {
        assert_contains(&design.run("check", &[]).exits(0), "2 states, 1 event, 1 transition, starting in `A`");
        assert_contains(&design.run("simulate", &["go now"]).exits(0), "go now: B");
    }
}

#[test]
fn an_arrow_with_no_label() {
    assert_eq!(mermaid("[*] --> A\nA --> B\nB --> A\nB --> C\nC --> [*]").states("toB toC"), "A, B, C");
    assert_eq!(mermaid("[*] --> Boot\nBoot --> A\nA --> B : go\nB --> A\nA --> C").states("go toC"), "A, A, C");
    assert_eq!(
        mermaid("[*] --> Off\nOff --> Red : on\nRed --> Green\nGreen --> Red").states("on toGreen"),
        "Off, Red, Green"
    );
}

#[test]
fn guards_are_prose_until_a_table_declares_variables() {
    let design =
        mermaid("[*] --> A\nstate c <<choice>>\nA --> c : go [n < 2] / n++\nc --> B : if n == 2\nc --> A : else");
    let claims = design.folder.write("claims.md", checks(&["never B"]));
    assert_contains(
        &pipeline(&["check", &design.path, &claims]).exits(1),
        "these guards may be true or false at any time: [n < 2]",
    );
    assert_eq!(design.states("go#1#2 go"), "A, A, B");
    let data = design.folder.write("data.md", table("Variables", &["name|values|initial", "n|0..2|0"]));
    assert_eq!(design.states(&format!("{data} go go")), "A, A, B");
}

#[test]
fn history_forks_and_joins() {
    let history = plantuml(
        "[*] --> On\nstate On {\n[*] --> A\nA --> B : next\n}\nOn --> Off : pause\nOff --> On[H] : resume\nOff --> On : reset",
    );
    assert_eq!(history.states("next pause resume pause reset"), "A, B, Off, B, Off, A");
    let forked = mermaid(
        "state f <<fork>>\nstate j <<join>>\n[*] --> Idle\nIdle --> f : go\nf --> A\nf --> B\nA --> j : a\nB --> B2 : b\nB2 --> j\nj --> Over",
    );
    assert_eq!(forked.states("go b a"), "Idle, A&B, A&B2, Over");
}

#[test]
fn a_block_in_markdown_is_read_unless_there_is_a_state_table() {
    let block = "# Door\n\n```mermaid\nstateDiagram-v2\n  [*] --> Shut\n  Shut --> Open : pull\n```\n\n";
    assert_contains(&Design::tables(&(block.to_owned() + &checks(&["never Open"]))).run("check", &[]).exits(1), "6:3");
    let both = Design::tables(&(block.to_owned() + &table("Machine m", &["state \\ event|go", "A|→ B", "B|→ A"])));
    assert_eq!(both.states("go"), "A, B");
    assert_contains(&both.run("simulate", &["--from", "mermaid", "pull"]).exits(0), "pull: Open");
    let twice = Design::tables(&(block.to_owned() + &block.replace("Open", "Ajar")));
    assert_contains(&twice.run("check", &[]).refused(), "choose it with --sheet 12");
    assert_contains(&twice.run("simulate", &["--sheet", "12", "pull"]).exits(0), "pull: Ajar");
}

#[test]
fn what_is_not_understood_is_refused_at_its_line() {
    for (design, cause) in [
        (mermaid("[*] --> A\nA -> B"), "no state, arrow or note"),
        (mermaid("[*] --> A\nstate A {"), "never closed"),
        (mermaid("[*] --> A\nnote left of A"), "no `end note` ends this"),
        (mermaid("state A { [*] --> Idle }\nstate B { [*] --> Idle }"), "a name is one state"),
        (mermaid("[*] --> A\nstate j <<join>>\nA --> j\nB --> j"), "never active together"),
        (mermaid(&format!("[*] --> A\nA --> B : {}", "x".repeat(20_000))), "past the limit"),
        (plantuml("[*] --> A\n!include more.puml"), "preprocessor is not run"),
        (plantuml("[*] --> A\nA --> [H]"), "stands in no state"),
    ] {
        let said = design.run("check", &[]).refused();
        assert_contains(&said, cause);
        assert_contains(&said, ":3:1");
    }
    assert_contains(&plantuml("Alice -> Bob : hello").run("check", &[]).refused(), "no state diagram");
    assert_contains(&Design::new("chart.mmd", "graph TD\nA --> B").run("check", &[]).refused(), "no state diagram");
}

#[test]
fn no_check_in_a_comment_is_lost() {
    let mermaid =
        "stateDiagram-v2\n%% pipeline tables\n\n%% ## Checks\n[*] --> A\n%% |name|formula|\n%% |-|-|\n%% |x|never A|\n";
    let scxml = "<scxml xmlns='http://www.w3.org/2005/07/scxml'>\n<!-- pipeline tables\n-->\n<final id='A'/>\n\
                 <!-- pipeline tables\n## Checks\n|name|formula|\n|-|-|\n|x|never A| -->\n</scxml>\n";
    for (name, text) in [("a.mmd", mermaid), ("a.scxml", scxml)] {
        for end in ["\n", "\r\n", "\r"] {
            let violated = Design::new(name, &text.replace('\n', end)).those("violated");
            assert!(violated.split("; ").any(|name| name == "x"), "{name} with {end:?}: {violated}");
        }
    }
}
