package tests

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["dashboard"] = dashboardURL
	commands["browser"] = browser
	commands["page"] = page
	commands["get"] = get
}

// dashboard FILE waits for the address that control dashboard prints to FILE, and sets $URL to
// it and $ORIGIN to its part before the token.
func dashboardURL(ts *testscript.TestScript, _ bool, args []string) {
	await(ts, false, []string{"grep -q /$ " + args[0]})
	url := strings.TrimSpace(ts.ReadFile(args[0]))
	ts.Setenv("URL", url)
	ts.Setenv("ORIGIN", strings.Join(strings.Split(url, "/")[:3], "/"))
}

// get STATUS URL [HOST] asks for a page, which must have that status. Its headers and body are the stdout.
func get(ts *testscript.TestScript, _ bool, args []string) {
	request, err := http.NewRequest(http.MethodGet, args[1], nil)
	ts.Check(err)
	if len(args) > 2 {
		request.Host = args[2]
	}
	response, err := http.DefaultClient.Do(request)
	ts.Check(err)
	defer response.Body.Close()
	ts.Check(response.Header.Write(ts.Stdout()))
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
	if strconv.Itoa(response.StatusCode) != args[0] {
		ts.Fatalf("status %s, want %s", response.Status, args[0])
	}
}

func findChromium() string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// startChromium returns the tab of a new headless Chromium, which keeps its files under dir.
func startChromium(dir string) (tab context.Context, stop func(), err error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium()), chromedp.UserDataDir(dir+"/chromium"), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.NoInheritEnv, chromedp.Env("HOME="+dir, "PATH="+os.Getenv("PATH")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // it does not start as root with one
	process, kill := chromedp.NewExecAllocator(context.Background(), options...)
	tab, _ = chromedp.NewContext(process)
	return tab, func() { _ = chromedp.Cancel(tab); kill() }, chromedp.Do(tab, chromedp.EmulateViewport(1280, 600))
}

// until waits for a JavaScript expression to be true in a tab, through any loading of pages.
func until(tab context.Context, expression string) error {
	const helpers = `const one = (s) => document.querySelector(s), all = (s) => [...document.querySelectorAll(s)],
		text = (s) => all(s).map((e) => e.textContent).join("|");`
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		ok, err := chromedp.Run(tab, chromedp.Evaluate[bool](fmt.Sprintf("(() => { %s return Boolean(%s) })()", helpers, expression)))
		if ok {
			return nil
		}
		if time.Since(began) > 90*time.Second {
			shown, _ := chromedp.Run(tab, chromedp.Evaluate[string]("document.body.innerText"))
			return fmt.Errorf("still false (error: %v) of this page:\n%s", err, shown)
		}
	}
}

// tabs maps each running script to its browser's tab.
var tabs sync.Map

// tabOf starts a script's browser on first use. A script error or a breach of the content
// security policy, which any outside request would be, fails the test.
func tabOf(ts *testscript.TestScript) context.Context {
	if tab, ok := tabs.Load(ts); ok {
		return tab.(context.Context)
	}
	if findChromium() == "" {
		skip(ts, "chromium is not installed")
	}
	tab, stop, err := startChromium(ts.Getenv("WORK"))
	if err != nil {
		stop()
		ts.Fatalf("chromium: %v", err)
	}
	messages, complaints := chromedp.Console(tab), make(chan []string)
	go func() {
		var found []string
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Source == "security") {
				found = append(found, m.String())
			}
		}
		complaints <- found
	}()
	tabs.Store(ts, tab)
	ts.Defer(func() {
		stop()
		tabs.Delete(ts)
		if found := <-complaints; found != nil {
			ts.Value(testKey{}).(testscript.T).Fatal("the browser's console has: ", found)
		}
	})
	return tab
}

// page EXPR waits for a JavaScript expression to be true. It can use one(SELECTOR), all(SELECTOR)
// and text(SELECTOR), the last being the texts of all matches with "|" between them.
func page(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: page EXPR")
	}
	ts.Check(until(tabOf(ts), args[0]))
}

// browser does what a person would: open URL, click SELECTOR, type TEXT, press tab|enter,
// size WIDTH HEIGHT, or prefer FEATURE VALUE.
func browser(ts *testscript.TestScript, _ bool, args []string) {
	tab := tabOf(ts)
	var err error
	switch args[0] {
	case "open":
		err = chromedp.Do(tab, chromedp.Navigate(args[1]))
	case "click":
		// Until a page has loaded, its style sheet may yet move what is to be clicked.
		if err = until(tab, fmt.Sprintf(`document.readyState == "complete" && one(%q)`, args[1])); err == nil {
			err = chromedp.Do(tab, chromedp.Click(chromedp.CSS(args[1])))
		}
	case "type":
		err = chromedp.Do(tab, chromedp.KeyEvent(args[1]))
	case "press":
		err = chromedp.Do(tab, chromedp.KeyEvent(map[string]string{"tab": kb.Tab, "enter": kb.Enter}[args[1]]))
	case "size":
		var width, height int64
		if _, err = fmt.Sscan(args[1]+" "+args[2], &width, &height); err == nil {
			err = chromedp.Do(tab, chromedp.EmulateViewport(width, height))
		}
	case "prefer":
		features := []*emulation.MediaFeature{{Name: "prefers-" + args[1], Value: args[2]}}
		_, err = chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	default:
		ts.Fatalf("a browser cannot %s", args[0])
	}
	ts.Check(err)
}
