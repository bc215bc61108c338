// Package archive turns a local folder into a tar stream, and back.
package archive

import (
	"archive/tar"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Pack writes what folder holds, except for sockets and devices. It follows folder itself if that
// is a link, and no other. An archive that it could not finish has no end mark.
func Pack(output io.Writer, folder string) error {
	root, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return err
	}

	packer := packer{tar: tar.NewWriter(output), root: root, names: map[inode]string{}}
	if err := filepath.WalkDir(root, packer.add); err != nil {
		return err
	}
	return packer.tar.Close()
}

// An inode identifies a file that has several names.
type inode struct{ device, number uint64 }

type packer struct {
	tar   *tar.Writer
	root  string
	names map[inode]string // The first name of each.
}

func (p *packer) add(path string, entry fs.DirEntry, err error) error {
	if err != nil || entry.Type()&(fs.ModeSocket|fs.ModeDevice|fs.ModeIrregular) != 0 {
		return err
	}

	header, err := p.describe(path, entry)
	if err != nil {
		return err
	}
	if err := p.tar.WriteHeader(header); err != nil || header.Typeflag != tar.TypeReg {
		return err
	}

	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	if _, err = io.CopyN(p.tar, file, header.Size); err == io.EOF {
		return fmt.Errorf("%s shrank while it was being read", path)
	}
	return err
}

func (p *packer) describe(path string, entry fs.DirEntry) (*tar.Header, error) {
	info, err := entry.Info()
	if err != nil {
		return nil, err
	}
	name, err := filepath.Rel(p.root, path)
	if err != nil {
		return nil, err
	}

	var target string
	if entry.Type() == fs.ModeSymlink {
		if target, err = os.Readlink(path); err != nil {
			return nil, err
		}
	}
	header, err := tar.FileInfoHeader(ownerless{info}, target)
	if err != nil {
		return nil, err
	}
	header.Name = filepath.ToSlash(name)
	header.Format = tar.FormatGNU // It takes names as bytes, where PAX wants UTF-8.

	if id, ok := sharedInode(info); ok && header.Typeflag == tar.TypeReg {
		if first, seen := p.names[id]; seen {
			header.Typeflag, header.Linkname, header.Size = tar.TypeLink, first, 0
		} else {
			p.names[id] = header.Name
		}
	}
	return header, nil
}

// ownerless hides a file's owner, which a sandbox ignores and has no need to learn.
type ownerless struct{ fs.FileInfo }

func (ownerless) Sys() any { return nil }
