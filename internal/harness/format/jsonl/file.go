package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/klauspost/compress/zstd"
)

const (
	// sampleBytes is how much of each end of a file serves to know it again.
	sampleBytes = 1024
	// maxWindow bounds the memory that decompression takes. Every ordinary level needs 8 MiB or less.
	maxWindow = 32 << 20
)

var errUndecodable = errors.New("damaged compressed data")

// zstdMagic starts a Zstandard file.
const zstdMagic = "\x28\xB5\x2F\xFD"

// stamp is what the file system says of a file.
type stamp struct {
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
}

// file is an open file, of which only the bytes that it had when opened are read.
type file struct {
	*os.File
	stamp      stamp
	head       []byte
	compressed bool
}

func open(path string) (*file, error) {
	// Without O_NONBLOCK, opening a named pipe waits for a writer.
	opened, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	f := &file{File: opened}
	if err := f.inspect(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *file) inspect() error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return &fs.PathError{Op: "read", Path: f.Name(), Err: errors.New("not a regular file")}
	}
	f.stamp = stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}
	if sys, ok := info.Sys().(*syscall.Stat_t); ok {
		f.stamp.Inode = sys.Ino
	}
	f.head = make([]byte, min(sampleBytes, info.Size()))
	n, err := f.ReadAt(f.head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	f.head = f.head[:n]
	f.compressed = bytes.HasPrefix(f.head, []byte(zstdMagic))
	return nil
}

// text returns the file's text from an offset in it. A compressed file cannot
// be entered in the middle, and is decoded from its start.
func (f *file) text(offset int64) (io.ReadCloser, error) {
	if !f.compressed {
		return io.NopCloser(io.NewSectionReader(f, offset, max(0, f.stamp.Size-offset))), nil
	}
	decoder, err := zstd.NewReader(io.NewSectionReader(f, 0, f.stamp.Size),
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, fmt.Errorf("decode %s: %w", f.Name(), err)
	}
	text := decoder.IOReadCloser()
	if _, err := io.CopyN(io.Discard, text, offset); err != nil {
		text.Close()
		return nil, fmt.Errorf("decode %s: %w", f.Name(), err)
	}
	return text, nil
}
