package audit

import (
	"crypto/sha256"
	"strings"

	"fleetkit/lib/git"
)

// manifests hold the versions of a project and its dependencies, beside settings of its checks.
var manifests = strings.Fields(`package.json cargo.toml pyproject.toml pom.xml build.gradle*`)

// versionNumber leaves out a bare number such as 80 or 80.5, which may be a threshold of a check.
var versionNumber = lazily(`\d+(\.\d+){2,}|([~^]|[=~<>]= ?)\d+(\.\d+)*|"\d+\.\d+"`)

// digestWithoutVersions is the same for two manifests that differ only in version numbers.
func digestWithoutVersions(content []byte) [sha256.Size]byte {
	return sha256.Sum256(versionNumber().ReplaceAll(content, []byte{0}))
}

// bumpsVersions reports whether an edit changes only version numbers in a manifest.
func (c *change) bumpsVersions(edit git.Edit) bool {
	before, known := c.manifestDigests[edit.Old.Object]
	return known && among(manifests, edit.Path) && before == c.manifestDigests[edit.New.Object]
}
