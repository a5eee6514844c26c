package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/tolerate-fn/tolerate/internal/terminal"
)

// failure words an error of the operating system: where, what and the way out.
// It drops the system call and its paths, which may be those of temporary files.
func failure(name, what string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fmt.Errorf("%s: %s: %w%s", terminal.Safe(name), what, err, wayOut(err))
}

func wayOut(err error) string {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ELOOP):
		return "; check the path, and the directory that the command runs in"
	case errors.Is(err, fs.ErrPermission):
		return "; check the permissions of the file and its directory"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return "; make room for a second copy of the files that change"
	case errors.Is(err, syscall.EROFS), errors.Is(err, syscall.EBUSY):
		return "; mount its directory writable, or leave out -i and redirect the output"
	case errors.Is(err, syscall.EISDIR):
		return "; give a directory as an argument"
	}
	return ""
}
