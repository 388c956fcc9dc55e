//! The page of a design.

use serde_json::json;

use crate::browser::{Browser, DESKTOP, PHONE};
use crate::common::{assert_contains, pipeline};

const LIT: &str = "$$('td.lit').map((cell) => [cell.closest('table').dataset.machine, cell.dataset.state, cell.dataset.event].join(' '))";
const BLU_RAY: [&str; 2] = ["check", "corpus/tables/bluray.md"];

#[test]
fn a_step_shows_its_cell_its_address_and_its_arrow() {
    let mut page = Browser::new(DESKTOP);
    page.open(&["check", "corpus/tables/cd-player.ja.xlsx"], 1);
    assert_eq!([page.ask("document.documentElement.lang"), page.texts(".claimed"), page.ask(LIT)], ["ja", "停止", ""]);
    page.press("ArrowRight");
    assert_eq!(page.ask(LIT), "machine CDなし CD挿入");
    assert_eq!(page.texts(".changed"), "machine = 再生中, CD = あり, モータ = 回転");
    page.click("#forward", "");
    assert_eq!(page.ask(LIT), "machine 再生中 イジェクト");
    let report = pipeline(&["check", "corpus/tables/cd-player.ja.xlsx", "--format", "json"]).json();
    let fault = report["results"].as_array().unwrap().iter().find(|it| it["verdict"] == "violated").unwrap();
    let address = page.texts("#address b");
    assert!(address.starts_with("状態遷移表!") && fault["trace"][1]["at"].as_str().unwrap().ends_with(&address));
    assert_eq!(page.ask("$$('.arrow.taken').map((it) => [it.dataset.from, it.dataset.to])"), "再生中,CDなし");
    assert_eq!(page.texts(".active > text"), "CDなし");
    assert_contains(&page.texts("#legend"), "never reached");
    page.picture("player");
    page.click("[data-step='1']", "");
    assert_eq!(page.ask(LIT), "machine CDなし CD挿入");

    let brightness = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]";
    page.check(&format!("{brightness} > 200"));
    page.call("Emulation.setEmulatedMedia", json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]}));
    page.check(&format!("{brightness} < 50"));
    page.picture("dark");
}

#[test]
fn a_stuck_machine_is_explained_and_each_step_has_a_link() {
    let mut page = Browser::new(DESKTOP);
    page.open(&BLU_RAY, 1);
    page.click("[data-result]", "middle is never stuck");
    let waits = [
        "middle waits in `TellStop` for room in the inbox of `callback`",
        "callback waits in `LockMid` for `sem_mid`, which `middle` took at step 29; its inbox has `cb_play`",
        "app[0] waits for the message `ok` or `err`; its inbox is empty",
    ];
    let text = pipeline(&BLU_RAY).exits(1);
    for wait in waits {
        assert_contains(&text, wait);
        assert_contains(&page.texts("#waits li"), &wait.replace('`', ""));
    }
    assert_eq!(page.texts(".lanes text"), "app[0], app[1], middle, callback");
    page.check(
        "$$('.sequence text').every((it) => it.getBBox().x + it.getBBox().width <= it.ownerSVGElement.clientWidth)",
    );
    page.check("$$('td.dead').length == 2 && !texts('header, nav, main, aside').includes('`')");
    (0..10).for_each(|_| page.press("ArrowRight"));
    assert_eq!(
        [page.ask(LIT), page.texts(".lit mark").trim().to_owned()],
        ["app Idle api_stop", "[Playing] AskStop → WaitStop"]
    );
    assert_contains(&page.texts(".inbox"), "inbox of middle: play");
    page.picture("stuck");

    let link = page.ask("document.getElementById('link').href");
    page.go(&link);
    assert_eq!([page.texts(".chosen .name"), page.ask(LIT)], ["middle is never stuck", "app Idle api_stop"]);
    page.click("[data-result]", "returns to standby");
    ["End", "ArrowRight"].iter().for_each(|key| page.press(key));
    page.check("$$('.current .cycle').length == 1 && texts('#position').includes('repeat for ever')");
}

#[test]
fn a_phone_shows_the_table_and_the_run_and_paper_shows_all() {
    let mut page = Browser::new(PHONE);
    page.open(&BLU_RAY, 1);
    for _ in 0..12 {
        page.click("#forward", "");
        page.check("seen($$('td.lit')[0]) && seen($$('.current circle + text')[0])");
    }
    page.check("document.documentElement.scrollWidth <= innerWidth");
    page.picture("phone");
    page.print("print");
    page.check("$$('td[data-at]').filter((it) => it.offsetWidth > 0).length == $$('table.machine td[data-at]').length");
    let report = pipeline(&[&BLU_RAY[..], &["--format", "json"]].concat()).json();
    let runs = report["results"].as_array().unwrap().iter().filter(|result| !result["initial"].is_null());
    let rows: usize = runs.map(|result| result["trace"].as_array().unwrap().len() + 1).sum();
    page.check(&format!("$$('.steps tr').filter((it) => it.offsetHeight > 0).length == {rows}"));
}

#[test]
fn nested_states_time_and_a_value_out_of_range_are_shown() {
    let mut page = Browser::new(DESKTOP);
    page.open(&["check", "corpus/tables/watchdog.md"], 1);
    let around = "(outer, inner) => outer.left < inner.left && outer.right > inner.right && outer.top < inner.top && outer.bottom > inner.bottom";
    page.check(&format!("({around})(...['Running', 'Working'].map((name) => $$(`[data-shape=${{name}}] rect`)[0].getBoundingClientRect()))"));
    page.press("ArrowRight");
    assert_eq!(page.texts(".active > text"), "Running, Task, Working, Interrupt, Ticking");
    page.press("End");
    page.picture("nested");
    let timed = "## Machine a\n|state \\ event|after 200 ms|\n|-|-|\n|Waiting|send b.ring → Done|\n|Done|/|\n\n\
        ## Machine b\n|state \\ event|ring|\n|-|-|\n|Asleep|→ Awake|\n|Awake|/|\n\n## Checks\n|name|formula|\n|-|-|\n|c|never b = Awake|\n";
    page.open(&["check", &page.folder.write("timed.md", timed)], 1);
    page.press("End");
    assert_contains(&page.texts(".sequence .clock"), "200 ms");
    page.picture("time");
    page.open(&["check", "corpus/tables/faults.md"], 1);
    page.click("[data-result]", "level stays in 0..2");
    assert_contains(&page.texts("#message"), "but level = 2, which makes the value 3");
    assert_contains(&page.ask("find('section', 'Variables').innerText"), "level\t0..2\t1");
}

#[test]
fn a_cell_that_holds_html_shows_as_text() {
    let mut page = Browser::new(DESKTOP);
    let markup = "</script><img src=x onerror=alert(1)>";
    let design = format!("state \\ event,{markup}\nA,{markup} → B\nB,/\n\nChecks\nname,formula\n{markup},reach B\n");
    page.open(&["check", &page.folder.write("a.csv", design)], 0);
    page.press("End");
    assert_eq!([page.texts(".lit"), page.texts(".name")], [&format!("{markup} → B"), markup]);
    page.check("$$('img, [src], [href]:not([href^=\"#\"])').length == 0");
}

#[test]
fn the_largest_table_with_long_names_keeps_the_lit_cell_in_view_and_scrolls_by_keys() {
    let mut page = Browser::new(DESKTOP);
    let design =
        crate::design::large_table(80, 159) + "\n## Checks\n|name|formula|\n|-|-|\n|c|reach m = S79 and n = 2|\n";
    let long =
        "S7_waiting_for_the_second_acknowledgement_of_the_upper_controller_after_a_restart_of_the_link_and_more_";
    page.open(&["check", &page.folder.write("large.md", design.replace("S7", long))], 0);
    page.check("$$('td.lines').length == 12720");
    page.click("[data-result]", "reach");
    for size in [PHONE, DESKTOP] {
        page.resize(size);
        ["Home", "End"].iter().for_each(|key| page.press(key));
        page.check("seen($$('td.lit')[0])");
    }
    page.picture("large");
    page.press("Home");
    page.press("ArrowDown");
    let step = page.texts("#position");
    page.ask("($$('main .scroll')[0].scrollTo(0, 0), $$('main .scroll')[0].focus())");
    ["ArrowDown", "ArrowRight"].iter().for_each(|key| page.press(key));
    page.wait_until("$$('main .scroll')[0].scrollTop > 0 && $$('main .scroll')[0].scrollLeft > 0");
    assert!(step.starts_with("step 0 ") && page.texts("#position") == step);
}
