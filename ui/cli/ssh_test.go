//go:build unix

package cli

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"winnow/session"
)

// startSSHServer runs OpenSSH on loopback with throwaway keys until the test ends, and writes the client's ssh_config.
func (u *user) startSSHServer() {
	u.t.Helper()
	if os.Getenv("WINNOW_TEST_SSH") == "" {
		u.t.Skip("set WINNOW_TEST_SSH=1 where OpenSSH's sshd is on the PATH")
	}
	sshd, err := exec.LookPath("sshd")
	u.check(err)
	for _, key := range []string{"host_key", "user_key"} {
		u.check(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", u.path(key)).Run())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	u.check(err)
	port := listener.Addr().(*net.TCPAddr).Port
	u.check(listener.Close())

	u.write("sshd_config", fmt.Sprintf("ListenAddress 127.0.0.1:%d\nHostKey %s\nAuthorizedKeysFile %s\n"+
		"AuthenticationMethods publickey\nStrictModes no\nPidFile none\nLogLevel VERBOSE\n", port, u.path("host_key"), u.path("user_key.pub")))
	u.write("known_hosts", "server "+u.read("host_key.pub"))
	u.write("ssh_config", fmt.Sprintf("HostName 127.0.0.1\nPort %d\nHostKeyAlias server\nUserKnownHostsFile %s\n"+
		"IdentityFile %s\nIdentitiesOnly yes\nBatchMode yes\n", port, u.path("known_hosts"), u.path("user_key")))
	u.write("sshd.log", "")
	server := exec.CommandContext(u.t.Context(), sshd, "-D", "-f", u.path("sshd_config"), "-E", u.path("sshd.log"))
	u.check(server.Start())
	u.t.Cleanup(func() { _ = server.Wait() })
	u.waitFor("sshd", func() bool { return u.read("sshd.log") != "" })
	u.contains(u.read("sshd.log"), "Server listening")
}

// login is one connection with a terminal, in which winnow runs.
type login struct {
	*user
	client *exec.Cmd
	keys   io.Writer
}

func (u *user) logIn(args ...string) *login {
	u.t.Helper()
	remote := fmt.Sprintf("cd %s && stty rows 30 cols 100 && echo $$ >remote.pid && exec env %s %s %s",
		quote(u.dir), quoteAll(u.environment()), quote(u.program()), quoteAll(args))
	client := exec.CommandContext(u.t.Context(), "ssh", "-tt", "-F", u.path("ssh_config"), "server", remote)
	screen, err := os.Create(u.path("screen"))
	u.check(err)
	defer screen.Close()
	client.Stdout, client.Stderr = screen, screen
	keys, err := client.StdinPipe()
	u.check(err)
	u.check(client.Start())
	return &login{u, client, keys}
}

func (l *login) waitToSee(text string) {
	l.t.Helper()
	l.waitFor("the screen to show "+text, func() bool { return strings.Contains(ansi.Strip(l.read("screen")), text) })
}

// drop cuts the connection with no goodbye.
func (l *login) drop() {
	l.check(l.client.Process.Kill())
	_ = l.client.Wait()
}

func (l *login) press(keys string) {
	_, err := io.WriteString(l.keys, keys)
	l.check(err)
}

// leave presses keys that end winnow, and checks its exit code and that the terminal was restored.
func (l *login) leave(keys string, code int) {
	l.t.Helper()
	l.press(keys)
	_ = l.client.Wait()
	screen := l.read("screen")
	restored := strings.LastIndex(screen, ansi.ResetModeAltScreenSaveCursor) > strings.LastIndex(screen, ansi.SetModeAltScreenSaveCursor)
	if l.client.ProcessState.ExitCode() != code || !restored {
		l.t.Errorf("%v; the screen got %q", l.client.ProcessState, screen)
	}
}

func TestTheScreensSortOutlivesADroppedConnection(t *testing.T) {
	u := withSession(t)
	u.startSSHServer()
	gate := u.recordGated("y")
	first := u.logIn(withFacts("y.bin")...)
	gate.awaitSort()
	screenPID, err := strconv.Atoi(strings.TrimSpace(u.read("remote.pid")))
	u.check(err)
	first.drop()
	u.waitFor("the screen to end", func() bool { return syscall.Kill(screenPID, 0) != nil })

	second := u.logIn("y.bin")
	second.waitToSee("survey")
	second.leave("q", 0)
	u.contains(u.read("screen"), "goes on")

	gate.open()
	u.waitForState("y.winnow", session.Ready)
	u.sameSpikes("y.winnow")
	third := u.logIn("y.bin")
	third.waitToSee("good")
	third.leave("\x03", 130)
}

func TestTheTerminalIsRestoredAfterACrashOrAKill(t *testing.T) {
	u := withSession(t)
	u.startSSHServer()
	for _, signal := range []syscall.Signal{syscall.SIGABRT, syscall.SIGKILL} {
		connection := u.logIn("x.winnow", "--device", "cpu")
		connection.waitToSee("good")
		second, err := session.Open(u.path("x.winnow"))
		u.check(err)
		held, _ := errors.AsType[*session.HeldError](second.ReadOnly())
		u.check(second.Close())
		u.check(syscall.Kill(held.Holder.PID, signal))
		connection.leave("", exitFailure)
		u.contains(u.read("screen"), "every edit that it showed is saved\r\n")
	}
}

func TestAPlainSortOutlivesADroppedConnection(t *testing.T) {
	u := withSession(t)
	u.startSSHServer()
	gate := u.recordGated("y")
	connection := u.logIn(withFacts("sort", "y.bin")...)
	gate.awaitSort()
	connection.drop()
	u.waitFor("the server to notice", func() bool { return strings.Contains(u.read("sshd.log"), "Close session") })
	gate.open()
	u.waitForState("y.winnow", session.Ready)
	u.sameSpikes("y.winnow")
}
