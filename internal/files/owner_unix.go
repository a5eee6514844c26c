//go:build unix

package files

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives the file the original's owner and group, or as much of them as is permitted.
func keepOwner(file *os.File, original fs.FileInfo) {
	stat, ok := original.Sys().(*syscall.Stat_t)
	if ok && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
}
