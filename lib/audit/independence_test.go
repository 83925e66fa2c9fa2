package audit

import (
	"testing"

	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

func TestIndependence(t *testing.T) {
	type member = model.Member
	p := auditors{workers: []task.Attempt{
		{Member: member{Harness: "one", Model: "acme/large-5-6"}},
		{Member: member{Harness: "one", Model: "auto"}, ServedModel: "tiny-2"},
		{Member: member{Harness: "plain"}},
	}}
	for _, c := range []struct {
		auditor member
		served  string
		want    bool
	}{
		{member{Harness: "one", Model: "acme/large-5-7"}, "", true},
		{member{Harness: "two", Model: "large-5-6-mini"}, "", true},
		{member{Harness: "two"}, "", true},
		{member{Harness: "two", Model: "large-5-6"}, "", false},
		{member{Harness: "two", Model: "router/acme/Large-5.6:free"}, "", false},
		{member{Harness: "two", Model: "large-5-6-20260101[1m]"}, "", false},
		{member{Harness: "two", Model: "us.acme.large-5-6-20260101-v1:0"}, "", false},
		{member{Harness: "two", Model: "large", ResolvedID: "large-5-6"}, "", false},
		{member{Harness: "two", Model: "tiny-2"}, "", false},
		{member{Harness: "two", Model: "other"}, "large-5-6", false},
		{member{Harness: "one"}, "", false},
		{member{Harness: "plain", Model: "any"}, "", false},
	} {
		if got := p.independent(c.auditor, c.served); got != c.want {
			t.Errorf("%+v served by %q: got %v", c.auditor, c.served, got)
		}
	}
}
