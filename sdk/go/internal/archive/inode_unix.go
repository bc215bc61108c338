//go:build unix

package archive

import (
	"io/fs"
	"syscall"
)

func sharedInode(info fs.FileInfo) (id inode, ok bool) {
	status, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return inode{}, false
	}
	return inode{uint64(status.Dev), uint64(status.Ino)}, status.Nlink > 1
}
