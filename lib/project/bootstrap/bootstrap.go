// Package bootstrap readies a repository for its first task: it writes the project file, gives the
// home a routing pair, and tries the project's commands as an audit would run them.
//
// Whatever can be refused is refused before anything is written. Each step keeps what is there
// already, so running it again goes on after an interruption, and tries a file that was edited.
package bootstrap

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/catalog"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/home"
	"fleetkit/lib/project"
	"fleetkit/lib/project/detect"
	"fleetkit/lib/routing/edit"
	"fleetkit/lib/task"
)

// scanForTokens looks only at the commits of the change, so that an old leak fails nobody, and prints
// no secret. Unlike the newer verb git, detect is in the releases that distributions carry too.
const scanForTokens = `gitleaks detect --redact --verbose --no-banner --log-opts="${FLEET_BASE:-HEAD}..HEAD"`

// Report is what Run did and found.
type Report struct {
	File     string        `json:"file"`
	Written  bool          `json:"written"`
	Project  *task.Project `json:"project,omitzero"`
	Detected []string      `json:"detected,omitzero"`
	Routing  *edit.Result  `json:"routing,omitzero"`
	Commit   string        `json:"commit,omitzero"`
	Checks   []task.Check  `json:"checks,omitzero"`
	Problems []string      `json:"problems"`
	Notes    []string      `json:"notes"`
}

// run is one call of Run.
type run struct {
	Report
	home *home.Home
	repo git.Repo
	say  func(format string, args ...any)
}

// Run readies the repository that dir is in. It tells a person of each step through say.
func Run(ctx context.Context, h *home.Home, dir string, say func(format string, args ...any)) (Report, error) {
	repo, err := checkoutAround(dir)
	if err != nil {
		return Report{}, err
	}
	catalogs, err := catalog.Open(h)
	if err != nil {
		return Report{}, err
	}
	catalogs.Notice = say
	r := &run{home: h, repo: repo, say: say}
	r.File = filepath.Join(repo.Dir, task.ProjectFile)
	r.Project, err = project.Read(repo, "HEAD")
	if err != nil {
		return Report{}, err
	}

	if r.Project != nil {
		say("kept %s, which exists", r.File)
	} else if err := r.writeProject(); err != nil {
		return Report{}, err
	}
	r.writeRouting(ctx, edit.Editor{Home: h, Catalogs: catalogs})
	if r.Project != nil && ctx.Err() == nil {
		if err := r.try(ctx); err != nil {
			return Report{}, err
		}
	}
	return r.Report, ctx.Err()
}

// checkoutAround returns the checkout from which spawn, run in dir, would read the project file.
func checkoutAround(dir string) (git.Repo, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return git.Repo{}, fault.Refuse(fault.BadRepo, "%s is not a directory; name a git repository", dir)
	}
	var here task.Task
	here.Repo = dir
	repo := git.At(here.RepoDir())
	if _, err := repo.Root(); err != nil {
		return repo, fault.Refuse(fault.BadRepo, "cannot use the repository %s: %w; run this inside one, or make one with git init", repo.Dir, err)
	}
	if _, err := os.Lstat(filepath.Join(repo.Dir, ".git")); err != nil {
		return repo, fault.Refuse(fault.BadRepo, "%s is a bare repository, with no files to look at; run this in a clone, then commit and push %s", repo.Dir, task.ProjectFile)
	}
	return repo, nil
}

// writeProject writes no file where it has nothing to put in it, since that would keep a later run from looking again.
func (r *run) writeProject() error {
	names, err := r.repo.Unignored()
	if err != nil {
		return err
	}
	found := detect.Suggest(os.DirFS(r.repo.Dir), names)
	r.Detected = found.From
	for _, note := range found.Notes {
		r.note("%s", note)
	}
	if found.Setup == "" && len(found.Checks) == 0 {
		r.note(`found no setup or check in %s, so %s is not written; write it like {"checks": ["./run-tests"]}, and run control init again to try it`,
			detect.Manifests, r.File)
		return nil
	}
	found.FreshBase = true
	found.Land.Style = task.Squash
	found.Land.Review = task.ReviewFlagged
	if _, err := exec.LookPath("gitleaks"); err == nil {
		found.Checks = append(found.Checks, scanForTokens)
	}
	r.Project = &found.Project
	if err := r.saveProject(); err != nil {
		return err
	}
	r.Written = true
	r.say("wrote %s from %s; commit it to share it", r.File, strings.Join(found.From, ", "))
	return nil
}

func (r *run) saveProject() error {
	text, err := json.Marshal(r.Project, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return disk.Write(r.File, append(text, '\n'), 0o644)
}

// writeRouting does not stop the other steps when it fails, since they need no model.
func (r *run) writeRouting(ctx context.Context, editor edit.Editor) {
	result, err := editor.Init(ctx)
	switch {
	case err == nil:
		r.Routing = &result
		r.say("wrote the roles and rules in %s", r.home.Config())
		for _, line := range result.Summary {
			r.say("%s", line)
		}
	case ctx.Err() != nil, fault.Is(err, fault.Exists), fault.Is(err, fault.Published):
	case fault.Is(err, fault.NoHarness):
		r.note("%v; then run model-index init", err)
	default:
		r.problem("cannot write the roles and rules: %v; then run model-index init", err)
	}
}

// problem records something that would keep tasks from landing.
func (r *run) problem(format string, args ...any) {
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
	r.say(format, args...)
}

// note records something that a person should know, and that stops no task.
func (r *run) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
	r.say(format, args...)
}
