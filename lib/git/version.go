package git

// The oldest releases of git that serve.
const (
	// Oldest has rev-parse --path-format, the youngest of the flags that this package passes.
	Oldest = "2.31"
	// OldestDurable has core.fsync. Older ones ignore it, and leave commits in the page cache.
	OldestDurable = "2.36"
)

// Version returns what git says of its release.
func Version() (string, error) { return At("/").line("version") }
