package tests

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["restore"] = restore }

// TestKeptHomes runs one script on each home that tests/keep-home has kept.
func TestKeptHomes(t *testing.T) {
	t.Parallel()
	homes, _ := filepath.Glob("testdata/homes/every-state-*")
	if len(homes) == 0 {
		t.Fatal("no kept home is found")
	}
	for _, kept := range homes {
		t.Run(filepath.Base(kept), func(t *testing.T) { landEveryRun(t, kept) })
	}
}

// TestHomeKeptToday shows that tests/keep-home still works, and so does what it keeps of today's binaries.
func TestHomeKeptToday(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: " + slowReason)
	}
	if runtime.GOOS != "linux" {
		t.Skip("it finds its processes through /proc")
	}
	t.Parallel()
	s := newSandbox(t)
	s.needs("tmux")
	s.sh(`"$ROOT/tests/keep-home" "$WORK/kept"`)
	landEveryRun(t, s.path("kept"))
}

func landEveryRun(t *testing.T, kept string) {
	kept, err := filepath.Abs(kept)
	if err != nil {
		t.Fatal(err)
	}
	runScript(t, "testdata/homes/each/every-state.txtar", "KEPT="+kept)
}

// restore DIR puts a kept home into $WORK, with its repository and its runs' worktrees or clones.
func restore(ts *testscript.TestScript, _ bool, args []string) {
	kept, work := args[0], ts.Getenv("WORK")
	ts.Check(ts.Exec("sh", "-ec", `rm -rf "$WORK/project"
		git init -q -b main "$WORK/project"
		cd "$WORK/project"
		git fast-import --quiet <"$0/project.export"
		git reset -q --hard
		[ -f "$0/worktrees" ] || exit 0 # Only the first release made linked worktrees.
		while read -r id; do
			git worktree add -q "$FLEET_HOME/state/worktrees/$id" "fleet/$id"
		done <"$0/worktrees"`, kept))

	placeholders := strings.NewReplacer("@WORK@", work, "@SOCKET@", filepath.Join(ts.Getenv("TMUX_TMPDIR"), "socket"))
	ts.Check(fs.WalkDir(os.DirFS(kept), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(work, name), 0o700)
		}
		text := placeholders.Replace(ts.ReadFile(filepath.Join(kept, name)))
		return os.WriteFile(filepath.Join(work, name), []byte(text), 0o600)
	}))

	ts.Check(ts.Exec("sh", "-ec", `[ -d "$WORK/clones" ] || exit 0
		for admin in "$WORK"/clones/*; do
			clone=$FLEET_HOME/state/worktrees/${admin##*/}
			mkdir -p "$clone" "$admin/refs"
			mv "$admin" "$clone/.git"
			git -C "$clone" read-tree HEAD
			git -C "$clone" ls-files -z --deleted | git -C "$clone" checkout-index -z --index --stdin
		done`))
}
