package git

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// gitlink is the mode of an entry that stands for a commit of another repository.
const gitlink = "160000"

// inner returns the repository that is at a path inside r's checkout, guarded as r is.
func (r Repo) inner(path string) Repo {
	r.Dir = filepath.Join(r.Dir, path)
	r.env = slices.DeleteFunc(slices.Clone(r.env), func(entry string) bool { return strings.HasPrefix(entry, "GIT_INDEX_FILE=") })
	return r
}

// holdsRepository reports whether a path inside r's checkout is a checkout itself.
func (r Repo) holdsRepository(path string) bool { return hasGitDir(filepath.Join(r.Dir, path)) }

// submodules returns the commit that the index has for each path that .gitmodules declares.
func (r Repo) submodules() (map[string]string, error) {
	if _, err := os.Lstat(filepath.Join(r.Dir, ".gitmodules")); err != nil {
		return nil, nil //nolint:nilerr // Most repositories have none.
	}

	// This fails for a file that declares none, or that git itself would pass over.
	declared, _ := r.list("config", "-z", "--file=.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for i, entry := range declared {
		_, declared[i], _ = strings.Cut(entry, "\n")
	}
	entries, err := r.list("ls-files", "-z", "--stage")
	links := map[string]string{}
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(about); fields[0] == gitlink && slices.Contains(declared, path) {
			links[path] = fields[1]
		}
	}
	return links, err
}

// EmptySubmodules lists the submodules that a checkout has not checked out.
func (r Repo) EmptySubmodules() []string {
	links, _ := r.submodules() // Where git cannot tell, there is nothing to list.
	return slices.DeleteFunc(slices.Sorted(maps.Keys(links)), r.holdsRepository)
}

// isCloneOfAnother reports whether a path holds a repository that has a remote. One that a
// scaffolder has just made has none.
func (r Repo) isCloneOfAnother(path string) bool {
	if !r.holdsRepository(path) {
		return false
	}
	remotes, _ := r.inner(path).line("remote") // One that git cannot read is only a directory.
	return remotes != ""
}

// enter makes git take a nested repository for a plain directory. Git does that for any directory of
// which the index has a file, so one is entered that does not exist, and goes with the next update.
func (r Repo) enter(path, anyObject string) error {
	return r.run("update-index", "--add", "--replace", "--cacheinfo", "100644", anyObject, path+"/.fleetkit-entry")
}

// FilesInEmptySubmodules lists what has been put where a submodule is not checked out. Git does not see it.
func (r Repo) FilesInEmptySubmodules() (files []string) {
	for _, path := range r.EmptySubmodules() {
		entries, _ := os.ReadDir(filepath.Join(r.Dir, path)) // A sparse checkout may lack the directory.
		for _, entry := range entries {
			files = append(files, path+"/"+entry.Name())
		}
	}
	return files
}

// BlockPushesInSubmodules makes a push fail in each submodule, at any depth.
func (r Repo) BlockPushesInSubmodules() error {
	links, err := r.submodules()
	for path := range links {
		if r.holdsRepository(path) {
			submodule := r.inner(path)
			err = errors.Join(err, submodule.run("config", "url."+noPush+".pushInsteadOf", ""), submodule.BlockPushesInSubmodules())
		}
	}
	return err
}

// newFilesIn lists the files that a submodule neither tracks nor ignores.
func (r Repo) newFilesIn(path string) (files []string) {
	if !r.holdsRepository(path) {
		return nil
	}
	names, _ := r.inner(path).list("ls-files", "-z", "--others", "--exclude-standard", "--directory") // holdsOwnWork reports one that cannot be read.
	for _, name := range names {
		files = append(files, path+"/"+name)
	}
	return files
}

// holdsOwnWork reports whether a submodule has edits, or is at a commit that none of its remotes or
// tags has. Nobody else could get either.
func (r Repo) holdsOwnWork(path, commitInBase string) (bool, error) {
	if !r.holdsRepository(path) {
		return false, nil
	}
	submodule := r.inner(path)
	edits, err := submodule.status("--untracked-files=no")
	if err != nil || len(edits) > 0 {
		return err == nil, err
	}
	args := []string{"HEAD", "--not", "--remotes", "--tags"}
	if known, _ := submodule.Commit(commitInBase); known != "" {
		args = append(args, known)
	}
	unpublished, err := submodule.List(args...)
	return len(unpublished) > 0, err
}
