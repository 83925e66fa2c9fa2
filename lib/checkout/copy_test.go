package checkout

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// scene is a directory that holds a repository, repo, in which src/lib.py is committed.
type scene struct {
	t    *testing.T
	dir  string
	task *task.Task
}

// newScene runs a script in the repository, and gives its project the patterns to copy.
func newScene(t *testing.T, script, patterns string) scene {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	s := scene{t: t, dir: resolve(t.TempDir())}
	start := `git init -q repo; cd repo; mkdir src deps ../out; echo committed >src/lib.py
		git add src; git -c user.name=t -c user.email=t@example.com commit -qm start`
	shell := exec.Command("sh", "-ec", start+"\n"+script)
	shell.Dir = s.dir
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	run := &task.Run{Repo: filepath.Join(s.dir, "repo"), BaseCommit: "HEAD", Project: &task.Project{Copy: strings.Fields(patterns)}}
	s.task = &task.Task{Stages: task.Stages{Run: run}}
	return s
}

// said returns the warnings and the refusal that a task gets, one a line.
func (s scene) said(check *CopyCheck) string {
	var lines []string
	err := check.Check(s.task, func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) })
	if err != nil {
		lines = append(lines, "refused: "+err.Error())
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), s.dir, "")
}

// copied prepares an empty directory twice, as after a crash, and describes its files and links.
func (s scene) copied() string {
	c := Checkout{Repo: git.At(s.t.TempDir())}
	for range 2 {
		if err := c.Prepare(s.t.Context(), s.task); err != nil {
			s.t.Fatal(err)
		}
	}
	var found []string
	err := fs.WalkDir(os.DirFS(c.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if target, err := os.Readlink(filepath.Join(c.Dir, name)); err == nil {
			found = append(found, name+">"+target)
		} else if data, err := os.ReadFile(filepath.Join(c.Dir, name)); err == nil {
			found = append(found, name+"="+strings.TrimSpace(string(data)))
		}
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return strings.Join(found, " ")
}

func TestCopyKeepsOrFollowsLinks(t *testing.T) {
	for name, c := range map[string]struct{ script, patterns, want, warning string }{
		"inside":     {"mkdir deps/a; echo 1 >deps/a/f; ln -s a deps/b; ln -s b/f deps/c", "deps", "deps/a/f=1 deps/b>a deps/c>b/f", ""},
		"absolute":   {"echo 1 >deps/f; ln -s repo ../alias; ln -s $PWD/../alias/deps/f deps/l", "deps", "deps/f=1 deps/l>f", ""},
		"later":      {"echo 1 >z; ln -s ../z deps/l", "deps z", "deps/l>../z z=1", ""},
		"matches":    {"mkdir deps/.store; echo 1 >deps/.store/f; ln -s .store deps/a", "deps/*", "deps/.store/f=1 deps/a>.store", ""},
		"workspace":  {"ln -s ../src deps/a; ln -s a/built deps/b; ln -s $PWD deps/top", "deps", "deps/a>../src deps/b>a/built deps/top>..", ""},
		"outside":    {"echo 1 >../out/f; ln -s ../../out/f deps/a; ln -s a deps/b", "deps", "deps/a=1 deps/b>a", ""},
		"directory":  {"echo 1 >../out/f; ln -s ../../out deps/a; ln -s ../../out deps/b", "deps", "deps/a/f=1 deps/b>a", ""},
		"named":      {"echo 1 >src/ignored; ln -s src data", "data", "data/ignored=1 data/lib.py=committed", ""},
		"named home": {"echo 1 >../out/f; ln -s f ../out/l; ln -s ../out data", "data/", "data/f=1 data/l>f", ""},
		"nowhere":    {"ln -s ../gone deps/a; ln -s b deps/b; ln -s /dev/null deps/c", "deps", "deps/a>../gone deps/b>b deps/c>/dev/null", ""},
		"loop":       {"mkdir ../out/a ../out/b; ln -s ../b ../out/a/b; ln -s ../a ../out/b/a; ln -s ../../out/a deps/a", "deps", "deps/a/b/a>..", ""},
		"glob loop":  {"echo 1 >deps/.env; for l in a b c; do ln -s .. deps/$l; ln -s . deps/$l$l; done", "**/.env", "deps/.env=1", ""},
		"glob link":  {"echo 1 >../out/.env; ln -s ../out keys", "**/.env", "keys/.env=1", ""},
		"nested":     {"mkdir src/deps; echo 1 >src/deps/f; ln -s ../src deps/a", "**/deps", "deps/a>../src src/deps/f=1", ""},
		"git":        {"mkdir deps/.git; echo 1 >deps/.git/f; echo 1 >deps/f; mkfifo deps/pipe", "deps", "deps/f=1", ""},
		"built":      {"mkdir dist; echo 1 >dist/f; ln -s ../dist deps/a", "deps", "deps/a/f=1", "deps/a is a link to dist, which is not committed"},
		"above":      {"ln -s ../.. deps/up", "deps", "", "deps/up is left out"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, c.script, c.patterns)
			if got := s.copied(); got != c.want {
				t.Errorf("copied %q, want %q", got, c.want)
			}
			if said := s.said(new(CopyCheck)); !strings.Contains(said, c.warning) || (said == "") != (c.warning == "") {
				t.Errorf("said %q, want %q", said, c.warning)
			}
		})
	}
}

func TestCopyFindsWhatPointsBack(t *testing.T) {
	const refused = "refused: .fleet.json: copy: deps/"
	for script, want := range map[string]string{
		`printf '# a\r\n%s/src\r\n' $PWD >deps/a.pth`:                                           refused + "a.pth is an editable install of /repo/src,",
		`ln -s repo ../alias; echo $PWD/../alias >deps/a.pth`:                                   refused + "a.pth",
		`printf '%s\n.' $PWD >deps/a.egg-link`:                                                  refused + "a.egg-link",
		`echo "MAPPING = {'lib': '$PWD/src/lib'}" >deps/__editable___a.py`:                      refused + "__editable___a.py",
		`echo '{"url": "file://'$PWD'", "dir_info": {"editable": true}}' >deps/direct_url.json`: refused + "direct_url.json",
		`echo '{"url": "file://'$PWD'", "dir_info": {}}' >deps/direct_url.json`:                 ".fleet.json: copy: deps was installed from /repo,",
		`echo "#!$PWD/deps/python" >deps/pip; chmod +x deps/pip`:                                ".fleet.json: copy: scripts such as deps/pip",
		`printf '#!/bin/sh\nexec "%s/deps/python"' $PWD >deps/pip; chmod +x deps/pip`:           ".fleet.json: copy: scripts such as deps/pip",
		`rmdir deps`: `refused: .fleet.json: copy: nothing in /repo matches "deps"`,

		`printf '%s\n' ../src $PWD-other/src $PWD/deps/vendored >deps/a.pth`:            "",
		`echo '{"url": "file://'$PWD'/src", "archive_info": {}}' >deps/direct_url.json`: "",
		`echo '#!/usr/bin/env node' >deps/tool; chmod +x deps/tool`:                     "",
	} {
		if said := newScene(t, script, "deps").said(new(CopyCheck)); !strings.HasPrefix(said, want) || (said == "") != (want == "") {
			t.Errorf("%s\nsaid %q, want %q", script, said, want)
		}
	}
}

func TestTasksShareOneLookAtTheirCopy(t *testing.T) {
	s := newScene(t, "ln -s ../.. deps/up", "deps")
	var check CopyCheck
	if first, second := s.said(&check), s.said(&check); first == "" || second != "" {
		t.Errorf("said %q, and then %q", first, second)
	}
	s.task.Run.Project.Copy = []string{"missing"}
	if said := s.said(&check); !strings.HasPrefix(said, "refused") {
		t.Errorf("another copy got the first one's answer, %q", said)
	}
}
