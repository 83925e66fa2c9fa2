package tests

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["sshd"] = sshdCommand
	commands["disconnect"] = func(ts *testscript.TestScript, _ bool, _ []string) { hostOf(ts).cut() }
	commands["expand"] = expand
}

// host is a real sshd on loopback, with keys of its own. The test holds the port and starts
// sshd for each connection, as inetd does, so it can cut connections and refuse new ones.
//
// A session gets none of the real user's files: its HOME is dir/remote and its PATH is given.
type host struct {
	dir      string
	sshd     string
	listener net.Listener

	mu    sync.Mutex
	conns []*net.TCPConn
	ended sync.WaitGroup
}

// findSSHD returns "" when OpenSSH's server or client is missing.
func findSSHD() string {
	sshd, _ := exec.LookPath("sshd")
	fallback, _ := exec.LookPath("/usr/sbin/sshd")
	if _, err := exec.LookPath("ssh"); err != nil {
		return ""
	}
	return cmp.Or(sshd, fallback)
}

// startHost serves sessions that have the variables in env. `ssh -F dir/ssh_config far` reaches it.
func startHost(dir string, env ...string) (*host, error) {
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	if os.Getuid() == 0 {
		_ = os.MkdirAll("/run/sshd", 0o755) // root's sshd needs it, and says so if it is missing
	}
	for _, key := range []string{"host_key", "user_key"} {
		if out, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key)).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("ssh-keygen: %w: %s", err, out)
		}
	}
	hostKey, err := os.ReadFile(filepath.Join(dir, "host_key.pub"))
	if err != nil {
		return nil, err
	}
	h := &host{dir: dir, sshd: findSSHD()}
	h.listener, err = net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	fill := strings.NewReplacer("@DIR", dir, "@USER", me.Username, "@PORT", fmt.Sprint(h.listener.Addr().(*net.TCPAddr).Port),
		"@ENV", `"`+strings.Join(append(env, coverEnv()...), `" "`)+`"`)
	files := map[string]string{"known_hosts": "far " + string(hostKey), "sshd_config": sshdConfig, "ssh_config": sshConfig, "remote/.keep": ""}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(fill.Replace(text)), 0o600)); err != nil {
			return nil, err
		}
	}
	h.ended.Go(h.accept)
	return h, nil
}

// The forced command stands in for the login shell, so that a script can choose one and give it an rc file.
const sshdConfig = `HostKey @DIR/host_key
AuthorizedKeysFile @DIR/user_key.pub
AuthenticationMethods publickey
StrictModes no
UsePAM no
PermitUserRC no
AcceptEnv LC_*
SetEnv "HOME=@DIR/remote" "ZDOTDIR=@DIR/remote" @ENV
ForceCommand exec /bin/sh -c 'cd && if test -f .rc; then . ./.rc; fi && exec "${LOGIN_SHELL:-/bin/sh}" -c "$SSH_ORIGINAL_COMMAND"'
`

const sshConfig = `Host far
HostName 127.0.0.1
Port @PORT
User @USER
HostKeyAlias far
IdentityFile @DIR/user_key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile @DIR/known_hosts
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking yes
KexAlgorithms curve25519-sha256
`

func (h *host) accept() {
	for {
		conn, err := h.listener.Accept()
		if err != nil {
			return
		}
		if _, err := os.Stat(filepath.Join(h.dir, "down")); err == nil {
			conn.Close()
			continue
		}
		h.mu.Lock()
		h.conns = append(h.conns, conn.(*net.TCPConn))
		h.mu.Unlock()
		h.ended.Go(func() { h.serve(conn.(*net.TCPConn)) })
	}
}

func (h *host) serve(conn *net.TCPConn) {
	defer conn.Close()
	socket, err := conn.File()
	if err != nil {
		return
	}
	defer socket.Close()
	cmd := exec.Command(h.sshd, "-i", "-f", filepath.Join(h.dir, "sshd_config"), "-E", filepath.Join(h.dir, "sshd.log"))
	cmd.Stdin, cmd.Stdout = socket, socket
	cmd.Env = []string{}
	_ = cmd.Run() // a client says what went wrong, and so does the log
}

// cut breaks every open connection.
func (h *host) cut() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, conn := range h.conns {
		_, _ = conn.CloseRead(), conn.CloseWrite() // unlike Close, these reach sshd's copy of the socket
	}
	h.conns = nil
}

func (h *host) stop() {
	h.listener.Close()
	h.cut()
	h.ended.Wait()
}

var hosts sync.Map // by script

func hostOf(ts *testscript.TestScript) *host {
	h, ok := hosts.Load(ts)
	if !ok {
		ts.Fatalf("no sshd is running")
	}
	return h.(*host)
}

// sshd starts the host "far", and puts an ssh that knows only that host on the PATH.
func sshdCommand(ts *testscript.TestScript, _ bool, _ []string) {
	if findSSHD() == "" {
		skip(ts, "sshd is not installed")
	}
	work := ts.Getenv("WORK")
	env := []string{"PATH=" + filepath.Join(work, ".system")}
	for name := range strings.FieldsSeq("WORK GORACE GIT_CONFIG_NOSYSTEM GIT_CEILING_DIRECTORIES GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL") {
		env = append(env, name+"="+ts.Getenv(name))
	}
	h, err := startHost(work, env...)
	ts.Check(err)
	hosts.Store(ts, h)
	ts.Defer(h.stop)
	ts.Check(h.wrapClient(filepath.Join(work, ".system")))
}

// wrapClient writes an ssh into dir that never reads the real user's config or keys.
func (h *host) wrapClient(dir string) error {
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "ssh"), fmt.Appendf(nil, "#!/bin/sh\nexec '%s' -F '%s/ssh_config' \"$@\"\n", ssh, h.dir), 0o755)
}

// expand FILE... replaces $WORK and $BIN in files.
func expand(ts *testscript.TestScript, _ bool, files []string) {
	fill := strings.NewReplacer("$WORK", ts.Getenv("WORK"), "$BIN", ts.Getenv("BIN"))
	for _, name := range files {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(fill.Replace(ts.ReadFile(name))), 0o644))
	}
}
