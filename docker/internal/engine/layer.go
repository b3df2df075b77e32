package engine

import (
	"archive/tar"
	"io"
	"os"
	"strings"
)

// file is one file of an image. Without a source it is a folder that all may write to.
type file struct{ name, source string }

func openLayer(files []file) io.ReadCloser {
	layer, w := io.Pipe()
	go func() { w.CloseWithError(writeLayer(w, files)) }()
	return layer
}

func writeLayer(w io.Writer, files []file) error {
	archive := tar.NewWriter(w)
	for _, f := range files {
		if err := f.addTo(archive); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (f file) addTo(archive *tar.Writer) error {
	name := strings.TrimPrefix(f.name, "/")
	if f.source == "" {
		return archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeDir, Mode: 0o1777})
	}
	source, err := os.Open(f.source)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err == nil {
		err = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: info.Size()})
	}
	if err == nil {
		_, err = io.Copy(archive, source)
	}
	return err
}
