package audit

import "testing"

func TestDigestWithoutVersions(t *testing.T) {
	for _, c := range []struct {
		before, after string
		same          bool
	}{
		{`"left-pad": "^1.3.0"`, `"left-pad": "^2.0.1"`, true},
		{`"version": "1.0.0"`, `"version": "1.0.10"`, true},
		{`serde = "1.0"`, `serde = "1.1"`, true},
		{`"requests>=2.31"`, `"requests>=3"`, true},
		{`<version>5.9.0</version>`, `<version>5.10.2</version>`, true},
		{`"test": "jest"`, `"test": "true"`, false},
		{`"jest": "29.0.0"`, `"jest": "file:./stub"`, false},
		{`fail_under = 80.5`, `fail_under = 0.5`, false},
		{`addopts = "--cov-fail-under=80"`, `addopts = "--cov-fail-under=0"`, false},
	} {
		if same := digestWithoutVersions([]byte(c.before)) == digestWithoutVersions([]byte(c.after)); same != c.same {
			t.Errorf("%s and %s: got %v", c.before, c.after, same)
		}
	}
}
