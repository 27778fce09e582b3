package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"winnow/session"
	"winnow/session/phy"
)

// findSession takes a session, or the recording or phy folder that one was made of.
func (s *settings) findSession(path string) (string, error) {
	if session.Is(path) {
		return path, nil
	}
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	dir, exists, err := session.Find(phy.Folder(path), s.recording)
	if err == nil && !exists {
		err = fmt.Errorf("%s is not a session and has none: `%s` makes one", path, headlessCommand(path))
	}
	return dir, err
}

// headlessCommand is the command that makes a session of a recording or a phy folder.
func headlessCommand(path string) string {
	if phy.Is(path) {
		return "winnow import " + quote(path)
	}
	return "winnow sort " + quote(path)
}

// viewing lends a finished session to use, read-only.
func viewing(dir string, use func(*session.Session) error) error {
	return using(session.View, dir, use)
}

func using(open func(string) (*session.Session, error), dir string, use func(*session.Session) error) error {
	status, err := session.Inspect(dir)
	switch {
	case err != nil:
		return err
	case status.State != session.Ready:
		return fmt.Errorf("%s has no result yet: %s", dir, describeState(dir, status))
	}
	opened, err := open(dir)
	if err != nil {
		return err
	}
	return errors.Join(use(opened), opened.Close())
}

// onSession makes the body of a command that reads the session that its first argument names.
func (s *settings) onSession(use func(*cobra.Command, *session.Session) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		dir, err := s.findSession(args[0])
		if err != nil {
			return err
		}
		return viewing(dir, func(opened *session.Session) error { return use(command, opened) })
	}
}

func describeState(dir string, status session.Status) string {
	switch status.State {
	case session.Running:
		return fmt.Sprintf("being sorted by %s, at %s", status.Worker, describeProgress(status.Progress))
	case session.Pending:
		return fmt.Sprintf("unfinished; `winnow sort %s` resumes", quote(dir))
	case session.Failed:
		return fmt.Sprintf("failed (%s); `winnow sort %s` tries again", status.Failure, quote(dir))
	}
	return string(status.State)
}

func newRelink() *cobra.Command {
	return &cobra.Command{
		Use:   "relink X.winnow RECORDING...",
		Short: "Tell a session where its recording has moved",
		Args:  arguments(2, many),
		RunE: func(command *cobra.Command, args []string) error {
			if err := session.Relink(args[0], args[1:]...); err != nil {
				return err
			}
			say(command.OutOrStdout(), "%s now reads %s", args[0], quoteAll(args[1:]))
			return nil
		},
	}
}
