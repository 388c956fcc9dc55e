//! The page of `check --report`, in headless Chromium.

use std::process::Command;

use crate::common::{Folder, assert_contains, pipeline, run};

const HELPERS: &str = r#"
const press = (key) => document.dispatchEvent(new KeyboardEvent("keydown", { key }));
const click = (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
const texts = (selector) => all(selector).map((element) => element.textContent).join(", ");
const cells = (selector) => all(selector).map((cell) => [cell.closest("table").dataset.machine, cell.dataset.state, cell.dataset.event].join(" ")).join(", ");
const open = (name) => click(all("[data-result]").find((button) => button.textContent.includes(name)));
const seen = [];
"#;

/// Runs `script` in the report for `arguments`, and gives what it pushed on `seen`.
fn browse(arguments: &[&str], script: &str) -> Vec<String> {
    let folder = Folder::new();
    let path = folder.path("report.html");
    assert!(pipeline(&[&["check", "--report", &path], arguments].concat()).code < 2);
    let end = "document.documentElement.textContent = encodeURIComponent(seen.join('\\n')).replaceAll('%', '=');";
    let page = std::fs::read_to_string(&path).unwrap() + &format!("<script>{{{HELPERS}{script}\n{end}}}</script>");
    let profile = format!("--user-data-dir={}", folder.path("profile"));
    let flags = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--window-size=1280,720",
        "--disable-background-networking",
        "--dump-dom",
        &profile,
    ];
    let dom =
        run(Command::new("chromium").args(flags).arg(format!("file://{}", folder.write("test.html", page)))).exits(0);
    let encoded = dom.split_once("<html lang=\"en\">").unwrap().1.split_once("</html>").unwrap().0;
    assert!(!encoded.contains('<'), "the script failed");
    let mut parts = encoded.split('=');
    let first = parts.next().unwrap().bytes();
    let bytes =
        first
            .chain(parts.flat_map(|part| {
                std::iter::once(u8::from_str_radix(&part[..2], 16).unwrap()).chain(part[2..].bytes())
            }));
    String::from_utf8(bytes.collect()).unwrap().split('\n').map(str::to_owned).collect()
}

#[test]
fn stepping_lights_the_players_cells() {
    let script = r#"
        const look = () => seen.push(`${cells(".lit")} | ${texts(".changed")}`);
        seen.push(all("[data-result]").length, texts(".claimed")); look();
        for (const key of ["ArrowRight", "ArrowDown", "ArrowRight", "ArrowLeft"]) { press(key); look(); }
        click(document.querySelector('[data-step="2"]')); look();"#;
    let first = "machine CDなし CD挿入 | machine = 再生中, CD = あり, モータ = 回転";
    let second = "machine 再生中 イジェクト | machine = CDなし, CD = なし";
    for path in ["corpus/tables/cd-player.ja.md", "corpus/tables/cd-player.ja.xlsx"] {
        assert_eq!(browse(&[path], script), ["10", "停止", " | ", first, second, second, first, second]);
    }
}

#[test]
fn stepping_lights_the_blu_rays_cells() {
    let script = r#"
        open("middle is never stuck");
        seen.push(texts(".lanes text"), all("path.message").length > 5, cells(".dead"));
        for (let step = 0; step < 29; step++) { press("ArrowRight"); seen.push(cells(".lit")); }
        open("returns to standby"); press("End"); press("ArrowRight");
        seen.push(document.querySelector(".current .cycle") !== null, /repeat for ever/.test(byId("position").textContent));"#;
    let seen = browse(&["corpus/tables/bluray.md"], script);
    assert_eq!(seen[..3], ["app[0], app[1], middle, callback", "true", "app WaitPlay err, app WaitStop err"]);
    let report = pipeline(&["check", "corpus/tables/bluray.md", "--format", "json"]).json();
    let stuck =
        report["results"].as_array().unwrap().iter().find(|result| result["name"] == "middle is never stuck").unwrap();
    for (lit, step) in seen[3..32].iter().zip(stuck["trace"].as_array().unwrap()) {
        let machine = step["machine"].as_str().unwrap().split('[').next().unwrap();
        assert!(
            lit.starts_with(machine) && lit.ends_with(step["event"].as_str().unwrap()) && !lit.contains(','),
            "{lit} for {step}"
        );
    }
    assert_eq!([&seen[3], &seen[31], &seen[32], &seen[33]], ["app Idle api_play", "middle Play stop", "true", "true"]);
}

#[test]
fn a_cell_that_holds_html_shows_as_text() {
    let folder = Folder::new();
    let markup = "</script><img src=x onerror=seen.push(1)>";
    let design = format!("state \\ event,{markup}\nA,{markup} → B\nB,/\n\nChecks\nname,formula\n{markup},reach B\n");
    let script =
        r#"press("End"); seen.push(texts(".lit"), texts(".name"), all("img").length, all("[src], [href]").length);"#;
    assert_eq!(browse(&[&folder.write("a.csv", design)], script), [&format!("{markup} → B"), markup, "0", "0"]);
}

#[test]
fn the_largest_table_scrolls_to_the_lit_cell() {
    let folder = Folder::new();
    let path = folder.write(
        "large.md",
        crate::design::large_table(80, 159) + "\n## Checks\n|name|formula|\n|-|-|\n|c|reach m = S79 and n = 2|\n",
    );
    let script = r#"open("reach"); press("End"); const box = all(".lit")[0].getBoundingClientRect();
        seen.push(all("td.lines").length, document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2).className);"#;
    let seen = browse(&[&path], script);
    assert_eq!(seen[0], "12720");
    assert_contains(&seen[1], "lit");
}
