package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// holderSuffix names the file beside a lock that says who has it.
const holderSuffix = ".holder"

// Holder is a process that has a lock. The zero value is one that has not said who it is.
type Holder struct {
	User  string    `json:"user"`
	Host  string    `json:"host"`
	PID   int       `json:"pid"`
	Since time.Time `json:"since"`
}

func (h Holder) String() string {
	if h.PID == 0 {
		return "another process"
	}
	return fmt.Sprintf("%s on %s (process %d) since %s",
		Printable(h.User), Printable(h.Host), h.PID, h.Since.Local().Format("Jan 2 15:04"))
}

// HeldError reports a lock that another has.
type HeldError struct{ Holder Holder }

func (e *HeldError) Error() string { return "the session is held by " + e.Holder.String() }

// Lock is an operating-system lock, which ends with its process, on NFS too.
type Lock struct{ file *flock.Flock }

// Acquire takes a lock, trying for as long as patience. If another keeps it, the error is a *HeldError.
func Acquire(path string, patience time.Duration) (*Lock, error) {
	// NFS grants an exclusive lock only on a file open for writing.
	file := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		locked, err := file.TryLock()
		if _, unopened := errors.AsType[*fs.PathError](err); unopened {
			return nil, WriteError(filepath.Dir(path), err)
		} else if err != nil {
			return nil, fmt.Errorf("cannot lock the session (%w): keep it on a file system that has locks", err)
		}
		if locked {
			break
		}
		if time.Now().After(deadline) {
			return nil, &HeldError{readHolder(path)}
		}
	}
	holder := Holder{PID: os.Getpid(), Since: time.Now()}
	holder.Host, _ = os.Hostname()
	if account, err := user.Current(); err == nil {
		holder.User = account.Username
	}
	// A full disk must not keep the session shut; nor may a dead holder's name stay.
	_ = os.Remove(path + holderSuffix)
	_ = Post(path+holderSuffix, holder)
	return &Lock{file}, nil
}

// Close gives the lock up. Its file stays: were it removed, two processes could each lock a file of that name.
func (l *Lock) Close() error {
	_ = os.Remove(l.file.Path() + holderSuffix)
	return l.file.Unlock()
}

// HeldBy tells who has a lock now. For an instant it keeps others from taking it.
func HeldBy(path string) (holder Holder, held bool) {
	file := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer file.Close()
	if free, err := file.TryRLock(); free || err != nil {
		return Holder{}, false
	}
	return readHolder(path), true
}

func readHolder(path string) (holder Holder) {
	_ = Load(path+holderSuffix, &holder)
	return holder
}
