//! Drives Chromium by its DevTools protocol, over a pipe, with real clicks and keys.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::{Folder, pipeline};

pub const DESKTOP: (u32, u32) = (1280, 800);
pub const PHONE: (u32, u32) = (390, 844);
/// The width of A4 within its margins.
const PAPER: (u32, u32) = (718, 1000);

/// `seen` is whether a reader sees the middle of an element, with nothing over it.
const HELPERS: &str = r#"
const $$ = (selector) => Array.from(document.querySelectorAll(selector));
const texts = (selector) => $$(selector).map((element) => element.textContent).join(", ");
const find = (selector, text) => $$(selector).find((element) => element.textContent.includes(text));
const middle = (element) => { const box = element.getClientRects()[0]; return [box.x + Math.min(box.width / 2, 100), box.y + box.height / 2]; };
const seen = (element) => element.contains(document.elementFromPoint(...middle(element)));
"#;

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    count: u64,
    pub folder: Folder,
}

impl Browser {
    pub fn new(size: (u32, u32)) -> Self {
        let folder = Folder::new();
        let start = "exec chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
            --disable-smooth-scrolling --remote-debugging-pipe --user-data-dir=\"$0\" 3<&0 4>&1 </dev/null >/dev/null 2>&1";
        let mut command = Command::new("sh");
        command.args(["-c", start, &folder.path("profile")]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self { child, replies, session: Value::Null, count: 0, folder };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].clone();
        browser.session =
            browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))["sessionId"].clone();
        browser.call("Runtime.enable", json!({}));
        browser.resize(size);
        browser
    }

    /// An exception in the page fails the test.
    fn try_call(&mut self, method: &str, parameters: Value) -> Value {
        self.count += 1;
        let mut message = json!({"id": self.count, "method": method, "params": parameters});
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        write!(self.child.stdin.as_mut().unwrap(), "{message}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            let reply: Value = serde_json::from_slice(bytes.strip_suffix(&[0]).expect("Chromium runs")).unwrap();
            assert_ne!(reply["method"], "Runtime.exceptionThrown", "{reply}");
            if reply["id"] == self.count {
                return reply;
            }
        }
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        let mut reply = self.try_call(method, parameters);
        assert!(reply["error"].is_null() && reply["result"]["exceptionDetails"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    pub fn resize(&mut self, (width, height): (u32, u32)) {
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    fn evaluation(expression: &str) -> Value {
        json!({"expression": format!("{{{HELPERS} String({expression})}}")})
    }

    /// The value of an expression, as text.
    #[track_caller]
    pub fn ask(&mut self, expression: &str) -> String {
        self.call("Runtime.evaluate", Self::evaluation(expression))["result"]["value"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn texts(&mut self, selector: &str) -> String {
        self.ask(&format!("texts({})", json!(selector)))
    }

    #[track_caller]
    pub fn check(&mut self, condition: &str) {
        assert_eq!(self.ask(condition), "true", "{condition}");
    }

    /// The page may be replaced in the meantime.
    #[track_caller]
    pub fn wait_until(&mut self, condition: &str) {
        let start = Instant::now();
        let condition = format!("document.readyState == 'complete' && ({condition})");
        while self.try_call("Runtime.evaluate", Self::evaluation(&condition))["result"]["result"]["value"] != "true" {
            assert!(start.elapsed() < Duration::from_secs(60), "never: {condition}");
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    pub fn go(&mut self, url: &str) {
        for (url, condition) in [("about:blank", "=="), (url, "!=")] {
            self.call("Page.navigate", json!({"url": url}));
            self.wait_until(&format!("location.href {condition} 'about:blank'"));
        }
    }

    /// Runs a command with `--report`, and opens the page.
    #[track_caller]
    pub fn open(&mut self, arguments: &[&str], code: i32) {
        let path = self.folder.path("page.html");
        pipeline(&[&arguments[..1], &["--report", &path], &arguments[1..]].concat()).exits(code);
        self.go(&format!("file://{path}"));
    }

    /// Clicks the first such element that has the text.
    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) {
        let element = format!("find({}, {})", json!(selector), json!(text));
        self.ask(&format!("{element}.scrollIntoView({{block: 'nearest', inline: 'nearest'}})"));
        self.check(&format!("seen({element})"));
        let point: Vec<f64> =
            self.ask(&format!("middle({element})")).split(',').map(|it| it.parse().unwrap()).collect();
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    pub fn press(&mut self, key: &str) {
        let code = 35
            + ["End", "Home", "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown"]
                .iter()
                .position(|it| *it == key)
                .unwrap();
        for kind in ["rawKeyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "code": key, "windowsVirtualKeyCode": code}),
            );
        }
    }

    /// Lays the page out for paper, where nothing may be cut off.
    #[track_caller]
    pub fn print(&mut self, name: &str) {
        self.resize(PAPER);
        let paper = self.call("Page.printToPDF", json!({}));
        self.save(&format!("{name}.pdf"), &paper);
        self.call("Emulation.setEmulatedMedia", json!({"media": "print"}));
        self.picture(name);
        let is_cut = "(it) => getComputedStyle(it).overflowY != 'visible' && (it.scrollHeight > it.clientHeight + 1 || it.scrollWidth > it.clientWidth + 1)";
        assert_eq!(
            self.ask(&format!("$$('body div, body figure, aside, main').filter({is_cut}).map((it) => it.className)")),
            ""
        );
        self.check("document.documentElement.scrollWidth <= innerWidth");
    }

    pub fn picture(&mut self, name: &str) {
        if std::env::var_os("PIPELINE_SCREENSHOTS").is_some() {
            let picture = self.call("Page.captureScreenshot", json!({}));
            self.save(&format!("{name}.png"), &picture);
        }
    }

    fn save(&self, name: &str, file: &Value) {
        let Ok(folder) = std::env::var("PIPELINE_SCREENSHOTS") else { return };
        let encoded = self.folder.write("encoded", file["data"].as_str().unwrap());
        let decoded = Command::new("base64").args(["-d", &encoded]).output().unwrap();
        std::fs::write(format!("{folder}/{name}"), decoded.stdout).unwrap();
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe is closed.
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}
