package tests

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"
)

// Under the name tui, the test binary is a scripted interactive agent, for the faults that a
// real one cannot be made to show. It notes all that happens to it in $WORK/ID.jsonl. Its
// orders are the lines of a message that start with RUN, LATER or ASK.
func init() {
	if filepath.Base(os.Args[0]) == "tui" {
		new(tui).run()
	}
}

type tui struct {
	model        string
	neverSubmits bool
	keys         chan key
	working      atomic.Pointer[os.Process]
}

type key struct {
	rune
	at time.Time
}

func (t *tui) note(kind, text string) {
	line, _ := json.Marshal(map[string]any{kind: text, "model": t.model, "pid": os.Getpid()})
	f, _ := os.OpenFile(filepath.Join(os.Getenv("WORK"), os.Getenv("FLEET_TASK")+".jsonl"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	defer f.Close()
	fmt.Fprintf(f, "%s\n", line)
}

func (t *tui) run() {
	flags := flag.NewFlagSet("tui", flag.ExitOnError)
	flags.StringVar(&t.model, "model", "", "dud does not start, and limited is out of quota")
	flags.BoolVar(&t.neverSubmits, "deaf", false, "never submit")
	plain := flags.Bool("plain", false, "ask for no paste markers")
	dialog := flags.String("dialog", "", "start with a trust dialog that has these options")
	slow := flags.Duration("slow", 0, "stay in line mode for this long")
	_ = flags.Bool("continue", false, "")
	_ = flags.Parse(os.Args[1:])

	t.note("started", strings.Join(os.Args[1:], " "))
	if t.model == "dud" {
		fmt.Println("cannot load the model")
		os.Exit(1)
	}
	time.Sleep(*slow)
	_, _ = term.MakeRaw(0)
	t.keys = make(chan key, 1<<20)
	go t.readKeys()
	go t.noteSizes()
	if *dialog != "" {
		t.ask("Trust this folder?\r\n❯ " + strings.ReplaceAll(*dialog, ",", "\r\n  "))
	}
	if !*plain {
		fmt.Print("\x1b[?2004h")
	}
	for n, text := 1, flags.Arg(0); ; n, text = n+1, "" {
		if text == "" {
			fmt.Print("\x1b[32mready>\x1b[0m ")
			text = t.edit()
		}
		t.note("said", text)
		fmt.Printf("\r\ntook message %d\r\n", n)
		t.obey(text)
	}
}

func (t *tui) readKeys() {
	for in := bufio.NewReader(os.Stdin); ; {
		r, _, err := in.ReadRune()
		if err != nil {
			os.Exit(1)
		}
		if p := t.working.Load(); r == '\a' && p != nil {
			_ = p.Kill()
		} else {
			t.keys <- key{r, time.Now()}
		}
	}
}

func (t *tui) noteSizes() {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	for range resized {
		cols, rows, _ := term.GetSize(0)
		t.note("size", fmt.Sprint(cols, "x", rows))
	}
}

// edit reads a message. As in codex, an Enter that comes right behind other keys is a newline,
// unless a paste has just ended.
func (t *tui) edit() string {
	var text strings.Builder
	for last := (time.Time{}); ; {
		k := <-t.keys
		submits := k.at.Sub(last) > 100*time.Millisecond || strings.HasSuffix(text.String(), "\x1b[201~")
		switch {
		case k.rune == 3:
			t.note("key", "ctrl-c")
		case k.rune == '\r' && !t.neverSubmits && text.Len() > 0 && submits:
			return strings.NewReplacer("\x1b[200~", "", "\x1b[201~", "", "\r", "\n").Replace(strings.TrimRight(text.String(), "\r"))
		case k.rune == '\r':
			fmt.Print("\r\n")
			fallthrough
		default:
			text.WriteRune(k.rune)
			last = k.at
		}
	}
}

func (t *tui) obey(text string) {
	if t.model == "limited" {
		fmt.Print("You have hit your usage limit. Try again in 2 hours.\r\n")
		os.Exit(1)
	}
	if strings.HasPrefix(text, "/quit") {
		os.Exit(0)
	}
	for line := range strings.Lines(text) {
		order, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch cmd := exec.Command("sh", "-c", rest); order {
		case "ASK":
			t.ask("Run rm -rf build?\r\n1. Yes\r\n2. No")
		case "LATER":
			_ = cmd.Start()
			go func() { _ = cmd.Wait() }()
		case "RUN":
			t.work(cmd)
		}
	}
}

// work runs a command until it ends or Ctrl-G is pressed.
func (t *tui) work(cmd *exec.Cmd) {
	_ = cmd.Start()
	t.working.Store(cmd.Process)
	_ = cmd.Wait()
}

// ask shows a dialog beside a ticking clock, until any key is pressed.
func (t *tui) ask(dialog string) {
	fmt.Print(dialog, "\r\n")
	for tick := time.Tick(100 * time.Millisecond); ; {
		select {
		case now := <-tick:
			fmt.Print("\r", now.Format("15:04:05.0"))
		case k := <-t.keys:
			t.note("key", string(k.rune))
			fmt.Print("\x1b[2J\x1b[H")
			return
		}
	}
}
