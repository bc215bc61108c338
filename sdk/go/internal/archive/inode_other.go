//go:build !unix

package archive

import "io/fs"

// Each name of a file is packed as a copy of its own here.
func sharedInode(fs.FileInfo) (id inode, ok bool) {
	return inode{}, false
}
