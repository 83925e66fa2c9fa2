package home

import (
	"os/exec"
	"testing"
)

func TestCommand(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	t.Setenv("FM_HOME", "")
	const pipeline = "echo x | control status a | spawn"
	for _, c := range []struct {
		flag, env string
		anyShell  bool
		want      string
	}{
		{want: pipeline},
		{flag: "/home/ann/.fleet/", anyShell: true, want: pipeline},
		{env: "/srv/fleet", want: pipeline},
		{env: "/srv/fleet", anyShell: true, want: "echo x | control --home /srv/fleet status a | spawn --home /srv/fleet"},
		{flag: "/srv/fleet", want: "echo x | control --home /srv/fleet status a | spawn --home /srv/fleet"},
		{flag: "/home/ann/.fleet", env: "/srv/fleet", anyShell: true, want: "echo x | control --home /home/ann/.fleet status a | spawn --home /home/ann/.fleet"},
	} {
		t.Setenv("FLEET_HOME", c.env)
		h, err := Find(c.flag)
		if err != nil {
			t.Fatal(err)
		}
		if c.anyShell {
			h.ForAnyShell()
		}
		if got := h.Command(pipeline); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestShellWord(t *testing.T) {
	const path = `/tmp/Ann's "fleet" $HOME; é | *`
	got, err := exec.Command("sh", "-c", "printf %s "+shellWord(path)).Output()
	if err != nil || string(got) != path {
		t.Errorf("sh reads %s as %s (%v)", shellWord(path), got, err)
	}
}
