//! The subset of SCXML, and what is refused.

use crate::common::{assert_contains, pipeline};
use crate::support::{Design, checks, table};

fn chart(data: &str, states: &str) -> Design {
    let text = format!(
        "<scxml xmlns='http://www.w3.org/2005/07/scxml' version='1.0' datamodel='ecmascript'>\n<datamodel>{data}</datamodel>\n{states}\n</scxml>"
    );
    Design::new("chart.scxml", &text)
}

fn assigning(data: &str, expr: &str) -> Design {
    chart(
        data,
        &format!("<state id='s'><transition event='e'><assign location='x' expr=\"{expr}\"/></transition></state>"),
    )
}

#[test]
fn strings_grow_as_far_as_a_run_takes_them() {
    let design = assigning("<data id='x' expr=\"''\"/><data id='n' expr='-12'/>", "x + 'a' + n + (n > 0)");
    assert_eq!(design.values("x", "e e"), ", a-12false, a-12falsea-12false");
    assert_contains(&design.run("check", &[]).exits(3), "a text that was not tried");
}

#[test]
fn an_integer_with_no_range_is_never_said_to_keep_one() {
    let design = assigning("<data id='x' expr='1'/>", "x * 1000");
    assert_eq!(design.values("x", "e e e"), "1, 1000, 1000000, 1000000000");
    assert_contains(&design.run("check", &[]).exits(3), "give it one in a `Variables` table");
    let beside = design
        .folder
        .write("ranges.md", table("Variables", &["name|values", "x|0..5000"]) + &checks(&["reach x = 1000"]));
    assert_contains(&pipeline(&["check", &design.path, &beside]).exits(1), "violated (range): x stays in 0..5000");
    assert_contains(&pipeline(&["check", &design.folder.path("")]).exits(1), "chart.scxml:3:");
}

#[test]
fn a_fraction_stops_the_run() {
    let design = assigning("<data id='x' expr='6'/>", "x / 2");
    assert_eq!(design.values("x", "e"), "6, 3");
    assert_contains(&design.run("simulate", &["e", "e"]).exits(3), "gives a fraction");
}

#[test]
fn a_timer_that_is_not_cancelled_goes_off_later() {
    let states = |exit: &str| {
        format!(
            "<state id='Idle'><transition event='go' target='Busy'/><transition event='late' target='Stale'/></state><state id='Stale'/>\
            <state id='Busy'><onentry><send id='t' event='late' delay='1s'/></onentry><onexit>{exit}</onexit><transition event='ok late' target='Idle'/></state>\n\
            <!-- pipeline tables\n{}-->",
            checks(&["never Stale"])
        )
    };
    assert_eq!(chart("", &states("")).those("violated"), "never Stale");
    assert_eq!(chart("", &states("<cancel sendid='t'/>")).those("holds"), "never Stale");
}

#[test]
fn what_is_outside_the_subset_is_refused_at_its_line() {
    let data = "<data id='x' expr='0'/>";
    let entry = |content: &str| format!("<state id='s'><onentry>{content}</onentry></state>");
    let guarded = |cond: &str| format!("<state id='s'><transition cond=\"{cond}\" target='s'/></state>");
    for (states, cause) in [
        ("<script>x = 1</script><state/>".to_owned(), "`<script>` is not supported"),
        ("<state><invoke src='a.scxml'/></state>".to_owned(), "`<invoke>` is not supported"),
        ("<final><donedata/></final>".to_owned(), "`<donedata>` is not supported"),
        ("<state><transition evnt='e'/></state>".to_owned(), "did you mean `event`?"),
        ("<state id='s'><transition target='t'/></state>".to_owned(), "there is no state `t`"),
        ("<state id='s'/><state id='s'/>".to_owned(), "a second state is named `s`"),
        ("<state id='s'><state></final></state>".to_owned(), "not well-formed"),
        (entry("<foreach array='x' item='y'/>"), "`<foreach>` is not supported"),
        (entry("<my:action xmlns:my='urn:my'/>"), "`<my:action>` is not supported"),
        (entry("<send event='e' target='#_parent'/>"), "can send only to itself"),
        (entry("<send event='e'><param name='p' expr='1'/></send>"), "`<param>` is not supported"),
        (entry("<send event='e' delayexpr=\"x + 's'\"/>"), "only a constant string"),
        (entry("<assign location='y' expr='1'/>"), "`y` is no variable"),
        (entry("<assign location='x' expr=\"'a'\"/>"), "cannot become a string"),
        (entry("<log expr='y'/>"), "`y` is no variable"),
        (guarded("_event.data > 1"), "the system variable `_event`"),
        (guarded("x++ > 1"), "`++` is not supported"),
        (guarded("x > 0.5"), "`0.5` is no integer"),
        (guarded("x == '0'"), "a string is used as a number"),
        (guarded(&format!("{}x", "(".repeat(500))), "past the limit"),
        ("<state>".repeat(300), "past the limit"),
    ] {
        let said = chart(data, &states).run("check", &[]).refused();
        assert_contains(&said, cause);
        assert_contains(&said, "chart.scxml:3:");
    }
}

/// The order is that of `selectTransitions` in the W3C's algorithm. Qt takes the deeper source first.
#[test]
fn of_transitions_that_are_enabled_together_the_earlier_region_goes_first() {
    let states = |outer: &str, inner: &str| {
        format!(
            "<parallel id='p'><state id='a'><transition event='e' {outer}><log label='A'/></transition></state>\
            <state id='b'><state id='c'><transition event='e' {inner}><log label='C'/></transition></state></state></parallel>\
            <state id='x'/><state id='y'/>"
        )
    };
    assert_eq!(chart("", &states("", "")).actions("e"), "A, C");
    assert_eq!(chart("", &states("target='x'", "target='y'")).states("e"), "a&c, x");
}
