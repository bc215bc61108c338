package archive

import (
	"archive/tar"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const ownerRights fs.FileMode = 0o700

// ErrRefused marks an entry that would leave the folder, or go through a link or a file.
var ErrRefused = errors.New("refused")

// Unpack merges an archive into folder, which it makes if need be. It applies the umask, drops
// set-id bits, and leaves out pipes and devices. Each file appears whole or not at all.
//
// The archive is a hostile party's word. No link is followed, and [os.Root] holds every step
// inside folder even if another program changes it meanwhile.
func Unpack(input io.Reader, folder string) error {
	if err := os.MkdirAll(folder, fs.ModePerm); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()

	unpacker := unpacker{
		tar:     tar.NewReader(input),
		root:    root,
		draft:   ".cloche-draft-" + rand.Text(),
		folders: map[string]bool{".": true},
	}
	for {
		header, err := unpacker.tar.Next()
		if err == io.EOF {
			return unpacker.finishFolders()
		}
		if err != nil {
			return err
		}
		if err := unpacker.add(header); err != nil {
			return err
		}
	}
}

type unpacker struct {
	tar        *tar.Reader
	root       *os.Root
	draft      string          // The name that an entry has until it is complete.
	folders    map[string]bool // Those known to be real ones, all the way from the root.
	newFolders []*tar.Header
}

func (u *unpacker) add(header *tar.Header) (err error) {
	if header.Name, err = u.admit(header.Name); err != nil {
		return err
	}

	switch header.Typeflag {
	case tar.TypeDir:
		isNew, err := u.makeFolder(header.Name, permissions(header)|ownerRights)
		if isNew {
			u.newFolders = append(u.newFolders, header)
		}
		return err
	case tar.TypeReg:
		return u.replace(header.Name, func(draft string) error { return u.writeFile(draft, header) })
	case tar.TypeSymlink:
		return u.replace(header.Name, func(draft string) error {
			return u.root.Symlink(header.Linkname, draft)
		})
	case tar.TypeLink:
		original, err := u.admit(header.Linkname)
		if err != nil {
			return err
		}
		return u.replace(header.Name, func(draft string) error { return u.root.Link(original, draft) })
	}
	return nil
}

// admit returns the local form of an entry's name, once its parents are real folders.
func (u *unpacker) admit(name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%w %q, which is outside the folder", ErrRefused, name)
	}
	name = filepath.Clean(name)
	_, err := u.makeFolder(filepath.Dir(name), fs.ModePerm)
	return name, err
}

func (u *unpacker) makeFolder(name string, mode fs.FileMode) (isNew bool, err error) {
	if u.folders[name] {
		return false, nil
	}
	if _, err := u.makeFolder(filepath.Dir(name), fs.ModePerm); err != nil {
		return false, err
	}

	info, err := u.root.Lstat(name)
	if isNew = errors.Is(err, fs.ErrNotExist); isNew {
		err = u.root.Mkdir(name, mode)
	} else if err == nil && !info.IsDir() {
		err = fmt.Errorf("%w to use %q as a folder, since it is a link or a file", ErrRefused, name)
	}
	u.folders[name] = err == nil
	return isNew, err
}

// replace renames a new entry into place, so that nothing is written through an old one's links.
func (u *unpacker) replace(name string, create func(draft string) error) error {
	if info, err := u.root.Lstat(name); err == nil && info.IsDir() {
		return fmt.Errorf("%w to put a file in place of the folder %q", ErrRefused, name)
	}

	draft := filepath.Join(filepath.Dir(name), u.draft)
	defer u.root.Remove(draft) // Even a rename leaves it, if both are names of one file.

	if err := create(draft); err != nil {
		return err
	}
	return u.root.Rename(draft, name)
}

func (u *unpacker) writeFile(name string, header *tar.Header) error {
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions(header))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, u.tar)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return u.root.Chtimes(name, time.Time{}, header.ModTime)
}

// finishFolders comes last, since a folder may deny writing, and each new entry changes its time.
func (u *unpacker) finishFolders() error {
	for _, header := range slices.Backward(u.newFolders) {
		info, err := u.root.Lstat(header.Name)
		if err != nil {
			return err
		}
		if err := u.root.Chtimes(header.Name, time.Time{}, header.ModTime); err != nil {
			return err
		}
		if err := u.root.Chmod(header.Name, info.Mode()&permissions(header)); err != nil {
			return err
		}
	}
	return nil
}

func permissions(header *tar.Header) fs.FileMode {
	return fs.FileMode(header.Mode).Perm()
}
