package review

import (
	"slices"
	"testing"
)

func TestParse(t *testing.T) {
	for command, want := range map[string]script{
		"control send ANSWER 'ANSWER'":                  {`"$0"/control send ANSWER -- "$1"`, []string{"answer"}},
		"control status spawn | spawn --retry":          {`"$0"/control status spawn | "$0"/spawn --retry`, nil},
		"control land --rework BRANCH":                  {`"$0"/control land --rework BRANCH`, nil},
		`control --home /a\ \|\ b land a --into BRANCH`: {`"$0"/control --home /a\ \|\ b land a --into="$1"`, []string{"branch"}},
		"control amend a --reword NUMBER --claim 'STATEMENT' | audit-run": {
			`"$0"/control amend a --reword="$1" --claim="$2" | "$0"/audit-run`, []string{"number", "statement"},
		},
		`echo '{"budget":{"usd":2}}' | control amend a -`: {`echo '{"budget":{"usd":2}}' | "$0"/control amend a -`, nil},
	} {
		if got := parse(command); got.text != want.text || !slices.Equal(got.blanks, want.blanks) {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
