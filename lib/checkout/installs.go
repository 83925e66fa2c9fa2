package checkout

import (
	"bytes"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// How much is read of a file that may name the repository. A .pth may also be a model's weights.
const (
	maxInstallFile = 256 << 10
	maxShebang     = 2 << 10
)

// absolutePath finds a path that has a line to itself, as in a .pth, or is quoted, as in a module.
var absolutePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^/[^\r\n]*|'/[^'\n]*'|"/[^"\n]*"`)
})

// checkInstalls looks for Python packages that were installed from the repository itself. With an
// editable one, checks would import the user's files, and pass whatever the work is like.
func (c *copies) checkInstalls() error {
	for _, file := range c.entries {
		paths, editable := installedFrom(file)
		for _, path := range paths {
			committed, err := c.isCommittedSource(resolve(filepath.Clean(path)))
			switch {
			case err != nil:
				return err
			case committed && editable:
				return fmt.Errorf("%s is an editable install of %s, so checks would import that and not the work; "+
					"take the environment out of copy, and make it in setup", file.name, path)
			case committed:
				c.warn("%s was installed from %s, so checks may import that old copy and not the work; install it again in setup",
					filepath.Dir(file.name), path)
			}
		}
	}
	return nil
}

// isCommittedSource also tries a path as a module, which a finder names without its extension.
func (c *copies) isCommittedSource(path string) (bool, error) {
	name, err := c.committedName(path)
	if name == "" && err == nil {
		name, err = c.committedName(path + ".py")
	}
	return name != "", err
}

// installedFrom returns the places that a file of a Python environment gives for a package's source.
func installedFrom(file copied) (paths []string, editable bool) {
	base := filepath.Base(file.name)
	extension := filepath.Ext(base)
	isFinder := strings.HasPrefix(base, "__editable__") && extension == ".py"
	switch {
	case base == "direct_url.json":
		return directURL(file.head(maxInstallFile))
	case extension == ".pth", extension == ".egg-link", isFinder:
		for _, found := range absolutePath().FindAll(file.head(maxInstallFile), -1) {
			paths = append(paths, strings.Trim(string(found), `'" `))
		}
	}
	return paths, true
}

// directURL reads the record that installers leave for a package that came from a directory (PEP 610).
func directURL(data []byte) (paths []string, editable bool) {
	var record struct {
		URL string `json:"url"`
		Dir *struct {
			Editable bool `json:"editable"`
		} `json:"dir_info"`
	}
	if err := json.Unmarshal(data, &record); err != nil || record.Dir == nil {
		return nil, false
	}
	source, err := url.Parse(record.URL)
	if err != nil || !filepath.IsAbs(source.Path) {
		return nil, false
	}
	return []string{source.Path}, record.Dir.Editable
}

// warnOfScripts names the first script whose interpreter is in the user's checkout. pip puts that
// on the second line when the path is long or has a space.
func (c *copies) warnOfScripts() {
	for _, file := range c.entries {
		if file.mode&0o111 == 0 {
			continue
		}
		first, rest, _ := bytes.Cut(file.head(maxShebang), []byte("\n"))
		second, _, _ := bytes.Cut(rest, []byte("\n"))
		top := []byte(c.top + "/")
		if bytes.HasPrefix(first, []byte("#!")) && (bytes.Contains(first, top) || bytes.Contains(second, top)) {
			c.warn("scripts such as %s start a program in %s, so they use and change your environment, not the copy; "+
				"run them as python -m NAME, or make the environment in setup", file.name, c.top)
			return
		}
	}
}

// head returns the start of a regular file. One that cannot be read is reported when it is copied.
func (e copied) head(limit int64) []byte {
	file, err := os.Open(e.source)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return data
}
