package git

import "strings"

// Clone checks a commit out in a new repository that borrows r's objects, and shares none
// of its hooks or attributes, and of its config only where its submodules are. It has no
// remote to push to.
func (r Repo) Clone(dir, commit string) (Repo, error) {
	clone := At(dir)
	args := []string{"clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin"}
	settings, _ := r.list("config", "-z", "--get-regexp", `^(submodule\..*\.url|remote\..*\.promisor)$`) // it fails if there are none
	for _, setting := range settings {
		if key, value, _ := strings.Cut(setting, "\n"); strings.HasSuffix(key, ".url") {
			args = append(args, "--config", key+"="+value) // .gitmodules may give it relative to the remote
		} else if err := r.complete(commit); err != nil {
			return clone, err
		}
	}
	err := r.run(append(args, "--", r.Dir, dir)...)
	if err == nil {
		err = clone.run("config", "--remove-section", "remote.origin")
	}
	if err == nil { // unless forced, git passes over a file that it cannot read
		err = clone.run("checkout", "--quiet", "--force", "--detach", commit)
	}
	return clone, err
}

// complete makes a partial clone fetch all the files of a commit, which a diff does in one request.
func (r Repo) complete(commit string) error {
	empty, err := r.line("hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return err
	}
	return r.run("diff-tree", "-r", "--shortstat", empty, commit)
}
