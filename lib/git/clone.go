package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
)

// Clone checks a commit out in a new repository that borrows r's objects, and behaves as r's
// checkout does. It has r's branches and tags, but for those of runs. It is for checks, so it
// has no hooks, and has every file even if r is sparse.
func (r Repo) Clone(dir, commit string) (Repo, error) {
	return r.clone(dir, cloning{commit: commit, refs: r.refsForChecks})
}

func (r Repo) refsForChecks() ([]Ref, error) {
	refs, err := r.Refs(Heads, Remotes, Tags)
	refs = slices.DeleteFunc(refs, func(ref Ref) bool { return strings.HasPrefix(ref.Name, Heads+"fleet/") })

	// Checks often compare with origin/main, which a repository that was never pushed lacks.
	if !slices.ContainsFunc(refs, func(ref Ref) bool { return strings.HasPrefix(ref.Name, Origin) }) {
		for _, ref := range refs {
			if branch, ok := strings.CutPrefix(ref.Name, Heads); ok {
				refs = append(refs, Ref{Name: Origin + branch, Object: ref.Object})
			}
		}
	}
	return refs, err
}

// CloneForWork is Clone for somebody who is to commit on a new branch there. It has only the given
// refs, and it has r's hooks and sparse patterns. pin must see to it that r keeps the commits that the
// refs reach, and has returned before the clone borrows any.
func (r Repo) CloneForWork(dir, branch, commit string, refs []Ref, pin func() error) (Repo, error) {
	refs = append(slices.Clip(refs), Ref{Name: Heads + branch, Object: commit})
	given := func() ([]Ref, error) { return refs, pin() }
	return r.clone(dir, cloning{commit: commit, branch: branch, refs: given})
}

// cloning says what a clone is to have.
type cloning struct {
	commit string // a full id
	branch string // With none, HEAD is detached.
	refs   func() ([]Ref, error)
}

// clone does without "git clone", which would copy the branch of every run there has been, and
// which a user's protocol.file.allow can forbid.
func (r Repo) clone(dir string, c cloning) (Repo, error) {
	clone := At(dir)
	source, err := r.layout()
	if err != nil {
		return clone, err
	}
	var settings []setting
	var refs []Ref
	var initErr, refsErr error
	SideBySide(
		func() { initErr = r.initialize(dir, c) },
		func() { settings, err = r.settings() },
		func() { refs, refsErr = c.refs() })
	if err := cmp.Or(err, initErr, refsErr); err != nil {
		return clone, err
	}
	if slices.ContainsFunc(settings, setting.isPromisor) {
		if err := r.complete(c.commit); err != nil {
			return clone, err
		}
	}

	if c.branch == "" {
		settings = slices.DeleteFunc(settings, func(s setting) bool { return strings.Contains(s.variable, "sparse") })
	}

	// Hooks that a repository keeps at an absolute path are copied too, or an agent would edit the user's.
	source.hooks = filepath.Join(source.common, "hooks")
	namesOwnHooks := func(s setting) bool {
		return s.isLocal() && s.key() == "core.hookspath" && filepath.IsAbs(home.Expand(s.value))
	}
	if i := slices.IndexFunc(settings, namesOwnHooks); i >= 0 {
		source.hooks = home.Expand(settings[i].value)
		settings = slices.DeleteFunc(settings, namesOwnHooks)
	}

	admin := filepath.Join(dir, ".git")
	err = errors.Join(source.lendFiles(admin, c.branch != ""), appendSettings(admin, inherited(settings, r.Dir, source)))
	if err != nil {
		return clone, err
	}
	if err := clone.takeRefs(refs); err != nil {
		return clone, err
	}

	// An annotated tag is an object that no commit keeps, so a clone that lasts needs its own copy.
	if c.branch != "" {
		if err := clone.copyInTags(refs); err != nil {
			return clone, err
		}
	}

	// Without --force, git passes over a file whose object it cannot read.
	checkout := []string{"checkout", "--quiet", "--force"}
	if c.branch == "" {
		checkout = append(checkout, "--detach", c.commit)
	}
	if err := clone.unsynced().run(checkout...); err != nil {
		return clone, err
	}
	return clone, r.cloneSubmodules(clone)
}

func (r Repo) initialize(dir string, c cloning) error {
	args := []string{"init", "--quiet", "--template=", "--object-format=" + objectFormat(c.commit)}
	if c.branch != "" {
		args = append(args, "--initial-branch="+c.branch)
	}

	// Only this format has the file that takeRefs writes. A git that knows no other ignores the variable.
	return r.withEnv("GIT_DEFAULT_REF_FORMAT=files").run(append(args, "--", dir)...)
}

// layout is where a repository keeps what a clone needs of it.
type layout struct {
	common string // what all its worktrees share
	admin  string // what this checkout has to itself
	hooks  string
}

func (r Repo) layout() (layout, error) {
	common, err := r.commonDir()
	return layout{common: common, admin: adminDir(r.Dir)}, err
}

const alternates = "objects/info/alternates"

// lendFiles gives a new repository the objects of this one, and copies of the files that say how to
// check them out. Git LFS finds its own objects beside the borrowed ones.
func (l layout) lendFiles(admin string, forWork bool) error {
	objects := filepath.Join(l.common, "objects")
	if strings.Contains(objects, "\n") {
		objects = quote(objects)
	}
	err := os.WriteFile(filepath.Join(admin, alternates), []byte(objects+"\n"), 0o666)
	for _, name := range []string{"shallow", "info/exclude", "info/attributes", "git-crypt/keys"} {
		err = errors.Join(err, copyTree(l.common, admin, name))
	}
	if forWork {
		err = errors.Join(err, copyTree(l.hooks, filepath.Join(admin, "hooks"), "."), copyTree(l.admin, admin, "info/sparse-checkout"))
	}
	return err
}

// copyTree copies a small file or directory, if it is there. Links are followed, since a relative
// one would lead elsewhere from its copy.
func copyTree(from, to, name string) error {
	return fs.WalkDir(os.DirFS(from), name, func(name string, _ fs.DirEntry, _ error) error {
		info, err := os.Stat(filepath.Join(from, name))
		if err != nil || !info.Mode().IsRegular() || strings.HasSuffix(name, ".sample") {
			return nil //nolint:nilerr // Git too does without what it cannot read.
		}
		data, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		copied := filepath.Join(to, name)
		return errors.Join(os.MkdirAll(filepath.Dir(copied), 0o777), os.WriteFile(copied, data, info.Mode().Perm()))
	})
}

// takeRefs makes a new clone's refs. As git clone does, it packs them into one file, since there may be thousands of tags.
func (r Repo) takeRefs(refs []Ref) error {
	var packed bytes.Buffer
	for _, ref := range refs {
		if ref.Target == "" {
			fmt.Fprintln(&packed, ref.Object, ref.Name)
		} else if err := r.run("symbolic-ref", ref.Name, ref.Target); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(r.Dir, ".git", "packed-refs"), packed.Bytes(), 0o666)
}

func (r Repo) copyInTags(refs []Ref) error {
	var tags []string
	for _, ref := range refs {
		if ref.Annotated {
			tags = append(tags, ref.Object)
		}
	}
	if len(tags) == 0 {
		return nil
	}
	return r.packOwn(tags)
}

func (r Repo) unsynced() Repo {
	r.flags = []string{"-c", "core.fsync=none"}
	return r
}

// TakeShallow tells a clone where the history of the repository that it borrows from has since been cut off.
func (r Repo) TakeShallow(owner Repo) error {
	common, err := owner.commonDir()
	if err != nil {
		return err
	}
	theirs, _ := os.ReadFile(filepath.Join(common, "shallow")) // Most repositories have none.
	if len(theirs) == 0 {
		return nil
	}
	path := filepath.Join(adminDir(r.Dir), "shallow")
	ours, _ := os.ReadFile(path)
	cuts := slices.Compact(slices.Sorted(strings.Lines(string(ours) + string(theirs))))
	return disk.Write(path, []byte(strings.Join(cuts, "")), 0o644)
}

// CopyIn gives a clone its own copy of all that its refs and their logs reach, and the given commits do not.
func (r Repo) CopyIn(except []string) error {
	return r.packOwn(excluding(except), "--revs", "--all", "--reflog", "--missing=allow-any")
}

func (r Repo) packOwn(input []string, flags ...string) error {
	args := slices.Concat([]string{"pack-objects", "--quiet", "--non-empty"}, flags, []string{".git/objects/pack/pack"})
	return r.reading(strings.Join(input, "\n") + "\n").run(args...)
}

// cloneSubmodules fills in those of a clone's submodules that r has checked out, with no network.
func (r Repo) cloneSubmodules(clone Repo) error {
	links, err := clone.submodules()
	for path, commit := range links {
		source := At(filepath.Join(r.Dir, path))
		if !hasGitDir(source.Dir) {
			continue
		}
		if known, _ := source.Commit(commit); known == "" {
			continue // The task's setup can still fetch it.
		}
		if _, err := source.Clone(filepath.Join(clone.Dir, path), commit); err != nil {
			return fmt.Errorf("submodule %s: %w", path, err)
		}
	}
	return err
}

// complete makes a partial clone fetch all the files of a commit, which a diff does in one request.
func (r Repo) complete(commit string) error {
	empty, err := r.line("hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return err
	}
	return r.run("diff-tree", "-r", "--shortstat", empty, commit)
}
