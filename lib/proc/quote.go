package proc

import "strings"

// Quote returns text as one word of sh.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
