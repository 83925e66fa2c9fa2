package routing

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"fleetkit/lib/catalog"
)

// packaging is what clouds and routers put around a model's name: a region and vendor, a
// snapshot's date, a version of the offer, an effort.
var packaging = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-z]+\.)+|([-@](\d{8}|\d{4}-\d\d-\d\d|latest))?(-v\d+:\d+|:(free|off|minimal|low|medium|high|xhigh|max))?$`)
})

// Identities returns those ids that are not empty, in a form that is the same through every harness.
func Identities(ids ...string) (bare []string) {
	for _, id := range ids {
		if id != "" {
			id = packaging().ReplaceAllString(path.Base(strings.ToLower(catalog.Untagged(id))), "")
			bare = append(bare, strings.ReplaceAll(id, ".", "-"))
		}
	}
	return bare
}
