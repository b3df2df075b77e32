package engine

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/docker/docker/api/types/container"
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

func (e *Engine) copyInto(ctx context.Context, id string, files []file) error {
	if len(files) == 0 {
		return nil
	}
	layer := openLayer(files)
	defer func() { _ = layer.Close() }()
	if err := e.client.CopyToContainer(ctx, id, "/", layer, container.CopyToContainerOptions{}); err != nil {
		return fmt.Errorf("copying the agent to %s in the server's container: %w", agentDir, err)
	}
	return nil
}

// ReadFolder returns a tar archive of a folder of a container. Links in it are not followed.
func (e *Engine) ReadFolder(ctx context.Context, id, folder string) (io.ReadCloser, error) {
	archive, _, err := e.client.CopyFromContainer(ctx, id, folder)
	return archive, err
}
